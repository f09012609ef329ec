"""model.safetensors: which tensors a configuration needs."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.store import checksums
from zhuyi.store.tensors import FORMATS, SCALES, TensorFile

if TYPE_CHECKING:  # translating starts without NumPy
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float32]
else:
    Floats = Any


def weight_shapes(config: ModelConfig) -> dict[str, tuple[int, ...]]:
    """Return the names and shapes of `Transformer(config).named_parameters()`."""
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
    """Return the weights with matrices rounded to int8, as the native engine rounds them."""
    stored: dict[str, Any] = dict(weights)
    for name, matrix in weights.items():
        if matrix.ndim == 2 and "position_bias" not in name:
            extents = abs(matrix).max(axis=1).clip(min=1e-30)
            stored[name] = (matrix * (127 / extents)[:, None]).round().astype("int8")
            stored[name + SCALES] = extents / 127
    return stored


class WeightFile(TensorFile):
    """A file that holds exactly the tensors of a configuration."""

    def __init__(self, path: Path, config: ModelConfig) -> None:
        super().__init__(path)
        self.shapes = weight_shapes(config)
        rounded = [name for name in self.shapes if self.is_int8(name)]
        needed = self.shapes | {name + SCALES: self.shapes[name][:1] for name in rounded}
        for name in sorted(self.entries.keys() | needed.keys()):
            shape = self.entries[name].shape if name in self.entries else None
            require(
                shape == needed.get(name),
                f"{path} does not belong with config.json: {name} is {shape or 'absent'} but "
                f"should be {needed.get(name, 'absent')}. Copy the whole model folder again.",
            )
            dtype = self.entries[name].dtype
            may_be_int8 = len(needed[name]) == 2 and "position_bias" not in name
            readable = dtype in FORMATS and (dtype != "I8" or may_be_int8)
            require(readable, f"{path}: {name} is {dtype}. Use F32 or F16.")
        if self._sums is None and self._ends_in_zeros():
            raise self.damaged(checksums.ZEROED)

    @property
    def fingerprint(self) -> object:
        """A cache key for these weights: their checksums, or else the file's path and time."""
        return self._sums or (str(self._absolute), self._identity)

    def _ends_in_zeros(self) -> bool:
        _, (rows, _), start, end = self.entries["target_embedding.weight"]
        size = (end - start) // rows * min(rows, checksums.TAIL_ROWS)
        with self._open() as file:
            file.seek(end - size)
            return file.read(size) == bytes(size)
