"""Writing a command's results, under one rule: nothing that a person wrote is overwritten."""

import gzip
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from zhuyi.base.files import file_digest, replacing
from zhuyi.base.records import Records
from zhuyi.errors import ZhuyiError, require

STANDARD = "-", "/dev/stdout"
Name = str | Path


class Outputs:
    """The files that one job writes. `check` is the rule, and `open` writes under it.

        outputs = Outputs(overwrite=False)
        outputs.protect(["terms.csv"])
        outputs.check("guide.zh.md")  # before the work
        with outputs.open("guide.zh.md") as file:
            file.write(b"...")

    A file is written whole or not at all. With `folder`, every output lies in that folder, and
    is recorded there.
    """

    def __init__(self, overwrite: bool = False, folder: Path | None = None) -> None:
        self._overwrite, self._folder = overwrite, folder
        self.records = Records(folder and folder.resolve())
        self._inputs = set[tuple[int, int]]()
        self._first_seen: dict[Path, str | None] = {}

    def protect(self, inputs: Iterable[Name | int]) -> None:
        """Rule out as outputs the files that the job reads, given by name or by descriptor."""
        for name in inputs:
            with suppress(OSError):
                found = os.stat(name)  # noqa: PTH116
                self._inputs.add((found.st_dev, found.st_ino))

    def check(self, name: Name, in_place: bool = False, hint: str = "") -> str | None:
        """Raise unless `name` may be written. Return its checksum if it is Zhuyi's own.

        It may be if it is new, empty, a pipe or a device, or still as Zhuyi wrote it. `overwrite`
        and `in_place` allow any other file too, unless it has changed since the first check.
        An input is never allowed.
        """
        found, path = _status(name), Path(os.path.realpath(name))
        if self._folder:
            inside = path == self._folder.resolve() / Path(name).relative_to(self._folder)
            require(inside, f"{name} leads elsewhere by a link, and was left alone.")
        if found and not stat.S_ISREG(found.st_mode):
            require(not path.is_dir(), f"{name} is a folder. Write to a file.")
            require(not self._folder, f"{name} is a pipe or a device, and was left alone.")
            return None
        require(
            not found or (found.st_dev, found.st_ino) not in self._inputs,
            f"{'Standard output' if name in STANDARD else name} is the input, or a glossary, "
            "memory or other file that this command reads. Write to another file.",
        )
        if name in STANDARD:
            return None
        checksum = file_digest(path) if found and found.st_size else None
        first = self._first_seen.setdefault(path, checksum)
        if checksum is None or self.records.has(path, checksum):
            return checksum
        require(checksum == first, f"{name} was changed while Zhuyi was working, and was kept.")
        require(
            self._overwrite or in_place,
            f"{name} was not written by Zhuyi, or was edited since, and was kept. {hint}"
            "To replace it, add --overwrite (in Python, overwrite=True).",
        )
        return None

    @contextmanager
    def open(
        self,
        name: Name,
        source: Path | None = None,
        *,
        mode: int | None = None,
        in_place: bool = False,
        raw: bool = False,
    ) -> Iterator[Any]:
        """Yield a file for bytes, which takes the place of `name` if the block ends well.

        Args:
            source: what it is made from. It gets that file's permissions, unless `mode` is given.
            in_place: it only adds to a person's file, which so does not become Zhuyi's own.
            raw: do not compress it, even if its name ends in .gz.
        """
        self.check(name, in_place)
        found, path = _status(name), Path(name).resolve()
        if name in STANDARD:
            yield sys.stdout.buffer
            return
        if found and not stat.S_ISREG(found.st_mode):  # a pipe or a device cannot be replaced
            with Path(name).open("wb") as file:
                yield file
            return
        if mode is None and source and source.is_file():
            mode = source.stat().st_mode & 0o777
        if mode is not None and found:
            mode &= found.st_mode | 0o711  # an output that was made private stays so
        packed = Path(name).suffix.lower() == ".gz" and not raw
        with replacing(path, mode) as whole:
            try:
                with (
                    gzip.GzipFile("", "wb", fileobj=whole, mtime=0)
                    if packed
                    else nullcontext(whole) as out
                ):
                    yield out
            except ZhuyiError as error:
                raise ZhuyiError(f"{error} Nothing was written to {name}.") from error
            whole.flush()
            os.fsync(whole.fileno())  # now, so that the last check is close to the renaming
            new, old = file_digest(Path(whole.name)), self.check(name, in_place)
            if not in_place:
                self.records.add(path, [old, new] if old else [new], source and source.resolve())


def _status(name: Name) -> os.stat_result | None:
    with suppress(OSError):
        return os.fstat(sys.stdout.fileno()) if name in STANDARD else Path(name).stat()
    return None
