"""Text that a formula, a rule or a pivot table reads must stay, or a result would change.

`SUMIF(A:A, "Rent", B:B)` reads the text of column A, and only the numbers of column B. Where it is
not certain which cells are read, more of them stay.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from zhuyi.documents.editing.tree import Element
from zhuyi.documents.office.excel.formulas import (
    LAST_COLUMN,
    LAST_ROW,
    Area,
    Token,
    area_of,
    column_names,
    function_of,
    text_operands,
    tokens_of,
)
from zhuyi.documents.office.excel.sheets import Place, Sheet, Table

_BLIND_RULES = {"containsBlanks", "notContainsBlanks", "containsErrors", "notContainsErrors"}


class _Context(NamedTuple):
    """A context says where a formula stands, and how far it is copied from there."""

    sheet: Sheet | None  # None for a defined name, which any sheet may use
    down: int = 0
    across: int = 0
    is_rule: bool = False  # it checks what is typed or colours a cell, and gives no result


_ANYWHERE = _Context(None, LAST_ROW, LAST_COLUMN)


class Dependencies:
    """Dependencies collect the areas of a workbook whose text is read."""

    def __init__(self, workbook: Element, sheets: list[Sheet]) -> None:
        self._sheets, self._areas = sheets, {sheet: set[Area]() for sheet in sheets}
        self._numbers = {sheet.name.casefold(): i for i, sheet in enumerate(sheets)}
        self._tables = {table.name: table for sheet in sheets for table in sheet.tables}
        self._unread, self._waiting = dict[str, list[str]](), list[str]()  # names' formulas
        self._has_read_lists = self._has_read_all = self._has_kept_headers = False
        for name in (names := workbook.descendants("definedName")):
            key = name.attributes.get("name", "").casefold()
            self._unread.setdefault(key, []).append(name.text())
        self._names = {*self._unread}
        for name in names:  # the cells that it stands for count only where it is used
            self._read(f"SUM({name.text()})", _ANYWHERE)
        for sheet in sheets:
            self._read_sheet(sheet)

    def keep(self, sheet: Sheet, area: Area) -> None:
        self._areas[sheet].add(area)

    def keep_source(self, source: Element) -> None:
        """Keep the cells of a pivot table's source, whose headers are the names of its fields."""
        name, reference = source.attributes.get("name", "").casefold(), source.attributes.get("ref")
        if table := self._tables.get(name):
            self.keep(table.sheet, table.area)
        self._waiting += self._unread.pop(name, [])
        for sheet in self._named(source.attributes.get("sheet", "")) if reference else ():
            self.keep(sheet, area_of(reference or ""))

    def kept_cells(self) -> Iterator[tuple[Sheet, Place]]:
        """Yield each cell with text that lies in one of the areas."""
        while self._waiting:
            self._read(self._waiting.pop(), _ANYWHERE)
        for sheet, areas in self._areas.items():
            if areas and sheet.strings:
                yield from ((sheet, place) for place in _covered(sorted(sheet.strings), areas))

    def _read_sheet(self, sheet: Sheet) -> None:
        for data in sheet.root.elements("sheetData"):
            for formula in data.descendants("f"):
                area = area_of(formula.attributes.get("ref", ""))
                if formula.attributes.get("t") == "array":  # its other cells hold its results
                    self.keep(sheet, area)
                    area = area_of("")
                down, across = area.bottom - area.top, area.right - area.left
                self._read(formula.text(), _Context(sheet, down, across))
        for holder in sheet.root.descendants("conditionalFormatting", "dataValidation"):
            self._read_rules(sheet, holder)
        for root in sheet.root, *(table.root for table in sheet.tables):
            for filters in root.elements("autoFilter"):
                self._read_filters(sheet, filters)

    def _read_rules(self, sheet: Sheet, holder: Element) -> None:
        cells = holder.attributes.get("sqref") or "".join(
            e.text() for e in holder.elements("sqref")
        )
        if not (areas := [*map(area_of, cells.split())]):
            return
        tops, lefts, bottoms, rights = zip(*areas, strict=True)
        context = _Context(sheet, max(bottoms) - min(tops), max(rights) - min(lefts), True)
        reads_own_cells = False
        for rule in holder.elements("cfRule") or [holder]:
            kind = rule.attributes.get("type")
            formulas = [e.text() for e in rule.elements("formula", "formula1", "formula2", "f")]
            is_numeric = all(re.fullmatch(r'[-\d.]*|""', formula) for formula in formulas)
            reads_own_cells |= kind in ("list", "textLength") or (
                kind == "cellIs" and not is_numeric
            )
            for formula in formulas if kind not in _BLIND_RULES else ():
                self._read(formula, context)
        self._areas[sheet].update(areas if reads_own_cells else ())

    def _read_filters(self, sheet: Sheet, filters: Element) -> None:
        top, left, bottom, _ = area_of(filters.attributes.get("ref", ""))
        for column in filters.elements("filterColumn"):
            number = column.attributes.get("colId", "")
            if column.descendants("filter", "customFilter") and re.fullmatch("[0-9]{1,5}", number):
                self.keep(sheet, Area(top + 1, left + int(number), bottom, left + int(number)))

    def _read(self, formula: str, context: _Context) -> None:
        if "INDIRECT(" in formula.upper():
            self.keep_headers()  # it may put their names together from text
        reaches_further = False  # than its operands
        for token in text_operands(formula):
            function, name = function_of(token), (token["name"] or token[0]).casefold()
            self._waiting += self._unread.pop(name, [])
            if token["area"]:
                for sheet in self._sheets_of(token, context):
                    self.keep(sheet, area_of(token["area"], context.down, context.across))
            elif token["columns"] or name in self._tables:
                names = column_names(token) if token["columns"] else []
                for table in self._tables_of(token["table"] or token["name"], context):
                    self.keep(table.sheet, table.area_named(names))
            elif function == "INDIRECT":
                self._read_indirectly(context)
            reaches_further |= function == "OFFSET" or token[0] == ":"
        if reaches_further:
            self._keep_whole_sheets(formula, context)

    def _read_indirectly(self, context: _Context) -> None:
        """Keep all that INDIRECT may name. In a rule, that is a list for a drop-down."""
        if not context.is_rule and not self._has_read_all:
            self._has_read_all = True
            for sheet in self._sheets:
                self.keep(sheet, Area())
        elif not self._has_read_lists:
            self._has_read_lists = True
            for name in [name for name in self._unread if not name.startswith("_xlnm.")]:
                self._waiting += self._unread.pop(name)
            for table in self._tables.values():
                self.keep(table.sheet, table.area)

    def _keep_whole_sheets(self, formula: str, context: _Context) -> None:
        """Keep each sheet that a formula refers to. A name may stand for cells on any."""
        for token in tokens_of(formula):
            sheets = self._sheets_of(token, context) if token["area"] else []
            if (name := (token["table"] or token["name"] or "").casefold()) in self._tables:
                sheets = [self._tables[name].sheet]
            for sheet in self._sheets if name in self._names else sheets:
                self.keep(sheet, Area())

    def _sheets_of(self, token: Token, context: _Context) -> list[Sheet]:
        if name := token["sheet"]:
            return self._named(name[1:-1].replace("''", "'") if name[0] == "'" else name)
        return [context.sheet] if context.sheet else self._sheets

    def _named(self, name: str) -> list[Sheet]:
        """Return the sheet of a name, or those of `Jan:Dec`. A sheet of another file is none."""
        ends = [self._numbers[end] for end in name.casefold().split(":") if end in self._numbers]
        return self._sheets[min(ends) : max(ends) + 1] if ends else []

    def _tables_of(self, name: str | None, context: _Context) -> list[Table]:
        if name:
            return [table] if (table := self._tables.get(name.casefold())) else []
        return context.sheet.tables if context.sheet else []

    def keep_headers(self) -> None:
        """Keep the headers of all tables, as something refers to columns in a way of its own."""
        if not self._has_kept_headers:
            self._has_kept_headers = True
            for table in self._tables.values():
                self.keep(table.sheet, table.area._replace(bottom=table.area.top))


def _covered(places: list[Place], areas: set[Area]) -> Iterator[Place]:
    """Yield those of the sorted places that lie in an area, in one sweep down the rows."""
    import numpy as np

    edges = [(area.top, area.left, area.right, 1) for area in areas]
    edges += [(area.bottom + 1, area.left, area.right, -1) for area in areas]
    edges.sort(reverse=True)
    depths = np.zeros(max(column for _, column in places) + 1, np.int32)  # of areas, by column
    for row, column in places:
        while edges and edges[-1][0] <= row:
            _, left, right, change = edges.pop()
            depths[left : right + 1] += change
        if depths[column]:
            yield row, column
