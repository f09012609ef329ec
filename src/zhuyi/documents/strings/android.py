"""Android's strings.xml has strings, arrays and plurals, with escapes on top of XML's own."""

import re
from collections.abc import Iterator
from functools import partial

from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import alternating, format_code, in_lines
from zhuyi.documents.editing.tree import COMMENT, Element, Text, declare_utf_8, escape, parse_xml
from zhuyi.documents.editing.tree import xml_charset as declared_charset
from zhuyi.documents.strings import Member, Message, read_strings
from zhuyi.errors import require
from zhuyi.text.coded import Kind, Piece

__all__ = ["declared_charset", "read_android"]

_TYPES = {"string-array": "array"}  # as a program refers to them
_REFERENCE = re.compile(r"\s*+[@?]\S++\s*+")
_TOKEN = re.compile(r'\\u([0-9A-Fa-f]{4})|\\(.?)|"|[ \t\r\n]++|[^\\" \t\r\n]++', re.DOTALL)
_ESCAPES = {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\""}
_UNESCAPED = {"n": "\n", "t": "\t"}
_ARGUMENT = r"%(?:\d++\$)?[-#+0,(]*+\d*+(?:\.\d++)?[a-zA-Z]"


def read_android(source: str, name: str, target: str) -> Document:
    return read_strings(source, name, target, members)


def members(editor: Editor) -> Iterator[Member]:
    """Yield each resource under the name that Android has for it, such as `string/save`."""
    root = parse_xml(editor)
    require(
        root.name == "resources",
        f"{editor.name} is XML, but no Android strings file, which begins with <resources>. "
        "Zhuyi cannot translate other XML. Convert it to XLIFF or HTML.",
    )
    declare_utf_8(editor)
    for element in _elements(root):
        get = element.attributes.get
        kind = get("type", "") if element.name == "item" else _TYPES.get(element.name, element.name)
        name = "/".join(filter(None, [kind, get("name"), get("product")]))
        member = Member(name, element.start, element.end)
        if not (_is_translatable(root) and _is_translatable(element)):
            yield member
        elif kind == "string":
            yield _string(editor, element, name)
        elif kind in ("array", "plurals"):
            items = [
                _string(editor, item, item.attributes.get("quantity", str(i)))
                for i, item in enumerate(_elements(element))
            ]
            yield member._replace(value=[i._replace(is_form=kind == "plurals") for i in items])
        else:
            yield member


def _elements(parent: Element) -> list[Element]:
    return [child for child in parent.elements() if child.name != COMMENT]


def _is_translatable(element: Element) -> bool:
    return "false" not in map(element.attributes.get, ["translatable", "translate"])


def _is_placeholder(element: Element) -> bool:
    return element.name == "g" and bool(element.prefix)  # xliff:g


def _string(editor: Editor, element: Element, name: str) -> Member:
    text, member = element.text(), Member(name, element.start, element.end)
    if not text.strip(" \t\r\n") or _REFERENCE.fullmatch(text) or not _is_translatable(element):
        return member
    written = editor.source[element.inside : element.inside_end]
    start = element.inside + len(written) - len(written.lstrip(" \t\r\n"))
    written, around = written.strip(" \t\r\n"), ("", "")
    if re.fullmatch(r"(?s)<!\[CDATA\[(?:(?!\]\]>).)*+\]\]>", written):
        around = "<![CDATA[", "]]>"
    elif written[0] == written[-1] == '"' and all(map(_is_placeholder, element.elements())):
        around = '"', '"'
    is_format = re.search(_ARGUMENT, text) and element.attributes.get("formatted") != "false"
    write = partial(_write, around=around, is_format=bool(is_format))
    if isinstance(last := element.children[-1], Text):  # even after a quote that is not closed
        element.children[-1] = last._replace(text=last.text.rstrip(" \t\r\n"))
    pieces = [*_Reader(editor.source).pieces(element)]
    return member._replace(value=Message(start, start + len(written), pieces, write))


class _Reader:
    """A reader takes the escapes out of one string, as Android's compiler does.

    Blanks outside double quotes count as one, and not at all at the ends.
    """

    def __init__(self, source: str) -> None:
        self._source, self._quoted, self._blank, self._begun = source, False, False, False

    def pieces(self, parent: Element) -> Iterator[Piece]:
        for node in parent.children:
            if isinstance(node, Text):
                for piece in in_lines(self._unescaped(node.text)):
                    yield piece if isinstance(piece, str) else _line_break(piece.data)
                continue
            yield self._waiting_blank()
            opening = self._source[node.start : node.inside]
            closing = self._source[node.inside_end : node.end]
            if _is_placeholder(node):
                written = self._source[node.start : node.end]
                if self._quoted or '"' in node.text():  # a translation may have no such quotes
                    written = (
                        opening + _write([*self.pieces(node), self._waiting_blank()]) + closing
                    )
                in_order = re.search(r"%(?!\d+\$|%)", node.text())
                kind = Kind.POSITIONAL if in_order else Kind.PLACEHOLDER
                yield format_code(node.text() or opening, kind, written)
            elif node.children:
                self._quoted = False  # a tag ends a quotation
                yield (first := format_code(opening, Kind.TAG, opening))
                yield from [*self.pieces(node), self._waiting_blank()]
                yield format_code(closing, Kind.TAG, closing, first)
                self._quoted = False
            else:
                yield format_code(opening + closing, Kind.MARK, opening + closing)

    def _waiting_blank(self) -> str:
        """Return the blank that is due before more text, if any."""
        blank, self._blank, self._begun = " " * (self._blank and self._begun), False, True
        return blank

    def _unescaped(self, text: str) -> str:
        parts = list[str]()
        for token in _TOKEN.finditer(text):
            if token[0][0] in " \t\r\n" and not self._quoted:
                self._blank = True
                continue
            parts.append(self._waiting_blank())
            if token[0] == '"':
                self._quoted = not self._quoted
            elif token[1]:
                parts.append(chr(int(token[1], 16)))
            else:
                parts.append(token[0] if token[2] is None else _UNESCAPED.get(token[2], token[2]))
        # An emoji is escaped as two halves.
        return "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _line_break(text: str) -> Piece:
    return format_code(text, Kind.LAYOUT, _escaped(text))


def _escaped(text: str) -> str:
    def one(found: re.Match[str]) -> str:
        return _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04X}"

    return re.sub(r"""[\\'"\0-\x1f\ud800-\udfff]|[^\S ]|(?<= ) """, one, text)


def _write(pieces: list[Piece], around: tuple[str, str] = ("", ""), is_format: bool = False) -> str:
    texts, codes = alternating(pieces)
    if is_format:  # a percent sign in a translation would crash String.format
        texts = [re.sub(f"({_ARGUMENT}|%%)|%", lambda m: m[1] or "%%", text) for text in texts]
    is_data = around[1] == "]]>"
    texts = [
        _escaped(t).replace("]]>", r"]]\u003E") if is_data else escape(_escaped(t)) for t in texts
    ]
    data = [*(code.data for code in codes), ""]
    written = "".join(text + code for text, code in zip(texts, data, strict=True))
    if around[0] != '"':
        written = re.sub(r"\A | \Z", r"\\u0020", written)
    return around[0] + re.sub(r"\A[@?]", r"\\\g<0>", written) + around[1]
