"""Preparation turns raw pairs into what the loop needs: a recipe, a tokenizer and token ids."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from zhuyi.base.files import write_whole
from zhuyi.config import ModelConfig
from zhuyi.corpus.cache import cached
from zhuyi.corpus.cleaning import Report
from zhuyi.corpus.pairs import Corpora, CorpusOptions, Pair
from zhuyi.corpus.spool import Spool, spool, spool_pairs
from zhuyi.corpus.tokens import TokenStore, write_tokens
from zhuyi.errors import require
from zhuyi.store.description import MAX_LENGTH, SKILLS, Description, Direction, Task
from zhuyi.store.folder import read_description
from zhuyi.store.replay import read_replay
from zhuyi.subwords.learning import FILE, learn_tokenizer, learned_tokenizer, minimum_size
from zhuyi.subwords.tokenizer import Tokenizer
from zhuyi.training.directions import Languages, corpora_by_target, with_directions
from zhuyi.training.folder import CORPUS, LANGUAGES, MIX, START, VALIDATION, RunFolder, RunIdentity
from zhuyi.training.outcome import MAX_JUDGED
from zhuyi.training.parts import Part, hold_out
from zhuyi.training.preprocessing import VERSION, augment, preprocess
from zhuyi.training.recipes.auto import Machine
from zhuyi.training.recipes.presets import resolve
from zhuyi.training.recipes.recipe import Recipe, Settings
from zhuyi.training.replay import REPLAY_SHARE, share_of
from zhuyi.training.rules import learn_rules, with_rules_off
from zhuyi.training.sizing import corpus_size
from zhuyi.training.starting import adapted, starter_for

SMALL = 200_000  # pairs; with fewer, a model from nothing is far behind one from a starter
LEAST_LIMIT = 64  # source tokens that a new model accepts, however short its corpus's sentences
SAMPLE = 20_000_000  # letters that the vocabulary is learned from
AUGMENTATION_SAMPLE = 5000  # pairs that show what a corpus lacks, and which words can be replaced

Parts = dict[Direction, Part]


@dataclass(frozen=True)
class RunArguments:
    """The arguments of `zhuyi.train` that preparation needs."""

    corpus: Corpora
    valid: Corpora | None
    languages: Languages
    corpus_options: list[CorpusOptions]  # for each target language
    settings: Settings
    init: Path | None
    cache: Path
    weights: list[float]  # of the corpora, or [] if all count alike


@dataclass(frozen=True)
class Prepared:
    """The result of `prepare`, sent to every process. The model's description is in run/."""

    recipe: Recipe
    train: Path  # token stores
    valid: Path
    judged: dict[Direction, list[Pair]]
    init: Path | None  # the model with the first weights; see RunFolder.starting_model


def prepare(
    arguments: RunArguments, folder: RunFolder, machine: Machine, say: Callable[[str], None]
) -> Prepared:
    cache, languages, init = arguments.cache, arguments.languages, arguments.init
    texts, helds = _read(arguments, folder.earlier_inputs())
    init, first_weights = folder.starting_model(init) if init else (None, "")
    inputs = {
        LANGUAGES: languages.key,
        CORPUS: " ".join(text.digest for text in texts),
        VALIDATION: " ".join(held.digest for held in helds if held),
        START: first_weights,
        MIX: ",".join(f"{weight:g}" for weight in arguments.weights),
    }
    identity = RunIdentity(inputs, arguments.settings)
    start = read_description(init) if init else None
    alphabet = "".join(sorted({letter for text in texts for letter in text.alphabet}))
    general = {direction: read_replay(init, direction) for direction in languages.directions}
    description: Description | None
    if stopped := folder.resume(identity):
        recipe, description = stopped
    else:
        size = corpus_size(texts, languages, arguments.weights, anew=not start)
        given = {"replay_share": REPLAY_SHARE * any(general.values())} | arguments.settings
        recipe = resolve(given, size, machine, start.config if start else None)
        require(
            any(general.values()) or not recipe.replay_share,
            "replay_share needs --init with a starter for these languages, or a model from one.",
        )
        description = start and adapted(start, languages, alphabet, recipe.model["dropout"])
    train, valid, reports = _split(texts, helds, arguments, recipe)
    replay = {each: share_of(general[each], train[each], recipe.replay_share) for each in train}
    if count := sum(map(len, replay.values())):
        reports.append(f"A pass also replays {count:,} of the starter's pairs, to keep its range.")

    new = Task(languages.source, {languages.targets[0]: []}, LEAST_LIMIT, SKILLS)
    task = description.task if description else new
    if not stopped:  # a run goes on as it began
        task = with_rules_off(task, learn_rules(cache, train, description, recipe.vocab_size))
    learned, checked, off = train, valid, task.rules_off
    if task.knows_stand_ins or off:
        learned = _preprocessed(cache, train, off, replay, augmented=True)
        checked = _preprocessed(cache, valid, off, {}, augmented=False)
    if description is None:
        forward = [*learned.values()][: len(texts)]  # the reverse has the same sentences
        ceiling = recipe.vocab_size - languages.tag_count
        added = {c for part in forward for c in part.text.alphabet} - {*alphabet}  # by augmentation
        ceiling = max(ceiling, min(ceiling + len(added), minimum_size([alphabet, *added])))
        tokenizer = _vocabulary(cache, forward, ceiling, machine.threads)
        task, tokenizer = with_directions(task, tokenizer, languages.directions)
        config = ModelConfig(len(tokenizer.target), **recipe.model)
        description = Description(config, tokenizer, task)
    stores = [_tokens(cache, parts, description, machine.threads) for parts in (learned, checked)]
    if not stopped:
        # A model fails on sentences much longer than any it saw, so those are better cut.
        seen = int(TokenStore.open(stores[0]).source.lengths.max()) - 1
        limit = min(max(task.max_source_length, seen), MAX_LENGTH // 2)
        description = replace(description, task=replace(task, max_source_length=limit))
    if off:
        reports.append(f"Rules for ordinary text that do not fit, and are off: {', '.join(off)}.")
    say("\n".join(reports))
    starter = starter_for(*languages.directions[0])
    if starter and sum(text.count for text in texts) < SMALL and not (start or stopped):
        say(f"With a corpus this small, --init {starter} is likely to give a far better model.")
    folder.begin(identity, recipe, description, init)
    judged = {direction: list(part.sample(MAX_JUDGED)) for direction, part in valid.items()}
    return Prepared(recipe, stores[0], stores[1], judged, init)


def _read(
    arguments: RunArguments, earlier: dict[str, str]
) -> tuple[list[Spool], list[Spool | None]]:
    """Return the corpus for each target language, and the validation corpus if one was given."""
    options, texts = arguments.corpus_options, []
    max_letters = arguments.settings.get("max_letters", Recipe.max_letters)
    corpora = corpora_by_target(arguments.corpus, options)
    valid = None if arguments.valid is None else corpora_by_target(arguments.valid, options)
    helds: list[Spool | None] = [None] * len(options)
    for i, each in enumerate(options):
        read = partial(spool, arguments.cache, options=each, max_letters=max_letters)
        began = {key: "".join(digests.split()[i : i + 1]) for key, digests in earlier.items()}
        which = f" for {each.target}" if len(options) > 1 else ""
        if valid:
            begun_with = began.get(VALIDATION)
            helds[i] = read(f"Validation{which}", valid[i], begun_with=begun_with, surveyed=False)
        text = read(f"Corpus{which}", corpora[i], valid=helds[i], begun_with=began.get(CORPUS))
        for warning in text.warnings:
            logging.getLogger("zhuyi").warning(warning)
        texts.append(text)
    return texts, helds


def _split(
    texts: list[Spool], helds: list[Spool | None], arguments: RunArguments, recipe: Recipe
) -> tuple[Parts, Parts, list[str]]:
    """Return each direction's pairs for training and for validation, and reports on them."""
    train, valid, reports = Parts(), Parts(), []
    languages, weights = arguments.languages, arguments.weights
    for direction, text, held in zip(languages.directions, texts, helds, strict=False):
        parts = (Part.whole(text), Part.whole(held)) if held else hold_out(text, recipe)
        train[direction], valid[direction] = parts
        held_out = Report("Validation, held out of those", read=int(parts[1].chosen.sum()))
        reports += [text.report, held.report if held else str(held_out)]
        if weights:
            train[direction] = parts[0].weighted(weights, recipe.seed)
            shares = (f"{n:,} pairs × {w:g}" for n, w in zip(text.counts, weights, strict=True))
            reports.append(f"A pass has {', '.join(shares)}.")
    for source, target in languages.directions[len(texts) :]:
        for each in train, valid:
            each[source, target] = replace(each[target, source], swapped=True)
    return train, valid, reports


def _preprocessed(
    cache: Path,
    parts: Parts,
    rules_off: list[str],
    replay: dict[Direction, list[Pair]],
    augmented: bool,
) -> Parts:
    def pairs(part: Part, replayed: list[Pair], options: CorpusOptions) -> Iterator[Pair]:
        sentences = preprocess(chain(part.pairs(), replayed), options, rules_off)
        if not augmented:
            return sentences
        sample = preprocess(part.sample(AUGMENTATION_SAMPLE), options, rules_off)
        return augment(sentences, [*sample], rules_off)

    done = Parts()
    for direction, part in parts.items():
        replayed = replay.get(direction, [])
        inputs = VERSION, part.text.key, part.key, direction, augmented, *rules_off, *replayed
        make = partial(pairs, part, replayed, CorpusOptions(*direction))
        done[direction] = Part.whole(spool_pairs(cache, "lessons", inputs, make))  # a stored name
    return done


def _vocabulary(cache: Path, parts: list[Part], ceiling: int, threads: int) -> Tokenizer:
    def make(folder: Path) -> dict[str, Any]:
        sentences: list[str] = []
        for part in parts:
            count = SAMPLE // len(parts) * part.text.count // sum(part.text.letters)
            sentences += [sentence for pair in part.sample(count) for sentence in pair[:2]]
            if count < part.text.count:  # the sample may have missed rare characters
                sentences += part.text.alphabet
        write_whole(folder / FILE, learn_tokenizer(sentences, ceiling, threads).files[FILE])
        return {}

    entry = cached(cache, "vocabulary", (*(part.key for part in parts), ceiling), make)
    return learned_tokenizer((entry.folder / FILE).read_bytes())


def _tokens(cache: Path, parts: Parts, description: Description, threads: int) -> Path:
    """Return the folder of one token store with every direction's pairs, each after its tags."""
    tokenizer, tags = description.tokenizer, []
    for direction in parts:
        chosen, language = description.choose(*direction)
        tags.append((chosen.task.prefix(language), chosen.task.opening(language)))

    def make(folder: Path) -> dict[str, Any]:
        tagged = zip((part.pairs() for part in parts.values()), tags, strict=True)
        count, first = write_tokens(folder, tagged, tokenizer, threads)
        return {"unspelled": count, "first": first and f"{first.file} line {first.line}"}

    files = {name: hashlib.sha256(data).hexdigest() for name, data in tokenizer.files.items()}
    inputs = *(part.key for part in parts.values()), files, tokenizer.config, *tags
    folder, facts = cached(cache, "tokens", inputs, make)
    if facts["unspelled"]:
        logging.getLogger("zhuyi").warning(
            f"{facts['unspelled']:,} pairs have characters that the vocabulary cannot spell, so "
            f"the model cannot learn them. The first is {facts['first']}"
        )
    return folder.absolute()
