"""Records of which files Zhuyi wrote, by which it tells its own files from people's.

A record is JSON Lines: `["guide/setup.md", "<SHA-256>"]`. A folder job keeps one in its output
folder, so that it travels with the files. A file that is written alone has one in the user's cache
folder, which also names its source. A file that no record names is a person's, so losing a record
loses no work.
"""

import hashlib
import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zhuyi.base.files import file_digest, user_cache, write_whole

RECORD = ".zhuyi-written.jsonl"


class Records:
    """The records that one job reads and adds to. Every path is resolved.

    A checksum is added before its file is put in place, so that a crash leaves no file that seems
    to be someone else's.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._known = {(folder / e[0], e[1]) for e in _entries(folder / RECORD)} if folder else ()

    def has(self, path: Path, checksum: str) -> bool:
        """Return whether any job wrote this content at this path."""
        return (
            (path, checksum) in self._known
            or any(entry[1] == checksum for entry in _entries(_in_cache(path)))
            or any(
                _line(folder, path, checksum) in _read(folder / RECORD) for folder in path.parents
            )
        )

    def add(self, path: Path, checksums: list[str], source: Path | None) -> None:
        """Record the content that is about to be written, last in `checksums`."""
        if self._folder:
            with _locked(self._folder) as record, record.open("ab") as file:
                file.write(b"\n" + _line(self._folder, path, checksums[-1]))
            return
        lines = (json.dumps([path.name, checksum, str(source or "")]) for checksum in checksums)
        try:
            (record := _in_cache(path)).parent.mkdir(0o700, parents=True, exist_ok=True)
            record.write_text("\n".join(lines), "ascii")
        except OSError as error:
            message = "%s cannot be recorded as Zhuyi's, so replacing it will take --overwrite: %s"
            logging.getLogger("zhuyi").warning(message, path, error)

    def tidy(self) -> None:
        """Drop the checksums that the folder's files no longer have."""
        if not (self._folder and (self._folder / RECORD).exists()):
            return
        with _locked(self._folder) as record:
            checksums, kept = defaultdict[str, list[str]](list), set()
            for name, checksum, *_ in _entries(record):
                checksums[name].append(checksum)
            for name, found in checksums.items():
                kept.add((name, found[-1]))  # another job may be about to put this one in place
                path = self._folder / name
                if len(set(found)) > 1 and path.is_file() and (now := file_digest(path)) in found:
                    kept.add((name, now))
            write_whole(record, "\n".join(map(json.dumps, sorted(kept))))


def source_of(path: Path) -> Path | None:
    """Return what `path` was made from, if Zhuyi wrote it alone. It may have been edited since."""
    sources = [entry[2] for entry in _entries(_in_cache(path)) if len(entry) > 2 and entry[2]]
    return Path(sources[-1]) if sources else None


def _in_cache(path: Path) -> Path:
    return user_cache("written") / hashlib.sha256(os.fsencode(path)).hexdigest()


def _line(folder: Path, path: Path, checksum: str) -> bytes:
    return json.dumps([path.relative_to(folder).as_posix(), checksum]).encode()


def _read(record: Path) -> bytes:
    try:
        return record.read_bytes()
    except OSError:
        return b""


def _entries(record: Path) -> Iterator[list[str]]:
    for line in _read(record).splitlines():
        with suppress(ValueError):  # a line that a crash cut short, or a merge's marker
            match json.loads(line):
                case [str(), str(), *_] as entry:
                    yield entry


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    from filelock import FileLock

    # The lock file would litter a site. filelock tries again if it has locked a deleted one.
    with FileLock(lock := folder / f"{RECORD}.lock"):
        try:
            yield folder / RECORD
        finally:
            with suppress(OSError):  # Windows cannot delete an open file; filelock does so after
                lock.unlink()
