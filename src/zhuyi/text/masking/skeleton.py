"""A text in which each span is one character, so that it can be cut and joined like plain prose."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from zhuyi.languages import UNSPACED
from zhuyi.text.marked import Kind, MarkedText, Span
from zhuyi.text.markup.inline import letter_of

# Unicode keeps these for a program's own use. In a user's text each is a span.
WORD, OPEN, CLOSE, DECORATION, LAYOUT = SLOTS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
SLOT = re.compile(f"[{SLOTS}]")

_FILLED_IN = Kind.PLACEHOLDER, Kind.POSITIONAL
_WORDS = Kind.CODE, Kind.NAME, Kind.ADDRESS, *_FILLED_IN
_GLUE = re.compile(r"[!-~]?|[!-/:-@]{2}")  # %dx%d and %Y-%m-%d are one word each
_PREFIX = re.compile(r"(?<![A-Za-z0-9])(?:\d{1,20}|[A-Za-z])$")
_SUFFIX = re.compile(r"[A-Za-z0-9]{1,3}(?![A-Za-z0-9])")


class Hidden(NamedTuple):
    """What a slot holds."""

    text: str
    kind: Kind
    slot: str
    pair: int | None = None  # a number that both halves of a pair have
    before: str = " "  # the characters that it stood between
    after: str = " "
    origin: int | None = None  # where it starts in the source, if it is one of its spans

    @property
    def core(self) -> str:
        """What a reader of the page sees of it."""
        if self.slot in (OPEN, CLOSE, LAYOUT):
            return " " if self.slot == LAYOUT else ""
        code = re.fullmatch(r"`+([^`]+)`+", self.text) if self.kind is Kind.CODE else None
        return code[1].strip() if code else self.text


class Stretch(NamedTuple):
    start: int
    end: int
    text: str  # what the translation has for it
    kind: Kind


class Skeleton(NamedTuple):
    text: str
    hidden: Sequence[Hidden] = ()  # one for each slot, in order

    def divided(self, parts: Iterable[str]) -> Iterator["Skeleton"]:
        """`parts` have the text's slots, in order."""
        used = 0
        for part in parts:
            count = len(SLOT.findall(part)) if self.hidden else 0
            yield Skeleton(part, self.hidden[used : used + count])
            used += count

    def filled(self, fillings: Iterable[str]) -> str:
        each = iter(fillings)
        return SLOT.sub(lambda _: next(each), self.text) if self.hidden else self.text

    def written(self) -> str:
        return self.filled(hidden.text for hidden in self.hidden)

    def unwrapped(self, chosen: Sequence[bool]) -> "Skeleton":
        """The chosen spans become prose, without their markup."""
        flagged = list(zip(self.hidden, chosen, strict=True))
        text = self.filled(hidden.core if flag else hidden.slot for hidden, flag in flagged)
        return Skeleton(text, [hidden for hidden, flag in flagged if not flag])

    def hiding(self, stretches: Iterable[Stretch]) -> "Skeleton":
        """With these stretches of its prose in slots too. They are in order, and apart."""
        parts, new, end = list[str](), list[Skeleton](), 0
        for stretch in stretches:
            parts.append(self.text[end : stretch.start])
            end, sides = stretch.end, _neighbours(self.text, stretch.start, stretch.end)
            new.append(Skeleton(WORD, [Hidden(stretch.text, stretch.kind, WORD, None, *sides)]))
        *others, last = self.divided([*parts, self.text[end:]])
        return joined([*chain.from_iterable(zip(others, new, strict=True)), last])


def joined(parts: Sequence[Skeleton]) -> Skeleton:
    return Skeleton("".join(p.text for p in parts), [each for p in parts for each in p.hidden])


def skeleton_of(marked: MarkedText) -> Skeleton:
    if not marked.spans:
        return Skeleton(marked.text)
    text, parts, hidden, end = marked.text, list[str](), list[Hidden](), 0
    for span in _as_words(marked):
        parts.append(text[end : span.start])
        end, own = span.end, text[span.start : span.end]
        if span.kind is Kind.LETTER:
            parts.append(letter_of(own))
        elif span.kind is not Kind.ACCELERATOR:
            pair = None if span.partner is None else min(span.start, span.partner)
            parts.append(slot := _slot(span))
            sides = _neighbours(text, span.start, span.end, slot)
            hidden.append(Hidden(own, span.kind, slot, pair, *sides, span.start))
    return Skeleton("".join(parts) + text[end:], hidden)


def _slot(span: Span) -> str:
    if span.partner is not None:
        return OPEN if span.start < span.partner else CLOSE
    if span.kind is Kind.LAYOUT:
        return LAYOUT
    return WORD if span.kind in _WORDS else DECORATION


def _neighbours(text: str, start: int, end: int, slot: str = WORD) -> tuple[str, str]:
    """In Chinese everything touches, so there it says nothing, except inside a pair."""
    before, after = text[start - 1] if start else " ", text[end : end + 1] or " "
    return (
        " " if slot != CLOSE and UNSPACED.match(before) else before,
        " " if slot != OPEN and UNSPACED.match(after) else after,
    )


def _as_words(marked: MarkedText) -> list[Span]:
    """The spans, joined where they are written as one word: 3%d, %dpx, ${HOME}/bin."""
    text, words = marked.text, list[Span]()
    limits = [*(span.start for span in marked.spans[1:]), len(text)]
    for span, limit in zip(marked.spans, limits, strict=True):
        last = words[-1] if words else Span(0, 0, Kind.LAYOUT)
        if span.kind in _FILLED_IN:
            prefix = _PREFIX.search(text, max(last.end, span.start - 20), span.start)
            suffix = _SUFFIX.match(text, span.end, limit)
            start, end = (
                prefix.start() if prefix else span.start,
                suffix.end() if suffix else span.end,
            )
            span = Span(start, end, span.kind)
        if (
            last.kind in _WORDS
            and span.kind in _WORDS
            and _GLUE.fullmatch(text, last.end, span.start)
        ):
            words[-1] = Span(last.start, span.end, max(last.kind, span.kind, key=_precedence))
        else:
            words.append(span)
    return words


def _precedence(kind: Kind) -> tuple[bool, bool]:
    return kind is Kind.POSITIONAL, kind in (Kind.CODE, Kind.ADDRESS)
