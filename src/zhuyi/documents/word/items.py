"""A paragraph's runs, taken apart: text with its style, and everything else."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element
from zhuyi.text.coded import Kind

# XML as pieces of text, and stretches of the source, which may hold a text box's paragraphs.
Xml = tuple[str | tuple[int, int], ...]

_CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt"}
_CHARACTERS = {"noBreakHyphen": "-", "softHyphen": ""}
_BREAKS = {"tab", "ptab", "br", "cr"}
_WORDS = {"fldSimple", "oMath", "object", "pgNum", "sym", "ruby"}
# Word notes these for itself, and finds them again.
_CACHED = {"proofErr", "lastRenderedPageBreak"}


class Part(Enum):
    TEXT = auto()
    CODE = auto()
    CONTAINER = auto()
    # A field is a run that begins it, its instruction, a separator, its result and an end.
    BEGIN = auto()
    INSTRUCTION = auto()
    SEPARATOR = auto()
    END = auto()


_FIELD_PARTS = {"begin": Part.BEGIN, "separate": Part.SEPARATOR, "end": Part.END}


class Item(NamedTuple):
    part: Part
    xml: Xml  # all of it
    text: str = ""
    style: Element | None = None  # a run's properties
    kind: Kind = Kind.LAYOUT
    inner: Sequence["Item"] = ()
    tags: tuple[Xml, Xml] = ((), ())  # around a container's items


def run_xml(prefix: str, style: Element | None, content: str | tuple[int, int]) -> Xml:
    properties = (style.start, style.end) if style else ""
    return f"<{prefix}r>", properties, content, f"</{prefix}r>"


def items_of(editor: Editor, elements: list[Element], prefix: str, depth: int = 0) -> list[Item]:
    items, begun = list[Item](), list[int]()
    for element in elements:
        for item in _items(editor, element, prefix, depth + len(begun)):
            items.append(item)
            if item.part is Part.BEGIN:
                begun.append(len(items) - 1)
                if depth + len(begun) > MAX_DEPTH:
                    raise too_deep(editor.name)
            elif item.part is Part.END and begun:
                start = begun.pop()
                items[start:] = [_field(items[start:])]
    return items


def _items(editor: Editor, element: Element, prefix: str, depth: int) -> Iterator[Item]:
    name, whole = element.name, ((element.start, element.end),)
    instruction = element.attributes.get(f"{prefix}instr", "")
    if element.prefix == prefix and name == "r":
        yield from _run(element)
    elif element.prefix == prefix and (name in _CONTAINERS or _is_link(instruction)):
        parent = element.find("sdtContent") or element
        children = [child for child in parent.elements() if not child.name.endswith("Pr")]
        if not children:
            yield Item(Part.CODE, whole, kind=Kind.MARK)
            return
        tags = ((element.start, children[0].start),), ((children[-1].end, element.end),)
        yield Item(
            Part.CONTAINER, whole, inner=items_of(editor, children, prefix, depth + 1), tags=tags
        )
    elif name not in _CACHED:
        yield _code(element, whole)


def _run(run: Element) -> Iterator[Item]:
    style = run.find("rPr")
    for child in run.elements():
        xml = run_xml(run.prefix, style, (child.start, child.end))
        if child.name == "t" or child.name in _CHARACTERS:
            yield Item(Part.TEXT, xml, _CHARACTERS.get(child.name, child.text()), style)
        elif child.name == "fldChar":
            kind = child.attributes.get(f"{run.prefix}fldCharType", "")
            yield Item(_FIELD_PARTS.get(kind, Part.CODE), xml)
        elif child.name == "instrText":
            yield Item(Part.INSTRUCTION, xml, child.text())
        elif child is not style and child.name not in _CACHED:
            yield _code(child, xml)


def _code(element: Element, xml: Xml) -> Item:
    if element.name in _BREAKS:
        return Item(Part.CODE, xml, element.name, kind=Kind.LAYOUT)
    return Item(
        Part.CODE, xml, element.name, kind=Kind.PLACEHOLDER if element.name in _WORDS else Kind.MARK
    )


def _is_link(instruction: str) -> bool:
    return bool(re.match(r"\s*HYPERLINK\b", instruction, re.IGNORECASE))


def _field(items: list[Item]) -> Item:
    """Word works out its result again, so only a link's is worth translating."""
    instruction = "".join(item.text for item in items if item.part is Part.INSTRUCTION)
    result = next((i + 1 for i, item in enumerate(items) if item.part is Part.SEPARATOR), None)
    if result and _is_link(instruction):
        tags = xml_of(items[:result]), items[-1].xml
        return Item(Part.CONTAINER, xml_of(items), inner=items[result:-1], tags=tags)
    is_word = result and "NOTEREF" not in instruction
    return Item(Part.CODE, xml_of(items), "field", kind=Kind.PLACEHOLDER if is_word else Kind.MARK)


def xml_of(items: Sequence[Item]) -> Xml:
    return tuple(piece for item in items for piece in item.xml)
