"""These are the sheets and tables of a workbook, as far as their text goes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element, add_child, attribute_values, quoted, set_attribute
from zhuyi.documents.office.excel.formulas import Area, area_of
from zhuyi.documents.office.excel.strings import String, decoded, encoded

MAX_HEADER = 255  # characters

Place = tuple[int, int]  # a cell's row and column


@dataclass(eq=False)
class Sheet:
    """A sheet is one tab of a workbook, with its cells that hold text."""

    name: str
    editor: Editor
    root: Element
    related: dict[str, str]  # the paths of its tables, comments and the like
    strings: dict[Place, String] = field(default_factory=dict)  # of the cells that hold text
    offsets: dict[Place, int] = field(default_factory=dict)  # of those cells, in the source
    tables: list["Table"] = field(default_factory=list)

    def cells(self) -> Iterator[tuple[Place, Element]]:
        """Yield each cell with its place. One that does not name it follows the one before."""
        row = 0
        for line in (
            line for data in self.root.elements("sheetData") for line in data.elements("row")
        ):
            row, column = area_of(f"A{line.attributes.get('r', row + 1)}").top, 0
            for cell in line.elements("c"):
                column = (
                    area_of(cell.attributes["r"]).left if "r" in cell.attributes else column + 1
                )
                yield (row, column), cell

    def turn(self, right_to_left: bool) -> None:
        """Have column A shown on the side where the target's lines begin."""
        editor, prefix, views = self.editor, self.root.prefix, self.root.find("sheetViews")
        if self.root.name != "worksheet":
            return
        for view in views.elements("sheetView") if views else ():
            set_attribute(editor, view, "rightToLeft", str(int(right_to_left)))
        if right_to_left and not views:
            view_xml = f'<{prefix}sheetView rightToLeft="1" workbookViewId="0"/>'
            xml = f"<{prefix}sheetViews>{view_xml}</{prefix}sheetViews>"
            add_child(editor, self.root, xml, after=["sheetPr", "dimension"])


class Table:
    """A table repeats the text of its header cells as the names of its columns.

    Excel takes a file for damaged unless the two agree, and the names differ from each other.
    """

    def __init__(self, sheet: Sheet, editor: Editor, root: Element) -> None:
        self.sheet, self.editor, self.root = sheet, editor, root
        self.name = root.attributes.get("displayName", "").casefold()
        self.area = area_of(root.attributes.get("ref", ""))
        self.has_header = root.attributes.get("headerRowCount") != "0"
        self._columns = root.descendants("tableColumn")
        self._names = [
            decoded(each.attributes.get("name", "")).casefold() for each in self._columns
        ]
        self.places = {name: i for i, name in enumerate(self._names, self.area.left)}

    @cached_property
    def _headers(self) -> dict[str, String]:
        cells = {n: self.sheet.strings.get((self.area.top, i)) for n, i in self.places.items()}
        return {name: string for name, string in cells.items() if string and self.has_header}

    def area_named(self, names: list[str]) -> Area:
        """Return the area of a reference such as `[[#Headers],[Price]:[Tax]]`, by what it names."""
        names = [name.casefold() for name in names]
        columns = [self.places[name] for name in names if name in self.places]
        top, left, bottom, right = self.area
        top += self.has_header and not {"#all", "#headers"} & {*names}
        return Area(top, min(columns, default=left), bottom, max(columns, default=right))

    def follow_cells(self) -> None:
        """Have the names of the columns, and the labels of their totals, written as their cells."""
        for place, column in enumerate(self._columns, self.area.left):
            rows = {"name": self.has_header and self.area.top, "totalsRowLabel": self.area.bottom}
            for attribute, row in rows.items():
                if attribute in column.attributes and (
                    cell := self.sheet.strings.get((row, place))
                ):
                    self._follow(column, attribute, cell)

    def _follow(self, column: Element, attribute: str, cell: String) -> None:
        def value() -> str | None:
            return cell.new_text and quoted(encoded(cell.new_text, "\0-\x1f"))

        self.editor.splice(*attribute_values(self.editor.source, column)[attribute.lower()], value)

    def refuse_bad_headers(self) -> None:
        taken = {*self._names}
        for old, header in self._headers.items():
            if header.new_text is None or (new := header.new_text.casefold()) == old:
                continue
            if new in taken:
                header.leave("its translation is the name of another column of its table")
            elif len(new) > MAX_HEADER:
                header.leave(f"its translation has over {MAX_HEADER} characters")
            taken.add(new)

    def new_name(self, column: str) -> str | None:
        header = self._headers.get(column.casefold())
        return header.new_text if header else None
