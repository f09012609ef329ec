"""A workbook's text is translated wherever that changes the result of no formula."""

import re
from functools import partial
from html import unescape

from zhuyi.documents.archive import Part
from zhuyi.documents.document import Document, changes_direction
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element, escape
from zhuyi.documents.editing.values import add_attribute, add_text, escaped
from zhuyi.documents.office.drawings import labels, read_drawings, read_objects, turn_drawing
from zhuyi.documents.office.excel.formulas import cell_name, literals, with_columns_renamed
from zhuyi.documents.office.excel.sheets import Table
from zhuyi.documents.office.excel.strings import String, decoded
from zhuyi.documents.office.excel.workbook import Workbook
from zhuyi.documents.office.package import Package
from zhuyi.languages import is_right_to_left
from zhuyi.text.sentences import has_words

_FORMULAS = ["f", "formula", "formula1", "formula2", "definedName"]
_FORMULAS += ["calculatedColumnFormula", "totalsRowFormula"]
# These attributes are text. Each has its element, and the most characters that Excel takes.
_ATTRIBUTES = {
    "dataValidation": {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255},
    "hyperlink": {"tooltip": 255},
}
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K\w{6}|.)')
_CONTROL_LABEL = re.compile(r"<font\b[^<>]*+>([^<]++)")


def read_xlsx(content: bytes, name: str, target: str) -> Document:
    workbook = Workbook(package := Package(content, name, "Excel", ".xlsx"))
    _read_cells(workbook)
    _read_comments(workbook)
    _read_controls(workbook)
    _read_charts(workbook, drawings := read_drawings(package, target))
    _read_formulas(workbook)
    package.add_properties()
    if changes_direction((document := package.document()).units, target):
        for sheet in workbook.sheets:
            sheet.turn(is_right_to_left(target))
        for editor, root in drawings:
            turn_drawing(editor, root, is_right_to_left(target))

    def write() -> str | bytes:
        workbook.settle()
        return document.write()

    return document._replace(write=write)


def _read_cells(workbook: Workbook) -> None:
    """Add each string as a unit, whose key is the first cell that has it."""
    kept, seen = workbook.texts_that_are_read(), set[String]()
    for sheet in workbook.sheets:
        for place, string in sheet.strings.items():
            if string in seen or not has_words(string.text):
                continue
            seen.add(string)
            if string.text in kept:  # in every cell, so that all of them still match
                reason = f"a formula or rule reads it ({sheet.name}!{cell_name(*place)})"
                sheet.editor.leave_untranslated(sheet.offsets[place], reason, string.text)
            else:
                string.add_to(sheet.editor, sheet.offsets[place], cell_name(*place))
        _read_around_cells(sheet.editor, sheet.root)
    for table in workbook.tables:
        table.follow_cells()


def _read_around_cells(editor: Editor, sheet: Element) -> None:
    read_objects(editor, sheet)
    for element in sheet.descendants(*_ATTRIBUTES):
        for name, limit in _ATTRIBUTES[element.name].items():
            add_attribute(editor, element, name, limit)
    for line in (line for each in sheet.elements("headerFooter") for line in each.elements()):
        if has_words(text := _HEADER_CODE.sub(" ", line.text()).strip()):
            editor.leave_untranslated(line.start, "it is a printed header or footer", text)


def _read_comments(workbook: Workbook) -> None:
    for editor, root in workbook.package.edit(workbook.of_type("(comments|threadedcomments)")):
        authors = {str(i): each.text() for i, each in enumerate(root.descendants("author"))}
        for comment in root.descendants("comment", "threadedComment"):
            key, text = comment.attributes.get("ref", ""), comment.find("text")
            if text and comment.descendants("mention"):  # it is found by counting characters
                editor.leave_untranslated(text.start, "it mentions a person", text.text())
            elif text and comment.name == "threadedComment":
                add_text(editor, text, key)
            elif text:
                workbook.strings.append(string := String(editor.source, text))
                author = authors.get(comment.attributes.get("authorId", ""), "")
                string.add_to(editor, text.start, key, author)
                editor.splice(text.inside, text.inside_end, string.written)


def _read_controls(workbook: Workbook) -> None:
    """Add the labels of buttons and check boxes. Excel writes those as VML, which may be no XML."""
    paths = [path for sheet in workbook.sheets for path in sheet.related.values()]
    for editor in workbook.package.editors(path for path in paths if path.endswith(".vml")):
        for label in _CONTROL_LABEL.finditer(editor.source):
            pieces = [unescape(label[1])]
            editor.add(*label.span(1), pieces, escaped, "label", flowing=True)


def _read_charts(workbook: Workbook, charts: list[Part]) -> None:
    """Add the labels that charts have of their own. Their copies of cells follow the cells."""
    strings = {each.text: each for sheet in workbook.sheets for each in sheet.strings.values()}
    for editor, root in charts:
        for value, is_copy in labels(root):
            if not is_copy:
                add_text(editor, value, "label")
            elif string := strings.get(decoded(value.text())):
                editor.splice(value.inside, value.inside_end, partial(_copy_of, string))


def _copy_of(string: String) -> str | None:
    return string.new_text and escape(string.new_text)


def _read_formulas(workbook: Workbook) -> None:
    """Name the words in formulas, and have their references follow the headers of tables."""
    tables, named = {table.name: table for table in workbook.tables}, set[str]()
    parts: list[tuple[Editor, Element, list[Table]]] = [(workbook.editor, workbook.root, [])]
    parts += [(sheet.editor, sheet.root, sheet.tables) for sheet in workbook.sheets]
    parts += [(table.editor, table.root, [table]) for table in workbook.tables]
    for editor, root, near in parts:
        for element in root.descendants(*_FORMULAS):
            formula = "" if element.elements() else element.text()
            if words := [w for w in literals(formula) if has_words(w) and w not in named]:
                named.update(words)
                reason = f"it is in a formula ({', '.join(words)[:60]})"
                editor.leave_untranslated(element.start, reason, formula)
            if "[" in formula and tables:
                renamed = partial(_renamed, formula, tables, near)
                editor.splice(element.inside, element.inside_end, renamed)


def _renamed(formula: str, tables: dict[str, Table], near: list[Table]) -> str | None:
    """Return a formula with its columns' new names. It need not name a table that is `near`."""

    def rename(name: str, column: str) -> str | None:
        for table in [tables.get(name.casefold())] if name else near:
            if table and column.casefold() in table.places:
                return table.new_name(column)
        return None

    new = with_columns_renamed(formula, rename)
    return None if new == formula else escape(new)
