"""A step computes a batch's gradient: by autograd on any device, or by our kernels on a CPU."""

import logging
from collections.abc import Callable, Container, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from threading import Event
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import sdpa_kernel

from zhuyi.config import ModelConfig
from zhuyi.engines.devices import ATTENTION_KERNELS
from zhuyi.errors import require
from zhuyi.model import Transformer
from zhuyi.training.gradients.batches import Batch
from zhuyi.training.gradients.flat import Flat
from zhuyi.training.gradients.loss import Objective, summed_loss
from zhuyi.training.recipes.recipe import Recipe

T = TypeVar("T")

MIN_SHARE = 128  # tokens for each thread; with fewer, Python's own work outweighs the arithmetic
MAX_COPIES = 4 << 30  # bytes, for all the threads' gradients

# What the packed step has. A field of ModelConfig that is in neither table rules it out.
PACKED_ANY_VALUE = {
    *("vocab_size", "source_vocab_size", "encoder_layers", "decoder_layers"),
    *("d_model", "d_ff", "heads", "dropout", "norm_first", "norm_epsilon"),
    *("tie_source", "tie_output", "scale_embeddings", "output_bias"),
    *("relative_buckets", "relative_max_distance"),  # only relative positions read these
}
PACKED_VALUES: dict[str, Container[object]] = {
    "d_k": range(8, 1 << 20, 8),
    "d_v": range(8, 1 << 20, 8),
    "norm": {"layer"},
    "activation": {"relu", "swish"},
    "gated": {False},
    "positions": {"sinusoidal", "sines_first", "fairseq"},
    "bias": {True},
    "output_projection": {True},
}


class StoppedError(Exception):
    """The run was told to stop part of the way through a batch."""


class Step(Protocol):
    name: str
    flat: Flat
    pads: bool
    workers: int
    rounding_kernels: Any  # None unless products are rounded

    def gradient(
        self, batch: Batch, objective: Objective, scale: float, seed: Sequence[int], stop: Event
    ) -> Tensor:
        """Return the summed loss, and set `flat.gradient` to `scale` times its gradient."""

    def loss(self, batch: Batch) -> float:
        """Return the summed cross-entropy, without dropout or smoothing."""

    def run(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """Run the tasks, `workers` at a time, and return their results in order."""


def make_step(model: Transformer, recipe: Recipe, threads: int, processes: int = 1) -> Step:
    device = model.output.weight.device
    kernels = native_kernels(model.config, recipe, device) if type(model) is Transformer else None
    require(
        recipe.precision not in ("int16", "int8") or kernels,
        f"precision={recipe.precision} needs the native training step on a CPU with AVX2. "
        "Leave it at auto.",
    )
    if not kernels:
        return PlainStep(model, recipe)
    share = -(-recipe.batch_tokens // processes)
    return PackedStep(model, replace(recipe, batch_tokens=share), threads, kernels)


def native_kernels(config: ModelConfig, recipe: Recipe, device: torch.device) -> Any:
    """Return the kernels for the packed step, or None if that step cannot train this model."""
    supported = all(
        name in PACKED_ANY_VALUE or value in PACKED_VALUES.get(name, ())
        for name, value in vars(config).items()
    )
    if not supported or device.type != "cpu" or recipe.compile or not find_spec("zhuyi._native"):
        return None
    from zhuyi._native import training_kernels

    suitable = (k for k in training_kernels() if recipe.precision in ("auto", *k.precisions))
    return next(suitable, None)


class PlainStep:
    pads, workers, rounding_kernels = True, 1, None

    def __init__(self, model: Transformer, recipe: Recipe) -> None:
        self._model, self.flat = model, Flat(model)
        self._device = device = self.flat.weights.device
        cuda = device.type == "cuda"
        self._limit = recipe.micro_batch_tokens or (32_768 if cuda else 2048)
        self._bfloat16 = recipe.precision == "bfloat16" or (
            recipe.precision == "auto" and cuda and torch.cuda.is_bf16_supported(False)
        )
        self.name = f"PyTorch {'bfloat16' if self._bfloat16 else 'float32'} ({device})"
        if recipe.compile:  # layer by layer: all of a stack's then share one compiled program
            for layer in *model.encoder.layers, *model.decoder.layers:
                layer.compile(dynamic=True)

    def gradient(
        self, batch: Batch, objective: Objective, scale: float, seed: Sequence[int], stop: Event
    ) -> Tensor:
        def attempt() -> Tensor:
            random, total = np.random.default_rng(seed), torch.zeros((), device=self._device)
            torch.manual_seed(int(random.integers(1 << 63)))
            self.flat.gradient.zero_()
            for part in batch.padded_parts(self._limit):
                if stop.is_set():
                    raise StoppedError
                loss = self._summed_loss(part, objective, random)
                (loss * scale).backward()
                total += loss.detach()
            return total

        self._model.train()
        return self._within_memory(batch, attempt)

    @torch.no_grad()
    def loss(self, batch: Batch) -> float:
        def attempt() -> float:
            parts, random = batch.padded_parts(self._limit), np.random.default_rng(0)
            return float(sum(self._summed_loss(part, Objective(), random) for part in parts))

        self._model.eval()
        return self._within_memory(batch, attempt)

    def _summed_loss(
        self, batch: Batch, objective: Objective, random: np.random.Generator
    ) -> Tensor:
        with (
            torch.autocast(self._device.type, torch.bfloat16, self._bfloat16),
            sdpa_kernel(ATTENTION_KERNELS),
        ):
            return summed_loss(self._model, batch, objective, random)

    def _within_memory(self, batch: Batch, attempt: Callable[[], T]) -> T:
        while True:
            try:
                return attempt()
            except torch.OutOfMemoryError:
                parts = [part for part in batch.padded_parts(self._limit) if part.pairs > 1]
                sizes = [side.padded()[0].size for part in parts for side in part]
                if not sizes:
                    raise
                self._limit = max(sizes) // 2
            logging.getLogger("zhuyi").warning(
                f"out of memory, so the batch is split into parts of {self._limit:,} tokens"
            )

    def run(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        return [task() for task in tasks]


class PackedStep:
    """The native CPU step. Each thread computes the whole gradient of its share of a batch.

    Threads that share every operation meet thousands of times a step, and crawl on a busy machine.
    """

    pads = False

    def __init__(self, model: Transformer, recipe: Recipe, threads: int, kernels: Any) -> None:
        from zhuyi.training.gradients.packed import PackedModel

        self.flat = flat = Flat(model)
        self._limit = recipe.micro_batch_tokens or 1024
        most = min(recipe.batch_tokens // MIN_SHARE, MAX_COPIES // flat.weights.nbytes)
        self.workers = max(1, min(threads, most))
        precision: str = recipe.precision
        if precision == "auto":  # PyTorch's float32 can use the threads that are left
            precision = kernels.precisions[0] if threads < 2 * self.workers else "float32"
        self.rounding_kernels = None if precision == "float32" else kernels
        self.name = f"native {precision}"
        gradients = [flat.gradient, *(flat.gradient.clone() for _ in range(self.workers - 1))]
        self._models = [PackedModel(model.config, flat, g, kernels, precision) for g in gradients]
        self.threads = threads // self.workers
        self._pool = ThreadPoolExecutor(self.workers)

    def gradient(
        self, batch: Batch, objective: Objective, scale: float, seed: Sequence[int], stop: Event
    ) -> Tensor:
        def work(worker: int) -> float:
            model, total = self._models[worker], 0.0
            random = np.random.default_rng([*seed, worker])
            model.gradient.zero_()
            for part in batch.share(worker, self.workers).packed_parts(self._limit):
                if stop.is_set():
                    raise StoppedError
                total += model.loss(part, objective, scale, random)
            return total

        def gather(worker: int) -> None:
            total, *rest = (m.gradient.tensor_split(self.workers)[worker] for m in self._models)
            for part in rest:
                total += part

        losses = self._each(work)
        self._each(gather)
        return torch.tensor(sum(losses))

    def loss(self, batch: Batch) -> float:
        def work(worker: int) -> float:
            parts = batch.share(worker, self.workers).packed_parts(self._limit)
            random = np.random.default_rng(0)
            return sum(self._models[worker].loss(part, Objective(), 0, random) for part in parts)

        return sum(self._each(work))

    def _each(self, work: Callable[[int], T]) -> list[T]:
        return self.run([partial(work, worker) for worker in range(self.workers)])

    def run(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        def do(task: Callable[[], T]) -> T:
            if torch.get_num_threads() != self.threads:  # each thread has a count of its own
                torch.set_num_threads(self.threads)
            return task()

        futures = [self._pool.submit(do, task) for task in tasks]
        wait(futures)
        return [future.result() for future in futures]
