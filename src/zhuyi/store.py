"""The model folder. docs/model-folder.md describes the format."""

import hashlib
import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import safetensors.numpy

from zhuyi.config import ModelConfig
from zhuyi.errors import ZhuyiError, require
from zhuyi.files import write_whole
from zhuyi.options import check_range, check_types, from_mapping
from zhuyi.text.languages import match_language
from zhuyi.text.tokenizer import Tokenizer, TokenizerConfig
from zhuyi.weights import Floats, WeightFile, weight_shapes

FORMAT = 1
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
STARTERS = "en-de", "en-zh", "zh-en"
MAX_LENGTH = 1024  # tokens on either side, for any model


@dataclass(frozen=True)
class Task:
    """What a model translates."""

    source: str
    # For each target language, the ids that ask for it before a source. The first is the default.
    targets: dict[str, list[int]]
    max_source_length: int  # tokens; a longer sentence is cut into pieces

    def __post_init__(self) -> None:
        check_types(self)
        check_range(self, 8, MAX_LENGTH // 2, "max_source_length")
        require(isinstance(self.targets, dict) and self.targets, "targets names no language.")
        require(all(len(ids) <= 64 for ids in self.targets.values()), "a prefix is too long.")

    @property
    def target(self) -> str:
        return next(iter(self.targets))

    def language(self, code: str | None) -> str:
        """The key of `targets` that `code` means."""
        found = self.target if code is None else match_language(code, self.targets)
        if found is None:
            raise ZhuyiError(f"This model translates into {', '.join(self.targets)}, not '{code}'.")
        return found

    def directed(self, source: str, target: str | None) -> "Task":
        """The task with its languages so named. Of several targets, `target` comes first."""
        target = target or self.target
        if not any(self.targets.values()):
            return replace(self, source=source, targets={target: []})
        chosen = self.language(target)
        others = {code: ids for code, ids in self.targets.items() if code != chosen}
        return replace(self, source=source, targets={target: self.targets[chosen]} | others)


@dataclass(frozen=True)
class Description:
    """All of a model but its weights."""

    config: ModelConfig
    tokenizer: Tokenizer
    task: Task

    def __post_init__(self) -> None:
        config, special = self.config, self.tokenizer.config
        prefixes = [token for ids in self.task.targets.values() for token in ids]
        for size, vocabulary, ids in (
            (config.source_vocab_size, self.tokenizer.source, [special.source_end, *prefixes]),
            (config.vocab_size, self.tokenizer.target, [special.start, special.end]),
            (config.vocab_size, self.tokenizer.target, special.banned),
        ):
            require(len(vocabulary) <= size, "the tokenizer has more pieces than the model.")
            fits = all(type(token) is int and 0 <= token < size for token in ids)
            require(fits, "a special token's id is outside the vocabulary.")
        require(special.end not in special.banned, "the end token is banned.")

    @property
    def size(self) -> str:
        config = self.config
        parameters = sum(map(math.prod, weight_shapes(config).values()))
        return (
            f"{config.encoder_layers}+{config.decoder_layers} layers of width {config.d_model}, "
            f"{config.vocab_size:,} subwords, {parameters / 1e6:.1f} million parameters"
        )


def find_model(model: str | os.PathLike[str]) -> Path:
    """A folder, or the name of a starter. A model folder of that name comes first."""
    folder = Path(model)
    if model in STARTERS and not (folder / CONFIG).exists() and not (folder / "run").is_dir():
        return Path(__file__).parent / "starters" / model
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
        saved["format"] == FORMAT,
        f"it has format {saved['format']!r}, and this version reads {FORMAT}. Upgrade Zhuyi.",
    )
    files = {}
    for name, digest in saved["sha256"].items():
        require(Path(name).name == name, f"{name!r} is not a file in the folder.")
        files[name] = (folder / name).read_bytes()
        require(
            hashlib.sha256(files[name]).hexdigest() == digest,
            f"{name} is damaged, or from another model. Copy the whole folder again.",
        )
    return Description(
        from_mapping(ModelConfig, saved["model"]),
        Tokenizer(from_mapping(TokenizerConfig, saved["tokenizer"]), files),
        from_mapping(Task, saved["task"]),
    )


def save_model(
    folder: Path, description: Description, weights: Mapping[str, Floats], card: str
) -> None:
    """config.json is written last, so a folder that has one is complete."""
    folder.mkdir(parents=True, exist_ok=True)
    save_weights(folder, weights)
    write_whole(folder / CARD, card)
    save_description(folder, description)


def save_weights(folder: Path, weights: Mapping[str, Floats]) -> None:
    write_whole(folder / WEIGHTS, safetensors.numpy.save(dict(weights)))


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
