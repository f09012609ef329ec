"""What a CORPUS argument names, and the pairs in it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zhuyi.errors import ZhuyiError, require
from zhuyi.text.lines import read_lines

CorpusName = str | os.PathLike[str]


class Pair(NamedTuple):
    source: str
    target: str
    file: str
    line: int


def read_pairs(corpus: CorpusName, source: str, target: str, encoding: str) -> Iterator[Pair]:
    """One pair for each line. The files are checked through before the first is given."""
    name = os.fspath(corpus)
    if Path(name).is_file():
        return _table(Path(name), encoding)
    if name.count(",") == 1 and not _side(f"{name}.{source}"):
        names = name.split(",")
    else:
        require(source != target, f"Both languages are '{source}', so name two files: A,B.")
        names = [f"{name}.{source}", f"{name}.{target}"]
    first, second = map(_side, names)
    if first is None or second is None:
        missing = " or ".join(n for n in names if not _side(n))
        raise ZhuyiError(
            f"There is no corpus '{name}': found no {missing}. Give a prefix (data/train for "
            f"data/train.{source} and data/train.{target}), two files joined by a comma, or one "
            "file of tab-separated pairs."
        )
    return _aligned(first, second, encoding)


def _side(name: str) -> Path | None:
    paths = (Path(os.path.expanduser(name + suffix)) for suffix in ("", ".gz"))  # noqa: PTH111
    return next((path for path in paths if path.is_file()), None)


def _aligned(first: Path, second: Path, encoding: str) -> Iterator[Pair]:
    counts = [sum(1 for _ in read_lines(path, encoding)) for path in (first, second)]
    require(
        counts[0] == counts[1],
        f"{first} has {counts[0]} lines but {second} has {counts[1]}. "
        "Each line must be the translation of the same line in the other file.",
    )
    lines, name = (
        zip(read_lines(first, encoding), read_lines(second, encoding), strict=True),
        str(first),
    )
    return (Pair(source, target, name, number) for number, (source, target) in enumerate(lines, 1))


def _table(path: Path, encoding: str) -> Iterator[Pair]:
    """Source, tab, target. Quotes are text, and later columns are not read."""
    filled = paired = 0
    for line in read_lines(path, encoding):
        filled += bool(line.strip())
        paired += "\t" in line.strip()
    require(
        2 * paired >= filled,
        f"{path} is not a file of pairs: most lines are not source, tab, target. For a file in "
        "each language, give their common prefix, or both joined by a comma.",
    )
    rows, name = (f"{line}\t".split("\t", 2) for line in read_lines(path, encoding)), str(path)
    return (Pair(row[0], row[1], name, number) for number, row in enumerate(rows, 1))
