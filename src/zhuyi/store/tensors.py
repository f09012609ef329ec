"""Reading a safetensors file a block at a time, with or without NumPy.

The library imports NumPy, which takes half of a start. And it reads part of a tensor only by
mapping the file, and mapped pages count as the process's memory.
"""

import io
import json
import math
import os
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from zhuyi.errors import DamagedModelError
from zhuyi.store import checksums

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FORMATS = {"F32": "f", "F16": "e", "I8": "b"}  # as `struct` and NumPy name them
SCALES = "_scales"  # after the name of an int8 matrix: what each of its rows is multiplied by
BLOCK_SIZE = 1 << 16  # values, few enough to stay in the cache
MAX_HEADER = 100_000_000  # bytes, as in the library

WordSum = Callable[[memoryview], int]


class Entry(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    start: int  # in the file
    end: int


class TensorFile:
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """Read the header of the file at `path`, or of `content` if that is given."""
        self.path, self._absolute, self._content = path, path.absolute(), content
        try:
            with self._open() as file:
                self._identity = self._identify(file)
                self.entries, metadata = _read_header(file)
            self._sums = checksums.stored_sums(metadata)
        except (OSError, DamagedModelError) as error:
            raise self.damaged(error) from error
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise self.damaged("its header cannot be read") from error

    def _open(self) -> io.BufferedIOBase:
        return self._absolute.open("rb") if self._content is None else io.BytesIO(self._content)

    def _identify(self, file: io.BufferedIOBase) -> tuple[int, int] | None:
        status = os.fstat(file.fileno()) if self._content is None else None
        return (status.st_ino, status.st_mtime_ns) if status else None

    def damaged(self, cause: object) -> DamagedModelError:
        cure = "Copy the whole model folder again."
        return DamagedModelError(f"{self.path} is damaged: {cause}. {cure}")

    def is_int8(self, name: str) -> bool:
        return name in self.entries and self.entries[name].dtype == "I8"

    def stored(
        self, name: str, word_sum: WordSum, rows: int | None = None
    ) -> Iterator[tuple[int, memoryview]]:
        """Yield each block of a tensor's rows, valid until the next, after its first row's index.

        Damage to the file is found at the last block.
        """
        _, (total, *rest), start, end = self.entries[name]
        # Eight rows at a time make whole words for the checksum.
        rows = min(total, rows or 8 * max(1, BLOCK_SIZE // 8 // math.prod(rest)))
        width, found = (end - start) // total, 0
        buffer = memoryview(bytearray(rows * width))
        with self._open() as file:
            if self._identify(file) != self._identity:
                message = f"{self.path} has changed since it was opened. Load the model again."
                raise DamagedModelError(message)
            file.seek(start)
            for first in range(0, total, rows):
                block = buffer[: (total - first) * width]
                if file.readinto(block) != len(block):
                    raise self.damaged("it changed while it was read")
                if self._sums is not None:
                    found = (found + word_sum(block)) % checksums.MODULUS
                    if first + rows >= total and found != self._sums.get(name):
                        raise self.damaged(checksums.mismatch(name))
                yield first, block

    def values(self, name: str, word_sum: WordSum) -> tuple[float, ...]:
        """Return the values of a small tensor of floats, row after row, without NumPy."""
        dtype, shape, *_ = self.entries[name]
        [(_, content)] = self.stored(name, word_sum, shape[0])
        values = struct.unpack(f"<{math.prod(shape)}{FORMATS[dtype]}", content)
        self._require_finite(name, math.isfinite(sum(values)))
        return values

    def read(self, name: str) -> "NDArray[np.float32]":
        import numpy as np

        dtype, shape, *_ = self.entries[name]
        [(_, content)] = self.stored(name, checksums.word_sum, shape[0])
        tensor = np.frombuffer(content, f"<{FORMATS[dtype]}").reshape(shape)
        floats = tensor.astype(np.float32, copy=False)
        if self.is_int8(name):
            floats *= self.read(name + SCALES)[:, None]
        self._require_finite(name, bool(np.isfinite(floats).all()))
        return floats

    def _require_finite(self, name: str, finite: bool) -> None:
        if not finite:
            raise self.damaged(f"{name} holds a number that is not finite")


def _read_header(file: io.BufferedIOBase) -> tuple[dict[str, Entry], Any]:
    """Return the header's entries and metadata. The tensors must fill the rest of the file."""
    size = min(int.from_bytes(file.read(8), "little"), MAX_HEADER)
    header = json.loads(file.read(size))
    metadata, entries = header.pop("__metadata__", None), {}
    for name, given in header.items():
        start, end = (8 + size + offset for offset in given["data_offsets"])
        entries[name] = Entry(given["dtype"], tuple(given["shape"]), start, end)
    place = 8 + size
    for dtype, shape, start, end in sorted(entries.values(), key=lambda entry: entry[2:]):
        whole = all(type(number) is int for number in (*shape, start, end))
        known = dtype in FORMATS and whole
        fits = not known or end - start == math.prod(shape) * struct.calcsize(FORMATS[dtype])
        if not (whole and fits and start == place):
            raise DamagedModelError("its header does not describe it")
        place = end
    if place != file.seek(0, os.SEEK_END):
        raise DamagedModelError("it is not as long as its header says")
    return entries, metadata
