"""zhuyi.train: a whole run, from raw text to a model folder."""

import logging
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch

from zhuyi.base.checks import check_value
from zhuyi.base.files import write_whole
from zhuyi.base.hardware import thread_count
from zhuyi.corpus.pairs import Corpora, CorpusOptions
from zhuyi.corpus.readers import corpus_names
from zhuyi.corpus.tokens import TokenStore
from zhuyi.engines.devices import best_device, find_device, torch_threads
from zhuyi.errors import require
from zhuyi.interop.fetching import fetch_model
from zhuyi.model import Transformer
from zhuyi.store.cards import model_card, quoted_card
from zhuyi.store.description import Description
from zhuyi.store.folder import open_model, read_description, save_model
from zhuyi.store.parameters import set_weights, weights_of
from zhuyi.store.replay import REPLAY
from zhuyi.store.weights import Floats
from zhuyi.training.checkpoints import Checkpoints, State
from zhuyi.training.directions import Languages
from zhuyi.training.folder import RECIPE, RunFolder
from zhuyi.training.learner import Learner, scale_start
from zhuyi.training.loop import Loop
from zhuyi.training.outcome import (
    Judge,
    Outcome,
    ScoresByDirection,
    choose_weights,
    overall,
    summary,
)
from zhuyi.training.parts import checked_weights
from zhuyi.training.preparation import Prepared, RunArguments, prepare
from zhuyi.training.process import keeping_freed_memory
from zhuyi.training.progress import Progress, duration
from zhuyi.training.recipes.auto import has_budget
from zhuyi.training.recipes.recipe import Recipe, gather_settings
from zhuyi.training.speed import ThisMachine
from zhuyi.training.starting import FirstWeights
from zhuyi.training.team import Team, joined, local_place

PathLike = str | os.PathLike[str]

USELESS_BLEU, USELESS_CHRF = 3, 25  # below both, outputs share only common words with references


def train(
    corpus: Corpora,
    *,
    source: str,
    target: str | Sequence[str],
    out: PathLike,
    both_ways: bool = False,
    weights: str | Sequence[float] | None = None,
    valid: Corpora | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    epochs: float | None = None,
    preset: str | None = None,
    init: PathLike | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    device: str | None = None,
    threads: int | None = None,
    encoding: str = "utf-8",
    columns: str | None = None,
    cache: PathLike | None = None,
    _started: float | None = None,  # when the command began, by time.monotonic
) -> Path:
    """Train a translator from `source` to `target`, and return its folder, `out`.

    The arguments are the flags of `zhuyi train`, with `settings` for `--set`. Progress goes to
    standard error. Ctrl-C saves and raises KeyboardInterrupt; the same call then resumes.
    """
    started = _started or time.monotonic()
    languages = Languages.named(source, target, check_value("both_ways", both_ways, bool))
    flags = {"minutes": minutes, "steps": steps, "epochs": epochs, "preset": preset, "seed": seed}
    flags = {key: value for key, value in flags.items() if value is not None}
    given = gather_settings(config, {**flags, **(settings or {})})
    corpora = corpus_names(corpus)
    mix = checked_weights(weights, len(corpora))
    if init is not None:
        open_model(init := fetch_model(init))
    folder = RunFolder(Path(out), Path(cache) if cache else None)
    options = [CorpusOptions(source, code, encoding, columns) for code in languages.targets]
    prepared_in = Path(cache or folder.cache)
    arguments = RunArguments(corpora, valid, languages, options, given, init, prepared_in, mix)
    place = _device(device)
    threads = max(1, thread_count(None) // local_place()[1]) if threads is None else threads
    threads = thread_count(threads)

    with ExitStack() as stack:
        team = stack.enter_context(joined(place))
        stack.enter_context(torch_threads(threads))
        stack.enter_context(torch.random.fork_rng(devices=[]))
        stack.enter_context(torch.enable_grad())
        progress = stack.enter_context(closing(Progress(folder.path if team.leads else None)))
        if given.get("tensorboard"):
            progress.use_tensorboard()
        machine = ThisMachine(place, threads, team.size)

        def lead() -> Prepared:
            stack.enter_context(folder.claim())
            return prepare(arguments, folder, machine, progress.say)

        prepared = team.from_leader(lead)
        stack.enter_context(keeping_freed_memory())
        _train(arguments, prepared, folder, machine, team, progress, started)
    return folder.out


def _device(name: str | None) -> torch.device:
    """Return the named device, or else the best. Under torchrun, each process has its own GPU."""
    name = str(name or best_device())
    require(
        not name.startswith("cuda:") or local_place()[1] == 1,
        f"The processes of a machine cannot share {name}. Give --device cuda.",
    )
    device = find_device(f"cuda:{local_place()[0]}" if name == "cuda" else name)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    return device


def _train(
    arguments: RunArguments,
    prepared: Prepared,
    folder: RunFolder,
    machine: ThisMachine,
    team: Team,
    progress: Progress,
    started: float,
) -> None:
    require(
        folder.path.is_dir() and prepared.train.is_dir(),
        f"Process {team.rank} cannot see {folder.path} or {prepared.train}. "
        "Put --out and --cache on a disk that every machine shares.",
    )
    recipe, description = prepared.recipe, read_description(folder.model)
    torch.manual_seed(recipe.seed)
    model = Transformer(description.config).to(machine.device)
    scale_start(model, recipe.init_scale)
    stores = TokenStore.open(prepared.train), TokenStore.open(prepared.valid)
    learner = Learner(model, recipe, description.tokenizer, stores, team, machine.threads)
    if not has_budget(arguments.settings):
        reason = "from the corpus's size" if recipe.preset == "auto" else "as in the paper"
        progress.say(f"No budget was given, so it is {recipe.budget}, {reason}.")
    progress.say(f"Machine: {machine.describe(learner.step.name)}.\nModel: {description.size}.")
    progress.say(f"Recipe: {_in_short(recipe)}. All of it is in {folder.out / RECIPE}.")

    judge = Judge(folder.model, prepared.judged, machine.threads, str(machine.device))
    before, origin = None, ""
    first = FirstWeights(prepared.init, description.config) if prepared.init else None
    if first:
        set_weights(model, first.read)
        origin = quoted_card(first.folder, "Fine-tuned from")
        before = team.from_leader(lambda: judge.scores(weights_of(model)))
        progress.record("before", **vars(overall(before)))
        progress.say(f"Validation before fine-tuning: {summary(before)}.")
    elif arguments.init:
        origin = quoted_card(arguments.init, "Fine-tuned from an earlier version of")
        progress.say("The starter has changed since this run began, so keep_share is not applied.")
    loop, pairs = Loop(learner, Checkpoints(folder.path), progress), len(stores[0].source)
    progress.record("start", step=loop.state.step, pairs=pairs)
    if loop.state.step:
        progress.say(f"Resuming after step {loop.state.step}.")
    loop.run(overhead=time.monotonic() - started)
    # Windows and network disks cannot delete the token files while any process has them mapped.
    learner.release_corpus()
    del stores
    team.totals([0])

    def last_weights(steps: list[int]) -> dict[str, Floats]:
        mean = loop.checkpoints.average(steps)
        return first.blended(mean, recipe.keep_share) if first and recipe.keep_share else mean

    def finish() -> None:
        outcome = choose_weights(loop.state, last_weights, judge)
        weights = last_weights(outcome.steps)
        card = _card(description, loop.state, outcome, pairs) + origin
        # A model is passed around, and the text that it was trained on may be private.
        shutil.rmtree(cache := folder.cache, ignore_errors=True)
        if cache.exists():
            progress.say(f"Could not delete {cache}, which holds your corpus. Do so yourself.")
        if first and recipe.replay_share:  # for the next fine-tuning
            write_whole(folder.out / REPLAY, (first.folder / REPLAY).read_bytes())
        save_model(folder.out, description, weights, card)
        scores = vars(overall(outcome.scores))
        progress.record("finish", kept=outcome.steps, skipped=loop.state.skipped, **scores)
        _sum_up(progress, outcome, before, pairs, folder.out)

    team.from_leader(finish)


def _in_short(recipe: Recipe) -> str:
    shown = ["dropout", "token_dropout", "weight_decay", "keep_share", "replay_share"]
    values = [f", {key} {value:g}" for key in shown if (value := recipe.settings()[key])]
    return (
        f"{recipe.preset}, for {recipe.budget}, with {recipe.optimizer} at a rate of "
        f"{recipe.learning_rate:.2g}, batches of {recipe.batch_tokens:,} tokens{''.join(values)}"
    )


def _card(description: Description, state: State, outcome: Outcome, pairs: int) -> str:
    facts = {
        "Model": description.size,
        "Training": f"{pairs:,} pairs, {state.step:,} steps, {duration(state.seconds)}; "
        f"the settings are in `{RECIPE}`",
        "Kept": str(outcome),
        "Validation": f"{summary(outcome.scores)}; `{overall(outcome.scores).signature}`",
    }
    caveat = "It knows the kind of text that it was trained on, and can repeat parts of that text."
    return f"{model_card(description.task, 'trained with', facts)}\n{caveat}\n"


def _sum_up(
    progress: Progress, outcome: Outcome, before: ScoresByDirection | None, pairs: int, out: Path
) -> None:
    after = " after fine-tuning" if before else ""
    progress.say(f"Validation{after}: {summary(outcome.scores)}.\nSaved {outcome} in {out}.")
    if any(s.chrf < USELESS_CHRF and s.bleu < USELESS_BLEU for s in outcome.scores.values()):
        logging.getLogger("zhuyi").warning(
            "with that validation score the model is of no use. The likely causes: too few pairs "
            f"(it had {pairs:,}; tens of thousands are usual), too little training, sides that do "
            "not translate each other, or validation text of another kind. `zhuyi corpus` checks "
            "the text, and --init starts from a model that already translates"
        )
    if before and overall(outcome.scores).chrf < overall(before).chrf:
        progress.say("That is worse than before. Try a lower learning_rate, or more pairs.")
