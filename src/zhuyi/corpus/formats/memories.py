"""A TMX memory or a TBX termbase gives a pair for each entry that has both languages."""

import logging
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from zhuyi.corpus.formats.codes import pair_of, plain_text
from zhuyi.corpus.formats.elements import Element, text_of, units
from zhuyi.corpus.pairs import OBSOLETE, ONE_LANGUAGE, CorpusOptions, MissingLanguageError, Pair
from zhuyi.languages import match_language, same_language

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_DISUSED = re.compile("deprecated|superseded|obsolete|notRecommended|forbidden", re.IGNORECASE)


def read_tmx(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    for line, sides in _both_sides(units(path, ["tmx"], "tu"), ["tuv"], str(path), options):
        source, target = (text_of(side.find("{*}seg")) for side in sides) if sides else ("", "")
        yield pair_of(source, target, str(path), line, None if sides else ONE_LANGUAGE)


def read_tbx(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    """Yield each source term of TBX 2 or 3, with its concept's best target term."""
    concepts = units(path, ["martif", "tbx", "TBX"], "termEntry", "conceptEntry")
    for line, sides in _both_sides(concepts, ["langSet", "langSec"], str(path), options):
        sources, targets = ([*side.iter("{*}term")] for side in sides) if sides else ([], [])
        usable = [term for term in targets if not _DISUSED.search(_status(term))]
        if not (sources and usable):
            yield Pair("", "", str(path), line, OBSOLETE if sources and targets else ONE_LANGUAGE)
            continue
        best = min(usable, key=lambda term: "preferred" not in _status(term).lower())
        for term in sources:
            source, target = plain_text(text_of(term)), plain_text(text_of(best))
            yield pair_of(source, target, str(path), term.sourceline)


def _status(term: Element) -> str:
    """Return a term's status, which a note of that type or an element of that name gives."""
    kinds = ((note, note.get("type") or note.tag) for note in term.getparent().iter("{*}*"))
    wanted = "Status", "normativeAuthorization"
    return " ".join(note.text or "" for note, kind in kinds if kind.endswith(wanted))


def _both_sides(
    entries: Iterable[Element], tags: list[str], name: str, options: CorpusOptions
) -> Iterator[tuple[int, tuple[Element, Element] | None]]:
    """Yield each entry's line, and its children for the two languages if it has them."""
    found, tags = False, [f"{{*}}{tag}" for tag in tags]
    seen: dict[str, int] = {}  # languages in order of appearance: that settles en-US against en-GB

    @lru_cache(256)
    def choose(codes: frozenset[str]) -> tuple[str | None, str | None]:
        choices = sorted(codes, key=seen.__getitem__)
        return match_language(options.source, choices), match_language(options.target, choices)

    for entry in entries:
        variants: dict[str, Element] = {}
        for variant in entry.iterchildren(*tags):
            code = (variant.get(XML_LANG) or variant.get("lang") or "").lower()
            variants.setdefault(code, variant)
            seen.setdefault(code, len(seen))
        source, target = choose(frozenset(variants))
        if source and target and source != target:
            found = True
            yield entry.sourceline, (variants[source], variants[target])
        else:
            yield entry.sourceline, None
    if not found:
        raise MissingLanguageError(name, options, seen)
    for language in options.source, options.target:
        codes = [code for code in seen if same_language(language, code)]
        if len(codes) > 1 and language.lower().replace("_", "-") not in codes:
            message = "%s has %s for '%s'; where a unit has several, the first of these was read"
            logging.getLogger("zhuyi").warning(message, name, ", ".join(codes), language)
