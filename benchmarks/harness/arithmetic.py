"""How much int8 arithmetic a translation takes, and how much this machine can do."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from harness.engines import THREADS
from harness.work import Work
from zhuyi import _native
from zhuyi.engines.loading import load_model
from zhuyi.engines.native_search import NativeScheduler, NativeSearch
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

    Those that the screen spares, or a zero input, are counted as done.
    """
    config, searches, sources = work.description.config, [], []
    description, _, loaded = load_model(work.model, threads=THREADS)

    class Counting(NativeScheduler):
        def begin(self, *arguments: Any) -> NativeSearch:
            searches.append(super().begin(*arguments))
            return searches[-1]

        def search(self, requests: Any, options: SearchOptions) -> Any:
            requests = list(requests)
            sources.extend(request.source for request in requests)
            return super().search(requests, options)

    scheduler = Counting(loaded.backend, loaded.special)
    pipeline = Pipeline(description, scheduler, description.task.target, SearchOptions(**search))
    list(pipeline.stream(work.sources))
    rows = sum(each.native.rows_stepped for each in searches)
    # W_Q with W_O is as large as W_K with W_V.
    pair = config.d_model * config.heads * (config.d_k + config.d_v)
    layer = 2 * pair + 2 * config.d_model * config.d_ff
    per_source = config.encoder_layers * layer + config.decoder_layers * pair
    per_row = config.decoder_layers * (layer + pair) + config.d_model * config.vocab_size
    return 2 * (sum(map(len, sources)) * per_source + rows * per_row)
