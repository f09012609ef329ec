"""Hiding a line's protected spans behind stand-ins, X1 and X2, and putting them back."""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from zhuyi.text.languages import UNSPACED
from zhuyi.text.marked import MarkedText
from zhuyi.text.sentences import has_words, normalize, normalize_source
from zhuyi.text.spans import same_spans, without_spans

DECORATIONS = ("tag", "emoji")  # no part of the sentence's grammar
ORDERED = ("tag", "positional")
_OPENING, _CLOSING = "([\"'“‘«„¿¡", ".,;:!?)]\"'”’»…"


class Hidden(NamedTuple):
    text: str
    kind: str
    joins_left: bool  # it touches its neighbour, and should go on doing so
    joins_right: bool


class Masked:
    """A line as the model sees it."""

    def __init__(self, marked: MarkedText) -> None:
        self.line = line = marked.text
        self.spans: dict[str, Hidden] = {}
        seen = normalize_source(line)
        if not marked.spans:
            self.text = seen
            return
        prefixes = (letter * n for n in count(1) for letter in "XYZQ")
        prefix = next(p for p in prefixes if not re.search(rf"{p}\d", seen))
        self._stand_in = re.compile(f"({prefix}[0-9]+)")
        parts, end = [], 0
        for span in marked.spans:
            text = line[span.start : span.end]
            left, right = (
                line[span.start - 1 : span.start],
                line[span.end : span.end + 1],
            )
            name, tag = f"{prefix}{len(self.spans) + 1}", span.kind == "tag"
            closes = tag and text.startswith("</")
            opens = tag and not closes and not text.startswith("<br") and "/>" not in text
            joins = (
                _touches(left) or (closes and left != " "),
                _touches(right) or (opens and right != " "),
            )
            self.spans[name] = Hidden(text, span.kind, *joins)
            parts += [
                line[end : span.start],
                "" if left in _OPENING else " ",
                name,
                "" if right in _CLOSING else " ",
            ]
            end = span.end
        self.text = normalize_source("".join(parts) + line[end:])

    def split(self, text: str) -> list[str]:
        """Text and stand-ins in turn, with text at both ends."""
        return self._stand_in.split(text) if self.spans else [text]

    def has_words(self, text: str) -> bool:
        return has_words(self.prose(text))

    def prose(self, text: str) -> str:
        return " ".join(self.split(text)[::2]) if self.spans else text

    def _kind(self, name: str) -> str:
        return self.spans[name].kind if name in self.spans else ""

    def parts(self, sentence: str) -> Iterator[str]:
        """Take off decorations that stand around a sentence: the model need not carry those."""
        if not self.spans:
            yield sentence.strip()
            return
        pieces, start = self.split(sentence), 0
        for i in range(1, len(pieces), 2):
            following = pieces[i + 1].lstrip()[:1]
            # People end sentences with an emoji in place of a full stop.
            if self._kind(pieces[i]) == "emoji" and following.isalpha() and not following.islower():
                yield from self._peeled([*pieces[start : i + 1], ""])
                start = i + 1
        yield from self._peeled(pieces[start:])

    def _peeled(self, pieces: list[str]) -> list[str]:
        first, last = 0, len(pieces) - 1
        while (
            first < last
            and not pieces[first].strip()
            and self._kind(pieces[first + 1]) in DECORATIONS
        ):
            first += 2
        while (
            first < last
            and not pieces[last].strip()
            and self._kind(pieces[last - 1]) in DECORATIONS
        ):
            last -= 2
        if any(self._kind(name) == "tag" for name in pieces[first + 1 : last : 2]):
            first, last = 0, len(pieces) - 1  # a tag's partner is inside, and may move
        groups = pieces[:first], pieces[first : last + 1], pieces[last + 1 :]
        return [text for group in groups if (text := "".join(group).strip())]

    def carried(self, source: str, output: str) -> bool:
        """Whether `output` has each stand-in of `source` once, in an order that works."""
        if not self.spans:
            return True
        before, after = self.split(source)[1::2], self.split(output)[1::2]
        return (
            sorted(before) == sorted(after)
            and same_spans(self.restore(source), self.restore(output))
            and all(
                [n for n in before if self._kind(n) == kind]
                == [n for n in after if self._kind(n) == kind]
                for kind in ORDERED
            )
        )

    def scrubbed(self, output: str) -> str:
        """Without anything that would pass for a span or a stand-in."""
        return normalize(without_spans(self.prose(output)))

    def restore(self, text: str) -> str:
        if not self.spans:
            return text
        pieces = self.split(normalize(text))
        for i in range(1, len(pieces), 2):
            span = self.spans.get(pieces[i], Hidden("", "", False, False))
            left, right = pieces[i - 1], pieces[i + 1]
            if span.kind == "link":  # whatever touched it would become part of it
                left = f"{left} " if left[-1:].isalnum() else left
                right = f" {right}" if right[:1].isalnum() else right
            else:
                if span.joins_left or UNSPACED.match(left.rstrip()[-1:]):
                    left = left.rstrip()
                if span.joins_right or UNSPACED.match(right.lstrip()[:1]):
                    right = right.lstrip()
            pieces[i - 1 : i + 2] = left, span.text, right
        return "".join(pieces)


def _touches(neighbour: str) -> bool:
    """Punctuation finds its own place, and in Chinese everything touches."""
    loose = neighbour.isspace() or neighbour in _OPENING or neighbour in _CLOSING
    return not loose and not UNSPACED.match(neighbour)
