"""How much int8 arithmetic a translation takes, and how much this machine can do."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from harness.engines import THREADS
from harness.work import Work
from zhuyi import _native
from zhuyi.engines.loading import load_model
from zhuyi.search.requests import SearchOptions
from zhuyi.translation.pipeline import Pipeline


def peak() -> float:
    """Operations a second of the best kernel on all threads, with its operands in the cache."""
    rows, columns, depth, repeats = 48, 256, 512, 1000
    kernels, random = _native.Kernels(_native.supported_kernels()[0]), np.random.default_rng(0)
    matrix, x = _native.Matrix(columns, depth), random.standard_normal((rows, depth), np.float32)
    matrix.fill(0, random.standard_normal((columns, depth), np.float32))
    best = 0.0
    with ThreadPoolExecutor(THREADS) as pool:
        for _ in range(20):
            start = time.perf_counter()
            list(pool.map(lambda _: kernels.multiply(x, matrix, repeats=repeats), range(THREADS)))
            seconds = time.perf_counter() - start
            best = max(best, 2 * rows * columns * depth * repeats * THREADS / seconds)
    return best


def operations(work: Work, search: dict[str, Any]) -> int:
    """Those of the weight products, for the rows that the search really steps.

    Products that the engine skips because an input is zero are counted as done.
    """
    config, counts = work.description.config, {"source": 0, "rows": 0}
    description, _, scheduler = load_model(work.model, threads=THREADS)
    backend = scheduler.backend
    make_stepper = backend.stepper

    class Counter:
        def __init__(self) -> None:
            self.stepper = make_stepper()

        def admit(self, sources: list[list[int]]) -> None:
            counts["source"] += sum(map(len, sources))
            self.stepper.admit(sources)

        def step(self, tokens: Any, parents: Any, count: int) -> Any:
            counts["rows"] += len(tokens)
            return self.stepper.step(tokens, parents, count)

    backend.stepper, backend.parallel_steppers = Counter, lambda: [Counter()]
    pipeline = Pipeline(description, scheduler, description.task.target, SearchOptions(**search))
    list(pipeline.stream(work.sources))
    # W_Q with W_O is as large as W_K with W_V.
    pair = config.d_model * config.heads * (config.d_k + config.d_v)
    layer = 2 * pair + 2 * config.d_model * config.d_ff
    per_source = config.encoder_layers * layer + config.decoder_layers * pair
    per_row = config.decoder_layers * (layer + pair) + config.d_model * config.vocab_size
    return 2 * (counts["source"] * per_source + counts["rows"] * per_row)
