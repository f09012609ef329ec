"""A file of any format, from its bytes to its translation's."""

import gzip
import io
import os
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from zhuyi.base.lines import read_blocks
from zhuyi.base.streams import open_input, open_output
from zhuyi.documents.formats import MAX_DOCUMENT, TEXT, format_named
from zhuyi.errors import ZhuyiError, require
from zhuyi.jobs.contents import Translate, TranslatedDocument, translate_document
from zhuyi.translation.results import Translation
from zhuyi.translation.review import Review, reviewing


class InputFile(NamedTuple):
    path: str  # "-" is standard input
    format: str
    encoding: str | None  # by default the one that it declares, or UTF-8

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
    format, name = format_named(source.format), "" if source.path == "-" else source.path
    with ExitStack() as stack:
        stream = stack.enter_context(open_input(source.path))
        inputs = [os.fstat(stream.fileno())]
        listing = stack.enter_context(open_output(report, inputs)) if report else None
        review = stack.enter_context(reviewing(listing))
        in_place = format.fills_gaps and _is_same_file(source.path, output)
        file = stack.enter_context(open_output(output, [] if in_place else inputs))
        if source.format == TEXT:
            blocks = read_blocks(stream, source.name, source.encoding or "utf-8")
            for number, translation in enumerate(chain.from_iterable(map(translate, blocks)), 1):
                review.note(name, number, translation)
                file.write(f"{show(translation)}\n".encode())
                file.flush()
            return
        content = read_whole(stream, source.name)
        done = translate_document(
            content, format, translate, target, name=source.name, encoding=source.encoding
        )
        note_all(review, name, done)
        if in_place:
            stream.close()  # Windows cannot replace an open file
            with open_input(output) as now:
                unchanged = read_whole(now, output) == content
            require(unchanged, f"{output} was changed while it was being translated.")
        file.write(done.content)


def _is_same_file(path: str, output: str) -> bool:
    with suppress(OSError):
        return not {path, output} & {"-", "/dev/stdout"} and Path(path).samefile(output)
    return False


def read_whole(stream: io.BufferedIOBase, name: str) -> bytes:
    """Or enough of it to tell that it is too large."""
    try:
        return stream.read(MAX_DOCUMENT + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ZhuyiError(f"{name} is not a whole gzip file: {error}.") from error


def note_all(review: Review, name: str, done: TranslatedDocument) -> None:
    for unit, translation in done.translations:
        review.note(name, unit.line, translation)
