"""Every format reads a file into a document: a list of text units. It knows nothing of models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from zhuyi.documents.splicing import Block, Splicer
from zhuyi.errors import ZhuyiError
from zhuyi.languages import is_right_to_left, reads_right_to_left
from zhuyi.text.coded import CodedText
from zhuyi.text.markup import find_codes

MAX_DEPTH = 200  # of elements, quotations, lists or objects inside each other


class State(Enum):
    """A state is what a bilingual file says of a unit's target. Other files have no targets."""

    UNTRANSLATED = "untranslated"  # it is to be filled
    DRAFT = "draft"
    APPROVED = "approved"
    IGNORED = "ignored"  # it has no translation and is to get none, as with translate="no"
    OBSOLETE = "obsolete"  # the program no longer has its message


@dataclass(eq=False, slots=True)
class TextUnit:
    """A text unit is what a format hands over to be translated: a paragraph, a cell, a message.

    `{"menu": {"save": "Save %s"}}` has one, with the key `menu/save` and a source with one code.
    No two units of a document have the same key. In a bilingual file, the segments or lines of
    one entry share its block.
    """

    key: str  # its path, its message id or its place in the outline
    line: int
    text: CodedText | str  # a plain line stays a string until its codes are needed
    block: Block | None = None  # the part of the file that it makes up, if it is one by itself
    target: CodedText | str | None = None  # what a bilingual file has for it already
    state: State = State.UNTRANSLATED
    languages: tuple[str | None, str | None] = None, None  # of both, if the file names them
    translation: CodedText | None = None  # what `Document.write` puts in
    notes: Sequence[str] = ()  # for whoever reviews that, if the format has a place for them
    ranges: Sequence[tuple[Splicer, int, int]] = ()  # that its translation replaces, if it has any

    @property
    def source(self) -> CodedText:
        return find_codes(self.text) if isinstance(self.text, str) else self.text

    def replace(self, translation: CodedText, notes: Sequence[str] = ()) -> None:
        """Have a translation written. It needs each code that the format put in the source."""
        self.translation, self.notes = translation, notes


class Omission(NamedTuple):
    """An omission is text that a file holds, and that stays in the source's language."""

    unit: TextUnit  # one of the document's, or one that only names the text and its line
    reason: str
    position: int  # how many of the document's units came before it


class Document(NamedTuple):
    """A document is a file's text units, and a way to write the file with their changes.

    All that was not changed is written as it was read.

        first, second = document.units
        first.replace(CodedText("Guten Tag"))
        first.block.insert("<p>Neu</p>")
        second.block.remove()
        document.write()
    """

    units: list[TextUnit]
    write: Callable[[], str | bytes]
    omissions: Callable[[], list[Omission]] = list  # writing may add to them
    splicers: Sequence[Splicer] = ()  # of the file, of an archive's parts, or of a notebook's cells

    @property
    def untranslated(self) -> list[TextUnit]:
        return [unit for unit in self.units if unit.state is State.UNTRANSLATED]


def joined_parts(parts: Sequence[Document], write: Callable[[], bytes]) -> Document:
    """Return an archive's parts as one document, in which a unit's line is its number."""
    units = [unit for part in parts for unit in part.units]
    for number, unit in enumerate(units, 1):  # the XML is often all on one line
        unit.line = number

    def omissions() -> list[Omission]:
        found, own, before = list[Omission](), set(units), 0
        for part in parts:
            for unit, reason, position in part.omissions():
                unit.line = unit.line if unit in own else before + position + 1
                found.append(Omission(unit, reason, before + position))
            before += len(part.units)
        return found

    return Document(units, write, omissions, [each for part in parts for each in part.splicers])


def changes_direction(units: Sequence[TextUnit], target: str) -> bool:
    """Tell whether only one of the target and most of the units' text runs from right to left."""
    prose = "".join(unit.source.text for unit in units)
    return bool(prose) and is_right_to_left(target) != reads_right_to_left(prose)


def too_deep(place: str) -> ZhuyiError:
    return ZhuyiError(f"{place}: nested more than {MAX_DEPTH} deep. Is something left unclosed?")
