"""Plain text is a document with a text unit for each line."""

from functools import partial

from zhuyi.base.lines import split_lines
from zhuyi.documents.document import Document, TextUnit
from zhuyi.documents.splicing import Splicer


def read_lines(source: str, name: str, target: str, first_line: int = 1) -> Document:
    splicer, units, start = Splicer(source, name), [], 0
    splicer.separator = lambda _: "\n"
    for number, (line, ending) in enumerate(split_lines(source), first_line):
        block = splicer.outline.add("line", start, start + len(line))
        units.append(unit := TextUnit(block.key, number, line, block))
        splicer.splice(block.start, block.end, partial(_written, unit))
        unit.ranges = [(splicer, block.start, block.end)]
        start = block.end + len(ending)
    return Document(units, splicer.write, splicers=[splicer])


def read_line(line: str, number: int) -> Document:
    """Return one line of a stream as a document. Thousands wait at once, so it has no outline."""
    unit = TextUnit("line", number, line)
    return Document([unit], partial(_written, unit))


def _written(unit: TextUnit) -> str:
    return (unit.translation or unit.source).written()
