"""Choosing between the native engine and PyTorch."""

import logging
import math
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from zhuyi.errors import require, require_pytorch
from zhuyi.search.requests import SpecialTokens
from zhuyi.search.scheduler import Scheduler
from zhuyi.store.description import Description
from zhuyi.store.weights import WeightFile

PRECISIONS = ("int8", "float32", "bfloat16")
WORTH_A_GPU = 20_000_000  # parameters; the native engine is done with a smaller model sooner
NVIDIA_DRIVERS = Path("/dev/nvidiactl"), Path("/dev/dxg"), Path("C:/Windows/System32/nvcuda.dll")


def load_scheduler(
    description: Description,
    weights: WeightFile,
    precision: str | None,
    device: str | None,
    threads: int,
) -> Scheduler:
    require(
        precision is None or precision in PRECISIONS,
        f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}.",
    )
    load = partial(_load, description, weights, precision, threads)
    if device or not _worth_a_gpu(weights, precision):
        return load(device or "cpu")

    from zhuyi.engines.failover import Failover, FailoverScheduler

    failover = Failover(gpu=partial(load, "cuda"), cpu=partial(load, "cpu"))
    return FailoverScheduler(failover, failover.current.special)


def _load(
    description: Description,
    weights: WeightFile,
    precision: str | None,
    threads: int,
    device: str,
) -> Scheduler:
    on_cpu = device.partition(":")[0] == "cpu"
    require(on_cpu or precision != "int8", f"int8 runs only on the CPU. Use float32 on {device}.")
    ids, target = description.tokenizer.config, description.tokenizer.target
    special = SpecialTokens(ids.start, ids.end, target.blanks, target.spelling)
    if on_cpu and precision in (None, "int8"):
        if _native_was_built():
            from zhuyi.engines.native import NativeBackend
            from zhuyi.engines.native_search import NativeScheduler

            return NativeScheduler(NativeBackend(description, weights, threads), special)
        precision = "float32"

    require_pytorch(f"Translating in {precision or 'float32'} on {device}")
    from zhuyi.engines.pytorch import TorchBackend

    backend = TorchBackend(description, weights, precision or "float32", device, threads)
    return Scheduler(backend, special)


def _worth_a_gpu(weights: WeightFile, precision: str | None) -> bool:
    """Return whether the model is large, and PyTorch is installed and finds a GPU."""
    large = sum(map(math.prod, weights.shapes.values())) >= WORTH_A_GPU
    # The driver's file answers on most machines without the seconds that importing PyTorch takes.
    has_driver = any(path.exists() for path in NVIDIA_DRIVERS)
    if not (large and has_driver and precision != "int8" and find_spec("torch")):
        return False
    from zhuyi.engines.devices import best_device

    return best_device() == "cuda"


@cache
def _native_was_built() -> bool:
    if find_spec("zhuyi._native"):
        return True
    cure = "To build it, install a C++17 compiler and then Zhuyi again."
    require(
        find_spec("torch"),
        f"The native engine was not built. {cure} Or install Zhuyi with its 'train' extra, to "
        "translate more slowly with PyTorch.",
    )
    logging.getLogger("zhuyi").warning(
        "The native engine was not built, so Zhuyi translates with PyTorch in float32, which "
        f"is slower. {cure}"
    )
    return False
