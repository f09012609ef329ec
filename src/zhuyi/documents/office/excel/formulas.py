"""A formula is scanned for the cells whose text it depends on. It is never evaluated."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[0-9]{1,7}"
_AREA = rf"{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW}"
_BRACKETED = r"\[(?:'.|[^\[\]'])*+\]"  # an apostrophe escapes the next character
_TOKEN = re.compile(
    rf"""(?P<text>"(?:[^"]|"")*+")
    | (?:(?P<sheet>'(?:[^']|'')*+'|(?:\[\d+\])?[\w.]*+(?::[\w.]++)?)!)?
      (?: (?P<area>{_AREA})(?![\w.(\[!])
        | (?P<function>[\w.]*+)[({{]
        | (?P<table>[\w.\\]*+)(?P<columns>\[(?:'.|[^\[\]']|{_BRACKETED})*+\])
        | (?P<number>[0-9][0-9.]*+)
        | (?P<name>[\w.\\?]++) )
    | <> | <= | >= | \S""",
    re.VERBOSE | re.DOTALL,
)
_ITEM = re.compile(rf"{_BRACKETED}|[^\[\],:@ ][^\[\],:]*+")  # some programs leave brackets out
_CORNER = re.compile(r"(\$?)([A-Z]*)(\$?)([0-9]*)")
_COMPARISONS = {"=", "<>", "<", ">", "<=", ">="}
# To these functions one text is as good as another.
_AGGREGATES = """SUM SUMSQ SUMPRODUCT PRODUCT AVERAGE AVERAGEA MEDIAN MODE MIN MAX MINA MAXA LARGE
    SMALL RANK RANK.EQ STDEV STDEV.S STDEV.P STDEVP VAR VAR.S VAR.P VARP PERCENTILE QUARTILE NPV IRR
    SUBTOTAL AGGREGATE COUNT COUNTA COUNTBLANK"""
_QUESTIONS = "ROW ROWS COLUMN COLUMNS ISBLANK ISTEXT ISNONTEXT ISNUMBER ISERROR ISERR ISNA N"
_BLIND = {*_AGGREGATES.split(), *_QUESTIONS.split()}
# And to these, in the argument with that index.
_BLIND_ARGUMENTS = {"SUMIF": 2, "AVERAGEIF": 2, "SUMIFS": 0, "AVERAGEIFS": 0, "MAXIFS": 0}
_BLIND_ARGUMENTS |= {"MINIFS": 0, "OFFSET": 0}

Token = re.Match[str]


class Area(NamedTuple):
    """An area is a rectangle of cells, counted from 1. `B1:C5` is `Area(1, 2, 5, 3)`."""

    top: int = 1
    left: int = 1
    bottom: int = LAST_ROW
    right: int = LAST_COLUMN


def area_of(reference: str, down: int = 0, across: int = 0) -> Area:
    """Return all that a reference such as `$B2` covers as its formula is copied down and across."""
    if not re.fullmatch(_AREA, reference):
        return Area(0, 0, 0, 0)
    rows, columns = list[int](), list[int]()
    for corner in reference.upper().split(":"):
        fixed_column, letters, fixed_row, digits = _CORNER.findall(corner)[0]
        if letters:
            column = sum((ord(letter) - 64) * 26**i for i, letter in enumerate(letters[::-1]))
            columns += column, column + (0 if fixed_column else across)
        if digits:
            rows += int(digits), int(digits) + (0 if fixed_row else down)
    rows, columns = rows or [1, LAST_ROW], columns or [1, LAST_COLUMN]
    return Area(min(rows), min(columns), max(rows), max(columns))


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column > 0:
        column, letter = divmod(column - 1, 26)
        letters = chr(65 + letter) + letters
    return f"{letters}{row}"


def tokens_of(formula: str) -> list[Token]:
    return [*_TOKEN.finditer(formula)]


def function_of(token: Token) -> str:
    """Return the name of the function that a token calls, without a prefix such as `_xlfn.`."""
    return re.sub(r"^(_XL\w+\.)+", "", (token["function"] or "").upper())


def text_operands(formula: str) -> Iterator[Token]:
    """Yield each reference, name, call and lone colon whose text may matter to a formula's result.

    In `IF(A1="",SUM(B:B),LEN(C1))` those are `C1` and the calls. A call is yielded for the sake of
    OFFSET and INDIRECT, whose results are references, and so is a colon between two such.
    """
    tokens = tokens_of(f"({formula}))))")
    calls = [(0, 0)]  # of each open one, its token and the index of the argument being read
    for i, token in enumerate(tokens[1:-4], 1):
        first = i
        if token["function"] is not None:
            calls.append((i, 0))
            continue
        if token[0] in ")}" and len(calls) > 1:
            token = tokens[first := calls.pop()[0]]
        elif token[0] == ",":
            calls[-1] = calls[-1][0], calls[-1][1] + 1
        if token.lastgroup in ("area", "columns", "name", "function") or token[0] == ":":
            function, index = function_of(tokens[calls[-1][0]]), calls[-1][1]
            is_blind = function in _BLIND or _BLIND_ARGUMENTS.get(function) == index
            is_harmless = _is_harmless(tokens[first - 1], tokens[i + 1 : i + 4], is_blind)
            if not (is_blind if token[0] == ":" else is_harmless):
                yield token


def _is_harmless(before: Token, after: list[Token], is_blind: bool) -> bool:
    """Tell whether an operand is a whole argument that is `blind`, or is compared with no text."""
    if before["function"] is None and before[0] != ",":
        return False
    sign, other, end = after
    if sign[0] in _COMPARISONS:
        return (other[0] == '""' or other["number"] is not None) and end[0] in ",)"
    return is_blind and sign[0] in ",)"


def literals(formula: str) -> list[str]:
    """Return the strings that are written out in a formula."""
    tokens = tokens_of(formula) if '"' in formula else []
    return [token["text"][1:-1].replace('""', '"') for token in tokens if token["text"]]


def column_names(token: Token) -> list[str]:
    """Return what a reference to a table names: `#All` and `Price` for `Sales[[#All],[Price]]`."""
    return [_unescaped(item[0]) for item in _items_of(token["columns"])]


def _items_of(columns: str) -> Iterator[Token]:
    if alone := re.fullmatch(_BRACKETED, columns):
        return iter([alone])
    return _ITEM.finditer(columns, 1, len(columns) - 1)


def _unescaped(item: str) -> str:
    return re.sub("(?s)'(.)", r"\1", item[1:-1].removeprefix("@") if item[0] == "[" else item)


def with_columns_renamed(formula: str, rename: Callable[[str, str], str | None]) -> str:
    """Return a formula with the new name, if `rename` gives one, for each table and column."""

    def renamed(token: Token) -> str:
        if (columns := token["columns"]) is None or token["sheet"]:  # or it is in another file
            return token[0]
        parts, done = [token["table"]], 0
        for item in _items_of(columns):
            if (name := rename(token["table"], _unescaped(item[0]))) is not None:
                new = "[" + re.sub(r"([\[\]#'@])", r"'\1", name) + "]"
                if item[0].startswith("[@"):
                    new = f"[@{new}]"
                elif item[0] == columns and re.search(r"[^\w ]", name):
                    new = f"[{new}]"  # alone, a name with punctuation needs two pairs
                parts += columns[done : item.start()], new
                done = item.end()
        return "".join(parts) + columns[done:]

    return _TOKEN.sub(renamed, formula)
