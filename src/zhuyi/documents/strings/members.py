"""A format of keyed strings parses its file into members. The rest is shared."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from zhuyi.documents.editing.editor import Editor, Write
from zhuyi.documents.splicing import Block
from zhuyi.errors import ZhuyiError
from zhuyi.text.coded import Piece, Syntax

SYNTAX = Syntax(frozenset({"i18n"}), interface=True)  # with :name, @:key and bars between forms
MAX_PATH = 1000  # characters of an object's path, which each of its members repeats

_COMMA = re.compile(r"\A\s*+,|(?:(?<=\*/)|(?<=\n))[ \t]*+,")


class Message(NamedTuple):
    """A message is a value that is text. `write` returns what replaces `source[start:end]`."""

    start: int
    end: int
    pieces: list[Piece]  # without the format's escapes
    write: Write
    syntax: Syntax = SYNTAX  # of its placeholders: the format "java" is MessageFormat

    @property
    def text(self) -> str:
        return "".join([piece if isinstance(piece, str) else piece.text for piece in self.pieces])


class Member(NamedTuple):
    """A member is a key with its value, or an item of a list, which is named by its index.

    `save = Save` is `Member("save", 0, 11, Message(7, 11, ["Save"], as_text))`. Its range leaves
    out what separates it from the next, which is the editor's `separator`: a format sets that
    if members cannot be added with only the blanks that lead to their neighbour.
    """

    name: str
    start: int
    end: int
    value: "Message | Sequence[Member]" = ()  # empty if it is no text, as a number is
    is_form: bool | None = None  # of a plural; None leaves that to its name and its siblings
    omitted: str = ""  # why it stays untranslated though it may be text, which the user is told


def outlined(parent: Block, members: Iterable[Member]) -> Iterator[tuple[Block, Member]]:
    """Add a block for each member at any depth, and yield the two in the file's order."""
    for member in members:
        yield (block := parent.add("member", member.start, member.end, key=member.name)), member
        if member.value and not isinstance(member.value, Message):
            if len(block.key) > MAX_PATH:
                place = block.splicer.place(block.start)
                raise ZhuyiError(f"{place}: a path of keys has over {MAX_PATH:,} characters.")
            yield from outlined(block, member.value)


class MemberEditor(Editor):
    """This editor keeps commas and comments right when members come and go."""

    lines_added = 0  # by plural forms, above the member that is being read

    def line(self, offset: int) -> int:
        """Return the line in the user's file, which may have had other plural forms."""
        return super().line(offset) - self.lines_added

    def _children_written(self, parent: Block) -> str:
        rows = [self._rows[parent].get(child, [child]) for child in parent.children]
        last = max((i for i, row in enumerate(rows) if row), default=-1)
        parts = list[str]()
        for i, (child, row) in enumerate(zip(parent.children, rows, strict=True)):
            texts = (each if isinstance(each, str) else each.written() for each in row)
            parts.append((self.separator(child) if row[1:] else "").join(texts))
            gap = self.written(child.end, parent.children[i + 1].start) if i + 1 < len(rows) else ""
            if not (row and i < last):  # the separator goes, but not a comment
                gap = _COMMA.sub("", gap, count=1)
                gap = "" if gap.isspace() else gap if row else gap.lstrip()
            parts.append(gap)
        text = "".join(parts)
        return (
            text.rstrip(" \t\n") if last < i and self.source.startswith("\n", child.end) else text
        )
