"""Keyed strings are a program's messages. A format only has to parse its file into members."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor, Write
from zhuyi.documents.splicing import Block
from zhuyi.text.coded import MESSAGE, Piece


class Message(NamedTuple):
    """A message is a value that people read. Its range is what `write` gives new text for."""

    start: int
    end: int
    pieces: list[Piece]  # without the format's escapes
    write: Write


class Member(NamedTuple):
    """A member is a key with its value, or an item of a list, which is named by its index.

    `save = Save` is `Member("save", 0, 11, Message(7, 11, ["Save"], as_text))`. Its range leaves
    out what separates it from the next, which is the editor's `separator`.
    """

    name: str
    start: int
    end: int
    value: "Message | Sequence[Member]" = ()  # empty if it is no text, as a number is


def strings_document(editor: Editor, members: Iterable[Member]) -> Document:
    """Return a document with a unit for each message, whose key is its path, as `menu/save`."""
    _add(editor, editor.outline, members)
    return editor.document()


def _add(editor: Editor, parent: Block, members: Iterable[Member]) -> None:
    for name, start, end, value in members:
        block = parent.add("member", start, end, key=name)
        if isinstance(value, Message):
            editor.add(*value, block, MESSAGE)
        else:
            _add(editor, block, value)
