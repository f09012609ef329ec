"""A project's sources are paired with their targets and their records, also after a renaming."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from zhuyi.base.files import open_bytes
from zhuyi.documents.formats import Format, choose_format, format_named
from zhuyi.errors import ZhuyiError, require
from zhuyi.jobs.files import read_whole
from zhuyi.store.lock import REMOVED, Entry, Record, digest
from zhuyi.sync.parts import Reading, read_parts
from zhuyi.sync.project import Project

RENAMED = 0.5  # the least share of its texts by which a file is known under a new name


@dataclass(eq=False)
class File:
    """A file is a source with its target in one language, as a run found them."""

    project: Project
    name: str
    language: str
    target_name: str
    record: Record | None
    found_at: str = ""  # where the target is now. After a renaming, that is its old place

    def __post_init__(self) -> None:
        self.found_at = self.found_at or self.target_name
        self.source = content_of(self.project.file(self.name)) or b""
        self.target = content_of(self.project.file(self.found_at))

    @property
    def format(self) -> Format:
        return format_named(choose_format(self.name, None))

    @property
    def digests(self) -> tuple[str, str]:
        return digest(self.source), digest(self.target or b"")

    @property
    def is_as_recorded(self) -> bool:
        record, names = self.record, (self.name, self.target_name)
        return bool(record and (record.file, record.target) == names) and (
            self.target is not None and record is not None and record.digests == self.digests
        )

    def read_source(self) -> Reading:
        return read_parts(self.source, self.format, self.name, self.language, is_source=True)

    def read_target(self) -> Reading | None:
        """Return the target, or None if there is none or it is blank."""
        if not (self.target and self.target.strip()):
            return None
        return read_parts(self.target, self.format, self.found_at, self.language, is_source=False)


class Lines:
    """These are the lines of a project's translations. Each file is read when first asked about."""

    def __init__(self, project: Project) -> None:
        self._project, self._files = project, dict[str, dict[tuple[str, str], int]]()

    def of(self, record: Record, entry: Entry) -> int | None:
        if record.target not in self._files:
            lines = self._files[record.target] = {}
            with suppress(ZhuyiError, OSError):  # the run has named it
                file = File(self._project, record.file, record.languages[1], record.target, record)
                for part in reversed(reading.parts if (reading := file.read_target()) else []):
                    lines["", part.text] = lines[part.key, part.text] = part.line
        lines = self._files[record.target]
        return lines.get((entry.key, entry.target)) or lines.get(("", entry.target))


def content_of(path: Path) -> bytes | None:
    if not path.exists():
        return None
    require(path.is_file(), f"{path} is a folder, a pipe or a device.")
    require(path.suffix != ".gz", f"{path} is compressed. A project's files cannot be.")
    with open_bytes(path) as stream:
        return read_whole(stream, str(path))


def renamed(
    new: Sequence[tuple[File, Reading]], gone: Sequence[Record]
) -> Iterator[tuple[File, Record]]:
    """Yield each new source that has most of the texts of one that is gone, with that's record."""
    owners, sizes = defaultdict[str, list[int]](list), list[int]()
    for number, record in enumerate(gone):
        texts = {
            e.source for e in record.entries if e.has_words and e.source and e.state != REMOVED
        }
        sizes.append(len(texts))
        for text in texts:
            owners[text].append(number)
    shares = []
    for place, (_, reading) in enumerate(new):
        texts, shared = {p.text for p in reading.parts if p.has_words}, defaultdict[int, int](int)
        for number in (number for text in texts for number in owners.get(text, ())[:20]):
            shared[number] += 1
        shares += [(-n / max(len(texts), sizes[k]), place, k) for k, n in shared.items()]
    places, numbers = set[int](), set[int]()
    for share, place, number in sorted(shares):
        if -share >= RENAMED and place not in places and number not in numbers:
            places.add(place)
            numbers.add(number)
            yield new[place][0], gone[number]
