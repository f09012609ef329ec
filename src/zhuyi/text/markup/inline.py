"""The scanner turns what the pattern matches into codes, and pairs tags, links and emphasis."""

import html
import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from zhuyi.languages import UNSPACED
from zhuyi.text.coded import SOFT_HYPHEN, Code, Kind, Span, Syntax
from zhuyi.text.markup.names import name_end
from zhuyi.text.markup.patterns import inline_pattern

MAX_DEPTH = 16  # a closing half looks this far back for its opening one

_KINDS = {
    "letter": Kind.LETTER,
    "code": Kind.CODE,
    "address": Kind.ADDRESS,
    "mark": Kind.MARK,
    "placeholder": Kind.PLACEHOLDER,
    "positional": Kind.POSITIONAL,
    "escape": Kind.PLACEHOLDER,
    "emoji": Kind.EMOJI,
    "gap": Kind.LAYOUT,
}
_TAG_NAME = re.compile(r"[<{]/?([^\s/>}]+)")
# Any other tag without a partner, such as <name>, stands for a word.
_FORMATTING = re.compile(r"./|<(?:br|hr|p|li|[biusc]|em|strong|font|span|div|a)\b|.*(?:=|/>)", re.I)
_WORD_AFTER = re.compile(r"\.?[A-Za-z0-9]+")
_WORD_BEFORE = re.compile(r"[A-Za-z0-9]+$")


class _Opening(NamedTuple):
    start: int
    end: int
    name: str  # the tag's, or "[", or the delimiter's character


def inline_spans(
    text: str, start: int, end: int, fixed: Sequence[Span], syntax: Syntax
) -> list[Span]:
    """Return the codes of `text[start:end]`, among them the `fixed` ones that are known already."""
    scanner = _Scanner(text, syntax)
    for span in fixed:
        scanner.scan(start, span.start)
        scanner.spans.append(span)
        start = span.end
    scanner.scan(start, end)
    return scanner.finish()


class _Scanner:
    def __init__(self, text: str, syntax: Syntax) -> None:
        self._text, self._pattern = text, inline_pattern(syntax)
        self.spans: list[Span] = []
        self._open: list[_Opening] = []
        self._unpaired: list[_Opening] = []

    def scan(self, start: int, end: int) -> None:
        for match in self._pattern.finditer(self._text, start, end):
            found, (first, last) = (match.lastgroup or "").partition("__")[0], match.span()
            if found in _KINDS:
                self._add(first, last, _KINDS[found])
            elif found == "word" and (stop := name_end(self._text, first, last)):
                self._add(first, stop, Kind.NAME)
            elif found == "entity":
                letter = html.unescape(match[0])
                prose = letter.isalpha() or letter in ("'", "’", SOFT_HYPHEN)
                self._add(first, last, Kind.LETTER if prose else Kind.PLACEHOLDER)
            elif found == "titled":
                self._pair(first, *match.span("title"), last, Kind.ROLE)
                outside, self._open = self._open, []
                self.scan(*match.span("title"))
                self._unpaired, self._open = self._unpaired + self._open, outside
            elif found == "tag":
                self._tag(first, last)
            elif found == "link_start":
                self._open.append(_Opening(first, last, "["))
            elif found == "link_end":
                self._link_end(first, last)
            elif found == "delimiter":
                self._delimiter(first, last)

    def _add(self, start: int, end: int, kind: Kind, opening: Code | None = None) -> Code:
        code = Code(self._text[start:end], kind, opening=opening)
        self.spans.append(Span(start, end, code))
        return code

    def _pair(self, start: int, inside: int, inside_end: int, end: int, kind: Kind) -> None:
        self._add(inside_end, end, kind, opening=self._add(start, inside, kind))

    def _place_of(self, name: str) -> int | None:
        places = range(len(self._open))[: -MAX_DEPTH - 1 : -1]
        return next((i for i in places if self._open[i].name == name), None)

    def _close(self, name: str) -> _Opening | None:
        """Return the latest opening of that name. Pairs nest, so later ones get no partner."""
        place = self._place_of(name)
        if place is None:
            return None
        opening, *since = self._open[place:]
        self._unpaired += since
        del self._open[place:]
        return opening

    def _tag(self, start: int, end: int) -> None:
        tag = self._text[start:end]
        own = _Opening(start, end, f"<{_TAG_NAME.findall(tag)[0].lower()}")
        if tag[1] != "/":
            (self._unpaired if tag.endswith("/>") else self._open).append(own)
        elif opening := self._close(own.name):
            self._pair(opening.start, opening.end, start, end, Kind.TAG)
        else:
            self._unpaired.append(own)

    def _link_end(self, start: int, end: int) -> None:
        if end == start + 1:  # brackets of the prose
            if (place := self._place_of("[")) is not None:
                del self._open[place]
        elif opening := self._close("["):
            self._pair(opening.start, opening.end, start, end, Kind.LINK)
        else:
            self._add(start, end, Kind.CODE)

    def _delimiter(self, start: int, end: int) -> None:
        """Pair emphasis by CommonMark's rules, except that Chinese needs no blank beside it."""
        text, mark = self._text, self._text[start]
        before, after = text[start - 1] if start else " ", text[end : end + 1] or " "
        opens, closes = _flanks(before, after, mark), _flanks(after, before, mark)
        while closes and start < end and (opening := self._close(mark)):
            used = min(2, end - start, opening.end - opening.start)
            self._pair(opening.end - used, opening.end, start, start + used, Kind.EMPHASIS)
            if opening.start < opening.end - used:
                self._open.append(opening._replace(end=opening.end - used))
            start += used
        if start < end:
            (self._open if opens else self._unpaired).append(_Opening(start, end, mark))

    def finish(self) -> list[Span]:
        if lone := [each for each in self._unpaired + self._open if each.name != "["]:
            self._add_lone(sorted(lone))
        return sorted(self.spans, key=itemgetter(0))

    def _add_lone(self, lone: list[_Opening]) -> None:
        starts = sorted([*(span.start for span in self.spans), *(each.start for each in lone)])
        ends = sorted(span.end for span in self.spans)
        floor = 0
        for start, end, name in lone:
            if name.startswith("<"):
                formatting = _FORMATTING.match(self._text[start:end])
                self._add(start, end, Kind.MARK if formatting else Kind.PLACEHOLDER)
            else:  # *args, _private, reST's link_
                earlier, later = bisect_left(ends, start + 1), bisect_left(starts, end)
                low = max(floor, start - 99, ends[earlier - 1] if earlier else 0)
                high = starts[later] if later < len(starts) else len(self._text)
                before = _WORD_BEFORE.search(self._text, low, start)
                after = _WORD_AFTER.match(self._text, end, high)
                start, end = before.start() if before else start, after.end() if after else end
                self._add(start, end, Kind.NAME)
            floor = end


def _flanks(outside: str, inside: str, mark: str) -> bool:
    """Tell whether a delimiter between these two can be one end of emphasis."""
    word_outside = outside.isalnum() and not UNSPACED.match(outside)
    return not inside.isspace() and not (word_outside and (mark == "_" or not inside.isalnum()))
