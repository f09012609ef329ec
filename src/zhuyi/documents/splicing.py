"""A file is changed by splicing new text into its source, so that all else stays as written."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

MAX_INDENT = 200  # characters


class _Splice(NamedTuple):
    start: int
    end: int
    text: Callable[[], str | None]  # None leaves the range as it is
    depth: float = math.inf  # in the outline, if it rearranges the children of a block


class Splicer:
    """A splicer is a source with changes to ranges of it, and the outline of its blocks.

    Two ranges lie apart, or one inside the other, as a picture's description does in a paragraph.
    The outer one's text then calls `written` for the inner.
    """

    def __init__(self, source: str, name: str) -> None:
        self.source, self.name = source, name
        self.origin: str | tuple[int, int] = ""  # its path in an archive, or its range in a file
        self.outline = Block(self, None, "", "", 0, len(source))
        self.separator: Callable[[Block], str] = blanks_before  # what goes between two blocks
        self._splices: list[_Splice] = []
        self._starts: list[int] = []  # of the splices, as of the last `write`
        self._texts: list[str | None] = []  # likewise
        self._rows: dict[Block, dict[Block, list[Block | str]]] = {}  # by parent, and then child

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.source))]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def place(self, offset: int) -> str:
        return f"{self.name}, line {self.line(offset)}"

    def splice(self, start: int, end: int, text: str | Callable[[], str | None]) -> None:
        """Put text in place of a range. A function is called when the file is written."""
        self._splices.append(_Splice(start, end, (lambda: text) if isinstance(text, str) else text))

    def rewrite(self, text: str) -> None:
        """Put text in place of all of the source, whatever other splices there are."""
        self._splices = [_Splice(0, len(self.source), lambda: text)]

    def written(self, start: int, end: int) -> str:
        """Return a range of the source, with the splices inside it."""
        parts, splices = [], self._splices
        for i in range(bisect_left(self._starts, start), len(splices)):
            splice, text = splices[i], self._texts[i]
            if splice.start > end:
                break
            if text is not None and start <= splice.start and splice.end <= end:
                parts += [self.source[start : splice.start], text]
                start = splice.end
        return "".join(parts) + self.source[start:end]

    def write(self) -> str:
        # An insertion goes before a range that starts there, and a range before its parts.
        self._splices.sort(key=lambda s: (s.start, s.end > s.start, -s.end, s.depth))
        self._starts = [splice.start for splice in self._splices]
        self._texts = [None] * len(self._splices)
        for i in reversed(range(len(self._splices))):
            self._texts[i] = self._splices[i].text()
        return self.written(0, len(self.source))

    def row(self, block: "Block") -> "list[Block | str]":
        """Return the list of what is written in a block's place. At first that is only itself."""
        parent = block.parent
        assert parent, "the root has no siblings"
        if parent not in self._rows:
            self._rows[parent], children = {}, partial(self._children_written, parent)
            start, end = parent.children[0].start, parent.children[-1].end
            self._splices.append(_Splice(start, end, children, parent.depth))
        return self._rows[parent].setdefault(block, [block])

    def _children_written(self, parent: "Block") -> str:
        parts, done = list[str](), parent.children[0].start
        for child in parent.children:
            row = self._rows[parent].get(child, [child])
            gap, done = self.written(done, child.start), child.end
            if not (parts and row):  # a separator goes, but not a comment that lies between
                gap = gap if gap.strip(" \t\r\n,>") else ""
                gap = gap if row else gap.rstrip()
                gap = gap if parts else gap.lstrip()
            texts = [each if isinstance(each, str) else each.written() for each in row]
            parts += filter(None, [gap, (self.separator(child) if row[1:] else "").join(texts)])
        return "".join(parts)


class Block:
    """A block is a part of a file that can go or come as a whole, such as a paragraph or a key.

    Its children lie inside it, apart and in order. In `<ul><li>Tea</li></ul>`, the text unit's
    block is the `li`, with the key `ul[0]/li[0]`, and its parent is the list.
    """

    __slots__ = "children", "end", "key", "name", "parent", "splicer", "start"

    def __init__(
        self, splicer: Splicer, parent: "Block | None", name: str, key: str, start: int, end: int
    ) -> None:
        self.splicer, self.parent, self.name, self.key = splicer, parent, name, key
        self.start, self.end = start, end
        self.children: list[Block] = []

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    def add(self, name: str, start: int, end: int, key: str | None = None) -> "Block":
        """Note a child that the source has. Without a key of its own, it is known by its place."""
        key = f"{name}[{len(self.children)}]" if key is None else key
        path = f"{self.key}/{key}" if self.key else key
        self.children.append(Block(self.splicer, self, name, path, start, end))
        return self.children[-1]

    def written(self) -> str:
        """Return its text as its document last wrote it, which another document can `insert`."""
        return self.splicer.written(self.start, self.end)

    def insert(self, markup: str, before: bool = False) -> None:
        """Add a sibling, written in the file's format, after or before it and earlier additions."""
        row = self.splicer.row(self)
        row.insert(0 if before else len(row), markup)

    def remove(self) -> None:
        self.splicer.row(self).remove(self)


def blanks_before(block: Block) -> str:
    """Return the line break and the indent that lead to a block, if it has any."""
    before = block.splicer.source[max(0, block.start - MAX_INDENT) : block.start]
    return before[len(before.rstrip()) :]
