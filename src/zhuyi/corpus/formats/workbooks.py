"""An xlsx workbook is read as a table for each sheet."""

import datetime
import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from zhuyi.base.files import open_bytes
from zhuyi.corpus.formats.tables import Table
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.errors import ZhuyiError, require

MAX_WORKBOOK = 4 << 30  # bytes, unpacked
# xlsx writes a control character as _x000D_, and the start of that very text as _x005F_.
ESCAPED = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff])_")
# openpyxl has no error of its own for a damaged file.
DAMAGE: tuple[type[Exception], ...] = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
)
DAMAGE += (LookupError, ValueError, TypeError, AttributeError, OverflowError)


def read_xlsx(path: Path, options: CorpusOptions) -> Iterator[Pair]:
    import openpyxl

    try:
        with open_bytes(path) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and other things that are not text
            size = sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
            require(size <= MAX_WORKBOOK, f"{path} unpacks to over 4 GB. Save it as CSV.")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                yield from _sheets(path, book, options)
    except (ZhuyiError, PermissionError):
        raise
    except DAMAGE as error:
        message = (
            f"{path} is not a whole xlsx workbook, or has a password ({error}). Save it again."
        )
        raise ZhuyiError(message) from error


def _sheets(path: Path, book: Any, options: CorpusOptions) -> Iterator[Pair]:
    """Yield the pairs of each sheet with a header, or else of the first that is not empty."""
    tables = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly, which would cut rows off
        rows = ([*map(_text, row)] for row in sheet.values)
        tables.append(Table(f"{path} [{sheet.title}]", enumerate(rows, 1), options))
    tables = [table for table in tables if table.filled]
    chosen = [table for table in tables if table.header] or tables[:1]
    for table in tables:
        if table in chosen:
            yield from table.pairs()
        else:
            message = "%s was not read: it has no header that names the languages"
            logging.getLogger("zhuyi").warning(message, table.name)


def _text(value: Any) -> str:
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return "#VALUE!"  # what was typed, such as "May 5", is lost
    return "" if value is None else ESCAPED.sub(_unescaped, str(value))


def _unescaped(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character in "_\t\n\r" else " "
