"""Word's runs are taken apart into items: text with its style, codes, and links that hold both."""

import re
from collections.abc import Iterator

from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.office.runs import CODE_FONT, Item, Style, Xml, look_of, run_xml, xml_of
from zhuyi.text.coded import Kind

CODE_STYLE = re.compile(r"(?:Source|HTML|Inline)?Code(?:Char|Block)?|Verbatim\w*|HTMLPreformatted")
_CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt"}
_LINK = re.compile(r"\s*HYPERLINK\b", re.IGNORECASE)  # a field's instruction
_CHARACTERS = {"noBreakHyphen": "-", "softHyphen": ""}
_KINDS = dict.fromkeys(["tab", "ptab", "br", "cr"], Kind.LAYOUT)
_KINDS |= dict.fromkeys(["fldSimple", "oMath", "object", "pgNum", "sym"], Kind.PLACEHOLDER)
_CACHED = {"proofErr", "lastRenderedPageBreak"}  # these are dropped, as Word works them out again
_UNSEEN = {"lang", "noProof", "webHidden", "kern", "snapToGrid", "hint"}
_UNSEEN |= {"rtl", "cs", "szCs", "bCs", "iCs"}  # these follow from the script


def value(properties: Element | None, name: str, attribute: str = "val") -> str:
    """Return the value of one of a paragraph's or a run's properties, or "" if it has none."""
    element = properties and properties.find(name)
    return element.attributes.get(element.prefix + attribute, "") if element else ""


def items_of(editor: Editor, elements: list[Element], prefix: str, depth: int = 0) -> list[Item]:
    """Return the items of a paragraph's or a container's children, with each field as one.

    A field is runs that hold `begin`, its instruction, `separate`, its result and `end`.
    """
    items, begun = list[Item](), list[int]()
    for element in elements:
        for item in _items(editor, element, prefix, depth + len(begun)):
            items.append(item)
            if item.name == "begin":
                begun.append(len(items) - 1)
                if depth + len(begun) > MAX_DEPTH:
                    raise too_deep(editor.name)
            elif item.name == "end" and begun:
                start = begun.pop()
                items[start:] = [_field(items[start:])]
    return items


def _items(editor: Editor, element: Element, prefix: str, depth: int) -> Iterator[Item]:
    name, whole = element.name, ((element.start, element.end),)
    is_link = _LINK.match(element.attributes.get(f"{prefix}instr", ""))
    if element.prefix == prefix and name == "r":
        yield from _run(element)
    elif (element.prefix == prefix and (name in _CONTAINERS or is_link)) or element.find("Choice"):
        parent = element.find("sdtContent") or element.find("Choice") or element
        children = [child for child in parent.elements() if not child.name.endswith("Pr")]
        if not children:
            yield _code(element, whole)
            return
        tags = ((element.start, children[0].start),), ((children[-1].end, element.end),)
        yield Item(whole, name=name, inner=items_of(editor, children, prefix, depth + 1), tags=tags)
    elif name not in _CACHED:
        yield _code(element, whole)


def _run(run: Element) -> Iterator[Item]:
    style = _style(run.find("rPr"))
    for child in run.elements():
        xml = run_xml(run.prefix, style, (child.start, child.end))
        if child.name == "t" or child.name in _CHARACTERS:
            yield Item(xml, _CHARACTERS.get(child.name, child.text()), style)
        elif child.name == "fldChar":
            yield Item(xml, name=child.attributes.get(f"{run.prefix}fldCharType") or child.name)
        elif child.name == "instrText":
            yield Item(xml, child.text(), name=child.name)
        elif child.name == "ruby":  # its reading is that of the source's word, and goes with it
            for base in child.elements("rubyBase"):
                yield from (item for inner in base.elements("r") for item in _run(inner))
        elif child is not style.element and child.name not in _CACHED:
            yield _code(child, xml)


def _style(properties: Element | None) -> Style:
    font, name = value(properties, "rFonts", "ascii"), value(properties, "rStyle")
    is_code = bool(CODE_STYLE.fullmatch(name) or CODE_FONT.search(font))
    return Style(properties, look_of(properties, _UNSEEN), is_code, value(properties, "vertAlign"))


def _code(element: Element, xml: Xml) -> Item:
    return Item(xml, name=element.name, kind=_KINDS.get(element.name, Kind.MARK))


def _field(items: list[Item]) -> Item:
    """Return a field as a container if it is a link, or else as a code, which Word fills in."""
    instruction = "".join(item.text for item in items if item.name == "instrText")
    result = next((i + 1 for i, item in enumerate(items) if item.name == "separate"), None)
    if result and _LINK.match(instruction):
        tags = xml_of(items[:result]), items[-1].xml
        return Item(xml_of(items), name="field", inner=items[result:-1], tags=tags)
    is_word = result and "NOTEREF" not in instruction
    return Item(xml_of(items), name="field", kind=Kind.PLACEHOLDER if is_word else Kind.MARK)
