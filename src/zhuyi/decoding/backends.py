"""Choosing between the native engine and PyTorch."""

import logging
from functools import cache
from importlib.util import find_spec

from zhuyi.decoding.stepper import Backend
from zhuyi.errors import require
from zhuyi.store import Description
from zhuyi.weights import WeightFile

PRECISIONS = ("int8", "float32", "bfloat16")


def load_backend(
    description: Description, weights: WeightFile, precision: str | None, device: str, threads: int
) -> Backend:
    require(
        precision is None or precision in PRECISIONS,
        f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}.",
    )
    on_cpu = device.partition(":")[0] == "cpu"
    require(on_cpu or precision != "int8", f"int8 runs only on the CPU. Use float32 on {device}.")
    if on_cpu and precision in (None, "int8"):
        if _native_was_built():
            from zhuyi.decoding.native import NativeBackend

            return NativeBackend(description, weights, threads)
        precision = "float32"

    from zhuyi.decoding.pytorch import TorchBackend

    return TorchBackend(description, weights, precision or "float32", device, threads)


@cache
def _native_was_built() -> bool:
    if find_spec("zhuyi._native") is None:
        logging.getLogger("zhuyi").warning(
            "The native engine was not built, so Zhuyi translates with PyTorch in float32, which "
            "is slower. To build it, install a C++17 compiler and then Zhuyi again."
        )
        return False
    return True
