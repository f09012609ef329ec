"""A TSV file is split into cells. Quotes are text, unless a spreadsheet put them there."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from zhuyi.base.lines import read_lines
from zhuyi.text.sentences import has_words

MAX_ROW = 1000  # lines

_INSIDE = r'(?:[^"]++|"")*+'
_CELL = re.compile(rf'\t(?:"({_INSIDE})"(?=\t|\Z)|([^\t]*))')  # quoted, or else bare
# A cell of several lines: its first, a middle one and its last.
_OPENS = re.compile(r'(?:^|\t)"(?:[^"\t]++|"")*+\Z')
_GOES_ON = re.compile(r'(?:[^"\t]++|"")*+')
_CLOSES = re.compile(r'(?:[^"\t]++|"")*+"(?=\t|\Z)')


def tab_rows(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's first line, and the row's cells."""
    from_spreadsheet = cache(lambda: _quoted_by_spreadsheet(path, encoding))
    for line, record in _records(path, encoding):
        has_quoted_cell = record.startswith('"') or '\t"' in record
        if has_quoted_cell and ("\n" in record or from_spreadsheet()):
            yield line, [bare or quoted.replace('""', '"') for quoted, bare in _cells(record)]
        else:
            yield line, record.split("\t")


def _cells(record: str) -> list[tuple[str, str]]:
    return _CELL.findall(f"\t{record}")


def _quoted_by_spreadsheet(path: Path, encoding: str) -> bool:
    """Tell whether every quote is where a spreadsheet would put it, and for a reason.

    A quote, a line break or a tab in a cell is one. So is a habit of quoting all text, or exactly
    the cells that have a comma.
    """
    needed, for_commas, for_all, width = False, True, True, 0
    for _, record in _records(path, encoding):
        cells = _cells(record)
        for quoted, bare in cells:
            if '"' in bare:
                return False
            # Quotes may also open in a source and close in its target, which leaves a cell less.
            needed |= (
                '"' in quoted or "\n" in quoted or ("\t" in quoted and len(cells) == width > 1)
            )
            for_commas &= "," not in bare and (not quoted or "," in quoted) and "\t" not in quoted
            for_all = for_all and not has_words(bare) and "\t" not in quoted
        width = len(cells)
    return needed or for_commas or for_all


def _records(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Yield each row's line number and text. A quoted cell may run over several lines."""
    lines, ahead = read_lines(path, encoding), deque[str]()
    number, widest = 1, 1  # the most tabs in a row so far
    while (record := ahead.popleft() if ahead else next(lines, None)) is not None:
        length = 1
        if '"' in record and _OPENS.search(record):
            parts = [record, *_rest_of_row(ahead, lines)]
            tabs = [part.count("\t") for part in parts]
            # Speech that runs over several pairs looks like this too, but its lines are whole rows.
            if min(tabs) == 0 or sum(tabs) <= widest:
                record, length = "\n".join(parts), len(parts)
                for _ in parts[1:]:
                    ahead.popleft()
        yield number, record
        number, widest = number + length, max(widest, record.count("\t"))


def _rest_of_row(ahead: deque[str], lines: Iterator[str]) -> list[str]:
    """Return the lines that close an open cell and end its row, or []. They stay in `ahead`."""
    rest = []
    for place in range(MAX_ROW):
        if place == len(ahead):
            if (line := next(lines, None)) is None:
                break
            ahead.append(line)
        rest.append(line := ahead[place])
        if closing := _CLOSES.match(line):
            if not _OPENS.search(line, closing.end()):
                return rest
        elif not _GOES_ON.fullmatch(line):
            break
    return []
