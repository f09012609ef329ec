"""The text of a cell or a comment is plain, or is runs with styles of their own."""

import re
from collections.abc import Iterator
from functools import partial
from html import unescape

from zhuyi.documents.document import TextUnit
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text, in_lines
from zhuyi.documents.editing.tree import Element, escape
from zhuyi.documents.office.runs import CODE_FONT, Item, Look, Paragraph, Style, Xml, look_of
from zhuyi.text.coded import Kind, Piece

MAX_LENGTH = 32_767  # characters; Excel takes a file with more for damaged

_ESCAPED = re.compile("_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")
_LINE_BREAK = re.compile(r"([\r\n]\s*+)")
_STARTS_FORMULA = re.compile(r"\s*[=+@-]")
_UNSEEN = {"family", "charset", "scheme"}


def decoded(text: str) -> str:
    """Return a text with Excel's own escapes, such as `_x000D_`, as their characters."""
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text)


def encoded(text: str, signs: str = "\0-\b\v-\x1f") -> str:
    """Return a text with Excel's own escapes, but not yet with XML's."""
    return re.sub(f"[{signs}]|_(?=x[0-9A-Fa-f]{{4}}_)", lambda m: f"_x{ord(m[0]):04x}_", text)


def font_look(font: Element) -> Look:
    """Return the look of a cell's font, as that of a run that has the same."""
    look = look_of(font, _UNSEEN)
    return frozenset(("rFont" if name == "name" else name, value) for name, value in look)


class String:
    """A string is one text unit, however many cells have it.

    `element` is an `si`, an `is`, a comment's `text`, or a `v` that holds its text directly.
    """

    def __init__(self, source: str, element: Element, font: Look = frozenset()) -> None:
        self._source, self._element, self._font = source, element, font
        self._content = element.elements("t", "r")  # and not its phonetic guides
        texts = [element] if element.name == "v" else [e.find("t") or e for e in self._content]
        self.text = decoded("".join(each.text() for each in texts))
        self.new_text: str | None = None  # as of the last `settle`
        self.unit: TextUnit | None = None
        self._xml = ""

    def add_to(self, editor: Editor, offset: int, key: str, author: str = "") -> None:
        """Add its unit. A comment's first run stays if it is only the name of its `author`."""
        self._paragraph = None
        if any(each.name == "r" for each in self._content):
            write_run = partial(_write_run, self._source, self._element.prefix)
            self._paragraph = Paragraph([*self._items(author)], write_run)
        pieces = self._paragraph.pieces if self._paragraph else in_lines(self.text)
        self.unit, self._translation = editor.add_unplaced(offset, pieces, key)
        self._warn = partial(editor.leave_untranslated, offset)

    def _items(self, author: str) -> Iterator[Item]:
        styles = [_style(run.find("rPr"), self._font) for run in self._content]
        # Only the first run may go without properties, and it may not be first any more.
        plain = next((s for s in styles if s.element and s.look == self._font), None)
        for run, style in zip(self._content, styles, strict=True):
            style = style if style.element or not plain else plain
            for i, text in enumerate(_LINE_BREAK.split(decoded((run.find("t") or run).text()))):
                xml = _write_run(self._source, run.prefix, style, text)
                if i % 2 or (author and text.strip() == f"{author}:"):
                    yield Item(xml, name="br", kind=Kind.LAYOUT)
                elif text:
                    yield Item(xml, text, style)

    def leave(self, reason: str) -> None:
        """Take back its translation, and have the user told why."""
        self.new_text = None
        self._warn(reason)

    def settle(self) -> None:
        """Work out `new_text` and what `written` returns, from the unit's translation."""
        self.new_text = None
        if self.unit is None or (pieces := self._translation()) is None:
            return
        self.new_text, self._xml = self._with_xml(pieces)
        if _STARTS_FORMULA.match(self.new_text) and not _STARTS_FORMULA.match(self.text):
            self.leave("its translation would become a formula if the cell were edited")
        elif len(self.new_text) > MAX_LENGTH:
            self.leave(f"its translation has over {MAX_LENGTH:,} characters")

    def _with_xml(self, pieces: list[Piece]) -> tuple[str, str]:
        prefix = self._element.prefix
        if self._paragraph:
            xml = "".join(map(str, self._paragraph.xml(pieces)))
            return decoded(unescape("".join(re.findall('"preserve">([^<]*)', xml)))), xml
        text = as_text(pieces)
        return text, escape(encoded(text)) if self._element.name == "v" else _text_xml(prefix, text)

    def written(self) -> str | None:
        """Return the new content for its element. The source's phonetic guides fit it no more."""
        return None if self.new_text is None else self._xml


def _style(properties: Element | None, font: Look) -> Style:
    if properties is None:
        return Style(look=font)
    values = {each.name: each.attributes.get("val", "") for each in properties.elements()}
    is_code = bool(CODE_FONT.search(values.get("rFont", "")))
    return Style(properties, look_of(properties, _UNSEEN), is_code, values.get("vertAlign", ""))


def _text_xml(prefix: str, text: str) -> str:
    return f'<{prefix}t xml:space="preserve">{escape(encoded(text))}</{prefix}t>'


def _write_run(source: str, prefix: str, style: Style, text: str) -> Xml:
    """Return a run as a string, and no range, as cells of other parts may share it."""
    properties = source[style.element.start : style.element.end] if style.element else ""
    return (f"<{prefix}r>{properties}{_text_xml(prefix, text)}</{prefix}r>",)
