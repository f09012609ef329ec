"""Safetensors files whose metadata lets a reader tell that their numbers are whole."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from zhuyi.errors import DamagedModelError

Tensors = Mapping[str, Any]  # NumPy arrays, typed loosely so that importing this needs no NumPy

KEY = "sums"
MODULUS = 1 << 64
ENTRY_ROOM = 128  # bytes of header for a tensor's type, shape, offsets and sum
# A file without sums ends with the target embedding. Fewer rows of zeros there may be padding.
TAIL_ROWS = 256
ZEROED = "it ends in zeros, as a copy that broke off does"


def word_sum(tensor: Any) -> int:
    """Return a tensor's checksum, the sum of its 64-bit words. A CRC would slow the start."""
    import numpy as np

    content = np.asarray(tensor).reshape(-1).view(np.uint8)
    whole = len(content) // 8 * 8
    rest = int.from_bytes(content[whole:].tobytes(), "little")
    return (int(content[:whole].view("<u8").sum()) + rest) % MODULUS


def write_tensors(file: BinaryIO, tensors: Tensors, **metadata: str) -> None:
    """Write a safetensors file one tensor at a time, and the header last in room left for it.

    The safetensors library needs all tensors in memory at once.
    """
    import numpy as np

    room = len(json.dumps(metadata)) + sum(2 * len(name) + ENTRY_ROOM for name in [KEY, *tensors])
    room += -room % 8
    entries, sums, start = dict[str, Any](), {}, 0
    file.seek(8 + room)
    for name in sorted(tensors):
        tensor = np.asarray(tensors[name], order="C")
        file.write(tensor.reshape(-1).data)
        entries[name] = {
            "dtype": f"{tensor.dtype.kind.upper()}{8 * tensor.itemsize}",
            "shape": tensor.shape,
            "data_offsets": (start, start := start + tensor.nbytes),
        }
        sums[name] = word_sum(tensor)
        del tensor  # before the next is made
    entries["__metadata__"] = metadata | {KEY: json.dumps(sums)}
    header = json.dumps(entries, separators=(",", ":")).encode()
    assert len(header) <= room
    file.seek(0)
    file.write(room.to_bytes(8, "little") + header.ljust(room))


def serialize(tensors: Tensors, **metadata: str) -> bytes:
    write_tensors(content := io.BytesIO(), tensors, **metadata)
    return content.getvalue()


def stored_sums(metadata: Mapping[str, str] | None) -> dict[str, int] | None:
    """Return each tensor's checksum, or None for an early release's or another program's file."""
    if not metadata or KEY not in metadata:
        return None
    try:
        return dict(json.loads(metadata[KEY]))
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedModelError("its checksums cannot be read") from error


def mismatch(name: str) -> str:
    return f"{name} does not match its checksum"


def read_checked(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """Return a file's checked tensors and its metadata. An error gives only the cause."""
    from safetensors import SafetensorError, safe_open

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
