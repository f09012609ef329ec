"""Every setting of a training run, and their TOML form. docs/training.md explains each."""

import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from zhuyi.base.checks import check_keys, check_range, check_types, check_value, field_names
from zhuyi.config import ModelConfig
from zhuyi.corpus.cleaning import MAX_LETTERS
from zhuyi.errors import ZhuyiError, require

Settings = dict[str, Any]

BUDGETS = ("minutes", "steps", "epochs")


@dataclass(frozen=True)
class Recipe:
    """All the settings of one training run.

    Every value is in range, and none changes. Once `resolve` has filled it in, exactly one budget
    is above zero: `Recipe(steps=500, optimizer="muon", model={"d_model": 128, ...})`.
    """

    preset: Literal["auto", "base", "big"] = "auto"
    seed: int = 1
    minutes: float = 0.0  # one of these three is the budget
    steps: int = 0
    epochs: float = 0.0

    vocab_size: int = 37_000  # a ceiling
    max_letters: int = MAX_LETTERS
    held_out_pairs: int = 1000
    batch_tokens: int = 25_000
    micro_batch_tokens: int = 0  # 0 leaves it to the device
    precision: Literal["auto", "float32", "bfloat16", "int16", "int8"] = "auto"  # of products
    compile: bool = False

    optimizer: Literal["adam", "muon"] = "adam"
    schedule: Literal["inverse_sqrt", "linear"] = "inverse_sqrt"
    learning_rate: float = 0.0007  # at its peak
    embedding_rate: float = 1.0  # the embeddings' rate, as a multiple of learning_rate
    init_scale: float = 1.0
    warmup_steps: int = 4000  # for inverse_sqrt
    warmup_share: float = 0.05  # for linear
    adam_beta1: float = 0.9
    adam_beta2: float = 0.98
    adam_epsilon: float = 1e-9
    muon_momentum: float = 0.95
    weight_decay: float = 0.0
    clip_norm: float = 0.0
    label_smoothing: float = 0.1
    sampled_share: float = 0.0
    token_dropout: float = 0.0

    keep_share: float = 0.0  # how far fine-tuned weights go back toward the starting ones
    replay_share: float = 0.0  # of a pass, for the pairs that come with the starting model
    average_checkpoints: int = 1
    validate_every_steps: int = 1000
    save_every_steps: int = 500
    log_every_steps: int = 10
    tensorboard: bool = False

    model: Settings = field(default_factory=dict)  # ModelConfig's fields, less the vocabulary

    def __post_init__(self) -> None:
        check_types(self)
        check_range(self, 0, 10**9, *BUDGETS, "learning_rate", "weight_decay", "clip_norm")
        check_range(self, 0, 2**63 - 1, "seed")
        check_range(self, 1, 1_000_000, "vocab_size", "held_out_pairs", "average_checkpoints")
        check_range(self, 1, 4000, "max_letters")
        check_range(self, 1, 10**9, "batch_tokens", "warmup_steps")
        check_range(self, 0, 10**9, "micro_batch_tokens", "embedding_rate")
        check_range(self, 0.001, 10, "init_scale")
        check_range(self, 0, 0.99, "token_dropout", "replay_share")
        check_range(self, 0, 1, "sampled_share", "keep_share")
        check_range(self, 1, 10**9, "validate_every_steps", "save_every_steps", "log_every_steps")
        check_range(self, 0, 0.9999, "adam_beta1", "adam_beta2", "muon_momentum")
        check_range(self, 0, 0.99, "warmup_share", "label_smoothing")
        check_range(self, 1e-30, 1, "adam_epsilon")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Recipe":
        check_keys(settings, KEYS)
        model = {key: value for key, value in settings.items() if key in MODEL_KEYS}
        return cls(**{key: settings[key] for key in settings if key not in model}, model=model)

    @property
    def budget(self) -> str:
        key = next(key for key in BUDGETS if getattr(self, key))
        amount = getattr(self, key)
        return f"{amount:,.10g} {key[:-1] if amount == 1 else key}"

    def settings(self) -> Settings:
        return {key: value for key, value in vars(self).items() if key != "model"} | self.model

    def to_toml(self) -> str:
        # JSON writes these strings, numbers and booleans as TOML does.
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in self.settings().items()]
        return "# To train this way again: zhuyi train ... --config recipe.toml\n" + "".join(lines)


MODEL_KEYS = [key for key in field_names(ModelConfig) if not key.endswith("vocab_size")]
KEYS = {
    field.name: field.type
    for field in (*fields(Recipe), *fields(ModelConfig))
    if field.name not in ("model", "source_vocab_size")
}


def gather_settings(config: str | os.PathLike[str] | None, given: Mapping[str, Any]) -> Settings:
    """Return the settings of the `config` file, overruled by those in `given`."""
    settings: Settings = {}
    for layer in {} if config is None else _read_toml(Path(config)), given:
        check_keys(layer, KEYS)
        layer = {key: check_value(key, value, KEYS[key]) for key, value in layer.items()}
        if any(key in layer for key in BUDGETS):
            count = sum(bool(layer.get(key)) for key in BUDGETS)
            require(count == 1, "Give one budget above zero: minutes, steps or epochs.")
            layer = dict.fromkeys(BUDGETS, 0) | layer
        presets = {part["preset"] for part in (settings, layer) if "preset" in part}
        require(len(presets) < 2, f"{config} is a recipe for another preset. Drop it, or --preset.")
        settings |= layer
    Recipe.from_settings(settings)  # mistakes show before the corpus is read
    return settings


def _read_toml(path: Path) -> Settings:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        message = f"Cannot read the recipe {path}, which must be UTF-8 TOML: {error}"
        raise ZhuyiError(message) from error
