"""HTML is read as a whole page or as a fragment."""

import re

from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.flow import Flow, Role
from zhuyi.documents.editing.tree import (
    Element,
    attribute_values,
    charset_of_mark,
    declare_utf_8,
    set_attribute,
)
from zhuyi.documents.html.elements import is_kept, role_of, translated_attributes
from zhuyi.documents.html.parsing import Parser
from zhuyi.documents.splicing import Block
from zhuyi.languages import base_language, same_language
from zhuyi.text.coded import Piece

_CHARSET = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta|\?xml)\s[^<>]*?(?:charset|encoding)\s*=\s*["']?\s*([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
# As browsers take these names.
_MEANT = dict.fromkeys(["iso-8859-1", "latin1", "us-ascii", "ascii"], "cp1252")
_MEANT |= {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "utf-16": "utf-8"}
_ESCAPES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", 0xA0: "&nbsp;"}
_QUOTES = {ord('"'): "&quot;"}


def declared_charset(content: bytes) -> str | None:
    name = next(filter(None, _CHARSET.findall(content[:20_000])), b"").decode().lower()
    return charset_of_mark(content) or _MEANT.get(name, name)


def read_html(source: str, name: str, target: str) -> Document:
    editor = Editor(source, name)
    root = Page(editor, target).read(0, len(source), editor.outline)
    if not _declare_charset(editor, root) and (starts := root.descendants("html", "head")[:2]):

        def declaration() -> str | None:
            """Declare UTF-8 unless all is ASCII, or browsers would assume another charset."""
            texts = source, *(u.translation.written() for u in editor.units if u.translation)
            return None if all(map(str.isascii, texts)) else '<meta charset="utf-8">'

        editor.splice(starts[-1].inside, starts[-1].inside, declaration)
    return editor.document()


def _declare_charset(editor: Editor, root: Element) -> bool:
    """Make each declaration say UTF-8, and tell whether there is one."""
    declare_utf_8(editor)
    found = False
    for meta in root.descendants("meta"):
        in_content = meta.attributes.get("http-equiv", "").lower() == "content-type"
        key = "content" if in_content else "charset"
        if value := meta.attributes.get(key):
            found = True
            if not value.lower().endswith("utf-8"):
                set_attribute(
                    editor, meta, key, "text/html; charset=utf-8" if in_content else "utf-8"
                )
    return found


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)


class Page:
    """A page reads the HTML in an editor's source, which may be Markdown around it."""

    def __init__(self, editor: Editor, target: str) -> None:
        self._editor, self._target, self.parser = editor, target, Parser(editor)
        self.flow = Flow(editor, self.role, _escape)
        self._language = ""  # that the page declares

    def read(self, start: int, end: int, parent: Block) -> Element:
        root = self.parser.parse(start, end)
        if html := root.find("html"):
            self._language = html.attributes.get("lang", "")
            if "lang" not in html.attributes and not is_kept(html):
                set_attribute(self._editor, html, "lang", self._target.replace("_", "-"))
        self.flow.read(root.children, parent)
        self.read_attributes(root)
        return root

    def role(self, element: Element) -> Role:
        role = role_of(element)
        if self.stays(element) and role in (Role.BLOCK, Role.FORMATTING, Role.LOOSE):
            return Role.KEPT if role is Role.BLOCK else Role.VALUE
        return role

    def stays(self, element: Element) -> bool:
        """Tell whether an element asks not to be translated, or is in another language."""
        language = element.attributes.get("lang")
        foreign = (
            language and self._language and base_language(language) != base_language(self._language)
        )
        return bool(foreign) or is_kept(element)

    def read_attributes(self, parent: Element, kept: bool = False) -> None:
        """Add the attributes that are text, and what has translate="yes" inside a kept element."""
        for element in parent.elements():
            again = kept and element.attributes.get("translate", "no").lower() in ("yes", "")
            stays = self.stays(element) or (kept and not again)
            if again:
                self.flow.read([element], Block(self._editor, None, "", "kept", 0, 0))
            if element.attributes and not stays:
                self._attributes(element)
            self.read_attributes(element, stays or element.name in ("pre", "code"))

    def _attributes(self, element: Element) -> None:
        for name in "lang", "xml:lang":
            if not same_language(element.attributes.get(name) or self._target, self._target):
                set_attribute(self._editor, element, name, self._target.replace("_", "-"))
        names = translated_attributes(element)
        values = attribute_values(self.parser.masked, element) if names else {}
        for name in filter(values.__contains__, names):
            start, end = values[name]
            quoted = self._editor.source[start] in "'\""
            pieces = self.flow.pieces(self.parser.text(start + quoted, end - quoted))
            key = f"{element.name}/@{name}"
            self._editor.add(start, end, pieces, self._quoted, key, flowing=True)

    def _quoted(self, pieces: list[Piece]) -> str:
        return f'"{self.flow.write(pieces, lambda text: _escape(text).translate(_QUOTES))}"'
