"""One layer of the encoder and one of the decoder (§3.1), and their parts."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from zhuyi.config import ModelConfig
from zhuyi.model.attention import Cache, MultiHeadAttention

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {"relu": nn.ReLU, "swish": nn.SiLU}
ACTIVATIONS |= {"gelu": nn.GELU, "gelu_tanh": partial(nn.GELU, "tanh")}
NORMS = {"layer": nn.LayerNorm, "rms": nn.RMSNorm}


def make_norm(config: ModelConfig) -> nn.Module:
    return NORMS[config.norm](config.d_model, eps=config.norm_epsilon)


def make_attention(config: ModelConfig) -> MultiHeadAttention:
    sizes = config.d_model, config.heads, config.d_k, config.d_v
    return MultiHeadAttention(*sizes, output_projection=config.output_projection, bias=config.bias)


class FeedForward(nn.Module):
    """Equation 2: max(0, x W₁ + b₁) W₂ + b₂, at each position alike (§3.3)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.w_1 = nn.Linear(config.d_model, config.d_ff, config.bias)
        self.activation = ACTIVATIONS[config.activation]()
        self.w_2 = nn.Linear(config.d_ff, config.d_model, config.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.w_2(self.activation(self.w_1(x)))


class GatedFeedForward(FeedForward):
    """T5 1.1's alternative: (activation(x W₁) ⊙ x W₃) W₂ (Shazeer, 2020)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.w_3 = nn.Linear(config.d_model, config.d_ff, config.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.w_2(self.activation(self.w_1(x)) * self.w_3(x))


class AddAndNorm(nn.Module):
    """LayerNorm(x + Dropout(Sublayer(x))) (§3.1, §5.4), or with the norm before the sublayer."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.norm_first = config.norm_first
        self.norm = make_norm(config)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.norm_first:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class EncoderLayer(nn.Module):
    """Self-attention, then a position-wise feed-forward network."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = make_attention(config)
        self.self_attention_block = AddAndNorm(config)
        self.feed_forward = GatedFeedForward(config) if config.gated else FeedForward(config)
        self.feed_forward_block = AddAndNorm(config)

    def forward(self, x: Tensor, mask: Tensor | None, bias: Tensor | None) -> Tensor:
        x = self.self_attention_block(x, lambda x: self.self_attention(x, x, mask, bias))
        return self.feed_forward_block(x, self.feed_forward)


class DecoderLayer(nn.Module):
    """Masked self-attention, attention over the encoder's output, then a feed-forward network."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = make_attention(config)
        self.self_attention_block = AddAndNorm(config)
        self.cross_attention = make_attention(config)
        self.cross_attention_block = AddAndNorm(config)
        self.feed_forward = GatedFeedForward(config) if config.gated else FeedForward(config)
        self.feed_forward_block = AddAndNorm(config)

    def forward(
        self,
        x: Tensor,
        mask: Tensor,
        bias: Tensor | None,
        memory: Tensor | None,
        memory_mask: Tensor | None,
        cache: Cache | None,
    ) -> Tensor:
        x = self.self_attention_block(x, lambda x: self.self_attention(x, x, mask, bias, cache))
        x = self.cross_attention_block(
            x, lambda x: self.cross_attention(x, memory, memory_mask, cache=cache)
        )
        return self.feed_forward_block(x, self.feed_forward)
