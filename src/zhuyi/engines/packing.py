"""Packing turns stored tensors into the native engine's int8 matrices, without NumPy."""

import math
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from zhuyi import _native
from zhuyi.errors import ZhuyiError
from zhuyi.store.tensors import SCALES, TensorFile

Vector = Sequence[float]


class Packer:
    """Fills matrices in background threads. They are complete when its `with` block ends."""

    def __init__(self, file: TensorFile, threads: int) -> None:
        self._file, self._threads = file, ThreadPoolExecutor(min(threads, 4))
        self._packing: list[Future[None]] = []
        matrices = [entry.shape for entry in file.entries.values() if len(entry.shape) == 2]
        self._arena = _native.Arena(sum(math.prod(-(-n // 16) * 16 for n in m) for m in matrices))

    def __enter__(self) -> "Packer":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._threads.shutdown(cancel_futures=failure is not None)
        for packing in [] if failure else self._packing:
            packing.result()

    def vector(self, name: str) -> Vector:
        """Return a tensor's values, or () if the file has no such tensor."""
        return self._file.values(name, _native.word_sum) if name in self._file.entries else ()

    def matrix(self, *names: str, input_scales: Vector = ()) -> _native.Matrix:
        """Return one matrix that holds the named linear maps, which share an input."""
        shapes = [self._file.entries[f"{name}.weight"].shape for name in names]
        matrix = _native.Matrix(sum(rows for rows, _ in shapes), shapes[0][1], self._arena)
        first = 0
        for name, (rows, _) in zip(names, shapes, strict=True):
            job = matrix, first, f"{name}.weight", input_scales
            self._packing.append(self._threads.submit(self._pack, *job))
            matrix.set_bias(first, self.vector(f"{name}.bias"))
            first += rows
        return matrix

    def _pack(self, matrix: _native.Matrix, first: int, name: str, input_scales: Vector) -> None:
        file, scales = self._file, self.vector(name + SCALES)
        dtype, (rows, _), start, end = file.entries[name]
        for row, block in file.stored(name, _native.word_sum):
            own = scales[row : row + len(block) * rows // (end - start)]
            try:
                matrix.load(first + row, block, _native.Stored[dtype], own, input_scales)
            except ZhuyiError as error:
                raise file.damaged(f"in {name}, {error}") from error
