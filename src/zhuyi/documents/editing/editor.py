"""A source with changes to stretches of it. One may lie inside another, as an alt text does."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from zhuyi.documents.document import Document, Passage, Translated
from zhuyi.documents.editing.inline import Inline, Piece
from zhuyi.text.sentences import has_words

log = logging.getLogger("zhuyi")


class _Change(NamedTuple):
    start: int
    end: int
    text: Callable[[], str | None]  # None leaves the stretch as it is


class Editor:
    def __init__(self, source: str, name: str) -> None:
        self.source, self.name = source, name
        self._passages: list[Passage] = []
        self._changes: list[_Change] = []
        self._texts: list[str | None] = []  # of the changes
        self.outputs: Sequence[Translated] = ()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.source))]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def place(self, offset: int) -> str:
        return f"{self.name}, line {self.line(offset)}"

    def ask(self, offset: int, inline: Inline) -> Callable[[], list[Piece] | None]:
        """Gives the translation while the document is rebuilt, or None if the source stands."""
        if not has_words(inline.marked.prose()):
            return lambda: None
        number = len(self._passages)
        self._passages.append(Passage(self.line(offset), inline.marked))

        def answer() -> list[Piece] | None:
            if self.outputs[number].text == inline.marked.text:
                return None
            pieces = inline.put_back(self.outputs[number])
            if pieces is None:
                self.warn_of_kept_source(offset)
            return pieces

        return answer

    def warn_of_kept_source(self, offset: int) -> None:
        log.warning(
            "%s: the translation would break the markup, so the source was kept", self.place(offset)
        )

    def translate(
        self, start: int, end: int, inline: Inline, write: Callable[[list[Piece]], str | None]
    ) -> None:
        answer = self.ask(start, inline)
        self.change(start, end, lambda: write(pieces) if (pieces := answer()) else None)

    def change(self, start: int, end: int, text: str | Callable[[], str | None]) -> None:
        self._changes.append(_Change(start, end, (lambda: text) if isinstance(text, str) else text))

    def written(self, start: int, end: int) -> str:
        """A stretch of the source, with the changes inside it."""
        parts, changes = [], self._changes
        for i in range(bisect_left(changes, start, key=lambda change: change.start), len(changes)):
            change, text = changes[i], self._texts[i]
            if change.start > end:
                break
            if text is not None and start <= change.start and change.end <= end:
                parts += [self.source[start : change.start], text]
                start = change.end
        return "".join(parts) + self.source[start:end]

    def rebuild(self, outputs: Sequence[Translated]) -> str:
        self.outputs, self._texts = outputs, [None] * len(self._changes)
        # What is inserted goes before a stretch that starts there, and a stretch before its parts.
        self._changes.sort(key=lambda each: (each.start, each.end > each.start, -each.end))
        for i in reversed(range(len(self._changes))):
            self._texts[i] = self._changes[i].text()
        return self.written(0, len(self.source))

    def document(self) -> Document:
        return Document(self._passages, self.rebuild)


def character_offsets(content: bytes) -> Sequence[int]:
    """For each offset into UTF-8, as parsers count, the offset into its text."""
    if content.isascii():
        return range(len(content) + 1)
    offsets = np.zeros(len(content) + 1, np.int32)
    np.cumsum(np.frombuffer(content, np.uint8) & 0xC0 != 0x80, out=offsets[1:])
    return offsets.data
