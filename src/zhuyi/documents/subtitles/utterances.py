"""A cue's lines are grouped into utterances: what one speaker says without a stop."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from zhuyi.documents.subtitles.cues import Cue, Line
from zhuyi.languages import UNSPACED

_OPENING = r"<[A-Za-z][^<>]{0,200}+>|\{\\[^{}]{0,200}+\}|\{[bius]\}"
_CLOSING = r"</[^<>]{0,200}+>|\{\\[^{}]{0,200}+\}|\{/[bius]\}"
_UNSEEN = r"[\u200e\u200f\u202a-\u202e]|&lrm;|&rlm;"  # they set the direction of the text
_DASH = r"[-–—－](?!\d)|>>|&gt;&gt;"
# A dash or a voice tag begins another speaker's words.
_SPEAKER = re.compile(rf"(?:\s|{_UNSEEN}|{_OPENING})*?(?:{_DASH}|<v[ .][^<>]{{0,200}}+>)\s*+")
_LEAD = re.compile(rf"(?:\s|{_UNSEEN}|{_OPENING}|{_DASH})*+")
_TRAIL = re.compile(rf"(?:\s|{_UNSEEN}|{_CLOSING}){{0,9}}+\Z")
_HALF = re.compile(r"[<{](/?)[A-Za-z][^<>{}]{0,200}+[>}]")
_BREAK = re.compile(r"\\N|<br ?/?>|(?<=[.!?…])[ ]++(?=[-–—] )|(?<=[。！？])[ ]*+(?=[-－])")
_WORD_TIME = re.compile(r"(<[\d:]{4,12}\.\d{3}>)")

STOP = r"""(?<!\bMr)(?<!\bMrs)(?<!\b[MDS][srt])(?<!\bvs)(?<![. ][A-Za-z])\.|[!?…。！？؟।]"""
_ENDED = re.compile(rf"""(?:{STOP})["'”’」』)）]*$|[♪♫)）\]】]$""")


class Utterance(NamedTuple):
    start: int
    end: int
    lead: str  # a speaker's dash, and the tags around all of it
    text: str
    trail: str
    breaks: list[str]  # between its lines
    word_times: list[str]  # its text and the times at which words are shown, by turns
    stands_alone: bool  # it is not the continuation of an earlier one


def is_ended(text: str) -> bool:
    return bool(_ENDED.search(text[-12:]))


def goes_on(before: str, after: str) -> bool:
    """Tell whether nothing shows that a sentence ends between two texts."""
    if not before or not after or before[-1] in "♪♫]】" or after[0] in "♪♫[【":
        return False
    return not is_ended(before) or (after[0].islower() and before.endswith(("...", "…")))


def joined(texts: Iterable[str]) -> str:
    parts = list[str]()
    for text in filter(None, texts):
        if parts and not (UNSPACED.match(parts[-1][-1]) and UNSPACED.match(text)):
            parts.append(" ")
        parts.append(text)
    return "".join(parts)


def utterances_of(source: str, cue: Cue, shown_before: str) -> Iterator[Utterance]:
    """Yield a cue's utterances. Rolling captions repeat `shown_before`, the line before it."""
    lines = [part for line in cue.lines for part in _divided(line)]
    group = lines[:1]
    for before, line in pairwise(lines):
        between = source[before.start + len(before.text) : line.start]
        rolls = _WORD_TIME.search(line.text) or spoken(before.text) == shown_before
        if rolls or between.count("\n") > 1 or not _is_one_utterance(before.text, line.text):
            yield _utterance(source, group)
            group = []
        group.append(line)
    if group:
        yield _utterance(source, group)


def _divided(line: Line) -> Iterator[Line]:
    """Divide a line at the breaks that are written out, and where another speaker begins."""
    start = 0
    for stop, following in [*(m.span() for m in _BREAK.finditer(line.text)), (len(line.text), 0)]:
        if text := line.text[start:stop].rstrip():
            yield Line(line.start + start, text)
        start = following


def spoken(text: str) -> str:
    """Return a text without the times of its words, and without entities that hide them."""
    if _WORD_TIME.search(text):
        text = _WORD_TIME.sub("", text if "<c." in text else re.sub("</?c>", "", text))
    return re.sub(_UNSEEN, "", text).replace("&nbsp;", " ")


def _peeled(text: str) -> tuple[str, str, str]:
    lead = _LEAD.findall(text)[0]
    trail = _TRAIL.search(text, max(len(lead), len(text) - 300))
    end = trail.start() if trail else len(text)
    return lead, text[len(lead) : end], text[end:]


def _is_one_utterance(first: str, second: str) -> bool:
    (lead, before, trail), (next_lead, after, _) = _peeled(first), _peeled(second)
    colours = [re.findall(r"<font[^<>]*>|<c\.[^<>]*>", tags) for tags in (lead, next_lead)]
    other_colour = trail and all(colours) and colours[0] != colours[1]
    return not _SPEAKER.match(second) and not other_colour and goes_on(before, after)


def _utterance(source: str, lines: list[Line]) -> Utterance:
    texts = [line.text.strip() for line in lines]
    texts[0] = lines[0].text
    parts = [[*_peeled(text)] for text in texts]
    lead = parts[0][0]
    for before, after in pairwise(parts):
        if before[2] and after[0] and lead.endswith(after[0]) and not _HALF.search(before[1]):
            before[2] = after[0] = ""  # each line has the same tags around it
    whole = joined("".join(part) for part in parts)
    lead, text, trail = _peeled(whole)
    speaker = _SPEAKER.match(lead)
    halves = [bool(slash) for slash in _HALF.findall(spoken(text))]
    if _WORD_TIME.search(text):
        text, trail = text + trail, ""
    elif halves and (halves[0] or not halves[-1]):  # those tags are around a part of it
        lead = speaker[0] if speaker else ""
        text, trail = whole[len(lead) :], ""
    ends = [line.start + len(line.text) for line in lines]
    breaks = [source[end : line.start] for end, line in zip(ends, lines[1:], strict=False)]
    timed = [part if i % 2 else spoken(part) for i, part in enumerate(_WORD_TIME.split(text))]
    alone = bool(speaker) or len(timed) > 1
    return Utterance(lines[0].start, ends[-1], lead, spoken(text), trail, breaks, timed, alone)
