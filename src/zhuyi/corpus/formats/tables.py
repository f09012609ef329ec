"""A table has a pair in each row. This module reads tables, and TSV and CSV files as tables."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from zhuyi.base.lines import read_lines
from zhuyi.corpus.formats.columns import (
    WIDE,
    find_columns,
    find_row_languages,
    flags_drafts,
    is_draft,
    language_of,
    numbered,
    requested,
    role_of,
    text_columns,
    wide_rows,
)
from zhuyi.corpus.formats.tabs import tab_rows
from zhuyi.corpus.pairs import (
    FUZZY,
    NO_TEXT,
    ONE_LANGUAGE,
    TITLE,
    CorpusOptions,
    MissingLanguageError,
    Pair,
)
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import same_language
from zhuyi.text.sentences import has_words

Row = tuple[int, list[str]]  # its line, and its cells

HEAD = 50  # rows that show a table's layout
HEADER_WITHIN = 10  # rows that are not blank
BY_NUMBER = "Name the languages in a header, or give --columns, as in --columns 1,2."

# What a formula that failed leaves in its cell. Text files have it in the spreadsheet's language.
ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!", "#SPILL!", "#CALC!"}
ERRORS |= {"#ERROR!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#GETTING_DATA"}
ERRORS |= {"#NV", "#BEZUG!", "#WERT!", "#ZAHL!", "#VALEUR!", "#NOM?", "#N/D", "#¡REF!", "#¡VALOR!"}
# Weblate writes what could be taken for a formula between apostrophes.
DISARMED = re.compile(r"'([-=+@|%].*)'", re.DOTALL)
# Zhuyi writes an apostrophe before it. Where `;` separates columns, a cell can begin there too.
FORMULA = re.compile(r"""(^|;)(?='*"*[-=+@＝＋－＠\t\r])|^(?='*#[^\s#]+$)""")
ESCAPED = re.compile(r"""(^|;)'(?='*"*[-=+@＝＋－＠\t\r])|^'(?='*#[^\s#]+$)""")
OWN_HEADING = re.compile(r"(source|target) ?[(（]\S+[)）]", re.IGNORECASE)
# menu.open, OPEN_FILE, openFile, msg12 or a.c:1; and a bare word, which may or may not be a key.
KEY = re.compile(r"(?=.*(\w[._/:]\w|[a-z][A-Z]|[A-Za-z]-?\d|\d[a-z]))[\w./:#-]*\w", re.ASCII)
WORD = re.compile(r"[\w-]+", re.ASCII)
SENTENCE = re.compile(r"\w\s+\w|[.!?。！？]$")


class Table:
    """A table is a stream of rows. Its first rows show its header and its two columns of text."""

    def __init__(self, name: str, rows: Iterable[Row], options: CorpusOptions) -> None:
        self.name, self._options, self._rest = name, options, iter(rows)
        self._head: list[Row] = []
        self.filled: list[Row] = []  # those of the head that are not blank
        for line, cells in self._rest:
            self._head.append((line, cells))
            if any(map(str.strip, cells)):
                self.filled.append((line, cells))
            if len(self.filled) == HEAD:
                break
        self.header: Row | None = None
        filled = [cells for _, cells in self.filled]
        self._languages = () if options.columns else find_row_languages(filled, options) or ()
        self._columns = numbered(options) or text_columns(filled, self._languages)
        for line, cells in self.filled[:HEADER_WITHIN]:
            if self._languages and all(self._languages_of(cells)):
                break  # an entry, though it names both languages
            is_own = cells == _own_headings(options)  # even for codes that name no language
            columns = find_columns(cells, options, f"{name}, line {line}")
            if columns := columns or (self._columns if is_own else None):
                self.header, self._columns = (line, cells), columns
                break

    def pairs(self) -> Iterator[Pair]:
        if not (self.header or self._languages):
            self._check_without_header()
        found = False
        for pair in self._pairs():
            found = found or pair.skip not in (ONE_LANGUAGE, TITLE)
            yield pair
        if self._languages and not found:
            rows = [self._languages_of(cells) for _, cells in self.filled]
            has = dict.fromkeys(" to ".join(codes) for codes in rows if all(codes))
            raise MissingLanguageError(self.name, self._options, has)

    def _pairs(self) -> Iterator[Pair]:
        header_line, headings = self.header or (0, [])
        flags = [(i, heading) for i, heading in enumerate(headings) if flags_drafts(heading)]
        from_weblate = {"location", "fuzzy"} <= set(headings)
        from_zhuyi = all(OWN_HEADING.fullmatch(_cell(headings, i).strip()) for i in self._columns)
        for line, cells in chain(self._head, self._rest):
            source, target = _cell(cells, self._columns[0]), _cell(cells, self._columns[1])
            if from_weblate:
                source, target = _as_typed(source), _as_typed(target)
            if line <= header_line:
                if line < header_line and any(map(str.strip, cells)):
                    yield Pair(source, target, self.name, line, TITLE)
            elif self._languages and not self._is_asked_for(cells):
                yield Pair(source, target, self.name, line, ONE_LANGUAGE)
            elif source in ERRORS or target in ERRORS:
                yield Pair(source, target, self.name, line, NO_TEXT)
            elif flags and any(is_draft(heading, _cell(cells, i)) for i, heading in flags):
                yield Pair(source, target, self.name, line, FUZZY)
            elif from_zhuyi:
                yield Pair(ESCAPED.sub(r"\1", source), ESCAPED.sub(r"\1", target), self.name, line)
            else:
                yield Pair(source, target, self.name, line)

    def _languages_of(self, cells: list[str]) -> list[str]:
        return [language_of(_cell(cells, i), self._options) or "" for i in self._languages]

    def _is_asked_for(self, cells: list[str]) -> bool:
        codes = self._languages_of(cells)
        return all(codes) and all(map(same_language, codes, self._options[:2]))

    def _check_without_header(self) -> None:
        options, rows = self._options, [cells for _, cells in self.filled]
        wide = wide_rows(rows)
        require(
            wide or not rows,
            f"{self.name} is not a file of pairs: it has one column. Columns are separated by "
            "tabs, or in a .csv file by commas or semicolons. For a file in each language, give "
            "their common prefix, or both joined by a comma.",
        )
        if not wide:
            return
        first = [cell.strip()[:30] for cell in wide[0] if cell.strip()]
        if not numbered(options):
            require(
                not requested(options),
                f"{self.name} has no columns named {options.columns}. It has: {', '.join(first)}.",
            )
            if len({language_of(cell, options) for cell in first} - {None}) > 1:
                raise MissingLanguageError(self.name, options, first, BY_NUMBER)
        if not options.is_translation and (numbered(options) or max(map(len, wide)) == 2):
            return  # any symbols may be the task, and there are no other columns to mean
        for i in self._columns:
            worded = sum(has_words(_cell(cells, i)) for cells in wide)
            require(
                2 * worded > len(wide) or (worded and numbered(options)),
                f"Column {i + 1} of {self.name} holds no sentences. {BY_NUMBER}",
            )
        if not numbered(options):
            self._check_first_columns(wide)

    def _check_first_columns(self, rows: list[Sequence[str]]) -> None:
        """Refuse a table whose text seems to be in other columns than the first two."""

        def mostly(pattern: Callable[[str], object], column: int) -> bool:
            cells = [_cell(cells, column).strip()[:200] for cells in rows[1:] or rows]
            return sum(bool(pattern(cell)) for cell in cells) >= 0.8 * len(cells)

        width = min(max(map(len, rows)), WIDE)
        prose = [i for i in range(width) if mostly(SENTENCE.search, i)]
        for i, other in self._columns, self._columns[::-1]:
            keys = mostly(KEY.fullmatch, i) and not mostly(KEY.fullmatch, other)
            labels = mostly(WORD.fullmatch, i) and len(prose) > 1
            require(
                not (keys and (width > 2 or len(rows) > 2)) and not labels,
                f"Column {i + 1} of {self.name} holds keys, such as "
                f"'{_cell(rows[-1], i)[:30]}', and no sentences. {BY_NUMBER}",
            )
        asked = self._options.source, self._options.target
        for i, cell in enumerate(rows[0] if width > 2 else []):
            code = language_of(cell, self._options)
            for side in 0, 1:
                named = role_of(cell) == side or (code and same_language(code, asked[side]))
                require(
                    not named or i == side or (i > 1 and {0, 1} <= set(prose)),
                    f"Column {i + 1} of {self.name} is headed '{cell.strip()}', but no heading "
                    f"names the other side. {BY_NUMBER}",
                )


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _as_typed(cell: str) -> str:
    disarmed = DISARMED.fullmatch(cell)
    return disarmed[1].replace("\\|", "|") if disarmed else cell


def _own_headings(options: CorpusOptions) -> list[str]:
    return [f"source ({options.source})", f"target ({options.target})"]


def csv_header(options: CorpusOptions) -> str:
    """Return the first line of Zhuyi's own CSV. Without the mark, Excel garbles Chinese."""
    return "\ufeff" + ",".join(_own_headings(options)) + "\r\n"


def csv_row(pair: Pair) -> str:
    """Return a line of Zhuyi's own CSV, in which no cell is a formula or an error's name."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(FORMULA.sub(r"\1'", side) for side in pair[:2])
    return line.getvalue()


def read_tsv(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    table = Table(str(path), tab_rows(path, options.encoding), options)
    # With \n inside its cells, such a file gets past the same check of every text file.
    start, _, rest = "\t".join(table.filled[0][1] if table.filled else []).partition("\r")
    require(
        not (rest.strip() and find_columns(start.split("\t"), options, table.name)),
        f"{path} ends its lines with \\r alone, as old Macs did. Save it with \\n.",
    )
    yield from table.pairs()


def read_csv(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    delimiter, width = _csv_layout(path, options)

    def rows() -> Iterator[Row]:
        for line, cells in _csv_rows(path, options, delimiter, strict=True):
            if any(map(str.strip, cells[width:])) and width > 1:
                raise ZhuyiError(
                    f"{path}, line {line}: {len(cells)} cells where the table has {width}. "
                    f"Put quotes around text that contains {delimiter!r}."
                )
            yield line, cells

    yield from Table(str(path), rows(), options).pairs()


def _csv_rows(path: Path, options: CorpusOptions, delimiter: str, strict: bool) -> Iterator[Row]:
    lines = (f"{line}\n" for line in read_lines(path, options.encoding))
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


def _csv_layout(path: Path, options: CorpusOptions) -> tuple[str, int]:
    """Return the delimiter and the width that give a header, or else the most rows alike."""
    fits = []
    for delimiter in ",;\t|":
        table = Table(
            str(path), islice(_csv_rows(path, options, delimiter, False), 10 * HEAD), options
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
