"""What the formats of other toolkits have in common."""

import math
from typing import Any

import numpy as np

from zhuyi.config import ModelConfig
from zhuyi.store.weights import Floats, WeightFile


def source_limit(positions: int) -> int:
    """Return the longest source for a published model, whose output must fit its positions."""
    return max(8, min(positions // 2, 256))


def activation_named(name: str) -> Any:
    """Return our name for an activation of Transformers. ModelConfig refuses unknown ones."""
    ours = {"silu": "swish", "gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh"}
    return ours.get(name, name)


def plain_weights(config: ModelConfig, file: WeightFile, d_head: int) -> dict[str, Floats]:
    """Return equivalent weights with nothing tied or left out, and heads of width `d_head`."""
    weights = {name: file.read(name) for name in file.shapes}
    for name in "source_embedding.weight", "output.weight":
        weights.setdefault(name, weights["target_embedding.weight"])

    def widen(matrix: Floats) -> Floats:
        """Pad each head's rows with zeros, which change no dot product and no output."""
        heads = matrix.reshape(config.heads, -1, *matrix.shape[1:])
        widths = [(0, 0), (0, d_head - heads.shape[1])] + [(0, 0)] * (matrix.ndim - 1)
        return np.pad(heads, widths).reshape(-1, *matrix.shape[1:])

    for attention in [name.removesuffix(".w_q.weight") for name in weights if "w_q.weight" in name]:
        w_o = weights.get(f"{attention}.w_o.weight", np.eye(config.d_model, dtype=np.float32))
        weights[f"{attention}.w_o.weight"] = np.ascontiguousarray(widen(w_o.T).T)
        # Scores will be divided by √d_head in place of √d_k.
        for matrix, factor in ("w_q", math.sqrt(d_head / config.d_k)), ("w_k", 1), ("w_v", 1):
            prefix = f"{attention}.{matrix}"
            for name in weights.keys() & {f"{prefix}.weight", f"{prefix}.bias"}:
                weights[name] = widen(weights[name]) * np.float32(factor)

    for name in [name for name in weights if ".w_" in name or name == "output.weight"]:
        bias = name.replace(".weight", ".bias")
        weights.setdefault(bias, np.zeros(len(weights[name]), np.float32))
    return weights
