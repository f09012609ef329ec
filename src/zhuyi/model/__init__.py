"""The Transformer of Vaswani et al. (2017). Section numbers in this package are the paper's."""

import os

from zhuyi.config import ModelConfig
from zhuyi.model.attention import MultiHeadAttention, scaled_dot_product_attention
from zhuyi.model.positions import sinusoidal_positions
from zhuyi.model.stacks import Decoder, Encoder
from zhuyi.model.transformer import Transformer

__all__ = [
    "Decoder",
    "Encoder",
    "ModelConfig",
    "MultiHeadAttention",
    "Transformer",
    "load",
    "scaled_dot_product_attention",
    "sinusoidal_positions",
]


def load(name: str | os.PathLike[str]) -> Transformer:
    """Return a starter, a model folder or a published model, in float32 and in eval mode.

    The model's `tokenizer` turns text into the ids that it reads.
    """
    from zhuyi.interop.pytorch import load_module  # the rest of this package reads no files

    return load_module(name)
