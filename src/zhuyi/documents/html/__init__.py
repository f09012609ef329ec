"""HTML is read as a whole page or as a fragment."""

import re

from zhuyi.documents.document import Document, changes_direction
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.flow import Flow, Role
from zhuyi.documents.editing.tree import (
    Element,
    Text,
    attribute_values,
    charset_of_mark,
    declare_utf_8,
    escape,
    set_attribute,
)
from zhuyi.documents.html.elements import STATEMENT, VALUE, is_kept, role_of, translated_attributes
from zhuyi.documents.html.parsing import Parser
from zhuyi.documents.splicing import Block
from zhuyi.languages import base_language, is_right_to_left, same_language
from zhuyi.text.coded import Piece
from zhuyi.text.sentences import has_words

_CHARSET = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta|\?xml)\s[^<>]*?(?:charset|encoding)\s*=\s*["']?\s*([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_XHTML = re.compile(r"""<html\s[^<>]*xmlns=["']http://www.w3.org/1999/xhtml""")
_DOCTYPE = re.compile(r"\s*<!doctype[^<>]*>", re.IGNORECASE)
# As browsers take these names.
_MEANT = dict.fromkeys(["iso-8859-1", "latin1", "us-ascii", "ascii"], "cp1252")
_MEANT |= {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "utf-16": "utf-8"}
_ESCAPES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", 0xA0: "&nbsp;"}
_QUOTES = {ord('"'): "&quot;"}


def declared_charset(content: bytes) -> str | None:
    name = next(filter(None, _CHARSET.findall(content[:20_000])), b"").decode().lower()
    return charset_of_mark(content) or _MEANT.get(name, name)


def read_html(source: str, name: str, target: str) -> Document:
    editor, is_xml = Editor(source, name), bool(_XHTML.search(source[:2000]))
    root = Page(editor, target, is_xml).read_whole()
    declare_utf_8(editor)
    if not declare_charset(editor, root) and (starts := root.descendants("html", "head")[:2]):

        def declaration() -> str | None:
            """Declare UTF-8 unless all is ASCII, or browsers would assume another charset."""
            texts = source, *(u.translation.written() for u in editor.units if u.translation)
            return None if all(map(str.isascii, texts)) else f'<meta charset="utf-8"{"/" * is_xml}>'

        editor.splice(starts[-1].inside, starts[-1].inside, declaration)
    return editor.document()


def declare_charset(editor: Editor, root: Element) -> bool:
    """Make each declaration in a `meta` say UTF-8, and tell whether there is one."""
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


def name_drawn_text(editor: Editor, picture: Element) -> None:
    """Have the user told of the words in an SVG picture. Longer ones would not fit their places."""
    if has_words(text := " ".join(each.text().strip() for each in picture.descendants("text"))):
        editor.leave_untranslated(picture.start, "it is part of an SVG picture", text)


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _language_of(element: Element) -> str:
    return element.attributes.get("lang") or element.attributes.get("xml:lang", "")


class Page:
    """A page reads the HTML in an editor's source, which may be Markdown around it."""

    def __init__(self, editor: Editor, target: str, is_xml: bool = False) -> None:
        self._editor, self._target, self.parser = editor, target, Parser(editor, is_xml)
        self._escape = escape if is_xml else _escape  # XML has no &nbsp;
        self.flow = Flow(editor, self.role, self._escape)
        self._language = ""  # that the page declares

    def read_whole(self) -> Element:
        """Read a source that is all HTML, and have it laid out in the target's direction."""
        root = self.read(0, len(self._editor.source), self._editor.outline)
        if changes_direction(self._editor.units, self._target):
            self._turn(root, "rtl" if is_right_to_left(self._target) else "ltr")
        return root

    def _turn(self, root: Element, direction: str) -> None:
        tops, editor = root.descendants("html", "body")[:1], self._editor
        for top in tops if direction == "rtl" else ():
            if top.attributes.get("dir", "").lower() != "ltr" and not is_kept(top):
                set_attribute(editor, top, "dir", direction)
        if not tops and direction == "rtl" and (doctype := _DOCTYPE.match(editor.source)):
            editor.splice(doctype.end() - 1, doctype.end(), '><html dir="rtl">')
        waiting = root.elements()
        while waiting:
            element = waiting.pop()
            old = element.attributes.get("dir", "").lower()
            if element.name in ("pre", "code"):  # or `f()` would be shown as `()f`
                if direction == "rtl" and not old:
                    set_attribute(editor, element, "dir", "ltr")
            elif not self.stays(element):
                if {old, direction} == {"ltr", "rtl"} and element.name not in ("bdo", "input"):
                    set_attribute(editor, element, "dir", direction)
                waiting += element.elements()

    def read(self, start: int, end: int, parent: Block) -> Element:
        root = self.parser.parse(start, end)
        if html := root.find("html"):
            self._language = _language_of(html)
            if "lang" not in html.attributes and not is_kept(html):
                set_attribute(self._editor, html, "lang", self._target.replace("_", "-"))
        self.flow.read(root.children, parent)
        self.read_attributes(root)
        return root

    def role(self, element: Element) -> Role:
        role = role_of(element)
        if self.stays(element) and role in (Role.BLOCK, Role.FORMATTING, Role.LOOSE, Role.RUBY):
            return Role.KEPT if role is Role.BLOCK else Role.VALUE
        return role

    def stays(self, element: Element) -> bool:
        """Tell whether an element asks not to be translated, or is in another language."""
        language = _language_of(element)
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
            if element.name == "option" and "value" not in element.attributes:
                self._keep_value(element)
            elif element.name == "svg" and not stays:
                name_drawn_text(self._editor, element)
            self.read_attributes(element, stays or element.name in ("pre", "code"))

    def _keep_value(self, option: Element) -> None:
        """Have a form still send an option's old text, as it does while the option has no value."""
        editor, inside = self._editor, (option.inside, option.inside_end)
        parts = [
            self._escape(n.text).translate(_QUOTES)
            if isinstance(n, Text)
            else editor.source[n.start : n.end]
            for n in option.walk()
            if isinstance(n, Text) or n.name in (VALUE, STATEMENT)
        ]
        value = re.sub(r"[ \t\r\n\f]+", " ", "".join(parts)).strip(" ")

        def attribute() -> str | None:
            is_same = editor.written(*inside) == editor.source[slice(*inside)]
            return None if is_same else f' value="{value}"'

        editor.splice(end := option.start + len("<option"), end, attribute)

    def _attributes(self, element: Element) -> None:
        # On a block of code, GitHub takes `lang` for the programming language.
        for name in () if element.name in ("pre", "code") else ("lang", "xml:lang"):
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
        return f'"{self.flow.write(pieces, lambda text: self._escape(text).translate(_QUOTES))}"'
