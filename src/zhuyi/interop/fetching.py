"""A model's name or path leads to its folder. A checkpoint is converted at its first use."""

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

from zhuyi.base.files import user_cache
from zhuyi.errors import ZhuyiError
from zhuyi.interop.hub import may_name_a_model
from zhuyi.languages import is_language
from zhuyi.store.folder import CONFIG, FORMAT, STARTERS, find_model

CACHE = f"models-{FORMAT}"
MANY_TO_MANY = "facebook/m2m100_418M"
PARTS = ".json", ".safetensors", ".bin", ".model", ".spm", ".md"  # of a checkpoint


def fetch_model(model: str | os.PathLike[str]) -> Path:
    """Return a model's folder. Only the form owner/name uses the network, and only once."""
    folder = find_model(model)
    if _is_checkpoint(folder):
        return _converted_folder(folder.resolve())
    if isinstance(model, str) and not folder.exists():
        if "/" in model and may_name_a_model(model):
            return _converted(model, user_cache(CACHE) / "hub" / model.replace("/", "--"))
        _refuse_a_pair(model)
    return folder


def _is_checkpoint(folder: Path) -> bool:
    try:
        saved = json.loads((folder / CONFIG).read_bytes())
        return "model_type" in saved and "format" not in saved
    except (OSError, ValueError, TypeError, RecursionError):
        return False  # opening it as one of ours says what is wrong


def _refuse_a_pair(name: str) -> None:
    source, _, target = name.partition("-")
    if all(len(code) <= 3 and is_language(code) for code in (source, target)):
        raise ZhuyiError(
            f"There is no model at {name}, and the starters are {', '.join(STARTERS)}. Try the "
            f"published Helsinki-NLP/opus-mt-{name} in its place, or if the hub lacks that pair, "
            f"{MANY_TO_MANY} with --from {source} --to {target}."
        )


def _converted_folder(checkpoint: Path) -> Path:
    """Return the converted copy of a checkpoint, which is made anew when its files change."""
    parts = sorted(path for path in checkpoint.iterdir() if path.suffix in PARTS and path.is_file())
    files = [(path.name, path.stat()) for path in parts]
    state = [(name, status.st_size, status.st_mtime_ns) for name, status in files]
    copies = user_cache(CACHE) / "folders" / _digest(checkpoint)
    folder = _converted(str(checkpoint), copies / _digest(state))
    for other in copies.iterdir():
        if other != folder and (other / CONFIG).exists():
            shutil.rmtree(other, ignore_errors=True)
    return folder


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _converted(source: str, folder: Path) -> Path:
    if (folder / CONFIG).exists():  # it is written last
        return folder
    from filelock import FileLock, Timeout

    from zhuyi.interop.importing import import_model

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")  # it ends with its process, however that ends
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        _say(f"Waiting for another process that is converting {source}.")
        held = lock.acquire()
    with held:
        if not (folder / CONFIG).exists():
            shutil.rmtree(folder, ignore_errors=True)  # what a killed process left
            import_model(source, folder, say=_say)
            _say(f"Converted it into {folder}, for every later use.")
    return folder


def _say(message: str) -> None:
    print(message, file=sys.stderr)
