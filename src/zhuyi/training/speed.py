"""Measuring how fast this machine trains, so that a model can be fitted to a budget in minutes."""

import time
from dataclasses import dataclass
from threading import Event

import numpy as np
import torch

from zhuyi.config import ModelConfig
from zhuyi.corpus.tokens import Sentences, TokenStore
from zhuyi.model import Transformer
from zhuyi.training.gradients.batches import Batch
from zhuyi.training.gradients.loss import Objective
from zhuyi.training.gradients.steps import make_step
from zhuyi.training.recipes.auto import work_per_token
from zhuyi.training.recipes.recipe import MODEL_KEYS, Recipe, Settings

SECONDS = 0.4
LENGTH = 16
# The model to try, and its tokens for each thread. A GPU shows its speed only on a large one.
SMALL = {"d_model": 128, "d_ff": 384, "encoder_layers": 2, "decoder_layers": 1}, 512
LARGE = {"d_model": 512, "d_ff": 2048, "encoder_layers": 3, "decoder_layers": 3}, 8192
VOCABULARY = 2000


@dataclass
class ThisMachine:
    device: torch.device
    threads: int
    processes: int
    _measured: float = 0.0

    @property
    def smallest_batch(self) -> int:
        """The fewest tokens in a batch that keep all of the hardware busy."""
        return self.processes * (192 * self.threads if self.device.type == "cpu" else 4096)

    def speed(self, given: Settings) -> float:
        """Measure the operations a second of all processes, taking them to be like this one."""
        shape, tokens = SMALL if self.device.type == "cpu" else LARGE
        tokens *= self.threads if self.device.type == "cpu" else 1
        # The user's choice of parts may rule out the fast step.
        kinds = {k: v for k, v in given.items() if k in MODEL_KEYS and isinstance(v, bool | str)}
        config = ModelConfig(VOCABULARY, heads=4, **shape | kinds)  # type: ignore[arg-type]
        recipe = Recipe(batch_tokens=tokens, precision=given.get("precision", "auto"))
        step = make_step(Transformer(config).to(self.device), recipe, self.threads)
        ids = np.random.default_rng(0).integers(VOCABULARY, size=tokens)
        side = Sentences(ids, [LENGTH] * (tokens // LENGTH))
        batch, times = Batch.of(TokenStore(side, side), 0), list[float]()
        while len(times) < 2 or sum(times[1:]) < SECONDS:  # the first only warms up
            started = time.perf_counter()
            float(step.gradient(batch, Objective(), 1 / tokens, [0], Event()))
            times.append(time.perf_counter() - started)
        work = tokens * work_per_token(shape, VOCABULARY)
        self._measured = self.processes * work / float(np.median(times[1:]))
        return self._measured

    def describe(self, step: str) -> str:
        workers = "1 thread" if self.threads == 1 else f"{self.threads} threads"
        if self.processes > 1:
            workers = f"{self.processes} processes with {workers}"
        speed = f", measured at {self._measured / 1e9:,.0f} GFLOPS" if self._measured else ""
        return f"{workers}, {step}{speed}"
