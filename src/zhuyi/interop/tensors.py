"""The tensors in a checkpoint's files. Each is read only when it is converted."""

import json
import math
import pickle
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from zhuyi.errors import ZhuyiError, require, require_pytorch
from zhuyi.store.weights import Floats

DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Stored(NamedTuple):
    shape: tuple[int, ...]
    load: Callable[[], Floats]  # a copy of its numbers, in any shape
    factor: float = 1

    def read(self) -> Floats:
        tensor = self.load().reshape(self.shape)
        tensor *= self.factor
        return tensor


def list_tensors(path: Path, name: str) -> dict[str, Stored]:
    """Return a checkpoint file's tensors, not yet read. Messages call the file `name`."""
    try:
        return _safetensors(path, name) if path.suffix == ".safetensors" else _pickled(path)
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise ZhuyiError(
            f"{name} is damaged, or holds more than tensors and so could run code. "
            "Download it again, as safetensors if you can."
        ) from error


def _safetensors(path: Path, name: str) -> dict[str, Stored]:
    """List a safetensors file by hand: the library lacks bfloat16, and its mapping costs memory."""
    with safe_open(path, "np"):  # checks that the header describes the file
        pass
    with path.open("rb") as file:
        entries = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    entries.pop("__metadata__", None)

    def load(entry: dict[str, Any]) -> Floats:
        kind, offset = entry["dtype"], start + entry["data_offsets"][0]
        require(kind in DTYPES, f"{name} has {kind} tensors. Use the model that is not quantized.")
        numbers = np.fromfile(path, DTYPES[kind], math.prod(entry["shape"]), offset=offset)
        if kind == "BF16":  # the upper half of a float32
            return np.left_shift(numbers, 16, dtype=np.uint32).view(np.float32)
        return numbers.astype(np.float32, copy=False)

    return {key: Stored(tuple(e["shape"]), partial(load, e)) for key, e in entries.items()}


def _pickled(path: Path) -> dict[str, Stored]:
    """List a PyTorch file without running its code. One from before 2020 is read whole."""
    require_pytorch("A model without safetensors")
    import torch

    def load(tensor: torch.Tensor) -> Floats:
        return tensor.detach().to(torch.float32, copy=True).contiguous().numpy()

    tensors = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    return {key: Stored(tuple(x.shape), partial(load, x)) for key, x in tensors.items()}
