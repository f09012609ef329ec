"""XML is parsed into elements that know where they are in the source."""

import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.editor import Editor, character_offsets
from zhuyi.errors import ZhuyiError

COMMENT = "#comment"  # the name of all that is neither text nor an element

_ATTRIBUTE = re.compile(
    r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""", re.ASCII
)
_START_TAG = re.compile(r"""<(?:[^>"']|"[^"]*+"|'[^']*+')*+>""")
_ENCODING = r"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)"""
_ESCAPES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord("\r"): "&#13;"}
# XML has no way to write these.
_ESCAPES |= dict.fromkeys([*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF], "")
_IN_ATTRIBUTES = {ord('"'): "&quot;", ord("\n"): "&#10;", ord("\t"): "&#9;"}


class Text(NamedTuple):
    start: int
    end: int
    text: str  # without escapes


@dataclass(eq=False, slots=True)
class Element:
    """An element of XML or HTML has four offsets: `<b>Tea</b>` has 0, 3, 6 and 10."""

    name: str  # without a prefix
    attributes: dict[str, str]
    start: int
    inside: int  # the end of its start tag
    inside_end: int  # the start of its end tag
    end: int
    prefix: str = ""  # with its colon
    children: list["Element | Text"] = field(default_factory=list)

    def elements(self, *names: str) -> list["Element"]:
        """Return its children that are elements, or those of them with one of `names`."""
        return [
            child
            for child in self.children
            if isinstance(child, Element) and (not names or child.name in names)
        ]

    def find(self, name: str) -> "Element | None":
        return next(iter(self.elements(name)), None)

    def walk(self) -> Iterator["Element | Text"]:
        """Yield all that lies inside it, in order."""
        waiting = self.children[::-1]
        while waiting:
            yield (node := waiting.pop())
            if isinstance(node, Element):
                waiting += node.children[::-1]

    def descendants(self, *names: str) -> list["Element"]:
        return [node for node in self.walk() if isinstance(node, Element) and node.name in names]

    def text(self) -> str:
        return "".join(node.text for node in self.walk() if isinstance(node, Text))


def leaf(name: str, start: int, end: int) -> Element:
    return Element(name, {}, start, end, end, end)


def attribute_values(source: str, element: Element) -> dict[str, tuple[int, int]]:
    """Map each attribute's name to where its value is, with its quotes."""
    _, *attributes = _ATTRIBUTE.finditer(source, element.start, element.inside)
    return {found[1].lower(): found.span(2) for found in attributes[::-1] if found[2]}


def set_attribute(editor: Editor, element: Element, name: str, value: str) -> None:
    if place := attribute_values(editor.source, element).get(name.lower()):
        editor.splice(*place, f'"{value}"')
    else:
        end = element.start + len(f"<{element.prefix}{element.name}")
        editor.splice(end, end, f' {name}="{value}"')


def add_child(editor: Editor, parent: Element, xml: str, after: Collection[str] = ()) -> None:
    """Add a child, first or else right after the children that have one of these names."""
    if parent.inside == parent.end:  # it is one tag, which ends in "/>"
        editor.splice(parent.end - 2, parent.end, f">{xml}</{parent.prefix}{parent.name}>")
    else:
        # The ">" before it is replaced, so that it belongs to no range that starts there.
        end = max([parent.inside, *(e.end for e in parent.elements() if e.name in after)])
        editor.splice(end - 1, end, f">{xml}")


def quoted(text: str) -> str:
    """Return a text as the value of an attribute, with its quotes."""
    return f'"{escape(text).translate(_IN_ATTRIBUTES)}"'


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def charset_of_mark(content: bytes) -> str | None:
    """Return the charset of a byte-order mark, which XML and HTML take for a declaration."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8" if content.startswith(codecs.BOM_UTF8) else None


def xml_charset(content: bytes) -> str | None:
    declared = re.match(_ENCODING.encode(), content[:200])
    return charset_of_mark(content) or (declared[1].decode() if declared else None)


def declare_utf_8(editor: Editor) -> None:
    declared = re.match(_ENCODING, editor.source[:200])
    if declared and declared[1].lower() != "utf-8":
        editor.splice(*declared.span(1), "UTF-8")


def parse_xml(editor: Editor, fragment: bool = False) -> Element:
    """Return the root element. That of a fragment has no tags."""
    return _XmlBuilder(editor, "<r>" if fragment and not _is_whole(editor.source) else "").build()


def _is_whole(source: str) -> bool:
    return source.startswith(("<?xml ", "<!DOCTYPE "))


class _XmlBuilder:
    def __init__(self, editor: Editor, wrapper: str) -> None:
        self._editor, self._shift = editor, len(wrapper)
        self._source = f"{wrapper}{editor.source}{wrapper.replace('<', '</')}"
        self._content = self._source.encode()
        self._offsets = character_offsets(self._content)
        self._parser = expat.ParserCreate("utf-8")
        self._open = [leaf("", 0, 0)]
        self._texts, self._text_start = list[str](), 0

    def build(self) -> Element:
        parser = self._parser
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._texts.append
        parser.CommentHandler = lambda _: self._other("<!--", "-->")
        parser.ProcessingInstructionHandler = lambda *_: self._other("<?", "?>")
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        try:
            parser.Parse(self._content, True)
        except expat.ExpatError as error:
            place, cause = (
                f"{self._editor.name}, line {error.lineno}",
                expat.ErrorString(error.code),
            )
            raise ZhuyiError(f"{place}: not whole, valid XML ({cause}).") from None
        return next(element for element in self._open[0].elements() if element.name != COMMENT)

    def _here(self) -> int:
        """Return where the markup being reported starts, and end any text there."""
        here = self._offsets[self._parser.CurrentByteIndex] - self._shift
        if self._texts:
            self._open[-1].children.append(Text(self._text_start, here, "".join(self._texts)))
            self._texts.clear()
        return here

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        start = self._here()
        if len(self._open) > MAX_DEPTH:
            raise too_deep(self._editor.place(start))
        tag = _START_TAG.match(self._source, start + self._shift)
        assert tag
        self._text_start = end = tag.end() - self._shift
        prefix, colon, name = name.rpartition(":")
        element = Element(name, attributes, start, end, end, end, prefix + colon)
        self._open[-1].children.append(element)
        self._open.append(element)

    def _end(self, _: str) -> None:
        start, element = self._here(), self._open.pop()
        if self._source[element.inside + self._shift - 2] != "/":
            element.inside_end, element.end = start, self._after(">", start)
        self._text_start = element.end

    def _other(self, opening: str, ending: str) -> None:
        start = self._here()
        self._text_start = self._after(ending, start + len(opening))
        self._open[-1].children.append(leaf(COMMENT, start, self._text_start))

    def _after(self, ending: str, start: int) -> int:
        return self._source.index(ending, start + self._shift) + len(ending) - self._shift

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        place = f"{self._editor.name}, line {self._parser.CurrentLineNumber}"
        raise ZhuyiError(f"{place}: the entity {name} is not one of XML's own. Write it out.")
