"""Preparation turns raw pairs into what the loop needs: a recipe, a tokenizer and token ids."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhuyi.base.files import write_whole
from zhuyi.config import ModelConfig
from zhuyi.corpus.cache import cached
from zhuyi.corpus.cleaning import Report
from zhuyi.corpus.pairs import Corpora, CorpusOptions, Pair
from zhuyi.corpus.readers import find_corpora
from zhuyi.corpus.spool import Spool, spool, spool_pairs
from zhuyi.corpus.tokens import Tags, TokenStore, write_tokens
from zhuyi.errors import require
from zhuyi.store.description import MAX_LENGTH, SKILLS, Description, Task
from zhuyi.store.folder import read_description
from zhuyi.subwords.learning import FILE, learn_tokenizer, learned_tokenizer, minimum_size
from zhuyi.subwords.tokenizer import Tokenizer
from zhuyi.training.folder import CORPUS, LANGUAGES, START, VALIDATION, RunFolder, RunIdentity
from zhuyi.training.outcome import MAX_JUDGED
from zhuyi.training.preprocessing import VERSION, augment, preprocess
from zhuyi.training.recipes.auto import CorpusSize, Machine
from zhuyi.training.recipes.presets import resolve
from zhuyi.training.recipes.recipe import Recipe, Settings
from zhuyi.training.starting import adapted, starter_for

SMALL = 200_000  # pairs; with fewer, a model from nothing is far behind one from a starter
LEAST_LIMIT = 64  # source tokens that a new model accepts, however short its corpus's sentences
LETTERS_A_TOKEN = 4.5
SAMPLE = 20_000_000  # letters that the vocabulary is learned from
AUGMENTATION_SAMPLE = 5000  # pairs that show what a corpus lacks, and which words can be replaced


@dataclass(frozen=True)
class RunArguments:
    """The arguments of `zhuyi.train` that preparation needs."""

    corpus: Corpora
    valid: Corpora | None
    corpus_options: CorpusOptions
    settings: Settings
    init: Path | None
    cache: Path


@dataclass(frozen=True)
class Prepared:
    """The result of `prepare`, sent to every process. The model's description is in run/."""

    recipe: Recipe
    train: Path  # token stores
    valid: Path
    judged: list[Pair]
    init: Path | None  # the model with the first weights; see RunFolder.starting_model


@dataclass(frozen=True)
class Part:
    """The pairs of `text` for which `chosen` is true."""

    text: Spool
    chosen: NDArray[np.bool_]

    @classmethod
    def whole(cls, text: Spool) -> "Part":
        return cls(text, np.ones(text.count, bool))

    @property
    def key(self) -> tuple[str, str]:
        return self.text.digest, hashlib.sha256(self.chosen.data).hexdigest()

    def sample(self, count: int) -> Iterator[Pair]:
        rows, chosen = np.flatnonzero(self.chosen), np.zeros_like(self.chosen)
        chosen[np.random.default_rng(0).choice(rows, min(count, len(rows)), replace=False)] = True
        return self.text.pairs(chosen)


def prepare(
    arguments: RunArguments, folder: RunFolder, machine: Machine, say: Callable[[str], None]
) -> Prepared:
    cache, options, init = arguments.cache, arguments.corpus_options, arguments.init
    max_letters = arguments.settings.get("max_letters", Recipe.max_letters)
    corpus, held, earlier = find_corpora(arguments.corpus, options), None, folder.earlier_inputs()
    read = partial(spool, cache, options=options, max_letters=max_letters)
    if arguments.valid is not None:
        files = find_corpora(arguments.valid, options)
        held = read("Validation", files, begun_with=earlier.get(VALIDATION), surveyed=False)
    text = read("Corpus", corpus, valid=held, begun_with=earlier.get(CORPUS))
    for warning in text.warnings:
        logging.getLogger("zhuyi").warning(warning)
    init, first_weights = folder.starting_model(init) if init else (None, "")
    inputs = {
        LANGUAGES: f"{options.source} {options.target}",
        CORPUS: text.digest,
        VALIDATION: held.digest if held else "",
        START: first_weights,
    }
    identity = RunIdentity(inputs, arguments.settings)
    start = read_description(init) if init else None
    description: Description | None
    if stopped := folder.resume(identity):
        recipe, description = stopped
    else:
        recipe = resolve(arguments.settings, _size(text), machine, start.config if start else None)
        description = start and adapted(start, options, text.alphabet, recipe.model["dropout"])
    train, valid = (Part.whole(text), Part.whole(held)) if held else hold_out(text, recipe)
    held_out = Report("Validation, held out of those", read=int(valid.chosen.sum()))

    learned, checked = train, valid
    if description is None or description.task.knows_stand_ins:  # a run goes on as it began
        learned = _preprocessed(cache, train, options, augmented=True)
        checked = _preprocessed(cache, valid, options, augmented=False)
    if description is None:
        tokenizer = _vocabulary(cache, learned, recipe.vocab_size, machine.threads)
        task = Task(options.source, {options.target: []}, LEAST_LIMIT, SKILLS)
        config = ModelConfig(len(tokenizer.target), **recipe.model)
        description = Description(config, tokenizer, task)
    tokenizer, task = description.tokenizer, description.task
    tags = task.prefix(task.target), task.opening(task.target)
    stores = [_tokens(cache, p, tokenizer, tags, machine.threads) for p in (learned, checked)]
    if not stopped:
        # A model fails on sentences much longer than any it saw, so those are better cut.
        seen = int(TokenStore.open(stores[0]).source.lengths.max()) - 1
        limit = min(max(task.max_source_length, seen), MAX_LENGTH // 2)
        description = replace(description, task=replace(task, max_source_length=limit))
    say(f"{text.report}\n{held.report if held else held_out}")
    starter = starter_for(options.source, options.target)
    if starter and text.count < SMALL and not (start or stopped):
        say(f"With a corpus this small, --init {starter} is likely to give a far better model.")
    folder.begin(identity, recipe, description, init)
    return Prepared(recipe, stores[0], stores[1], list(valid.sample(MAX_JUDGED)), init)


def _size(text: Spool) -> CorpusSize:
    return CorpusSize(text.count + text.letters[1] / LETTERS_A_TOKEN, minimum_size([text.alphabet]))


def hold_out(text: Spool, recipe: Recipe) -> tuple[Part, Part]:
    """Split a corpus into a training part and a validation part of at most a twentieth.

    All translations of one source stay together, so that no source is in both parts.
    """
    hashes = text.source_hashes()
    sources = np.unique(hashes)
    require(len(sources) > 1, "One sentence is too few to train and validate on. Add more pairs.")
    count = max(1, round(min(1 / 20, recipe.held_out_pairs / text.count) * len(sources)))
    held = np.isin(hashes, np.random.default_rng(recipe.seed).choice(sources, count, replace=False))
    return Part(text, ~held), Part(text, held)


def _preprocessed(cache: Path, part: Part, options: CorpusOptions, augmented: bool) -> Part:
    def pairs() -> Iterator[Pair]:
        sentences = preprocess(part.text.pairs(part.chosen), options)
        if not augmented:
            return sentences
        return augment(sentences, [*preprocess(part.sample(AUGMENTATION_SAMPLE), options)])

    inputs = VERSION, part.text.key, part.key, options[:2], augmented
    return Part.whole(spool_pairs(cache, "lessons", inputs, pairs))  # as stored runs name it


def _vocabulary(cache: Path, part: Part, ceiling: int, threads: int) -> Tokenizer:
    def make(folder: Path) -> dict[str, Any]:
        count = SAMPLE * part.text.count // sum(part.text.letters)
        sentences = [sentence for pair in part.sample(count) for sentence in pair[:2]]
        if count < part.text.count:  # the sample may have missed rare characters
            sentences += part.text.alphabet
        write_whole(folder / FILE, learn_tokenizer(sentences, ceiling, threads).files[FILE])
        return {}

    entry = cached(cache, "vocabulary", (part.key, ceiling), make)
    return learned_tokenizer((entry.folder / FILE).read_bytes())


def _tokens(cache: Path, part: Part, tokenizer: Tokenizer, tags: Tags, threads: int) -> Path:
    def make(folder: Path) -> dict[str, Any]:
        count, first = write_tokens(folder, part.text.pairs(part.chosen), tokenizer, tags, threads)
        return {"unspelled": count, "first": first and f"{first.file} line {first.line}"}

    files = {name: hashlib.sha256(data).hexdigest() for name, data in tokenizer.files.items()}
    folder, facts = cached(cache, "tokens", (part.key, files, tokenizer.config, tags), make)
    if facts["unspelled"]:
        logging.getLogger("zhuyi").warning(
            f"{facts['unspelled']:,} pairs have characters that the vocabulary cannot spell, so "
            f"the model cannot learn them. The first is {facts['first']}"
        )
    return folder.absolute()
