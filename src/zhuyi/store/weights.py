"""model.safetensors: which tensors a configuration needs, and reading them without PyTorch."""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from zhuyi.config import ModelConfig
from zhuyi.errors import DamagedModelError, require
from zhuyi.store import checksums

Floats = NDArray[np.float32]

DTYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1"}
SCALES = "_scales"  # after the name of an int8 matrix: what each of its rows is multiplied by
BLOCK_SIZE = 1 << 16  # values, few enough to stay in the cache


def weight_shapes(config: ModelConfig) -> dict[str, tuple[int, ...]]:
    """The names and shapes of `Transformer(config).named_parameters()`."""
    d_model, keys, values = config.d_model, config.heads * config.d_k, config.heads * config.d_v
    shapes: dict[str, tuple[int, ...]] = {"target_embedding.weight": (config.vocab_size, d_model)}
    if not config.tie_source:
        shapes["source_embedding.weight"] = (config.source_vocab_size, d_model)
    if not config.tie_output:
        shapes["output.weight"] = (config.vocab_size, d_model)
    if config.output_bias:
        shapes["output.bias"] = (config.vocab_size,)

    def add(name: str, shape: tuple[int, ...], bias: bool) -> None:
        shapes[f"{name}.weight"] = shape
        if bias:
            shapes[f"{name}.bias"] = shape[:1]

    attention = {"w_q": (keys, d_model), "w_k": (keys, d_model), "w_v": (values, d_model)}
    if config.output_projection:
        attention["w_o"] = (d_model, values)
    feed_forward = {"w_1": (config.d_ff, d_model), "w_2": (d_model, config.d_ff)}
    if config.gated:
        feed_forward["w_3"] = feed_forward["w_1"]
    encoder = {"self_attention": attention, "feed_forward": feed_forward}
    for stack, depth, sublayers in (
        ("encoder", config.encoder_layers, encoder),
        ("decoder", config.decoder_layers, encoder | {"cross_attention": attention}),
    ):
        if config.norm_first:
            add(f"{stack}.norm", (d_model,), config.norm == "layer")
        if config.positions == "relative":
            add(f"{stack}.position_bias", (config.relative_buckets, config.heads), False)
        for layer in range(depth):
            for sublayer, matrices in sublayers.items():
                prefix = f"{stack}.layers.{layer}.{sublayer}"
                add(f"{prefix}_block.norm", (d_model,), config.norm == "layer")
                for matrix, shape in matrices.items():
                    add(f"{prefix}.{matrix}", shape, config.bias)
    return shapes


def in_int8(weights: Mapping[str, Floats]) -> checksums.Tensors:
    """For saving in a quarter of the space. They are rounded as the native engine rounds them."""
    stored: dict[str, NDArray[Any]] = dict(weights)
    for name, matrix in weights.items():
        if matrix.ndim == 2 and "position_bias" not in name:
            extents = np.abs(matrix).max(axis=1).clip(min=1e-30)
            stored[name] = np.rint(matrix * (127 / extents)[:, None]).astype(np.int8)
            stored[name + SCALES] = extents / 127
    return stored


class WeightFile:
    """A file that holds exactly the tensors of a configuration."""

    def __init__(self, path: Path, config: ModelConfig) -> None:
        self.path, self._absolute = path, path.absolute()
        self.shapes = weight_shapes(config)
        try:
            with safe_open(path, "np"):  # checks that the header describes the file
                pass
            with path.open("rb") as file:
                self._entries = json.loads(file.read(int.from_bytes(file.read(8), "little")))
                self._data_start, self._identity = file.tell(), _identity(file.fileno())
            self._sums = checksums.stored_sums(self._entries.pop("__metadata__", None))
        except (SafetensorError, OSError, DamagedModelError) as error:
            raise self.damaged(error) from error
        rounded = [name for name in self.shapes if self.is_int8(name)]
        needed = self.shapes | {name + SCALES: self.shapes[name][:1] for name in rounded}
        for name in sorted(self._entries.keys() | needed.keys()):
            shape = tuple(self._entries[name]["shape"]) if name in self._entries else None
            require(
                shape == needed.get(name),
                f"{path} does not belong with config.json: {name} is {shape or 'absent'} but "
                f"should be {needed.get(name, 'absent')}. Copy the whole model folder again.",
            )
            dtype = self._entries[name]["dtype"]
            readable = dtype in DTYPES and (dtype != "I8" or len(needed[name]) == 2)
            require(readable, f"{path}: {name} is {dtype}. Use F32 or F16.")
        if self._sums is None and self._ends_in_zeros():
            raise self.damaged(checksums.ZEROED)

    def is_int8(self, name: str) -> bool:
        return name in self._entries and self._entries[name]["dtype"] == "I8"

    def fingerprint(self) -> str:
        """It differs between any two sets of weights."""
        known = self._sums or (str(self._absolute), self._identity)
        return hashlib.sha256(ascii(known).encode()).hexdigest()[:24]

    def _ends_in_zeros(self) -> bool:
        entry = self._entries["target_embedding.weight"]
        (start, end), rows = entry["data_offsets"], entry["shape"][0]
        size = (end - start) // rows * min(rows, checksums.TAIL_ROWS)
        offset = self._data_start + end - size
        return not np.fromfile(self._absolute, np.uint8, size, offset=offset).any()

    def damaged(self, cause: object) -> DamagedModelError:
        cure = "Copy the whole model folder again."
        return DamagedModelError(f"{self.path} is damaged: {cause}. {cure}")

    def read(self, name: str) -> Floats:
        tensor = next(self.blocks(name, self._entries[name]["shape"][0]))[1]
        if not np.isfinite(tensor).all():
            raise self.damaged(f"{name} holds a number that is not finite")
        return tensor

    def blocks(self, name: str, rows: int | None = None) -> Iterator[tuple[int, Floats]]:
        """A tensor's rows in blocks, each with its first index and valid until the next.

        Damage to the file is found at the last block. The numbers may not be finite.

        The library reads part of a tensor only by mapping the file, and mapped pages count as the
        process's memory.
        """
        entry, (total, *rest) = self._entries[name], self._entries[name]["shape"]
        scales = self.read(name + SCALES)[:, None] if self.is_int8(name) else None
        # Eight rows at a time make whole words for the checksum.
        rows = min(total, rows or 8 * max(1, BLOCK_SIZE // 8 // math.prod(rest)))
        buffer, found = np.empty((rows, *rest), DTYPES[entry["dtype"]]), 0
        with self._absolute.open("rb") as file:
            if _identity(file.fileno()) != self._identity:
                message = f"{self.path} has changed since it was opened. Load the model again."
                raise DamagedModelError(message)
            file.seek(self._data_start + entry["data_offsets"][0])
            for first in range(0, total, rows):
                block = buffer[: total - first]
                if file.readinto(block.data) != block.nbytes:
                    raise self.damaged("it changed while it was read")
                if self._sums is not None:
                    found = (found + checksums.word_sum(block)) % checksums.MODULUS
                    if first + rows >= total and found != self._sums.get(name):
                        raise self.damaged(checksums.mismatch(name))
                floats = block.astype(np.float32, copy=False)
                if scales is not None:
                    floats *= scales[first : first + rows]
                yield first, floats


def _identity(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_ino, status.st_mtime_ns
