"""A TMX memory or a TBX termbase gives a pair for each entry that has both languages."""

import logging
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from zhuyi.corpus.formats.codes import pair_of, plain_text
from zhuyi.corpus.formats.elements import text_of, units
from zhuyi.corpus.pairs import OBSOLETE, ONE_LANGUAGE, CorpusOptions, MissingLanguageError, Pair
from zhuyi.documents.editing.tree import Element
from zhuyi.languages import match_language, same_language

_DISUSED = re.compile("deprecated|superseded|obsolete|notRecommended|forbidden", re.IGNORECASE)


def read_tmx(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    for line, sides in _both_sides(units(path, ["tmx"], "tu"), ["tuv"], str(path), options):
        source, target = (text_of(side.find("seg")) for side in sides) if sides else ("", "")
        yield pair_of(source, target, str(path), line, None if sides else ONE_LANGUAGE)


def read_tbx(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    """Yield each source term of TBX 2 or 3, with its concept's best target term."""
    concepts = units(path, ["martif", "tbx", "TBX"], "termEntry", "conceptEntry")
    for line, sides in _both_sides(concepts, ["langSet", "langSec"], str(path), options):
        sources, targets = (sides[0].descendants("term"), _terms(sides[1])) if sides else ([], {})
        usable = [term for term, status in targets.items() if not _DISUSED.search(status)]
        if not (sources and usable):
            yield Pair("", "", str(path), line, OBSOLETE if sources and targets else ONE_LANGUAGE)
            continue
        best = min(usable, key=lambda term: "preferred" not in targets[term].lower())
        for term in sources:
            source, target = plain_text(text_of(term)), plain_text(text_of(best))
            yield pair_of(source, target, str(path), term.start)


def _terms(side: Element) -> dict[Element, str]:
    """Map each term of one language to its status."""
    groups = (node for node in (side, *side.walk()) if isinstance(node, Element))
    return {term: _status(group) for group in groups for term in group.elements("term")}


def _status(group: Element) -> str:
    """Return a term's status, which a note of that type or an element of that name gives."""
    notes = (node for node in group.walk() if isinstance(node, Element))
    wanted = "Status", "normativeAuthorization"
    return " ".join(n.text() for n in notes if n.attributes.get("type", n.name).endswith(wanted))


def _both_sides(
    entries: Iterable[Element], tags: list[str], name: str, options: CorpusOptions
) -> Iterator[tuple[int, tuple[Element, Element] | None]]:
    """Yield each entry's line, and its children for the two languages if it has them."""
    found = False
    seen: dict[str, int] = {}  # languages in order of appearance: that settles en-US against en-GB

    @lru_cache(256)
    def choose(codes: frozenset[str]) -> tuple[str | None, str | None]:
        choices = sorted(codes, key=seen.__getitem__)
        return match_language(options.source, choices), match_language(options.target, choices)

    for entry in entries:
        variants: dict[str, Element] = {}
        for variant in entry.elements(*tags):
            code = (
                variant.attributes.get("xml:lang") or variant.attributes.get("lang", "")
            ).lower()
            variants.setdefault(code, variant)
            seen.setdefault(code, len(seen))
        source, target = choose(frozenset(variants))
        if source and target and source != target:
            found = True
            yield entry.start, (variants[source], variants[target])
        else:
            yield entry.start, None
    if not found:
        raise MissingLanguageError(name, options, seen)
    for language in options.source, options.target:
        codes = [code for code in seen if same_language(language, code)]
        if len(codes) > 1 and language.lower().replace("_", "-") not in codes:
            message = "%s has %s for '%s'; where a unit has several, the first of these was read"
            logging.getLogger("zhuyi").warning(message, name, ", ".join(codes), language)
