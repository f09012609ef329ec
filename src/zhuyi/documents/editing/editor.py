"""A format tells an editor where its text units are, and how each translation is to be written."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from zhuyi.documents.document import Document, Omission, TextUnit
from zhuyi.documents.editing.pieces import as_source, for_format, keeps_codes
from zhuyi.documents.splicing import Block, Splicer
from zhuyi.text.coded import PLAIN, Piece, Syntax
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
        self._keys = Counter[str]()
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
        unit, translation = self.add_unplaced(start, pieces, where, syntax, flowing)
        self.splice(start, end, lambda: write(new) if (new := translation()) else None)
        unit.ranges = [(self, start, end)]
        return unit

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
        lead, source, trail = as_source(pieces, syntax, flowing)
        key, block = (where, None) if isinstance(where, str) else (where.key, where)
        unit = TextUnit(key, self.line(offset), source, block)
        if has_words(source.prose()):
            self.list_unit(unit)
            self._unit_at[offset] = unit

        def translation() -> list[Piece] | None:
            if unit.translation is None or unit.translation.written() == source.written():
                return None
            if not keeps_codes(source, unit.translation):
                self.leave_untranslated(offset, BREAKS_MARKUP)
                return None
            return [piece for piece in (lead, *for_format(unit.translation), trail) if piece]

        return unit, translation

    def list_unit(self, unit: TextUnit) -> TextUnit:
        """Add a unit that the format writes by itself, or never. A repeated key gets a number."""
        self._keys[unit.key] += 1
        unit.key += f"#{count}" if (count := self._keys[unit.key]) > 1 else ""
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


def character_offsets(content: bytes) -> Sequence[int]:
    """Map each offset into UTF-8, as parsers count, to the offset into its text."""
    if content.isascii():
        return range(len(content) + 1)
    import numpy as np

    offsets = np.zeros(len(content) + 1, np.int32)
    np.cumsum(np.frombuffer(content, np.uint8) & 0xC0 != 0x80, out=offsets[1:])
    return offsets.data
