"""A folder job translates a folder's documents, and copies its other files, into a mirror."""

import logging
import os
import shutil
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial, reduce
from operator import and_
from pathlib import Path

from zhuyi.base.files import CLUTTER, open_bytes
from zhuyi.base.outputs import Outputs
from zhuyi.base.records import RECORD, source_of
from zhuyi.documents.document import Document
from zhuyi.documents.formats import format_named, format_of, refused_kind
from zhuyi.documents.opening import open_document
from zhuyi.errors import ZhuyiError, require
from zhuyi.jobs.contents import Translate, translate_documents
from zhuyi.jobs.files import note_all, read_whole, report_mode, require_apart
from zhuyi.jobs.kinds import HIDDEN_SETTINGS, reason_to_copy
from zhuyi.jobs.translations import find_translations
from zhuyi.translation.review import Review, reviewing

NAMED = 20  # files for each reason in the summary; the rest are counted
TRANSLATION = "in another language than the source"

log = logging.getLogger("zhuyi")


def walk(
    folder: Path, is_left_out: Callable[[Path], bool], fail: Callable[[OSError], None]
) -> Iterator[Path]:
    """Yield the paths of a folder's files from its top, but for hidden ones, such as .git."""
    for parent, folders, files in os.walk(folder, onerror=fail):
        inside = set(folders)
        folders.clear()
        for entry in sorted(inside.union(files) - CLUTTER):
            name = (path := Path(parent, entry)).relative_to(folder)
            hidden = entry.startswith((".", "~$"))  # the second is Word's lock
            if (hidden and entry not in HIDDEN_SETTINGS) or is_left_out(name):
                continue
            if entry not in inside:
                yield name
            elif path.is_symlink():
                log.warning("%s: a link to a folder, which is not followed", path)
            else:
                folders.append(entry)


@dataclass
class FolderJob:
    """A folder to translate. Making one raises for the mistakes that show without a model."""

    source: Path
    output: Path
    format: str | None = None  # of every file; by default each one's extension and kind decide
    encoding: str | None = None
    overwrite: bool = False
    report: str | None = None
    say: Callable[[str], None] = log.info  # takes each finished file, and the totals

    def __post_init__(self) -> None:
        require(str(self.output) != "-", f"{self.source} is a folder. Name another with -o.")
        if self.format is not None:
            format_named(self.format)
        is_same = self.source.resolve() == self.output.resolve()
        require(not is_same, f"{self.output} is the input. Write to another folder.")
        is_file = self.output.is_file()
        require(not is_file, f"{self.output} is a file. A folder is translated into a folder.")
        self._failures = self._translated = self._copied = 0
        self._summary = defaultdict[str, list[Path]](list)
        self._names = [*walk(self.source, self._is_output, self._fail)]
        self._require_documents([name for name in self._names if self._format_of(name)])
        self._mirror, self._reports = Outputs(self.overwrite, self.output), Outputs(self.overwrite)
        self.protect([self.source / name for name in self._names])

    def protect(self, inputs: Iterable[Path]) -> None:
        """Rule out as outputs more files that the job reads, such as a glossary."""
        self._mirror.protect(paths := [*inputs])
        self._reports.protect(paths)
        if self.report:
            require_apart(
                self.report, [self.output / name for name in (Path(RECORD), *self._names)]
            )
            self._reports.check(self.report)

    def _format_of(self, name: Path) -> str | None:
        return self.format or format_of(str(name))

    def _require_documents(self, documents: list[Path], more: str = "") -> None:
        require(documents, f"{self.source} holds no file that Zhuyi can translate.{more}")

    def _is_output(self, name: Path) -> bool:
        """Return whether a file or folder inside the source is where Zhuyi writes, or wrote."""
        root = self.source.resolve()
        if root / name == self.output.resolve():
            return True
        made_from = source_of(root / name)
        is_own = os.path.lexists(root / name / RECORD)
        if is_own := is_own or bool(made_from and made_from.is_relative_to(root)):
            self._summary["left out, as Zhuyi's own output"].append(name)
        return is_own

    def run(self, translate: Translate, source: str, target: str) -> Review:
        """Write the mirror. A file that fails is named, the rest go on, and then this raises."""
        documents, copies = self._sort(source)
        reasons = [f" {name} is {why}." for name, why in copies.items() if format_of(str(name))]
        if others := find_translations(documents, source, partial(self._open, target=target)):
            self._summary[f"left out, as {TRANSLATION}"] = others
            reasons.insert(0, f" {others[0]} is {TRANSLATION}.")
            is_apart = set(others).isdisjoint
            documents = [name for name in documents if is_apart([name, *name.parents])]
            copies = {name: why for name, why in copies.items() if is_apart(name.parents)}
        if not self._failures:
            self._require_documents(documents, "".join(reasons[:3]) + " Name a file by itself.")
        mode = reduce(and_, (report_mode(self.source / name) for name in documents), 0o666)
        with (
            self._reports.open(self.report, self.source, mode=mode)
            if self.report
            else nullcontext() as listing,
            reviewing(listing) as review,
        ):
            self._translate(documents, translate, target, review)
        for name, reason in copies.items():
            self._copy(name, reason)
        self._mirror.records.tidy()
        for what, names in self._summary.items():
            more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
            log.warning("%s: %s%s", what, ", ".join(map(str, names[:NAMED])), more)
        self.say(
            f"Files in {self.output}: {self._translated:,} translated, {self._copied:,} copied."
        )
        self.say(review.verdict(self.report))
        count = f"{self._failures:,} of {max(len(self._names), self._failures):,} files"
        require(not self._failures, f"{count} failed. Each is named above.")
        return review

    def _sort(self, language: str) -> tuple[list[Path], dict[Path, str | None]]:
        """Return the files to translate, and those to copy with any reason worth giving."""
        documents, copies = [], {}
        for name in self._names:
            with self._trying(name):
                path = self.source / name
                require(path.is_file(), f"{path} is a broken link, a pipe or a device.")
                reason = None if self.format else reason_to_copy(self.source, name, language)
                if self._format_of(name) and not reason:
                    documents.append(name)
                else:
                    kind = refused_kind(str(name))
                    copies[name] = reason or (kind and f"{kind}, which cannot be translated")
        return documents, copies

    def _translate(
        self, names: list[Path], translate: Translate, target: str, review: Review
    ) -> None:
        opened = deque[tuple[int, Path]]()

        def documents() -> Iterator[Document]:
            for number, name in enumerate(names, 1):
                with self._trying(name):
                    self._mirror.check(self.output / name)  # before the time is spent
                    document = self._open(name, target)
                    opened.append((number, name))
                    yield document

        for done in translate_documents(documents(), translate):
            number, name = opened.popleft()
            with self._trying(name):
                with self._mirror.open(self._prepared(name), self.source / name) as file:
                    file.write(done.content)
                note_all(review, str(self.source / name), done)
                self._translated += 1
                self.say(f"[{number:{len(str(len(names)))}}/{len(names)}] {name}")

    def _open(self, name: Path, target: str) -> Document:
        path, format = self.source / name, format_named(self._format_of(name) or "")
        with open_bytes(path) as stream:
            content = read_whole(stream, str(path))
        return open_document(content, format, target, str(path), self.encoding)

    def _copy(self, name: Path, reason: str | None) -> None:
        path = self.source / name
        with self._trying(name), path.open("rb") as original:
            with self._mirror.open(self._prepared(name), path, raw=True) as file:
                shutil.copyfileobj(original, file)
            self._copied += 1
            if reason:
                self._summary[f"copied, as {reason}"].append(name)

    def _prepared(self, name: Path) -> Path:
        """Return a file's place in the mirror, whose new folders are as private as the source's."""
        self._mirror.check(self.output / name)  # or folders would be made behind a link
        for folder in reversed(name.parents):
            mode = (self.source / folder).stat().st_mode & 0o777 | 0o700
            (self.output / folder).mkdir(mode, parents=True, exist_ok=True)
        return self.output / name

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
