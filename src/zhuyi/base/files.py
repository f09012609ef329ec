"""Opening files, and writing them so that a crash or a full disk leaves the old one whole."""

import gzip
import hashlib
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from zhuyi.base.processes import cleaning_up_on_signals
from zhuyi.errors import ZhuyiError, require

if sys.platform != "win32":
    import fcntl

PARTIAL = ".partial"
UNFINISHED, LOCK = f".zhuyi{PARTIAL}", "lock"
# What a file manager leaves in a folder that looks empty.
CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
ANOTHER_FOLDER = "Give --out another folder, or delete this one."


def open_bytes(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def user_cache(kind: str) -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("zhuyi", appauthor=False) / kind


def extension(path: Path) -> str:
    """Return `tsv` for Pairs.TSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")


def require_empty(folder: Path, *allowed: str) -> None:
    """Raise if a folder holds other files. What a killed `new_folder` left there is removed."""
    if folder.exists():
        require(folder.is_dir(), f"{folder} is a file. Give --out a new folder.")
        others = sorted({path.name for path in folder.iterdir()} - CLUTTER - {UNFINISHED, *allowed})
        require(
            not others, f"{folder} holds other files: {', '.join(others[:3])}. {ANOTHER_FOLDER}"
        )
        _clear_staging(folder)


def _clear_staging(folder: Path) -> None:
    if (folder / UNFINISHED).exists():
        _remove_if_abandoned(folder / UNFINISHED / LOCK, folder)
        shutil.rmtree(folder / UNFINISHED)


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block ends well."""
    partial = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        with cleaning_up_on_signals(), _claimed(partial, path) as file:
            if mode is not None:
                with suppress(PermissionError):  # some disks have no permissions
                    partial.chmod(mode)
            elif path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # it cannot rename an open file
                file.close()
            partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise


def write_whole(path: Path, content: bytes | str) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Fill a hidden folder, whose files move into `folder` only if the block ends well."""
    require_empty(folder)
    with staging(folder) as files:
        yield files
        for path in config_last(files):
            path.rename(folder / path.name)


def config_last(folder: Path) -> list[Path]:
    """Return a folder's files in the order to write them: config.json says that all are there."""
    return sorted(folder.iterdir(), key=lambda path: path.name == "config.json")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder inside `folder`, which is this process's until the block ends."""
    _clear_staging(folder)
    hidden, files = folder / UNFINISHED, folder / UNFINISHED / "files"
    with cleaning_up_on_signals():
        files.mkdir(parents=True)
        try:
            with _claimed(hidden / LOCK, folder):
                yield files
        finally:
            shutil.rmtree(hidden)


@contextmanager
def _claimed(path: Path, goal: Path) -> Iterator[BinaryIO]:
    """Yield a new, locked file that is on the way to `goal`. A failure removes it."""
    _remove_if_abandoned(path, goal)
    file = path.open("xb")
    try:
        with file:
            if sys.platform != "win32":
                with suppress(OSError):  # some network disks have no locks
                    fcntl.flock(file, fcntl.LOCK_EX)
            yield file
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _remove_if_abandoned(path: Path, goal: Path) -> None:
    """Delete a file unless a live process has locked it or, on Windows, has it open."""
    if not path.exists():
        return
    try:
        if sys.platform != "win32":
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        path.unlink()
    except FileNotFoundError:
        pass
    except OSError as error:
        raise ZhuyiError(
            f"Another process is writing {goal}. Wait for it, or if there is none, delete {path}."
        ) from error
