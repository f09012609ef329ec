"""The tags that Python's parser finds are built into a tree in which each knows its place."""

import re
from collections.abc import Callable
from functools import partial
from html import unescape
from html.parser import HTMLParser
from typing import NamedTuple

from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.templates import divided, masked, template_tags
from zhuyi.documents.editing.tree import COMMENT, Element, Text, leaf
from zhuyi.documents.html.elements import BLOCKS, STATEMENT, STRAY, VALUE, VOID
from zhuyi.errors import ZhuyiError
from zhuyi.text.coded import Kind

_CDATA = "#cdata"
_ENDLESS_NUMBER = re.compile(r"&#[0-9]{100}")  # Python refuses to convert thousands of digits
_RAW_TEXT = "script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes"
_CELLS, _GROUPS = {"td", "th"}, {"thead", "tbody", "tfoot", "caption", "colgroup"}
# End tags may be left out. A start tag ends these elements, unless one of those lies between.
_ENDS = {name: ({"p"}, {"button", "table"}) for name in BLOCKS | {"pre"}}
_ENDS |= {name: (set(), set()) for name in ("select", "datalist", "noscript", "template", "title")}
_ENDS |= {name: ({"dt", "dd", "p"}, {"dl", "table"}) for name in ("dt", "dd")}
_ENDS |= {name: (_CELLS, {"table"}) for name in _CELLS}
_ENDS |= {name: ({"tr"} | _CELLS | _GROUPS, {"table"}) for name in _GROUPS}
_ENDS |= {name: ({"rt", "rp"}, {"ruby"}) for name in ("rt", "rp")}
_ENDS |= {"li": ({"li", "p"}, {"ul", "ol", "menu", "table"}), "tr": ({"tr"} | _CELLS, {"table"})}
_ENDS |= {"option": ({"option"}, set()), "optgroup": ({"option", "optgroup"}, set())}
_ENDS |= {"body": ({"head"}, set()), "a": ({"a"}, BLOCKS)}


class _Token(NamedTuple):
    kind: str  # "text", "start", "end", "empty", or "rest" for a tag that never ends
    start: int
    name: str
    attributes: dict[str, str]


class _Tokenizer(HTMLParser):
    """The tokenizer hands on each token with its end, which is where the next one starts."""

    CDATA_CONTENT_ELEMENTS = _RAW_TEXT  # type: ignore[misc]

    def __init__(self, take: Callable[[_Token, int], None], is_xml: bool) -> None:
        super().__init__()
        self._take, self._is_xml = take, is_xml

    def run(self, source: str, start: int, end: int) -> None:
        text = source[start:end]
        self._lines = [start, *(start + match.end() for match in re.finditer("\n", text)), end]
        self._last = _Token("text", start, "", {})
        # The line end flushes the last text. What is then left is a tag that never ends, which a
        # browser would not show. close() would take quadratic time over it in older Pythons.
        self.feed(text + "\n")
        self._add("rest")
        self._take(self._last, end)

    def _add(self, kind: str, name: str = "", attributes: dict[str, str] | None = None) -> None:
        if not kind == self._last.kind == "text":
            line, column = self.getpos()
            start = self._lines[line - 1] + column
            self._take(self._last, start)
            self._last = _Token(kind, start, name, attributes or {})

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("empty" if tag in VOID else "start", tag, {k: v or "" for k, v in attrs[::-1]})

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("empty", tag, {k: v or "" for k, v in attrs[::-1]})

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("empty", COMMENT)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Read <![if …]> as a comment, like a browser. Older Pythons fail an assertion on some."""
        if self._is_xml and self.rawdata.startswith("<![CDATA[", i):
            if (end := self.rawdata.find("]]>", i)) < 0:
                return end
            self._add("empty", _CDATA)
            return end + 3
        return self.parse_bogus_comment(i)  # type: ignore[attr-defined,unused-ignore]


class Parser:
    def __init__(self, editor: Editor, is_xml: bool = False) -> None:
        self._editor, self._is_xml, self.templates = editor, is_xml, template_tags(editor.source)
        self.masked = masked(editor.source, self.templates)

    def parse(self, start: int, end: int) -> Element:
        """Return a range of the source as the children of an element without tags."""
        root = Element("", {}, start, start, end, end)
        if number := _ENDLESS_NUMBER.search(self.masked, start, end):
            raise ZhuyiError(f"{self._editor.place(number.start())}: no character has that number.")
        opened = [root]
        _Tokenizer(partial(self._take, opened), self._is_xml).run(self.masked, start, end)
        _close(opened, 1, end)
        return root

    def _take(self, opened: list[Element], token: _Token, end: int) -> None:
        kind, start, name, attributes = token
        if kind == "text":
            opened[-1].children += self.text(start, end)
        elif name == _CDATA:
            opened[-1].children.append(Text(start, end, self._editor.source[start + 9 : end - 3]))
        elif kind == "end" and (depth := _depth_of(opened, name)):
            element = opened[depth]
            _close(opened, depth, start)
            element.end = end
        elif kind in ("start", "empty"):
            _close(opened, _depth_ended_by(opened, name), start)
            element = Element(name, attributes, start, end, end, end)
            opened[-1].children.append(element)
            opened += [element] if kind == "start" else []
            if len(opened) > MAX_DEPTH + 1:
                raise too_deep(self._editor.place(start))
        elif start < end:
            opened[-1].children.append(leaf(STRAY, start, end))

    def text(self, start: int, end: int) -> list[Element | Text]:
        return [
            Text(first, last, _unescaped(self._editor.source[first:last]))
            if kind is None
            else leaf(STATEMENT if kind is Kind.LAYOUT else VALUE, first, last)
            for first, last, kind in divided(self.templates, start, end)
            if first < last
        ]


def _unescaped(text: str) -> str:
    return unescape(text.replace("</>", ""))


def _depth_of(opened: list[Element], name: str) -> int:
    return next((i for i in range(len(opened) - 1, 0, -1) if opened[i].name == name), 0)


def _depth_ended_by(opened: list[Element], name: str) -> int:
    depth = len(opened)
    if name in _ENDS:
        ended, fences = _ENDS[name]
        for i in range(len(opened) - 1, 0, -1):
            if opened[i].name in fences:
                break
            depth = i if opened[i].name in ended else depth
    return depth


def _close(opened: list[Element], depth: int, end: int) -> None:
    for element in opened[depth:]:
        element.inside_end = element.end = end
    del opened[depth:]
