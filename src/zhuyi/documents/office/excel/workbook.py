"""A workbook's parts are put together: its sheets, the strings of their cells, and its tables."""

import re

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.office.excel.dependencies import Dependencies
from zhuyi.documents.office.excel.formulas import area_of, literals
from zhuyi.documents.office.excel.sheets import Sheet, Table
from zhuyi.documents.office.excel.strings import String, font_look
from zhuyi.documents.office.package import Package
from zhuyi.documents.office.runs import Look
from zhuyi.text.sentences import has_words

_MAIN = r"(spreadsheetml|ms-excel)\.[\w.]*\.main\+"


class Workbook:
    """A workbook has one `String` for each text, which is spliced in wherever a cell has it.

    Call `settle` before the parts are written, as cells, tables and formulas must agree.
    """

    def __init__(self, package: Package) -> None:
        self.package, self.sheets, self.strings = package, list[Sheet](), list[String]()
        main = package.first_of([*package.of_type(_MAIN), "xl/workbook.xml"])
        [(self.editor, self.root)] = package.edit([main])
        names = self._sheet_names(main)
        # They are asked for together, so that too large a file is refused before any is parsed.
        parts = package.edit([*names, *(self.of_type("sharedStrings") or ["xl/sharedStrings.xml"])])
        for (path, name), (editor, root) in zip(names.items(), parts, strict=False):
            self.sheets.append(Sheet(name, editor, root, package.related(path)))
        shared = [
            (each, item) for each, root in parts[len(names) :] for item in root.elements("si")
        ]
        self._find_strings({str(i): item for i, item in enumerate(shared)})
        for sheet, path in self._parts_of_sheets("table"):
            sheet.tables += [Table(sheet, *part) for part in package.edit([path])]
        self.tables = [table for sheet in self.sheets for table in sheet.tables]

    def of_type(self, kind: str) -> list[str]:
        paths = self.package.of_type(rf"(spreadsheetml|ms-excel)\.{kind}\+")
        return [path for path in paths if path in self.package]

    def _parts_of_sheets(self, kind: str) -> list[tuple[Sheet, str]]:
        paths = {*self.of_type(kind)}
        return [(s, path) for s in self.sheets for path in s.related.values() if path in paths]

    def _sheet_names(self, main: str) -> dict[str, str]:
        """Map each sheet's path to its name. That stays, as links and other files refer to it."""
        names, entries = dict[str, str](), self.root.descendants("sheet")
        paths = self.package.name_by_id(main, "sheet", entries, "sheetId")
        for entry, path in zip(entries, paths, strict=True):
            name = entry.attributes.get("name", "")
            if path in self.package and path != main:
                names[path] = name
            if not re.fullmatch(r"(Sheet|Chart)\d*", name) and has_words(name):
                self.editor.leave_untranslated(entry.start, f"it is a sheet's name ({name})", name)
        return names

    def _find_strings(self, shared: dict[str, tuple[Editor, Element]]) -> None:
        """Give each sheet the strings of its cells, which hold them or name `shared` ones."""
        fonts, found = self._read_styles(), dict[Element, String]()
        by_xml = dict[Element | str, String]()
        for sheet in self.sheets:
            for place, cell in sheet.cells():
                if (kind := cell.attributes.get("t")) not in ("s", "inlineStr", "str"):
                    continue
                editor, element = sheet.editor, cell.find("is") or cell.find("v")
                if element and kind == "s":
                    editor, element = shared.get(element.text().strip(), (editor, None))
                if element is None or cell.find("f"):  # that would be a formula's result
                    continue
                if element not in found:
                    # Shared strings that became equal in a translation still have a key each.
                    xml = element if kind == "s" else editor.source[element.start : element.end]
                    if xml not in by_xml:
                        font = fonts.get(cell.attributes.get("s", "0"), frozenset())
                        by_xml[xml] = String(editor.source, element, font)
                    found[element] = by_xml[xml]
                    editor.splice(element.inside, element.inside_end, by_xml[xml].written)
                sheet.strings[place], sheet.offsets[place] = found[element], cell.start
        self.strings += by_xml.values()

    def _read_styles(self) -> dict[str, Look]:
        """Name the words in formats of numbers, and return the font of each style of a cell."""
        looks = dict[str, Look]()
        for editor, root in self.package.edit(self.of_type("styles")):
            for number_format in root.descendants("numFmt"):
                code = number_format.attributes.get("formatCode", "")
                if re.search(r"[^\W\d_]{2}", " ".join(literals(code))):
                    editor.leave_untranslated(number_format.start, "it is a number's format", code)
            fonts = {str(i): font_look(font) for i, font in enumerate(_entries(root, "fonts"))}
            for i, style in enumerate(_entries(root, "cellXfs")):
                looks[str(i)] = fonts.get(style.attributes.get("fontId", ""), frozenset())
        return looks

    def texts_that_are_read(self) -> set[str]:
        """Return the text of each cell that a formula, a rule or a pivot table reads."""
        found, package = Dependencies(self.root, self.sheets), self.package
        for sheet, path in self._parts_of_sheets("pivotTable"):
            for location in package.read(path).elements("location"):  # Excel fills it in again
                found.keep(sheet, area_of(location.attributes.get("ref", "")))
        for path in self.of_type("pivotCacheDefinition"):
            for source in package.read(path).descendants("worksheetSource", "rangeSet"):
                found.keep_source(source)
        if self.of_type("(connections|slicerCache)") or "xl/vbaProject.bin" in package:
            found.keep_headers()
        return {sheet.strings[place].text for sheet, place in found.kept_cells()}

    def settle(self) -> None:
        """Decide what each string becomes, from its unit's translation."""
        for string in self.strings:
            string.settle()
        for table in self.tables:
            table.refuse_bad_headers()


def _entries(styles: Element, name: str) -> list[Element]:
    return [entry for listing in styles.elements(name) for entry in listing.elements()]
