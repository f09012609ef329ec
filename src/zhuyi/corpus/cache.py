"""Folders that take long to make, each kept under a digest of all that went into it."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from zhuyi.base.files import PARTIAL, write_whole

VERSION = 1  # raise it when tokenising changes its results; reading has spool.EDITION
RECORD = "entry.json"


class Entry(NamedTuple):
    folder: Path
    facts: dict[str, Any]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _folder(cache: Path, kind: str, inputs: Any) -> Path:
    key = hashlib.sha256(json.dumps([VERSION, inputs], default=str).encode()).hexdigest()
    return cache / f"{kind}-{key[:32]}"


def _entry(folder: Path) -> Entry:
    return Entry(folder, json.loads((folder / RECORD).read_bytes())["facts"])


def existing(cache: Path, kind: str, inputs: Any) -> Entry | None:
    """What `cached` has made of these inputs, if it is still there."""
    folder = _folder(cache, kind, inputs)
    return _entry(folder) if _whole(folder) else None


def cached(cache: Path, kind: str, inputs: Any, make: Callable[[Path], dict[str, Any]]) -> Entry:
    """`make` fills a folder and returns facts about it, unless it has done so for these inputs."""
    folder = _folder(cache, kind, inputs)
    partial = folder.with_suffix(PARTIAL)
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):  # a run that wants the same waits for this one
        if not _whole(folder):
            for leftover in folder, partial:
                shutil.rmtree(leftover, ignore_errors=True)
            partial.mkdir()
            try:
                record = {"facts": make(partial), "sizes": _sizes(partial)}
                write_whole(partial / RECORD, json.dumps(record))
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return _entry(folder)


def _sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.iterdir() if path.name != RECORD}


def _whole(folder: Path) -> bool:
    try:
        return json.loads((folder / RECORD).read_bytes())["sizes"] == _sizes(folder)
    except (OSError, ValueError):
        return False
