"""Word's runs are taken apart into items: text with its style, codes, and links that hold both."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element
from zhuyi.text.coded import Kind

# XML is strings and ranges of the source. A range is written with any text box in it translated.
Xml = tuple[str | tuple[int, int], ...]

_CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt"}
_LINK = re.compile(r"\s*HYPERLINK\b", re.IGNORECASE)  # a field's instruction
_CHARACTERS = {"noBreakHyphen": "-", "softHyphen": ""}
_KINDS = dict.fromkeys(["tab", "ptab", "br", "cr"], Kind.LAYOUT)
_KINDS |= dict.fromkeys(["fldSimple", "oMath", "object", "pgNum", "sym", "ruby"], Kind.PLACEHOLDER)
_CACHED = {"proofErr", "lastRenderedPageBreak"}  # these are dropped, as Word works them out again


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
    """An item is one thing in a paragraph. `<w:r><w:t>Tea</w:t><w:tab/></w:r>` has two."""

    part: Part
    xml: Xml  # that writes it as it was
    text: str = ""
    style: Element | None = None  # a run's properties
    kind: Kind = Kind.LAYOUT  # of a code
    inner: Sequence["Item"] = ()  # a container's items
    tags: tuple[Xml, Xml] = ((), ())  # that stand before and after those


def run_xml(prefix: str, style: Element | None, content: str | tuple[int, int]) -> Xml:
    return f"<{prefix}r>", (style.start, style.end) if style else "", content, f"</{prefix}r>"


def items_of(editor: Editor, elements: list[Element], prefix: str, depth: int = 0) -> list[Item]:
    """Return the items of a paragraph's or a container's children, with each field as one."""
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
    elif element.prefix == prefix and (name in _CONTAINERS or _LINK.match(instruction)):
        parent = element.find("sdtContent") or element
        children = [child for child in parent.elements() if not child.name.endswith("Pr")]
        if not children:
            yield Item(Part.CODE, whole, kind=Kind.MARK)
            return
        tags = ((element.start, children[0].start),), ((children[-1].end, element.end),)
        inner = items_of(editor, children, prefix, depth + 1)
        yield Item(Part.CONTAINER, whole, inner=inner, tags=tags)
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
    return Item(Part.CODE, xml, element.name, kind=_KINDS.get(element.name, Kind.MARK))


def _field(items: list[Item]) -> Item:
    """Return a field as a container if it is a link, or else as a code, which Word fills in."""
    instruction = "".join(item.text for item in items if item.part is Part.INSTRUCTION)
    result = next((i + 1 for i, item in enumerate(items) if item.part is Part.SEPARATOR), None)
    if result and _LINK.match(instruction):
        tags = xml_of(items[:result]), items[-1].xml
        return Item(Part.CONTAINER, xml_of(items), inner=items[result:-1], tags=tags)
    is_word = result and "NOTEREF" not in instruction
    return Item(Part.CODE, xml_of(items), "field", kind=Kind.PLACEHOLDER if is_word else Kind.MARK)


def xml_of(items: Sequence[Item]) -> Xml:
    return tuple(piece for item in items for piece in item.xml)
