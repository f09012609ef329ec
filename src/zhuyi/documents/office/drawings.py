"""Slides, charts, SmartArt and a sheet's shapes all hold their text in DrawingML."""

from functools import partial

from zhuyi.documents.archive import Part
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element, add_child, attribute_values, escape, set_attribute
from zhuyi.documents.editing.values import add_attribute, add_text
from zhuyi.documents.office.package import Package, with_region
from zhuyi.documents.office.runs import CODE_FONT, Item, Paragraph, Style, Xml, look_of, run_xml
from zhuyi.documents.splicing import Block
from zhuyi.languages import same_language
from zhuyi.text.coded import Kind
from zhuyi.text.sentences import has_words

_TYPES = r"drawingml\.(chart|chartshapes|diagramData|diagramDrawing)\+|\.(drawing|chartex)\+"
_SHAPES = {"sp", "grpSp", "graphicFrame", "cxnSp"}
_UNSEEN = {"lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId", "kern", "cs", "rtl"}
_KINDS = {"br": Kind.LAYOUT, "fld": Kind.PLACEHOLDER, "m": Kind.PLACEHOLDER}
_EMBEDDED = dict.fromkeys(
    ["oleObj", "oleObject", "OLEObject", "altChunk"], "it is an embedded file"
)
_EMBEDDED["externalData"] = "it is a chart's own workbook, whose labels return if it is edited"
_PARAGRAPH_STYLES = "pPr", "defPPr", *(f"lvl{level}pPr" for level in range(1, 10))
_OTHER_SIDE = {"l": "r", "r": "l"}


def read_drawings(package: Package, target: str) -> list[Part]:
    """Add the text of a file's charts, SmartArt and sheet drawings, and return those parts."""
    for editor, root in (parts := package.edit(package.of_type(_TYPES))):
        read_drawing(editor, root, target)
    return parts


def read_drawing(editor: Editor, root: Element, target: str) -> None:
    """Add the paragraphs and alt texts of a part, and set its proofing language."""
    _read_children(editor, root, editor.outline, target)
    read_objects(editor, root)
    for style in root.descendants("defRPr"):  # for runs that name no language
        if _is_foreign(style, target):
            set_attribute(editor, style, "lang", with_region(target))


def read_objects(editor: Editor, root: Element) -> None:
    """Add the alt texts of a part's pictures and shapes, and name the files that it embeds."""
    for element in root.descendants("cNvPr", "docPr", "hlinkClick", *_EMBEDDED):
        if element.name in _EMBEDDED:
            editor.leave_untranslated(element.start, _EMBEDDED[element.name])
        else:
            for name in "title", "descr", "tooltip":
                add_attribute(editor, element, name)


def labels(chart: Element) -> list[tuple[Element, bool]]:
    """Return a chart's names of series and categories, each with whether it is a copy of a cell."""
    found = [(value, False) for name in chart.descendants("tx") for value in name.elements("v")]
    for holder in chart.descendants("strRef", "multiLvlStrRef", "strLit", "txData", "strDim"):
        values = holder.descendants("pt" if holder.name == "strDim" else "v")
        found += [(value, holder.find("f") is not None) for value in values]
    return found


def read_labels(charts: list[Part]) -> None:
    """Add the labels of charts whose cells are in another file."""
    for editor, root in charts:
        for value, _ in labels(root):
            add_text(editor, value, "label")


def _read_children(editor: Editor, element: Element, block: Block, target: str) -> None:
    for child in element.elements():
        own = block
        if child.name in _SHAPES and (names := child.elements()[:1]):
            # A shape keeps its id when others are added or it is moved to the front.
            ids = [f"shape{each.attributes.get('id')}" for each in names[0].elements("cNvPr")]
            own = block.add(child.name, child.start, child.end, next(iter(ids), None))
        elif child.name in ("p", "tr", "tc"):
            own = block.add(child.name, child.start, child.end)
        if child.name == "p":
            _read_paragraph(editor, child, own, target)
        else:
            _read_children(editor, child, own, target)


def _read_paragraph(editor: Editor, paragraph: Element, block: Block, target: str) -> None:
    content = [each for each in paragraph.elements() if each.name not in ("pPr", "endParaRPr")]
    items = [*map(_item, content)]
    if _is_code(items):
        editor.leave_untranslated(paragraph.start, "it is in a font for code", paragraph.text())
    elif content:
        write_run = partial(_write_run, editor.source, paragraph.prefix, target)
        Paragraph(items, write_run).add_to(editor, content, block)


def _is_code(items: list[Item]) -> bool:
    """Tell whether all of a paragraph's words are in a font for code."""
    return {item.style.is_code for item in items if has_words(item.text)} == {True}


def _item(element: Element) -> Item:
    xml, text = ((element.start, element.end),), element.find("t")
    if element.name != "r" or text is None:
        return Item(xml, name=element.name, kind=_KINDS.get(element.name, Kind.MARK))
    if (properties := element.find("rPr")) is None:
        return Item(xml, text.text())
    fonts = " ".join(each.attributes.get("typeface", "") for each in properties.elements("latin"))
    shift = properties.attributes.get("baseline", "").strip("0%")
    position = shift and ("subscript" if shift.startswith("-") else "superscript")
    style = Style(properties, look_of(properties, _UNSEEN), bool(CODE_FONT.search(fonts)), position)
    return Item(xml, text.text(), style)


def _is_foreign(properties: Element, target: str) -> bool:
    return not same_language(properties.attributes.get("lang") or target, target)


def _write_run(source: str, prefix: str, target: str, style: Style, text: str) -> Xml:
    """Return a run in the target language, by which spelling is checked and a font is chosen."""
    content, properties = f"<{prefix}t>{escape(text)}</{prefix}t>", style.element
    if properties is None or not _is_foreign(properties, target):
        return run_xml(prefix, style, content)
    start, end = attribute_values(source, properties)["lang"]
    xml = (properties.start, start), f'"{with_region(target)}"', (end, properties.end)
    return f"<{prefix}r>", *xml, content, f"</{prefix}r>"


def turn_drawing(editor: Editor, root: Element, right_to_left: bool) -> None:
    """Reverse the direction of a part's paragraphs and tables. The shapes keep their places."""
    listings = set[Element]()  # the properties of paragraphs of code, which runs left to right
    for paragraph in root.descendants("p") if right_to_left else ():
        is_code = _is_code([*map(_item, paragraph.elements("r"))])
        if (properties := paragraph.find("pPr")) and is_code:
            listings.add(properties)
            set_attribute(editor, properties, "rtl", "0")
            if "algn" not in properties.attributes:
                set_attribute(editor, properties, "algn", "l")
        elif not properties and paragraph.find("r"):
            attributes = 'algn="l" rtl="0"' if is_code else 'rtl="1"'
            add_child(editor, paragraph, f"<{paragraph.prefix}pPr {attributes}/>")
    for element in root.descendants("tblPr", *_PARAGRAPH_STYLES):
        if element not in listings:
            set_attribute(editor, element, "rtl", str(int(right_to_left)))
            if side := _OTHER_SIDE.get(element.attributes.get("algn", "")):
                set_attribute(editor, element, "algn", side)
