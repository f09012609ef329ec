"""The cues of SRT and WebVTT are found as players find them."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from zhuyi.errors import ZhuyiError

_TIME = r"(?=\d++:\d++[:.,]\d)(?:(\d{1,9}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"\s*+{_TIME}\s*+-->\s*+{_TIME}(?:\s.*)?")
_NO_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_BROKEN_TIMING = re.compile(r"\s*+\d++:\d++:[\d.,:]*+\s*+-+>")


class Line(NamedTuple):
    start: int  # its offset in the file
    text: str


class Cue(NamedTuple):
    begins: float  # seconds
    ends: float
    lines: list[Line]


def cues_of(source: str, name: str, webvtt: bool) -> Iterator[Cue]:
    """Yield the cues. A blank line may be missing before one, and in SRT may lie inside one."""
    texts = source.split("\n")
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    lines = [Line(start, text.rstrip()) for start, text in zip(starts, texts, strict=False)]
    timings = [*(_TIMING.fullmatch(text) for _, text in lines), None]
    cue, in_note = None, False
    for i, line in enumerate(lines):
        # YouTube puts a line of one space inside its cues.
        after_gap = i == 0 or not (texts[i - 1].strip("\r") if webvtt else lines[i - 1].text)
        is_number = line.text.lstrip().removeprefix("\ufeff").isdigit()
        if timing := timings[i]:
            yield from [cue] if cue else []
            cue, in_note = Cue(_seconds(timing, 1), _seconds(timing, 5), []), False
        elif not line.text or (timings[i + 1] and (after_gap or (is_number and not webvtt))):
            continue
        elif webvtt and (_NO_CUE.match(line.text) if after_gap else in_note):
            in_note = True
        elif (
            cue
            and not _BROKEN_TIMING.match(line.text)
            and not (after_gap and (webvtt or is_number))
        ):
            cue.lines.append(line)
        else:
            raise ZhuyiError(
                f"{name}, line {i + 1}: a cue needs a line of times, such as "
                "00:00:01,000 --> 00:00:02,500. Is the file cut short?"
            )
    yield from [cue] if cue else []


def _seconds(timing: re.Match[str], group: int) -> float:
    hours, minutes, seconds, fraction = (timing[group + i] or "0" for i in range(4))
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
