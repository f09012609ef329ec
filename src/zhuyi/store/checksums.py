"""Safetensors files whose metadata lets a reader tell that their numbers are whole."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from zhuyi.errors import DamagedModelError

Tensors = Mapping[str, NDArray[Any]]

KEY = "sums"
MODULUS = 1 << 64
# A file without sums ends with the target embedding. Fewer rows of zeros there may be padding.
TAIL_ROWS = 256
ZEROED = "it ends in zeros, as a copy that broke off does"


def word_sum(tensor: NDArray[Any]) -> int:
    """The sum of its bytes, read as 64-bit words. A CRC would make a start noticeably slower."""
    content = tensor.reshape(-1).view(np.uint8)
    whole = len(content) // 8 * 8
    rest = int.from_bytes(content[whole:].tobytes(), "little")
    return (int(content[:whole].view("<u8").sum()) + rest) % MODULUS


def serialize(tensors: Tensors, **metadata: str) -> bytes:
    tensors = {name: np.asarray(tensors[name], order="C") for name in sorted(tensors)}
    sums = {name: word_sum(tensor) for name, tensor in tensors.items()}
    return safetensors.numpy.save(tensors, metadata | {KEY: json.dumps(sums)})


def stored_sums(metadata: Mapping[str, str] | None) -> dict[str, int] | None:
    """None for a file of an early release, or one that another program has written."""
    if not metadata or KEY not in metadata:
        return None
    try:
        return dict(json.loads(metadata[KEY]))
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedModelError("its checksums cannot be read") from error


def mismatch(name: str) -> str:
    return f"{name} does not match its checksum"


def read_checked(path: Path) -> tuple[dict[str, NDArray[Any]], dict[str, str]]:
    """All the tensors, and the metadata. An error's message gives only the cause."""
    try:
        with safe_open(path, "np") as file:
            names, metadata = file.keys(), file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in names}
    except SafetensorError as error:
        raise DamagedModelError(str(error)) from error
    sums = stored_sums(metadata)
    if sums is None:
        if not tensors[max(tensors)][-TAIL_ROWS:].any():
            raise DamagedModelError(ZEROED)
    else:
        for name, tensor in tensors.items():
            if word_sum(tensor) != sums.get(name):
                raise DamagedModelError(mismatch(name))
    return tensors, metadata
