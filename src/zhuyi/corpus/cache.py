"""Folders that take long to make, each kept under a digest of all that went into it."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from zhuyi.base.files import PARTIAL, file_digest, write_whole

VERSION = 1  # raise it when tokenising changes its results; reading has spool.EDITION
RECORD = "entry.json"


class Entry(NamedTuple):
    folder: Path
    facts: dict[str, Any]


def _folder(cache: Path, kind: str, inputs: Any) -> Path:
    key = hashlib.sha256(json.dumps([VERSION, inputs], default=str).encode()).hexdigest()
    return cache / f"{kind}-{key[:32]}"


def _entry(folder: Path) -> Entry:
    return Entry(folder, json.loads((folder / RECORD).read_bytes())["facts"])


def existing(cache: Path, kind: str, inputs: Any) -> Entry | None:
    """What `cached` has made of these inputs, if it is still there."""
    folder = _folder(cache, kind, inputs)
    return _entry(folder) if _whole(folder) else None


def cached(
    cache: Path,
    kind: str,
    inputs: Any,
    make: Callable[[Path], dict[str, Any]],
    verify: bool = False,
) -> Entry:
    """`make` fills a folder and returns facts about it, unless it has done so for these inputs.

    A folder whose files have other sizes is made again. With `verify`, so is one with other bytes.
    """
    folder = _folder(cache, kind, inputs)
    partial = folder.with_suffix(PARTIAL)
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):  # a run that wants the same waits for this one
        if not _whole(folder, verify):
            for leftover in folder, partial:
                shutil.rmtree(leftover, ignore_errors=True)
            partial.mkdir()
            try:
                record: dict[str, Any] = {"facts": make(partial), "sizes": _sizes(partial)}
                if verify:
                    record["digest"] = _digest(partial, record["facts"])
                write_whole(partial / RECORD, json.dumps(record))
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return _entry(folder)


def _sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.iterdir() if path.name != RECORD}


def _digest(folder: Path, facts: Any) -> str:
    digests = [file_digest(folder / name) for name in sorted(_sizes(folder))]
    return hashlib.sha256(json.dumps([facts, digests]).encode()).hexdigest()


def _whole(folder: Path, verify: bool = False) -> bool:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        facts, sizes = record["facts"], record["sizes"]
        return sizes == _sizes(folder) and (
            not verify or record["digest"] == _digest(folder, facts)
        )
    except (OSError, ValueError, KeyError, TypeError):
        return False
