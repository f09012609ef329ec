"""Fitting a screen to a model.

The decoder's states fill few of their directions, so they are whitened before the rank is cut. They
come from the model's own translations of random words, which serve nearly as well as real text.
"""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from zhuyi import _native
from zhuyi.engines.screen import Fit
from zhuyi.search.stepper import Ids, LogProbs
from zhuyi.store.description import Description
from zhuyi.store.weights import SCALES, Floats, in_int8

SENTENCES, HELD_OUT, STEPS = 256, 48, 16
CANDIDATES = 32  # at each step, which count towards being common
LEAST_AGREEMENT = 0.98  # on the best token of held-out steps, or the screen is not used
PANEL, BLOCK = 16, 256
LEFT_OUT = -1e30


class _Walk(NamedTuple):
    sources: list[list[int]]
    inputs: Ids  # [step, sentence]
    candidates: Ids  # [step, sentence, candidate]
    log_probs: LogProbs  # likewise
    states: Floats  # [step, sentence, d_model]


def fit_screen(
    engine: _native.Engine, model: _native.Model, bias: Floats, description: Description
) -> Fit | None:
    """`bias` is the output layer's. None if no rank is good enough."""
    random, config = np.random.default_rng(0), description.config
    walk, held = (_walk(engine, description, n, random) for n in (SENTENCES, HELD_OUT))
    chances = np.exp(walk.log_probs.ravel() / 2)
    counts = np.bincount(walk.candidates.ravel(), chances, config.vocab_size)
    counts[description.tokenizer.config.end] = np.inf
    common = np.argsort(-counts, kind="stable")[: min(config.vocab_size // 10, 2048)]
    states = walk.states.reshape(-1, config.d_model)
    for fit in _fits(model.output, bias, states, common.astype(np.int32)):
        best, with_rest = _replay(engine, fit.screen(model, description), held)
        if (same := best == held.candidates[..., 0]).mean() >= LEAST_AGREEMENT:
            bare = fit._replace(rest_weight=np.float32([0])).screen(model, description)
            # The parts of the softmax's sum: what the screen makes itself, and what it guesses.
            real = held.log_probs[..., 0]
            made, both = (
                np.exp(real - x)[same] for x in (_replay(engine, bare, held)[1], with_rest)
            )
            weight = (1 - made).sum() / max((both - made).sum(), 1e-6)
            return fit._replace(rest_weight=np.float32([weight]).clip(0, 100))
    return None


def _walk(
    engine: _native.Engine, description: Description, count: int, random: np.random.Generator
) -> _Walk:
    """Vocabularies list common pieces first, so ids are drawn as by Zipf's law."""
    task, special, size = (
        description.task,
        description.tokenizer.config,
        len(description.tokenizer.source),
    )
    sources = []
    for language in islice(cycle(task.targets), count):
        ids = 300 * (1 + size / 300) ** random.random(random.integers(4, 16)) - 300
        sources.append([*task.prefix(language), *ids.astype(int).tolist(), special.source_end])
    stepper, rows = _native.Stepper(engine), np.arange(count, dtype=np.int32)
    stepper.admit(sources)
    tokens, steps = np.full_like(rows, special.start), []
    for _ in range(STEPS):
        candidates, log_probs, states = stepper.observe(tokens, rows, CANDIDATES)
        steps.append((tokens, candidates, log_probs, states))
        drawn = log_probs + random.gumbel(size=log_probs.shape)
        tokens = candidates[rows, np.where(candidates == special.end, -np.inf, drawn).argmax(1)]
    return _Walk(sources, *map(np.array, zip(*steps, strict=True)))


def _replay(engine: _native.Engine, screen: _native.Screen, walk: _Walk) -> tuple[Ids, LogProbs]:
    """The best token of each step, and its log-probability."""
    stepper, rows = _native.Stepper(engine, screen), np.arange(len(walk.sources), dtype=np.int32)
    stepper.admit(walk.sources)
    best, log_probs = zip(*(stepper.step(tokens, rows, 1) for tokens in walk.inputs), strict=True)
    return np.array(best)[..., 0], np.array(log_probs)[..., 0]


def _fits(output: _native.Matrix, bias: Floats, states: Floats, common: Ids) -> Iterator[Fit]:
    """At a quarter of the full rank, and then at half. The weights are read a block at a time."""
    width, mean, covariance = states.shape[1], states.mean(0), np.cov(states.T)
    variances = covariance.diagonal()  # a little is added, for what the walk never showed
    whitening = np.linalg.cholesky(
        covariance + np.diag(variances / 50 + variances.mean() / 1000 + 1e-12)
    )
    guessed, blocks = bias > LEFT_OUT, range(0, len(bias), BLOCK)
    guessed[common] = False
    gram = np.zeros((width, width))
    for first in blocks:
        weights = output.read(first, BLOCK)[guessed[first : first + BLOCK]]
        gram += weights.T @ weights
    directions = np.linalg.eigh(whitening.T @ gram @ whitening)[1][:, ::-1]
    for share in 4, 2:
        kept = directions[:, : PANEL * -(-width // (share * PANEL))]
        down, onward = (
            np.float32(np.linalg.solve(whitening.T, kept).T),
            np.float32(whitening @ kept),
        )
        parts = [_block(output, first, onward, mean, bias, guessed) for first in blocks]
        up, scales, biases = map(np.concatenate, zip(*parts, strict=True))
        yield Fit(down, -down @ mean, up, scales, biases, common, np.float32([1]))


def _block(
    output: _native.Matrix,
    first: int,
    onward: Floats,
    mean: Floats,
    bias: Floats,
    guessed: np.ndarray,
) -> tuple[np.ndarray, ...]:
    weights, own = output.read(first, BLOCK), np.s_[first : first + BLOCK]
    up, biases = (
        np.zeros((BLOCK, onward.shape[1]), np.float32),
        np.full(BLOCK, LEFT_OUT, np.float32),
    )
    up[: len(weights)] = weights @ onward
    biases[: len(weights)] = np.where(guessed[own], weights @ mean + bias[own], LEFT_OUT)
    order = np.arange(BLOCK).reshape(PANEL, PANEL).T.ravel()
    rounded = in_int8({"up": up[order]})
    return rounded["up"], rounded["up" + SCALES], biases[order]
