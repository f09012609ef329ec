"""A file of any format, from its bytes to its translation's."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from zhuyi.base.streams import open_input, open_output
from zhuyi.documents.document import Translated
from zhuyi.documents.formats import FORMATS, TEXT
from zhuyi.errors import require
from zhuyi.text.lines import read_blocks
from zhuyi.text.marked import MarkedText
from zhuyi.translation.results import Translation
from zhuyi.translation.review import reviewing

MAX_DOCUMENT = 100_000_000  # characters: a document is held in memory
WORTH_SHOWING = 0.5  # the closeness of a match; a reviewer can do nothing with one further off

Translate = Callable[[Iterable[str | MarkedText]], Iterator[Translation]]


class InputFile(NamedTuple):
    path: str  # "-" is standard input
    format: str
    encoding: str

    @property
    def name(self) -> str:
        return "standard input" if self.path == "-" else self.path


def translate_file(
    source: InputFile,
    output: str,
    translate: Translate,
    target: str,
    show: Callable[[Translation], str] = attrgetter("text"),
    report: str | None = None,
) -> None:
    """`show` gives the output's line for each line of plain text."""
    require(
        report is None or os.path.realpath(report) != os.path.realpath(output),
        "The report and the translation cannot go to the same place.",
    )
    with ExitStack() as stack:
        stream = stack.enter_context(open_input(source.path))
        inputs = [os.fstat(stream.fileno())]
        listing = stack.enter_context(open_output(report, inputs)) if report else None
        review = stack.enter_context(reviewing(listing))
        file = stack.enter_context(open_output(output, inputs))
        name = "" if source.path == "-" else source.path
        blocks = read_blocks(stream, source.name, source.encoding)
        if source.format == TEXT:
            for number, translation in enumerate(chain.from_iterable(map(translate, blocks)), 1):
                review.note(name, number, translation)
                file.write(f"{show(translation)}\n".encode())
                file.flush()
            return
        document = FORMATS[source.format].read(_whole(blocks, source.name), source.name, target)
        translated, translations = [], translate(passage.text for passage in document.passages)
        for passage, translation in zip(document.passages, translations, strict=True):
            review.note(name, passage.line, translation)
            close = [str(m) for m in translation.matches if m.closeness >= WORTH_SHOWING]
            translated.append(
                Translated(translation.text, [*translation.warnings.values(), *close])
            )
        file.write(document.rebuild(translated).encode())


def _whole(blocks: Iterable[list[str]], name: str) -> list[str]:
    lines, size = [], 0
    for block in blocks:
        lines += block
        size += sum(map(len, block)) + len(block)
        require(size <= MAX_DOCUMENT, f"{name} has over {MAX_DOCUMENT:,} characters. Split it.")
    return lines
