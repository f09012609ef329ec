"""SRT and WebVTT. A cue's text is replaced, and every other line is copied."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from zhuyi.documents.document import Document, Passage, Translated
from zhuyi.errors import ZhuyiError, require
from zhuyi.text.languages import UNSPACED
from zhuyi.text.markup import mark_up

LINE_WIDTH = 42  # the usual limit; a Han character counts twice

_TIME = r"(?:\d+:)?\d{1,2}:\d{1,2}[.,]\d{1,3}"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(\s.*)?")
_NO_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
# A dash or a voice tag begins another speaker's words.
_SPEAKER = re.compile(r"\s*(?:(?:<[^<>]*>|\{\\[^{}]*\})*[-–—](?!\d)|<v[ .][^<>]*>)\s*")


class Utterance(NamedTuple):
    first: int  # the index of its first line
    count: int  # type: ignore[assignment]
    lead: str
    text: str


def read_srt(source: str, name: str, target: str) -> Document:
    lines = source.splitlines()
    return _read(lines, name, webvtt=False)


def read_webvtt(source: str, name: str, target: str) -> Document:
    lines = source.splitlines()
    has_header = bool(lines) and lines[0].startswith("WEBVTT")
    require(has_header, f"{name}, line 1: a WebVTT file begins with WEBVTT.")
    return _read(lines, name, webvtt=True)


def _read(lines: Sequence[str], name: str, webvtt: bool) -> Document:
    utterances = [u for cue in _cues(lines, name, webvtt) for u in _utterances(lines, cue)]
    passages = [Passage(u.first + 1, mark_up(u.text)) for u in utterances]
    return Document(passages, partial(_rebuild, lines, utterances, webvtt))


def _rebuild(
    lines: Sequence[str], utterances: list[Utterance], webvtt: bool, outputs: Sequence[Translated]
) -> str:
    result = [[line] for line in lines]
    for (first, count, lead, text), (output, *_) in zip(utterances, outputs, strict=True):
        if output != text:
            wrapped = _wrap(lead + _escape(output, webvtt), count)
            result[first : first + count] = [wrapped] + [[]] * (count - 1)
    return "".join(f"{line}\n" for group in result for line in group)


def _cues(lines: Sequence[str], name: str, webvtt: bool) -> Iterator[list[int]]:
    """The indices of each cue's lines of text."""
    for filled, group in groupby(range(len(lines)), lambda i: bool(lines[i].strip())):
        block = list(group)
        timings = [i for i in block if _TIMING.fullmatch(lines[i])]
        if not filled or (webvtt and not timings and _NO_CUE.match(lines[block[0]])):
            continue
        if not timings or timings[0] > block[0] + 1:
            raise ZhuyiError(
                f"{name}, line {block[0] + 1}: a cue needs a line of times, such as "
                "00:00:01,000 --> 00:00:02,500, and no blank line inside. Is the file cut short?"
            )
        if len(timings) > 1:
            raise ZhuyiError(f"{name}, line {timings[1] + 1}: a blank line must come before a cue.")
        yield [i for i in block if i > timings[0]]


def _utterances(lines: Sequence[str], cue: list[int]) -> list[Utterance]:
    utterances: list[Utterance] = []
    for i in cue:
        speaker = _SPEAKER.match(lines[i])
        lead = speaker[0] if speaker else ""
        text = lines[i][len(lead) :].strip()
        if speaker or not utterances:
            utterances.append(Utterance(i, 1, lead, text))
        else:
            last = utterances[-1]
            gap = "" if UNSPACED.match(last.text[-1:]) and UNSPACED.match(text) else " "
            utterances[-1] = last._replace(count=last.count + 1, text=last.text + gap + text)
    return utterances


def _outside_spans(text: str) -> list[bool]:
    free = [True] * len(text)
    for start, end, *_ in mark_up(text).spans:
        free[start:end] = [False] * (end - start)
    return free


def _escape(text: str, webvtt: bool) -> str:
    """What the model wrote stays text: it cannot become a line of times, or a tag."""
    text = text.replace("-->", "→")
    escapes = {"&": "&amp;", "<": "&lt;"} if webvtt else {}
    return "".join(
        escapes.get(c, c) if free else c for c, free in zip(text, _outside_spans(text), strict=True)
    )


def _wrap(text: str, most: int) -> list[str]:
    """Lines of like length, no more of them than the source had."""
    visible = mark_up(text).prose()
    count = min(most, -(-(len(visible) + len(UNSPACED.findall(visible))) // LINE_WIDTH))
    if count < 2:
        return [text]
    free, even = _outside_spans(text), len(text) / count
    # Between Han characters is allowed, but a space or a comma nearby is better.
    costs = {m.start(): 6 for m in re.finditer(r"(?<=[\u3040-\u9fff])[\u3040-\u9fff]", text)}
    costs |= {
        m.start(): 0
        for m in re.finditer(r"(?<=[^-–—\s]) (?=\S)|(?<=[，。！？；])\w", text)
        if free[m.start()]
    }
    cuts = [cut for cut in costs if free[cut]]
    if not cuts:
        return [text]
    cut = min(cuts, key=lambda cut: abs(cut - even) + costs[cut])
    return [text[:cut], *_wrap(text[cut:].lstrip(), count - 1)]
