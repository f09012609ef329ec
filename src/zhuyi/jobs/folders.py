"""A folder of documents into a mirror of it."""

import gzip
import hashlib
import json
import logging
import os
import shutil
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import BinaryIO

from zhuyi.base.files import CLUTTER, open_bytes, replacing, write_whole
from zhuyi.base.streams import open_output
from zhuyi.documents.document import Document
from zhuyi.documents.formats import format_named, format_of, refused_kind
from zhuyi.errors import ZhuyiError, require
from zhuyi.jobs.contents import Translate, open_document, translate_documents
from zhuyi.jobs.files import note_all, read_whole
from zhuyi.translation.review import Review, reviewing

RECORD = ".zhuyi-written.jsonl"  # in the output: the checksum of each file that was written there

log = logging.getLogger("zhuyi")


class Mirror:
    """The output folder. A file there is replaced only if it is still as Zhuyi wrote it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._record = folder, folder / RECORD
        self._written = defaultdict[str, set[str]](set)
        require(not folder.is_file(), f"{folder} is a file. A folder is translated into a folder.")
        for line in self._record.read_bytes().splitlines() if self._record.exists() else []:
            with suppress(ValueError, TypeError):  # a line that a crash cut short
                name, checksum = json.loads(line)
                self._written[name].add(checksum)

    def check(self, name: Path) -> None:
        path = self.folder / name
        inside = path.resolve() == self.folder.resolve() / name
        require(inside, f"{path} leads elsewhere by a link, and was left alone.")
        require(
            not path.exists()
            or (path.is_file() and _checksum(path) in self._written[name.as_posix()]),
            f"{path} was not written by Zhuyi, or was edited since. Delete it to have it replaced.",
        )

    def write(self, name: Path, checksum: str, fill: Callable[[BinaryIO], object]) -> None:
        self.check(name)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        # The record comes first, so that a crash leaves no file that seems to be someone else's.
        if checksum not in self._written[name.as_posix()]:
            with self._record.open("a", encoding="ascii") as record:
                record.write(f"\n{json.dumps([name.as_posix(), checksum])}")
        with replacing(self.folder / name) as file:
            fill(file)
        self._written[name.as_posix()] = {checksum}

    def tidy(self) -> None:
        entries = sorted((name, c) for name, checksums in self._written.items() for c in checksums)
        if entries:
            write_whole(self._record, "\n".join(map(json.dumps, entries)))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class FolderJob:
    source: Path
    output: Path
    format: str | None = None  # of every file; by default each one's extension decides
    encoding: str | None = None

    def __post_init__(self) -> None:
        require(str(self.output) != "-", f"{self.source} is a folder. Name another with -o.")
        if self.format is not None:
            format_named(self.format)
        is_same = self.source.resolve() == self.output.resolve()
        require(not is_same, f"{self.output} is the input. Write to another folder.")
        self._mirror, self._failures = Mirror(self.output), 0
        self._names = [*self._walk()]
        self._documents = [name for name in self._names if self._format_of(name)]
        require(self._documents, f"{self.source} holds no file that Zhuyi can translate.")

    def _format_of(self, name: Path) -> str | None:
        return self.format or format_of(str(name))

    def _walk(self) -> Iterator[Path]:
        """Hidden files and folders, such as .git, are no part of it. Nor is the output."""
        output = self.output.resolve()
        for parent, folders, files in os.walk(self.source, onerror=self._fail):
            paths = [Path(parent, name) for name in sorted(folders) if not name.startswith(".")]
            folders[:] = [path.name for path in paths if path.resolve() != output]
            for path in filter(Path.is_symlink, paths):
                log.warning("%s: a link to a folder, which is not followed", path)
            for name in sorted(set(files) - CLUTTER):
                if not name.startswith((".", "~$")):  # the second is Word's lock
                    yield Path(parent, name).relative_to(self.source)

    def run(
        self,
        translate: Translate,
        target: str,
        report: str | None = None,
        progress: Callable[[int, int, Path], None] = lambda *_: None,
    ) -> None:
        """A file that fails is named, and the rest go on. Then the failures are an error."""
        with ExitStack() as stack:
            paths = (self.source / name for name in self._names)
            inputs = [path.stat() for path in paths if path.exists()] if report else []
            listing = stack.enter_context(open_output(report, inputs)) if report else None
            self._translate(translate, target, stack.enter_context(reviewing(listing)), progress)
        for name in self._names:
            if not self._format_of(name):
                self._copy(name)
        self._mirror.tidy()
        count = f"{self._failures:,} of {max(len(self._names), self._failures):,} files"
        require(not self._failures, f"{count} failed. Each is named above.")

    def _translate(
        self,
        translate: Translate,
        target: str,
        review: Review,
        progress: Callable[[int, int, Path], None],
    ) -> None:
        opened = deque[tuple[int, Path]]()

        def documents() -> Iterator[Document]:
            for number, name in enumerate(self._documents, 1):
                with self._trying(name):
                    document = self._open(name, target)
                    opened.append((number, name))
                    yield document

        for done in translate_documents(documents(), translate):
            number, name = opened.popleft()
            note_all(review, str(self.source / name), done)
            with self._trying(name):
                assert isinstance(done.content, bytes)
                packed = name.suffix.lower() == ".gz"
                content = gzip.compress(done.content, mtime=0) if packed else done.content
                checksum = hashlib.sha256(content).hexdigest()
                self._mirror.write(name, checksum, methodcaller("write", content))
                progress(number, len(self._documents), name)

    def _open(self, name: Path, target: str) -> Document:
        path, format = self._existing(name), format_named(self._format_of(name) or "")
        self._mirror.check(name)  # before the time is spent
        with open_bytes(path) as stream:
            content = read_whole(stream, str(path))
        return open_document(content, format, target, str(path), self.encoding)

    def _copy(self, name: Path) -> None:
        """Pictures and styles, so that the mirror's links work."""
        with self._trying(name), self._existing(name).open("rb") as file:
            self._mirror.write(
                name, _checksum(self.source / name), partial(shutil.copyfileobj, file)
            )
            if kind := refused_kind(str(name)):
                log.warning("%s: %s cannot be translated, and was copied", self.source / name, kind)

    def _existing(self, name: Path) -> Path:
        path = self.source / name
        require(path.is_file(), f"{path} is a broken link, a pipe or a device.")
        return path

    @contextmanager
    def _trying(self, name: Path) -> Iterator[None]:
        try:
            yield
        except (ZhuyiError, OSError) as error:
            self._fail(error, self.source / name)

    def _fail(self, error: ZhuyiError | OSError, path: Path | None = None) -> None:
        if isinstance(error, OSError):
            log.warning("%s: %s.", error.filename or path, error.strerror)
        else:
            log.warning("%s", error)
        self._failures += 1
