"""Opening files, and writing them so that a crash or a full disk leaves the old one whole."""

import gzip
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from zhuyi.errors import require

PARTIAL = ".partial"
# What a file manager leaves in a folder that looks empty.
CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
ANOTHER_FOLDER = "Give --out another folder, or delete this one."


def open_bytes(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def extension(path: Path) -> str:
    """`tsv` for Pairs.TSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")


def require_empty(folder: Path, *allowed: str) -> None:
    if folder.exists():
        require(folder.is_dir(), f"{folder} is a file. Give --out a new folder.")
        others = sorted({path.name for path in folder.iterdir()} - CLUTTER - set(allowed))
        require(
            not others, f"{folder} holds other files: {', '.join(others[:3])}. {ANOTHER_FOLDER}"
        )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block ends well."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | str) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Fill a hidden folder, whose files move into `folder` only if the block ends well."""
    require_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(PARTIAL, ".", folder) as partial:
        yield Path(partial)
        # Readers take config.json for the sign that a folder is complete.
        for path in sorted(Path(partial).iterdir(), key=lambda path: path.name == "config.json"):
            path.rename(folder / path.name)
