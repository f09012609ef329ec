"""A Jupyter notebook is JSON. Each Markdown cell is read as a page, and all else stays."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from zhuyi.base.lines import checked_text
from zhuyi.documents.document import MAX_DEPTH, Document, Omission, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.markdown.anchors import Anchors
from zhuyi.documents.markdown.dialects import NOTEBOOK
from zhuyi.documents.markdown.markup import Markup
from zhuyi.documents.markdown.reader import Reader
from zhuyi.documents.splicing import Block, blanks_before
from zhuyi.errors import ZhuyiError, require

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)(\s*+:)?|[][{}]', re.DOTALL)
_LINES = re.compile(r".*\n|.+")


class _Cell(NamedTuple):
    start: int
    end: int
    kind: str
    strings: list[tuple[int, int]]  # of its source: one for each line, or one for all


class _CellEditor(Editor):
    """This editor's source is a cell's Markdown, and its lines are those of the notebook."""

    def __init__(self, notebook: Editor, strings: list[tuple[int, int]]) -> None:
        texts = [json.loads(notebook.source[start:end]) for start, end in strings]
        super().__init__("".join(texts), notebook.name)
        self._starts = [0, *accumulate(map(len, texts[:-1]))]
        self._lines = [notebook.line(start) for start, _ in strings]

    def line(self, offset: int) -> int:
        return self._lines[bisect_right(self._starts, offset) - 1]


def read_notebook(source: str, name: str, target: str) -> Document:
    notebook, anchors, pages = Editor(source, name), Anchors(NOTEBOOK, source), list[Document]()
    notebook.separator = lambda block: f",{blanks_before(block)}"
    cells = [*_cells(notebook)]  # first, as json.loads would recurse without a limit
    _check(notebook)
    for cell in cells:
        block = notebook.outline.add(cell.kind, cell.start, cell.end)
        if cell.kind == "markdown" and cell.strings:
            pages.append(_read_cell(notebook, cell, block, anchors, target))

    def omissions() -> list[Omission]:
        return [omission for page in pages for omission in page.omissions()]

    units = [unit for page in pages for unit in page.units]
    splicers = [notebook, *(cell for page in pages for cell in page.splicers)]
    return anchors.keep_in(Document(units, notebook.write, omissions, splicers))


def _check(notebook: Editor) -> None:
    name = notebook.name
    try:
        content = json.loads(notebook.source, parse_int=str)
    except json.JSONDecodeError as error:
        raise ZhuyiError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    require(
        isinstance(content, dict) and isinstance(content.get("cells"), list),
        f"{name} has no cells, so it is no notebook of version 4. Open it in Jupyter, and save it.",
    )


def _cells(notebook: Editor) -> Iterator[_Cell]:
    path, key, start, kind, strings = list[str](), "", 0, "", list[tuple[int, int]]()
    for token in _TOKEN.finditer(notebook.source):
        if token[2]:
            key = token[1]
            strings = [] if key == '"source"' and len(path) == 3 else strings
            continue
        in_cells = path[1:2] == ['"cells"']
        if token[0] in "[{":
            if in_cells and len(path) == 2:
                start, kind, strings = token.start(), "cell", []
            path.append(key)
            if len(path) > MAX_DEPTH:
                raise too_deep(notebook.place(token.start()))
        elif token[0] in "]}":
            if in_cells and len(path) == 3:
                yield _Cell(start, token.end(), kind, strings)
            del path[-1:]
        elif in_cells and len(path) == 3 and key == '"cell_type"':
            kind = token[0].strip('"')
        elif in_cells and [*path[3:], key] in (['"source"'], ['"source"', ""]):
            strings.append(token.span())
        key = ""


def _read_cell(
    notebook: Editor, cell: _Cell, block: Block, anchors: Anchors, target: str
) -> Document:
    editor = _CellEditor(notebook, cell.strings)
    try:
        checked_text(editor.source, limit=None)
    except ZhuyiError as error:
        raise ZhuyiError(f"{editor.place(0)}: {error}") from None
    editor.outline.key = block.key
    Reader(Markup(editor, target, 0, any_dollars=True), anchors).read()
    # The outline goes on inside the cell, where offsets are those of its Markdown.
    block.children = editor.outline.children
    for child in block.children:
        child.parent = block
    for unit in editor.units:
        unit.key = unit.key if unit.block else f"{block.key}/{unit.key}"
    editor.origin = start, end = cell.strings[0][0], cell.strings[-1][1]
    notebook.splice(start, end, partial(_written, notebook, cell, editor))
    return editor.document()


def _written(notebook: Editor, cell: _Cell, editor: Editor) -> str | None:
    if (text := editor.write()) == editor.source:
        return None
    return cell_source(text, notebook.source[cell.start : cell.strings[0][0]])


def cell_source(text: str, before: str) -> str:
    """Return a cell's Markdown as JSON, laid out as the notebook's text `before` it calls for."""
    lead = before.rstrip()
    lines = _LINES.findall(text) or [""] if lead.endswith("[") else [text]
    return f",{before[len(lead) :]}".join(json.dumps(line, ensure_ascii=False) for line in lines)
