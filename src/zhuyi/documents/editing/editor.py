"""A format tells an editor where its text units are, and how each translation is to be written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from zhuyi.documents.document import Document, Omission, TextUnit
from zhuyi.documents.editing.pieces import as_source, as_text, for_format, keeps_codes
from zhuyi.documents.splicing import Block, Splicer
from zhuyi.text.coded import PLAIN, CodedText, Piece, Syntax
from zhuyi.text.sentences import has_words

MAX_QUOTED = 80  # characters of the source that name an omission
BREAKS_MARKUP = "the translation would break the markup, so the source was kept"

Write = Callable[[list[Piece]], str | None]  # None leaves the source as it is


class Editor(Splicer):
    """An editor collects a file's text units, and splices their translations into its source.

    editor = Editor("title = Save", "app.ini")
    block = editor.outline.add("setting", 0, 12, key="title")
    editor.add(8, 12, ["Save"], as_text, block)
    return editor.document()
    """

    def __init__(self, source: str, name: str) -> None:
        super().__init__(source, name)
        self.units: list[TextUnit] = []
        self._keys: dict[str, int] = {}
        self._unit_at: dict[int, TextUnit] = {}
        self._omissions: dict[tuple[int, str], Omission] = {}

    def add(
        self,
        start: int,
        end: int,
        pieces: Iterable[Piece],
        write: Write,
        where: Block | str,
        syntax: Syntax = PLAIN,
        flowing: bool = False,
    ) -> TextUnit:
        """Add a text unit, whose translation `write` turns into the text for a range of the source.

        Args:
            pieces: its prose, without the format's escapes, and any `format_code` in it. Codes in
                the prose, such as placeholders, are found here.
            where: its block, or only a key if it lies within another unit or a tag.
            syntax: `MESSAGE` for a program's strings.
            flowing: a line break or a run of blanks means one blank, as in HTML.
        """
        entry = self._enter(start, pieces, where, syntax, flowing)
        entry.write, entry.unit.ranges = write, ((self, start, end),)
        self.splice(start, end, entry.written)
        return entry.unit

    def add_unplaced(
        self,
        offset: int,
        pieces: Iterable[Piece],
        where: Block | str,
        syntax: Syntax = PLAIN,
        flowing: bool = False,
    ) -> tuple[TextUnit, Callable[[], list[Piece] | None]]:
        """Return a new unit, and a function for its translation if that differs from the source.

        A text without words is no unit of the document.
        """
        entry = self._enter(offset, pieces, where, syntax, flowing)
        return entry.unit, entry.translation

    def _enter(
        self,
        offset: int,
        pieces: Iterable[Piece],
        where: Block | str,
        syntax: Syntax,
        flowing: bool,
    ) -> "_Entry":
        lead, source, trail = as_source(pieces, syntax, flowing)
        key, block = (where, None) if isinstance(where, str) else (where.key, where)
        unit = TextUnit(key, self.line(offset), source, block)
        if has_words(source.text) or has_words(source.prose()):
            self._unit_at[offset] = self.list_unit(unit)
        return _Entry(self, offset, unit, lead, source, trail)

    def list_unit(self, unit: TextUnit) -> TextUnit:
        """Add a unit that the format writes by itself, or never. A repeated key gets a number."""
        self._keys[unit.key] = count = self._keys.get(unit.key, 0) + 1
        if count > 1:
            unit.key += f"#{count}"
        self.units.append(unit)
        return unit

    def leave_untranslated(self, offset: int, reason: str, text: str = "") -> None:
        """Have the user told that some text stays as it is. Call it while reading or writing.

        If no unit starts at `offset`, the report shows `text`, or else the source from there.
        """
        text = text or self.source[offset : offset + MAX_QUOTED].strip().partition("\n")[0]
        unit = self._unit_at.get(offset) or TextUnit("", self.line(offset), text)
        self._omissions.setdefault((offset, reason), Omission(unit, reason, len(self.units)))

    def document(self) -> Document:
        return Document(self.units, self.write, lambda: [*self._omissions.values()], [self])


@dataclass(slots=True)
class _Entry:
    """An entry is a unit with what its editor needs to write the translation."""

    editor: Editor
    offset: int
    unit: TextUnit
    lead: str  # the blanks around the source
    source: CodedText
    trail: str
    write: Write = as_text

    def translation(self) -> list[Piece] | None:
        new = self.unit.translation
        if new is None or new.reads_like(self.source):
            return None
        if not keeps_codes(self.source, new):
            self.editor.leave_untranslated(self.offset, BREAKS_MARKUP)
            return None
        return [*filter(None, [self.lead, *for_format(new), self.trail])]

    def written(self) -> str | None:
        return self.write(pieces) if (pieces := self.translation()) else None


def character_offsets(content: bytes) -> Sequence[int]:
    """Map each offset into UTF-8, as parsers count, to the offset into its text."""
    if content.isascii():
        return range(len(content) + 1)
    import numpy as np

    offsets = np.zeros(len(content) + 1, np.int32)
    np.cumsum(np.frombuffer(content, np.uint8) & 0xC0 != 0x80, out=offsets[1:])
    return offsets.data
