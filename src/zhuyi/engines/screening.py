"""Fitting a screen to a model.

The decoder's states fill few of their directions, so they are whitened before the rank is cut. They
come from the model's own translations: of its folder's sentences, if any, and of random words.
"""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi import _native
from zhuyi.engines.screen import open_screen
from zhuyi.search.stepper import Ids, LogProbs
from zhuyi.store.checksums import Tensors, serialize
from zhuyi.store.description import Description
from zhuyi.store.tensors import TensorFile
from zhuyi.store.weights import Floats, in_int8

SENTENCES, HELD_OUT, STEPS = 256, 48, 16
CANDIDATES = 32  # at each step, which count towards being common
MOST_COMMON = 2048
# The least rank, unless half of the width is less. At 48 a starter loses the best token in one step
# of ten on everyday text, which steps on random words do not show.
LEAST_RANK = 96
LEAST_AGREEMENT = 0.99  # on the best token of held-out steps, or the screen is not used
# Nats by which a guess may be behind the best logit and still be checked: after a fit to random
# words, and to real sentences. Both were chosen on validation text.
REACH = {False: 10.5, True: 6.0}
# A guess is raised by this many standard deviations of its error, so doubtful ones get checked.
OPTIMISM = 2.5
PANEL, BLOCK = 16, 256
LEFT_OUT = -1e30


class _Walk(NamedTuple):
    """The decoder's steps as it translates, sampling each next token."""

    sources: list[list[int]]
    inputs: Ids  # [step, sentence]
    candidates: Ids  # [step, sentence, candidate]
    log_probs: LogProbs  # likewise
    states: Floats  # [step, sentence, d_model]


def fit_screen(
    engine: _native.Engine, model: _native.Model, description: Description, sentences: list[str]
) -> bytes:
    """Return the file for `open_screen`. It has no tensors if no rank is good enough."""
    random, config = np.random.default_rng(0), description.config
    sources = _sources(description, sentences, random)
    held = _walk(engine, description, sources[:HELD_OUT], random)
    walk = _walk(engine, description, sources[HELD_OUT:], random)
    chances = np.exp(walk.log_probs.ravel() / 2)
    counts = np.bincount(walk.candidates.ravel(), chances, config.vocab_size)
    counts[description.tokenizer.config.end] = counts.max() + 1
    common = np.argsort(-counts, kind="stable")[: min(config.vocab_size // 10, MOST_COMMON)]

    def content(fit: Tensors, rest_weight: float) -> bytes:
        rest = {"common": common, "rest_weight": [rest_weight], "reach": [REACH[bool(sentences)]]}
        return serialize(
            {**fit, **{name: np.array(each, np.float32) for name, each in rest.items()}}
        )

    def replay(fit: Tensors, rest_weight: float) -> tuple[Ids, LogProbs]:
        file = TensorFile(Path("the screen"), content(fit, rest_weight))
        screen = open_screen(file, model, description)
        return _replay(_native.Stepper(engine, screen), held)

    for fit in _fits(model.output, walk.states.reshape(-1, config.d_model), counts, common):
        best, with_rest = replay(fit, 1)
        if (same := best == held.candidates[..., 0]).mean() >= LEAST_AGREEMENT:
            # Shares of the softmax's true sum: that of the real logits, and with the guesses'.
            exact = held.log_probs[..., 0]
            real, both = (np.exp(exact - x)[same] for x in (replay(fit, 0)[1], with_rest))
            return content(fit, np.clip((1 - real).sum() / max((both - real).sum(), 1e-6), 0, 100))
    return serialize({})


def _sources(
    description: Description, sentences: list[str], random: np.random.Generator
) -> list[list[int]]:
    """Return sentences' beginnings, and then random ids that follow Zipf's law as real ones do."""
    task, vocabulary, count = description.task, description.tokenizer.source, SENTENCES + HELD_OUT
    texts = [vocabulary.encode(text)[:STEPS] for text in sentences[: count * 4 // 5]]
    while len(texts) < count:
        ids = 100 * (1 + len(vocabulary) / 100) ** random.random(random.integers(4, 16)) - 100
        texts.append(ids.astype(int).tolist())
    end = description.tokenizer.config.source_end
    return [[*task.prefix(to), *ids, end] for ids, to in zip(texts, cycle(task.targets))]


def _walk(
    engine: _native.Engine,
    description: Description,
    sources: list[list[int]],
    random: np.random.Generator,
) -> _Walk:
    special, count = description.tokenizer.config, len(sources)
    stepper, rows = _native.Stepper(engine), np.arange(count, dtype=np.int32)
    stepper.admit(sources)
    tokens, steps = np.full_like(rows, special.start), []
    for _ in range(STEPS):
        candidates, log_probs, states = stepper.observe(tokens, rows, CANDIDATES)
        steps.append((tokens, candidates, log_probs, states))
        drawn = log_probs + random.gumbel(size=log_probs.shape)
        tokens = candidates[rows, np.where(candidates == special.end, -np.inf, drawn).argmax(1)]
    return _Walk(sources, *map(np.array, zip(*steps, strict=True)))


def _replay(stepper: _native.Stepper, walk: _Walk) -> tuple[Ids, LogProbs]:
    """Repeat a walk's steps, and return the best token of each with its log-probability."""
    stepper.admit(walk.sources)
    rows = np.arange(len(walk.sources), dtype=np.int32)
    best, log_probs = zip(*(stepper.step(tokens, rows, 1) for tokens in walk.inputs), strict=True)
    return np.array(best)[..., 0], np.array(log_probs)[..., 0]


def _fits(
    output: _native.Matrix, states: Floats, counts: NDArray[Any], common: NDArray[Any]
) -> Iterator[Tensors]:
    """Yield low-rank copies of the output layer at rising ranks, reading it block by block."""
    width, mean, covariance = states.shape[1], states.mean(0), np.cov(states.T)
    variances = covariance.diagonal()
    unseen = np.diag(variances / 50 + variances.mean() / 1000 + 1e-12)  # what the walk never showed
    whitening = np.linalg.cholesky(covariance + unseen)
    bias = np.array(output.bias, np.float32)
    bias[common] = LEFT_OUT
    blocks = [np.s_[first : first + BLOCK] for first in range(0, len(bias), BLOCK)]
    importance = ((counts + 0.02) ** 0.25 * (bias > LEFT_OUT / 2)).astype(np.float32)
    gram = np.zeros((width, width))
    for block in blocks:
        weights = output.read(block.start, BLOCK) * importance[block, None]
        gram += weights.T @ weights
    directions = np.linalg.eigh(whitening.T @ gram @ whitening)[1][:, ::-1]
    onward = (whitening @ directions).astype(np.float32)
    for rank in sorted({min(max(width // 4, LEAST_RANK), width // 2), width // 2}):
        rank = PANEL * -(-rank // PANEL)
        down = np.linalg.solve(whitening.T, directions[:, :rank]).T.astype(np.float32)
        parts = [_up(output.read(b.start, BLOCK), bias[b], onward, rank, mean) for b in blocks]
        up = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        yield {"down.weight": down, "down.bias": -down @ mean, **up}


def _up(weights: Floats, bias: Floats, onward: Floats, rank: int, mean: Floats) -> Tensors:
    """Return one block of the `up` matrix, padded and in the engine's order of columns."""
    missing, order = BLOCK - len(bias), np.arange(BLOCK).reshape(PANEL, PANEL).T.ravel()
    kept, cut = np.split(weights @ onward, [rank], axis=1)
    raised = bias + OPTIMISM * np.linalg.norm(cut, axis=1)
    reduced = np.pad(kept, ((0, missing), (0, 0)))
    at_mean = np.pad(weights @ mean + raised, (0, missing), constant_values=LEFT_OUT)
    return in_int8({"up.weight": reduced[order], "up.bias": at_mean[order]})
