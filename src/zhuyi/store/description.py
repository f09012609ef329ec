"""All of a model but its weights: what config.json and the tokenizer's files say."""

import math
from copy import copy
from dataclasses import dataclass, field, replace

from zhuyi.base.checks import check_range, check_types
from zhuyi.config import ModelConfig
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import base_language, check_code, is_language, match_language, ordinary_codes
from zhuyi.languages.chinese import Conversion, conversion, reader
from zhuyi.store.weights import weight_shapes
from zhuyi.subwords.tokenizer import Tokenizer
from zhuyi.text.rules import Rule

MAX_LENGTH = 1024  # tokens on either side, for any model
STAND_INS = "stand-ins"
SKILLS = [STAND_INS]  # what training can teach a model besides translating
UNNAMED = "src", "tgt"  # the languages of a checkpoint that does not say which they are
SEVERAL = "mul"  # ISO 639's code for several languages
NAMED_DIRECTIONS = 12

Direction = tuple[str, str]  # a source language and a target language


@dataclass(frozen=True)
class Task:
    """The languages that a model translates between, and the token ids that select them.

    There is at least one target. `Task("en", {"zh": []}, 128)` is English to Chinese, with no
    tag. `Task("en", {"de": [7], "fr": [8]}, 128)` puts id 7 before a source to ask for German.
    """

    source: str
    # For each target language, the ids that ask for it. The first is the default.
    targets: dict[str, list[int]]
    max_source_length: int  # tokens; a longer sentence is cut into pieces
    taught: list[str] = field(default_factory=list)  # of SKILLS
    # For a model that reads several languages, the ids that name each. `source` is one, or SEVERAL.
    sources: dict[str, list[int]] = field(default_factory=dict)
    tagged_output: bool = False  # a target's one id opens the output, and is not before the source
    # For each of `sources`, the targets that it learned, defaults first. If empty, it has all.
    directions: dict[str, list[str]] = field(default_factory=dict)
    rules_off: list[str] = field(default_factory=list)  # those that its training pairs broke

    def __post_init__(self) -> None:
        check_types(self)
        check_range(self, 8, MAX_LENGTH // 2, "max_source_length")
        require(isinstance(self.targets, dict) and self.targets, "targets names no language.")
        fit = all(isinstance(each, list) and each for each in self.directions.values())
        require(fit and {*self.directions} <= {*self.sources}, "directions does not fit sources.")
        prefixes = [*self.targets.values(), *self.sources.values()]
        require(all(len(ids) <= 64 for ids in prefixes), "a prefix is too long.")
        tagged = all(len(ids) == 1 for ids in self.targets.values())
        require(tagged or not self.tagged_output, "an output's tag must be one id.")
        require(set(self.taught) <= set(SKILLS), f"taught may name only {', '.join(SKILLS)}.")
        require(set(self.rules_off) <= set(Rule), f"rules_off may name only {', '.join(Rule)}.")

    @property
    def knows_stand_ins(self) -> bool:
        return STAND_INS in self.taught

    @property
    def target(self) -> str:
        return next(iter(self.targets))

    @property
    def pairs(self) -> list[Direction]:
        """Every direction that the model translates in."""
        if self.directions:
            return [(s, t) for s, targets in self.directions.items() for t in targets]
        sources = self.sources or [self.source]
        return [(s, t) for s in sources for t in self.targets if s != t or len(sources) == 1]

    @property
    def title(self) -> str:
        """Its directions in words. Of a published model's hundreds, only the default."""
        few = len(self.pairs) <= NAMED_DIRECTIONS or self.directions
        return _in_words(self.pairs if few else [(self.source, self.target)])

    def completed(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        """Return the two languages, with any that is left out taken from `directions`."""
        if not self.directions:
            return source, target
        reading, writing = self.other_scripts(source, target)
        first = reading.known if reading else source and self.reading(source).source
        second = writing.known if writing else target and self.language(target)
        fitting = [(s, t) for s, t in self.pairs if first in (None, s) and second in (None, t)]
        require(fitting, f"This model translates {self.title}, and not {source} to {target}.")
        require(
            source or len(fitting) == 1 or fitting[0][0] == self.source,
            f"This model translates {_in_words(fitting)}. Name the text's language with --from, "
            "or source= in Python.",
        )
        return source or fitting[0][0], target or fitting[0][1]

    def prefix(self, language: str) -> list[int]:
        """Return the ids that go before a source, to translate it into `language`."""
        tag = [] if self.tagged_output else self.targets[language]
        return [*tag, *self.sources.get(self.source, [])]

    def opening(self, language: str) -> list[int]:
        """Return the ids that the decoder reads after its start token, which are not text."""
        return self.targets[language] if self.tagged_output else []

    def reading(self, code: str | None) -> "Task":
        """Return the task for a source in the language `code`. None means the model's own."""
        if code is None:
            unnamed = self.source not in self.sources and any(self.sources.values())
            cure = "Name the text's with --from, or source= in Python."
            require(not unnamed, f"This model reads {len(self.sources)} languages. {cure}")
            return self
        check_code(code)
        known = self.sources or [self.source]
        found = match_language(code, known)
        if found is None and (self.sources or is_language(self.source)):
            raise ZhuyiError(f"This model translates from {', '.join(known)}, not '{code}'.")
        return replace(self, source=found or code)

    def language(self, code: str | None) -> str:
        """Return the key of `targets` that `code` means. None means the default."""
        found = self.target if code is None else match_language(code, self.targets)
        if found is None:
            raise ZhuyiError(f"This model translates into {', '.join(self.targets)}, not '{code}'.")
        return found

    def other_scripts(
        self, source: str | None, target: str | None
    ) -> tuple[Conversion | None, Conversion | None]:
        return conversion(source, self.sources or [self.source]), conversion(target, self.targets)

    def in_ordinary_codes(self) -> "Task":
        def renamed(table: dict[str, list[int]]) -> dict[str, list[int]]:
            return dict(zip(ordinary_codes(table), table.values(), strict=True))

        [source] = ordinary_codes([self.source])
        targets, sources = renamed(self.targets), renamed(self.sources)
        return replace(self, source=source, targets=targets, sources=sources)

    def directed(self, source: str | None, target: str | None) -> "Task":
        """Return the task with its languages renamed or, if it has several, with new defaults."""
        source = self.reading(source).source if source and self.sources else source or self.source
        target = target or self.target
        if not any(self.targets.values()):
            return replace(self, source=source, targets={target: []})
        chosen = self.language(target)
        others = {code: ids for code, ids in self.targets.items() if code != chosen}
        return replace(self, source=source, targets={target: self.targets[chosen]} | others)


def _in_words(directions: list[Direction]) -> str:
    return ", ".join(f"{source} to {target}" for source, target in directions)


@dataclass(frozen=True)
class Description:
    """All of a model but its weights: its shape, its tokenizer and its languages.

    The parts agree: every id that the tokenizer or the task uses has a row in the embeddings.
    One is `Description(ModelConfig(vocab_size=8000), tokenizer, Task("en", {"zh": []}, 128))`.
    """

    config: ModelConfig
    tokenizer: Tokenizer
    task: Task

    def __post_init__(self) -> None:
        config, special = self.config, self.tokenizer.config
        tags = [token for ids in self.task.targets.values() for token in ids]
        prefixes = tags + [token for ids in self.task.sources.values() for token in ids]
        for size, vocabulary, ids in (
            (config.source_vocab_size, self.tokenizer.source, [special.source_end, *prefixes]),
            (config.vocab_size, self.tokenizer.target, [special.start, special.end]),
            (config.vocab_size, self.tokenizer.target, special.banned),
            (config.vocab_size, self.tokenizer.target, tags if self.task.tagged_output else []),
        ):
            require(len(vocabulary) <= size, "the tokenizer has more pieces than the model.")
            fits = all(type(token) is int and 0 <= token < size for token in ids)
            require(fits, "a special token's id is outside the vocabulary.")
        require(special.end not in special.banned, "the end token is banned.")

    def choose(self, source: str | None, target: str | None) -> tuple["Description", str]:
        """Return the description for translating from `source`, and the key for `target`.

        Its tokenizer reads Chinese in either script, and writes the one that `target` names.
        """
        source, target = self.task.completed(source, target)
        reading, writing = self.task.other_scripts(source, target)
        task = self.task.reading(reading.known if reading else source)
        if target and task.target == UNNAMED[1]:
            task = task.directed(None, target)
        language = task.language(writing.known if writing else target)
        reads_chinese = base_language(task.source) == "zh"
        tokenizer = copy(self.tokenizer) if reads_chinese or writing else self.tokenizer
        if reads_chinese:
            own = tokenizer.source
            read = reader(source or task.source, task.source, lambda c: own.id_of(c) != own.unknown)
            tokenizer.source = own.converting(Conversion(task.source, read, str))
        if reading and source:
            tags = task.sources.get(task.source, [])
            task = replace(task, source=source, sources={source: tags}, directions={})
        if writing and target:
            tokenizer.target = tokenizer.target.converting(writing)
            task, language = replace(task, targets={target: task.targets[language]}), target
        unchanged = task is self.task and tokenizer is self.tokenizer
        return self if unchanged else Description(self.config, tokenizer, task), language

    @property
    def size(self) -> str:
        config = self.config
        parameters = sum(map(math.prod, weight_shapes(config).values()))
        return (
            f"{config.encoder_layers}+{config.decoder_layers} layers of width {config.d_model}, "
            f"{config.vocab_size:,} subwords, {parameters / 1e6:.1f} million parameters"
        )
