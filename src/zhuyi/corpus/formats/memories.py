"""TMX and XLIFF: the XML that translators' tools keep their work in."""

import gzip
import logging
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from lxml import etree

from zhuyi.base.files import open_bytes
from zhuyi.corpus.pairs import (
    FUZZY,
    ONE_LANGUAGE,
    UNTRANSLATED,
    MissingLanguageError,
    Pair,
    Reading,
    direction,
)
from zhuyi.errors import ZhuyiError, require
from zhuyi.text.languages import match_language, same_language

Element = Any

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the original document's markup. Other inline elements, such as hi, g and pc, hold text.
CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "cp"}
LINE_BREAK = re.compile(r"<br\b|\blb\b|\\n|\\line|\\par\b|\btab\b", re.IGNORECASE)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _units(path: Path, root: str, *tags: str) -> Iterator[Element]:
    """Each element with one of `tags`, which is freed once it has been used."""
    try:
        with open_bytes(path) as file:
            parser = etree.iterparse(
                file,
                tag=[f"{{*}}{tag}" for tag in tags],
                resolve_entities="internal",
                no_network=True,
                load_dtd=False,
                remove_comments=True,
                remove_pis=True,
            )
            for _, element in parser:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        cause = re.sub(r", line \d+, column \d+.*", "", " ".join(error.msg.split()))
        message = (
            f"{path}, line {max(error.lineno, 1)}: not whole, valid XML ({cause}). Export it again."
        )
        raise ZhuyiError(message) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ZhuyiError(f"{path} is not a whole gzip file: {error}.") from error
    require(_tag(parser.root) == root, f"{path} is <{_tag(parser.root)}>, not <{root}>. Rename it.")


def _text(element: Element | None) -> str:
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        if _tag(child) not in CODES:
            parts.append(_text(child))
        elif _tag(child) == "cp" or LINE_BREAK.search(
            " ".join([child.text or "", *child.attrib.values()])
        ):
            parts.append(" ")
        parts.append(child.tail or "")
    return "".join(parts)


def read_tmx(path: Path, reading: Reading) -> Iterator[Pair]:
    name, found = str(path), False
    seen: dict[
        str, None
    ] = {}  # languages in order of appearance, which settles en-US against en-GB

    @lru_cache(256)
    def choose(codes: frozenset[str]) -> tuple[str | None, str | None]:
        choices = [code for code in seen if code in codes]
        return match_language(reading.source, choices), match_language(reading.target, choices)

    for unit in _units(path, "tmx", "tu"):
        segments: dict[str, Element] = {}
        for variant in unit.iterchildren("{*}tuv"):
            code = (variant.get(XML_LANG) or variant.get("lang") or "").lower()
            segments.setdefault(code, variant.find("{*}seg"))
            seen.setdefault(code)
        source, target = choose(frozenset(segments))
        if source and target and source != target:
            found = True
            yield Pair(_text(segments[source]), _text(segments[target]), name, unit.sourceline)
        else:
            yield Pair("", "", name, unit.sourceline, ONE_LANGUAGE)
    if not found:
        raise MissingLanguageError(name, reading, seen)
    for language in reading.source, reading.target:
        variants = [code for code in seen if same_language(language, code)]
        if len(variants) > 1 and language.lower().replace("_", "-") not in variants:
            message = "%s has %s for '%s'; where a unit has several, the first of these was read"
            logging.getLogger("zhuyi").warning(message, name, ", ".join(variants), language)


def read_xliff(path: Path, reading: Reading) -> Iterator[Pair]:
    """Version 1.2's trans-units, and version 2's segments."""
    name, found, seen = str(path), False, dict[str, None]()
    for unit in _units(path, "xliff", "trans-unit", "unit"):
        ancestors = [unit, *unit.iterancestors()]
        has = (
            _inherited(ancestors, "source-language", "srcLang"),
            _inherited(ancestors, "target-language", "trgLang"),
        )
        seen |= dict.fromkeys(filter(None, has))
        step = direction(has, reading)
        found |= bool(step)
        for segment in [unit] if _tag(unit) == "trans-unit" else unit.iterchildren("{*}segment"):
            source, target = segment.find("{*}source"), segment.find("{*}target")
            sides = (_text(source), _text(target))[:: step or 1]
            state = segment.get("state") or ("" if target is None else target.get("state", ""))
            skip = None
            if not step:
                skip = ONE_LANGUAGE
            elif (
                not _text(target).strip()
                or state in ("new", "needs-translation")
                or _inherited(ancestors, "translate") == "no"
            ):
                skip = UNTRANSLATED
            elif state.startswith("needs-") or state == "initial":
                skip = FUZZY
            yield Pair(sides[0], sides[1], name, segment.sourceline, skip)
    if not found:
        raise MissingLanguageError(name, reading, seen)


def _inherited(ancestors: list[Element], *names: str) -> str | None:
    return next((e.get(name) for e in ancestors for name in names if e.get(name)), None)
