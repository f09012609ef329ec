"""TSV, CSV and xlsx: a pair in each row."""

import csv
import logging
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from zhuyi.base.files import open_bytes
from zhuyi.corpus.formats.columns import find_columns, language_of, numbered, requested
from zhuyi.corpus.pairs import TITLE, MissingLanguageError, Pair, Reading
from zhuyi.errors import ZhuyiError, require
from zhuyi.text.lines import read_lines
from zhuyi.text.sentences import has_words

Row = tuple[int, list[str]]  # its line, and its cells

HEAD = 50  # rows that show a table's layout
HEADER_WITHIN = 10  # rows that are not blank
MAX_WORKBOOK = 4 << 30  # bytes, unpacked
BY_NUMBER = "Name the languages in a header, or give --columns, as in --columns 1,2."


class Table:
    """Rows, with the layout that the first of them show."""

    def __init__(self, name: str, rows: Iterable[Row], reading: Reading) -> None:
        self.name, self._reading, self._rest = name, reading, iter(rows)
        self._head: list[Row] = []
        self.filled: list[Row] = []  # those of the head that are not blank
        for line, cells in self._rest:
            self._head.append((line, cells))
            if any(map(str.strip, cells)):
                self.filled.append((line, cells))
            if len(self.filled) == HEAD:
                break
        self.header: Row | None = None
        self._columns = numbered(reading) or (0, 1)
        for line, cells in self.filled[:HEADER_WITHIN]:
            if columns := find_columns(cells, reading, f"{name}, line {line}"):
                self.header, self._columns = (line, cells), columns
                break

    def pairs(self) -> Iterator[Pair]:
        if not self.header:
            self._check_without_header()
        header_line = self.header[0] if self.header else 0
        for line, cells in chain(self._head, self._rest):
            source, target = (cells[i] if i < len(cells) else "" for i in self._columns)
            if line > header_line:
                yield Pair(source, target, self.name, line)
            elif line < header_line and any(map(str.strip, cells)):
                yield Pair(source, target, self.name, line, TITLE)

    def _check_without_header(self) -> None:
        reading, rows = self._reading, [cells for _, cells in self.filled]
        wide = [cells for cells in rows if sum(bool(cell.strip()) for cell in cells) > 1]
        require(
            wide or not rows,
            f"{self.name} is not a file of pairs: it has one column. Columns are separated by "
            "tabs, or in a .csv file by commas or semicolons. For a file in each language, give "
            "their common prefix, or both joined by a comma.",
        )
        if not wide:
            return
        first = [cell.strip()[:30] for cell in wide[0] if cell.strip()]
        if not numbered(reading):
            require(
                not requested(reading),
                f"{self.name} has no columns named {reading.columns}. It has: {', '.join(first)}.",
            )
            if len({language_of(cell, reading) for cell in first} - {None}) > 1:
                raise MissingLanguageError(self.name, reading, first, BY_NUMBER)
        for i in self._columns:
            worded = sum(i < len(cells) and has_words(cells[i]) for cells in wide)
            require(
                2 * worded > len(wide) or (worded and numbered(reading)),
                f"Column {i + 1} of {self.name} holds no sentences. {BY_NUMBER}",
            )


def read_tsv(path: Path, reading: Reading) -> Iterator[Pair]:
    """Quotes are text."""
    rows = enumerate((line.split("\t") for line in read_lines(path, reading.encoding)), 1)
    yield from Table(str(path), rows, reading).pairs()


def read_csv(path: Path, reading: Reading) -> Iterator[Pair]:
    delimiter, width = _csv_layout(path, reading)

    def rows() -> Iterator[Row]:
        for line, cells in _csv_rows(path, reading, delimiter, strict=True):
            if any(map(str.strip, cells[width:])) and width > 1:
                raise ZhuyiError(
                    f"{path}, line {line}: {len(cells)} cells where the table has {width}. "
                    f"Put quotes around text that contains {delimiter!r}."
                )
            yield line, cells

    yield from Table(str(path), rows(), reading).pairs()


def _csv_rows(path: Path, reading: Reading, delimiter: str, strict: bool) -> Iterator[Row]:
    lines = (f"{line}\n" for line in read_lines(path, reading.encoding))
    reader, start = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            cure = "A quoted cell must end with a quote, and a quote inside it is written twice."
            raise ZhuyiError(
                f"{path}, line {start}: {str(error).partition(' - ')[0]}. {cure}"
            ) from error


def _csv_layout(path: Path, reading: Reading) -> tuple[str, int]:
    """The delimiter that gives a header, or else the most rows of one width, and that width."""
    fits = []
    for delimiter in ",;\t|":
        table = Table(
            str(path), islice(_csv_rows(path, reading, delimiter, False), 10 * HEAD), reading
        )
        if table.header:
            return delimiter, len(table.header[1])
        widths = Counter(len(cells) for _, cells in table.filled if len(cells) > 1)
        fits += [(count, delimiter, width) for width, count in widths.most_common(1)]
    best, *others = sorted(fits, reverse=True) or [(0, ",", 1)]
    if others and others[0][0] == best[0]:
        raise ZhuyiError(
            f"The columns of {path} could be separated by {best[1]!r} or by {others[0][1]!r}. "
            "Add a header that names the languages."
        )
    return best[1:]


def read_xlsx(path: Path, reading: Reading) -> Iterator[Pair]:
    import openpyxl

    try:
        with open_bytes(path) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and other things that are not text
            size = sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
            require(size <= MAX_WORKBOOK, f"{path} unpacks to over 4 GB. Save it as CSV.")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                yield from _sheets(path, book, reading)
    except ZhuyiError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, EOFError, IndexError) as error:
        message = (
            f"{path} is not a whole xlsx workbook, or has a password ({error}). Save it again."
        )
        raise ZhuyiError(message) from error


def _sheets(path: Path, book: Any, reading: Reading) -> Iterator[Pair]:
    """The sheets that have a header, or with none, the first that has anything."""
    tables = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly, which would cut rows off
        rows = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
        tables.append(Table(f"{path} [{sheet.title}]", enumerate(rows, 1), reading))
    tables = [table for table in tables if table.filled]
    chosen = [table for table in tables if table.header] or tables[:1]
    for table in tables:
        if table in chosen:
            yield from table.pairs()
        else:
            message = "%s was not read: it has no header that names the languages"
            logging.getLogger("zhuyi").warning(message, table.name)
