"""All of a model but its weights: what config.json and the tokenizer's files say."""

import math
from dataclasses import dataclass, field, replace

from zhuyi.base.checks import check_range, check_types
from zhuyi.config import ModelConfig
from zhuyi.errors import ZhuyiError, require
from zhuyi.store.weights import weight_shapes
from zhuyi.text.languages import match_language
from zhuyi.text.tokenizer import Tokenizer

MAX_LENGTH = 1024  # tokens on either side, for any model
STAND_INS = "stand-ins"
LESSONS = [STAND_INS]  # what training teaches besides the corpus
# For a model with no validation text of its own. Even a poor one is seldom below it in its field.
UNCALIBRATED = 0.15


@dataclass(frozen=True)
class Task:
    """What a model translates."""

    source: str
    # For each target language, the ids that ask for it before a source. The first is the default.
    targets: dict[str, list[int]]
    max_source_length: int  # tokens; a longer sentence is cut into pieces
    taught: list[str] = field(default_factory=list)  # of LESSONS
    low_confidence: float = UNCALIBRATED  # a line below this gets a warning

    def __post_init__(self) -> None:
        check_types(self)
        check_range(self, 8, MAX_LENGTH // 2, "max_source_length")
        check_range(self, 0, 1, "low_confidence")
        require(isinstance(self.targets, dict) and self.targets, "targets names no language.")
        require(all(len(ids) <= 64 for ids in self.targets.values()), "a prefix is too long.")
        require(set(self.taught) <= set(LESSONS), f"taught may name only {', '.join(LESSONS)}.")

    @property
    def knows_stand_ins(self) -> bool:
        return STAND_INS in self.taught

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
