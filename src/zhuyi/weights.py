"""model.safetensors: which tensors a configuration needs, and reading them without PyTorch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from zhuyi.config import ModelConfig
from zhuyi.errors import ZhuyiError, require

Floats = NDArray[np.float32]

BLOCK_SIZE = 1 << 20  # values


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


class WeightFile:
    """A file that holds exactly the tensors of a configuration."""

    def __init__(self, path: Path, config: ModelConfig) -> None:
        self.path = path
        self.shapes = weight_shapes(config)
        # Pages of a mapped file count as the process's memory, so whole tensors are read instead.
        self._file = self._open("pread")
        names = self._file.keys()
        slices = {name: self._file.get_slice(name) for name in names}
        for name in sorted(slices.keys() | self.shapes.keys()):
            shape = tuple(slices[name].get_shape()) if name in slices else None
            require(
                shape == self.shapes.get(name),
                f"{path} does not belong with config.json: {name} is {shape or 'absent'} but "
                f"should be {self.shapes.get(name, 'absent')}. Copy the whole model folder again.",
            )
            dtype = slices[name].get_dtype()
            require(dtype in ("F32", "F16"), f"{path}: {name} is {dtype}. Use F32 or F16.")

    def _open(self, backend: str) -> Any:
        try:
            return safe_open(self.path, "np", backend=backend)
        except (SafetensorError, OSError) as error:
            raise self.damaged(error) from error

    def damaged(self, cause: object) -> ZhuyiError:
        return ZhuyiError(f"{self.path} is damaged: {cause}. Copy the whole model folder again.")

    def read(self, name: str) -> Floats:
        tensor = self._file.get_tensor(name).astype(np.float32, copy=False)
        if not np.isfinite(tensor).all():
            raise self.damaged(f"{name} holds a number that is not finite")
        return tensor

    def blocks(self, name: str) -> Iterator[tuple[int, Floats]]:
        """A matrix in blocks, each with the index of its first row. The values are unchecked."""
        rows, width = self.shapes[name]
        step = max(1, BLOCK_SIZE // width)
        for first in range(0, rows, step):
            if rows <= step:
                block = self._file.get_tensor(name)
            else:  # only a mapping reads part of a tensor; closing it gives the pages back
                with self._open("mmap") as file:
                    block = file.get_slice(name)[first : min(first + step, rows)]
            yield first, block.astype(np.float32, copy=False)
