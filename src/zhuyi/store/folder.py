"""The model folder. docs/model-folder.md describes the format."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from zhuyi.base.checks import from_mapping
from zhuyi.base.files import replacing, write_whole
from zhuyi.config import ModelConfig
from zhuyi.errors import ZhuyiError, require
from zhuyi.store.checksums import Tensors, write_tensors
from zhuyi.store.description import Description, Task
from zhuyi.store.weights import WeightFile
from zhuyi.subwords.tokenizer import Tokenizer, TokenizerConfig

FORMAT = 3  # earlier formats are the same, without some of the keys that have defaults in Task
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
STARTERS = "de-en", "en-de", "en-zh", "zh-en"
STARTERS_FOLDER = Path(__file__).parents[1] / "starters"


def find_model(model: str | os.PathLike[str]) -> Path:
    """Return the folder for a path or a starter's name. A local model of that name wins."""
    folder = Path(model)
    if model in STARTERS and not (folder / CONFIG).exists() and not (folder / "run").is_dir():
        return STARTERS_FOLDER / model
    return folder


def open_model(model: str | os.PathLike[str]) -> tuple[Description, WeightFile]:
    folder = find_model(model)
    description = read_description(folder)
    return description, WeightFile(folder / WEIGHTS, description.config)


def read_description(folder: Path) -> Description:
    require(
        folder.exists(),
        f"There is no model at {folder}. Make one with `zhuyi train`, or name a starter: "
        f"{', '.join(STARTERS)}.",
    )
    require(folder.is_dir(), f"{folder} is a file. Name the folder that holds the model.")
    if not (folder / CONFIG).exists():
        unfinished = (folder / "run").is_dir()
        cure = "Run the same training command to finish." if unfinished else "Is it a model folder?"
        raise ZhuyiError(f"{folder} has no {CONFIG}. {cure}")
    try:
        return _parse_description(folder)
    except (ValueError, TypeError, KeyError, AttributeError, OSError, RecursionError) as error:
        cause = f"{CONFIG} lacks {error}." if isinstance(error, KeyError) else error
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            cause = f"{CONFIG} is not valid JSON ({error})."
        raise ZhuyiError(f"Cannot open the model in {folder}: {cause}") from error


def _parse_description(folder: Path) -> Description:
    saved = json.loads((folder / CONFIG).read_bytes())
    require("format" in saved, f"its {CONFIG} is not Zhuyi's.")
    require(
        saved["format"] in range(1, FORMAT + 1),
        f"it has format {saved['format']!r}, and this version reads up to {FORMAT}. Upgrade Zhuyi.",
    )
    files = {}
    for name, digest in saved["sha256"].items():
        require(Path(name).name == name, f"{name!r} is not a file in the folder.")
        files[name] = (folder / name).read_bytes()
        require(
            hashlib.sha256(files[name]).hexdigest() == digest,
            f"{name} is damaged, or from another model. Copy the whole folder again.",
        )
    saved["task"].pop("low_confidence", None)  # a threshold for a measure that is no longer used
    task = from_mapping(Task, saved["task"])
    # An import of format 1 has Marian's own codes, such as zho and cmn_Hans.
    if saved["format"] == 1 and saved["tokenizer"].get("source_ids"):
        task = task.in_ordinary_codes()
    return Description(
        from_mapping(ModelConfig, saved["model"]),
        Tokenizer(from_mapping(TokenizerConfig, saved["tokenizer"]), files),
        task,
    )


def save_model(folder: Path, description: Description, weights: Tensors, card: str) -> None:
    """Write a model folder. config.json goes last, so a folder that has one is complete."""
    folder.mkdir(parents=True, exist_ok=True)
    save_weights(folder, weights)
    write_whole(folder / CARD, card)
    save_description(folder, description)


def save_weights(folder: Path, weights: Tensors) -> None:
    with replacing(folder / WEIGHTS) as file:
        write_tensors(file, weights)


def save_description(folder: Path, description: Description) -> None:
    folder.mkdir(exist_ok=True)
    files = description.tokenizer.files
    for name, content in files.items():
        write_whole(folder / name, content)
    saved: dict[str, Any] = {
        "format": FORMAT,
        "model": asdict(description.config),
        "task": asdict(description.task),
        "tokenizer": asdict(description.tokenizer.config),
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    write_whole(folder / CONFIG, json.dumps(saved, indent=2, ensure_ascii=False) + "\n")
