"""The Transformer of Vaswani et al. (2017). Section numbers in this package are the paper's."""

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
    "scaled_dot_product_attention",
    "sinusoidal_positions",
]
