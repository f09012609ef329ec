"""zhuyi.train: a whole run, from raw text to a model folder."""

import hashlib
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from zhuyi.cards import model_card, quoted_card
from zhuyi.corpus.pairs import Corpora, Reading
from zhuyi.corpus.tokens import TokenStore
from zhuyi.evaluation import Scores
from zhuyi.hardware import thread_count
from zhuyi.model import Transformer
from zhuyi.runtime import find_device, set_weights, torch_threads, weights_of
from zhuyi.store import WEIGHTS, Description, open_model, save_model
from zhuyi.text.languages import check_code
from zhuyi.training import preparation
from zhuyi.training.batches import Batches
from zhuyi.training.checkpoints import Checkpoints
from zhuyi.training.folder import RECIPE, Request, RunFolder
from zhuyi.training.loop import Loop
from zhuyi.training.outcome import Judge, choose_weights, summary
from zhuyi.training.preparation import Text
from zhuyi.training.presets import has_budget
from zhuyi.training.process import keeping_freed_memory
from zhuyi.training.progress import Progress, duration
from zhuyi.training.recipe import BUDGETS, Recipe, gather_settings

PathLike = str | os.PathLike[str]

FINISHING_SECONDS = 4  # about what the last validation and saving take


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    description: Description
    train: TokenStore
    valid: TokenStore
    judge: Judge
    init: Path | None


def train(
    corpus: Corpora,
    *,
    source: str,
    target: str,
    out: PathLike,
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
) -> Path:
    """Train a translator from `source` to `target`, and return its folder, `out`.

    The arguments are the flags of `zhuyi train`, with `settings` for `--set`. Progress goes to
    standard error. Ctrl-C saves and raises KeyboardInterrupt; the same call then resumes.
    """
    started, languages = time.monotonic(), (source, target)
    for code in languages:
        check_code(code)
    flags = {"minutes": minutes, "steps": steps, "epochs": epochs, "preset": preset, "seed": seed}
    flags = {key: value for key, value in flags.items() if value is not None}
    given = gather_settings(config, {**flags, **(settings or {})})
    place, threads = find_device(device or "cpu"), thread_count(threads)
    folder = RunFolder(Path(out))
    folder.check_usable()
    progress = Progress(folder.path / "log.jsonl")
    start, init = (None, None) if init is None else (open_model(init)[0], Path(init))

    reading = Reading(source, target, encoding, columns)
    text, held = preparation.read_texts(
        corpus, valid, reading, given.get("max_letters", Recipe.max_letters)
    )
    request = Request(_inputs(languages, text, held, init), given)

    recipe, description = folder.resume(request) or (
        preparation.choose_recipe(given, text, start),
        None,
    )
    if held is None:
        text, held = preparation.hold_out(text, recipe)
    if description is None and start is not None:
        description = preparation.describe_tuned(recipe, start, *languages)
    description = description or preparation.describe_new(recipe, text, *languages, threads)
    stores = [part.tokenize(description) for part in (text, held)]
    progress.say(f"{text.report}\n{held.report}")
    if not has_budget(given):
        reason = "from the corpus's size" if recipe.preset == "auto" else "as in the paper"
        progress.say(f"No budget was given, so it is {_budget(recipe)}, {reason}.")
    judge = Judge(folder.path / "model", held.pairs, threads)
    job = Job(recipe, description, stores[0], stores[1], judge, init)
    del text

    with (
        folder.claim(request, recipe, description),
        keeping_freed_memory(),
        torch_threads(threads),
        torch.random.fork_rng(devices=[]),
        torch.enable_grad(),
    ):
        _finish(job, *_fit(job, folder, place, progress, started), folder.out)
    return folder.out


def _inputs(
    languages: tuple[str, str], text: Text, held: Text | None, init: Path | None
) -> dict[str, str]:
    weights = ""
    if init is not None:
        with (init / WEIGHTS).open("rb") as file:
            weights = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "the languages": " ".join(languages),
        "the corpus": text.digest(),
        "the validation corpus": held.digest() if held else "",
        "the model to start from": weights,
    }


def _budget(recipe: Recipe) -> str:
    key = next(key for key in BUDGETS if getattr(recipe, key))
    amount = getattr(recipe, key)
    return f"{amount:,.10g} {key[:-1] if amount == 1 else key}"


def _fit(
    job: Job, folder: RunFolder, device: torch.device, progress: Progress, started: float
) -> tuple[Loop, Scores | None]:
    """Also returns the validation scores before any fine-tuning."""
    recipe, start_token = job.recipe, job.description.tokenizer.config.start
    torch.manual_seed(recipe.seed)
    model = Transformer(job.description.config).to(device)
    progress.say(f"Model: {job.description.size}.")
    progress.say(
        f"Recipe: {recipe.preset}, for {_budget(recipe)}, with {recipe.optimizer} and batches of "
        f"{recipe.batch_tokens:,} tokens. All of it is in {folder.out / RECIPE}."
    )
    sizes = recipe.batch_tokens, recipe.micro_batch_tokens
    batches, valid = (
        Batches(s, *sizes, recipe.seed, start_token, device) for s in (job.train, job.valid)
    )
    before = None
    if job.init is not None:
        set_weights(model, open_model(job.init)[1].read)
        before = job.judge.scores(weights_of(model))
        progress.record("before", **vars(before))
        progress.say(f"Validation before fine-tuning: {summary(before)}.")
    loop = Loop(model, recipe, batches, valid, Checkpoints(folder.path), progress)
    progress.record("start", step=loop.state.step, pairs=len(job.train.source.lengths))
    if loop.state.step:
        progress.say(f"Resuming after step {loop.state.step}.")
    loop.run(overhead=time.monotonic() - started + FINISHING_SECONDS)
    return loop, before


def _finish(job: Job, loop: Loop, before: Scores | None, out: Path) -> None:
    state, progress = loop.state, loop.progress
    outcome = choose_weights(state, loop.checkpoints, job.judge)
    facts = {
        "Model": job.description.size,
        "Training": f"{len(job.train.source.lengths):,} pairs, {state.step:,} steps, "
        f"{duration(state.seconds)}; the settings are in `{RECIPE}`",
        "Kept": str(outcome),
        "Validation": f"{summary(outcome.scores)}; `{outcome.scores.signature}`",
    }
    card = model_card(job.description.task, "trained with", facts)
    card += (
        "\nIt knows the kind of text that it was trained on, and can repeat parts of that text.\n"
    )
    if job.init is not None:
        card += quoted_card(job.init, "Fine-tuned from")
    save_model(out, job.description, loop.checkpoints.average(outcome.steps), card)
    progress.record("finish", kept=outcome.steps, skipped=state.skipped, **vars(outcome.scores))
    after = " after fine-tuning" if job.init else ""
    progress.say(f"Validation{after}: {summary(outcome.scores)}.\nSaved {outcome} in {out}.")
    if before and outcome.scores.chrf < before.chrf:
        progress.say(
            f"That is worse than {job.init} was. Try a lower learning_rate, or more pairs."
        )
