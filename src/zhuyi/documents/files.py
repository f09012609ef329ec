"""A file of any format, from its bytes to its translation's."""

import os
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from zhuyi.base.streams import open_input, open_output
from zhuyi.documents.formats import FORMATS, TEXT
from zhuyi.errors import require
from zhuyi.text.lines import read_blocks
from zhuyi.text.marked import MarkedText
from zhuyi.translation.results import Translation, log_warnings

MAX_DOCUMENT = 100_000_000  # characters: a document is held in memory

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
) -> None:
    """`show` gives the output's line for each line of plain text."""
    with (
        open_input(source.path) as stream,
        open_output(output, [os.fstat(stream.fileno())]) as file,
    ):
        blocks = read_blocks(stream, source.name, source.encoding)
        if source.format == TEXT:
            translations = (translation for block in blocks for translation in translate(block))
            for number, translation in enumerate(translations, 1):
                log_warnings(number, translation)
                file.write(f"{show(translation)}\n".encode())
                file.flush()
            return
        document = FORMATS[source.format].read(_whole(blocks, source.name), source.name, target)
        translated = list(translate(passage.text for passage in document.passages))
        for passage, translation in zip(document.passages, translated, strict=True):
            log_warnings(passage.line, translation)
        file.write(document.rebuild([translation.text for translation in translated]).encode())


def _whole(blocks: Iterable[list[str]], name: str) -> list[str]:
    lines, size = [], 0
    for block in blocks:
        lines += block
        size += sum(map(len, block)) + len(block)
        require(size <= MAX_DOCUMENT, f"{name} has over {MAX_DOCUMENT:,} characters. Split it.")
    return lines
