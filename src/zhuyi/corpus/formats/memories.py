"""TMX: the units of a translation memory that have both languages."""

import logging
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from zhuyi.corpus.formats.elements import Element, has_forbidden, text_of, units
from zhuyi.corpus.pairs import CONTROL, ONE_LANGUAGE, MissingLanguageError, Pair, Reading
from zhuyi.text.languages import match_language, same_language

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(path: Path, reading: Reading) -> Iterator[Pair]:
    name, found = str(path), False
    seen: dict[str, int] = {}  # languages in order of appearance: that settles en-US against en-GB

    @lru_cache(256)
    def choose(codes: frozenset[str]) -> tuple[str | None, str | None]:
        choices = sorted(codes, key=seen.__getitem__)
        return match_language(reading.source, choices), match_language(reading.target, choices)

    for unit in units(path, "tmx", "tu"):
        segments: dict[str, Element] = {}
        for variant in unit.iterchildren("{*}tuv"):
            code = (variant.get(XML_LANG) or variant.get("lang") or "").lower()
            segments.setdefault(code, variant.find("{*}seg"))
            seen.setdefault(code, len(seen))
        source, target = choose(frozenset(segments))
        if source and target and source != target:
            found = True
            sides = text_of(segments[source]), text_of(segments[target])
            skip = CONTROL if has_forbidden("".join(sides)) else None
            yield Pair(*sides, name, unit.sourceline, skip)
        else:
            yield Pair("", "", name, unit.sourceline, ONE_LANGUAGE)
    if not found:
        raise MissingLanguageError(name, reading, seen)
    for language in reading.source, reading.target:
        variants = [code for code in seen if same_language(language, code)]
        if len(variants) > 1 and language.lower().replace("_", "-") not in variants:
            message = "%s has %s for '%s'; where a unit has several, the first of these was read"
            logging.getLogger("zhuyi").warning(message, name, ", ".join(variants), language)
