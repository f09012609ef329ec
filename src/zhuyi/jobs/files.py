"""A file job reads one file or standard input, and writes its translation and its report."""

import gzip
import io
import os
import shlex
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain, count
from operator import attrgetter
from pathlib import Path

from zhuyi.base.lines import read_blocks
from zhuyi.base.outputs import STANDARD, Outputs
from zhuyi.base.streams import open_input
from zhuyi.documents.document import Document
from zhuyi.documents.formats import MAX_DOCUMENT, TEXT, format_named, format_of
from zhuyi.documents.lines import read_line
from zhuyi.documents.opening import open_document
from zhuyi.errors import ZhuyiError, require
from zhuyi.jobs.contents import Translate, TranslatedDocument, translate_documents
from zhuyi.translation.results import Translation
from zhuyi.translation.review import Review, reviewing


@dataclass
class FileJob:
    """A file to translate. Making one raises for the mistakes that show without a model."""

    source: str  # "-" is standard input
    output: str
    format: str
    encoding: str | None = None  # by default the one that it declares, or UTF-8
    overwrite: bool = False
    report: str | None = None
    show: Callable[[Translation], str] = attrgetter("text")  # gives a line of plain text's output

    def __post_init__(self) -> None:
        self._path = None if self.source == "-" else Path(self.source)
        self._name = self.source if self._path else "standard input"
        self._outputs, self._reports = Outputs(self.overwrite), Outputs(self.overwrite)
        bilingual = format_named(self.format).fills_gaps
        self._in_place = bilingual and _is_same_file(self.source, self.output)
        self._hint, word = "", shlex.quote(self.output)
        if (kind := format_of(self.output)) and format_named(kind).fills_gaps:
            self._hint = f"To fill only its gaps, run `zhuyi translate MODEL {word} -o {word}`. "
        if self.report:
            require_apart(self.report, [self.output])
        inputs: list[Path | int] = []
        if self._path:
            self._path.stat()  # a wrong name shows now
            inputs.append(self._path)
        elif sys.stdin:
            with suppress(OSError):
                inputs.append(sys.stdin.fileno())
        self._reports.protect(inputs)
        self._outputs.protect([] if self._in_place else inputs)
        self.protect([])

    def protect(self, inputs: Iterable[Path]) -> None:
        """Rule out as outputs more files that the job reads, such as a glossary."""
        self._outputs.protect(paths := [*inputs])
        self._reports.protect(paths)
        self._outputs.check(self.output, self._in_place, self._hint)
        if self.report:
            self._reports.check(self.report)

    def run(self, translate: Translate, source: str, target: str) -> Review:
        """Write the translation and then the report, and return the review of its units."""
        name, listing = self.source if self._path else "", None
        with ExitStack() as stack:
            stream = stack.enter_context(open_input(self.source))
            if self.report:
                mode = report_mode(self._path) if self._path and self._path.is_file() else None
                listing = stack.enter_context(
                    self._reports.open(self.report, self._path, mode=mode)
                )
            review = stack.enter_context(reviewing(listing))
            output = self._outputs.open(self.output, self._path, in_place=self._in_place)
            file = stack.enter_context(output)
            batches = (translate_documents(each, translate) for each in self._read(stream, target))
            for done in chain.from_iterable(batches):
                note_all(review, name, done)
                line = f"{self.show(done.translations[0][1])}\n" if self.format == TEXT else None
                file.write(line.encode() if line else done.content)
                file.flush()
        return review

    def _read(self, stream: io.BufferedIOBase, target: str) -> Iterator[Iterable[Document]]:
        """Yield the documents that have arrived. Text may have no end, so each line is one."""
        if self.format == TEXT:
            numbers = count(1)
            for lines in read_blocks(stream, self._name, self.encoding or "utf-8"):
                yield map(read_line, lines, numbers)
        else:
            content, format = read_whole(stream, self._name), format_named(self.format)
            if self._in_place:
                stream.close()  # Windows cannot replace an open file
            yield [open_document(content, format, target, self._name, self.encoding)]


def require_apart(report: str, outputs: Iterable[str | Path]) -> None:
    place = os.path.realpath(report)
    require(
        all(place != os.path.realpath(output) for output in outputs),
        "The report and the translation cannot go to the same place.",
    )


def report_mode(source: Path) -> int:
    """Return the permissions for a report: it quotes its source, so it is as private."""
    return source.stat().st_mode & 0o644 | 0o600


def _is_same_file(path: str, output: str) -> bool:
    with suppress(OSError):
        return not {path, output} & {*STANDARD} and Path(path).samefile(output)
    return False


def read_whole(stream: io.BufferedIOBase, name: str, limit: int = MAX_DOCUMENT) -> bytes:
    """Return all of a stream, or enough of it to tell that it is too large."""
    try:
        return stream.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ZhuyiError(f"{name} is not a whole gzip file: {error}.") from error


def note_all(review: Review, name: str, done: TranslatedDocument) -> None:
    for unit, translation in done.translations:
        review.note(name, unit.line, translation)
