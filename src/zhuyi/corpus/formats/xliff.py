"""XLIFF: a pair for each segment, of which only the finished ones are translations."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zhuyi.corpus.formats.elements import Element, has_forbidden, tag_of, text_of, units
from zhuyi.corpus.pairs import (
    CONTROL,
    FUZZY,
    ONE_LANGUAGE,
    UNTRANSLATED,
    CorpusOptions,
    MissingLanguageError,
    Pair,
    direction,
)

TRADOS, MEMOQ = "{http://sdl.com/FileTypes/SdlXliff/1.0}", "{MQXliff}"
NOT_BEGUN = {"new", "needs-translation", "Unspecified", "NotStarted"}
DRAFTS = {"initial", "Draft", "RejectedTranslation", "RejectedSignOff"}
DRAFTS |= {"PartiallyEdited", "Edited", "PreTranslated", "MachineTranslated", "Rejected"}
DRAFTS |= {"AssembledFromFragments", "fuzzy-match", "mt-suggestion", "leveraged-mt"}


class Segment(NamedTuple):
    source: Element | None
    target: Element | None
    state: str
    line: int


def read_xliff(path: Path, reading: CorpusOptions) -> Iterator[Pair]:
    name, found, seen = str(path), False, dict[str, None]()
    for unit in units(path, ["xliff"], "trans-unit", "unit"):
        ancestors = [unit, *unit.iterancestors()]
        has = (
            _inherited(ancestors, "source-language", "srcLang"),
            _inherited(ancestors, "target-language", "trgLang"),
        )
        seen |= dict.fromkeys(filter(None, has))
        step, wanted = direction(has, reading), _inherited(ancestors, "translate") != "no"
        found |= bool(step)
        for segment in _version_1(unit) if tag_of(unit) == "trans-unit" else _version_2(unit):
            source, target, skip = text_of(segment.source), text_of(segment.target), None
            if not step:
                skip = ONE_LANGUAGE
            elif not target.strip() or segment.state in NOT_BEGUN or not wanted:
                skip = UNTRANSLATED
            elif segment.state in DRAFTS or segment.state.startswith(("needs-", "rejected-")):
                skip = FUZZY
            elif has_forbidden(source + target):
                skip = CONTROL
            source, target = (source, target)[:: step or 1]
            yield Pair(source, target, name, segment.line, skip)
    if not found:
        raise MissingLanguageError(name, reading, seen)


def _version_1(unit: Element) -> Iterator[Segment]:
    """A unit is one segment, unless both of its sides are marked off into several."""
    target, segmented = unit.find("{*}target"), unit.find("{*}seg-source")
    marks = {} if target is None else target.attrib
    state = unit.get(f"{MEMOQ}status") or marks.get("state") or marks.get("state-qualifier", "")
    sources, targets = _marked_segments(segmented), _marked_segments(target)
    if not (sources and targets):
        yield Segment(unit.find("{*}source"), target, state, unit.sourceline)
        return
    states = {seg.get("id"): seg.get("conf", "Unspecified") for seg in unit.iter(f"{TRADOS}seg")}
    for key, source in sources.items():
        # Trados calls the halves of a split segment "1 a" and "1 b", and escapes that in a mark.
        own_state = states.get(key) or states.get(key.replace("_x0020_", " "), state)
        yield Segment(source, targets.get(key), own_state, source.sourceline)


def _marked_segments(side: Element | None) -> dict[str, Element]:
    """By their ids, or where they have none by their places."""
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", f"#{place}"): mark for place, mark in enumerate(marks)}


def _version_2(unit: Element) -> Iterator[Segment]:
    for segment in unit.iterchildren("{*}segment"):
        source, target = segment.find("{*}source"), segment.find("{*}target")
        yield Segment(source, target, segment.get("state", ""), segment.sourceline)


def _inherited(ancestors: list[Element], *names: str) -> str | None:
    return next((e.get(name) for e in ancestors for name in names if e.get(name)), None)
