"""An ICU message may choose a branch: {n, plural, one {a book} other {# books}}."""

import re
from itertools import pairwise

from zhuyi.text.coded import Code, Kind, Span

_SELECTOR = r"\s*+(?:=\d+|[\w-]+)\s*+\{"
_HEAD = (
    rf"\{{\s*+[\w.]++\s*+,\s*+(?:plural|select|selectordinal)\s*+,(?:\s*+offset:\s?\d+)?{_SELECTOR}"
)
_TOKEN = rf"(?P<head>{_HEAD})|(?P<next>\}}{_SELECTOR})|[{{}}#]"


def _keywords(text: str) -> list[tuple[Span, int]]:
    """Return each keyword and how many choices it lies in, or [] if the braces do not match."""
    if "{" not in text or not re.search(_HEAD, text):
        return []
    found, place, token = list[tuple[Span, int]](), 0, re.compile(_TOKEN)
    braces: list[bool] = []  # for each that is open, whether it begins a branch
    depth = 0
    while match := token.search(text, place):
        start, place = match.span()
        if match["head"]:
            found.append((_span(text, start, place, Kind.LAYOUT), depth))
            braces.append(True)
            depth += 1
        elif match[0] == "{":
            braces.append(False)
        elif match[0] == "#":
            if braces and braces[-1]:
                found.append((_span(text, start, place, Kind.PLACEHOLDER), depth))
        elif not braces:
            return []
        elif not braces[-1]:
            braces.pop()
            place = start + 1
        elif match["next"]:
            found.append((_span(text, start, place, Kind.LAYOUT), depth - 1))
        elif closing := re.compile(r"\s*\}").match(text, place):
            braces.pop()
            place, depth = closing.end(), depth - 1
            found.append((_span(text, start, place, Kind.LAYOUT), depth))
        else:
            return []
    return [] if braces else found


def _span(text: str, start: int, end: int, kind: Kind) -> Span:
    return Span(start, end, Code(text[start:end], kind))


def icu_keywords(text: str) -> list[Span]:
    """Return all that lies between the branches, and each # that stands for the number."""
    return [span for span, _ in _keywords(text)]


def with_whole_branches(text: str) -> str:
    """Return the message with the words around a single choice moved into each of its branches.

    Languages order a sentence differently, so only whole ones can be translated.
    """
    outer = [span for span, depth in _keywords(text) if depth == 0]
    if not outer or sum(text[span.start] == "{" for span in outer) > 1:
        return text
    before, after = text[: outer[0].start], text[outer[-1].end :]
    around = before + after
    if not any(map(str.isalpha, around)) or "#" in around or len(around) * len(outer) > 10_000:
        return text
    branches = [
        text[keyword.start : keyword.end] + before + text[keyword.end : following.start] + after
        for keyword, following in pairwise(outer)
    ]
    return "".join(branches) + text[outer[-1].start : outer[-1].end]
