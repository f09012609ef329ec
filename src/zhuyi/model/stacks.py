"""The encoder and decoder stacks (§3.1). A mask here is [batch, length], and false at padding."""

from collections.abc import Iterable

from torch import Tensor, nn

from zhuyi.config import ModelConfig
from zhuyi.model.attention import Cache, causal_mask
from zhuyi.model.layers import DecoderLayer, EncoderLayer, make_norm
from zhuyi.model.positions import RelativePositionBias


def padding_mask(mask: Tensor | None) -> Tensor | None:
    """Reshape a mask to [batch, 1, 1, keys], to hide the same keys from every head and query."""
    return None if mask is None else mask[:, None, None, :]


class Stack(nn.Module):
    """The base of both stacks: layers, with a last norm and a position bias if they need them."""

    def __init__(self, config: ModelConfig, layers: Iterable[nn.Module], causal: bool) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.norm = make_norm(config) if config.norm_first else nn.Identity()
        relative = config.positions == "relative"
        self.position_bias = RelativePositionBias(config, causal) if relative else None

    def bias(self, queries: int, keys: int) -> Tensor | None:
        return None if self.position_bias is None else self.position_bias(queries, keys)


class Encoder(Stack):
    def __init__(self, config: ModelConfig) -> None:
        layers = [EncoderLayer(config) for _ in range(config.encoder_layers)]
        super().__init__(config, layers, causal=False)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Encode `x`. Both it and the result are [batch, source, d_model]."""
        mask, bias = padding_mask(mask), self.bias(x.size(1), x.size(1))
        for layer in self.layers:
            x = layer(x, mask, bias)
        return self.norm(x)


class Decoder(Stack):
    def __init__(self, config: ModelConfig) -> None:
        layers = [DecoderLayer(config) for _ in range(config.decoder_layers)]
        super().__init__(config, layers, causal=True)

    def forward(
        self,
        x: Tensor,  # [batch, target, d_model]: with a cache, only the new positions
        memory: Tensor | None,  # [batch, source, d_model]; None once the cache holds it
        memory_mask: Tensor | None = None,
        mask: Tensor | None = None,  # over cached and new positions; only for padding on the left
        cache: Cache | None = None,
    ) -> Tensor:  # like x
        queries, keys = x.size(1), self.cached_length(cache) + x.size(1)
        causal, visible = causal_mask(queries, keys, x.device), padding_mask(mask)
        mask, bias = causal if visible is None else causal & visible, self.bias(queries, keys)
        for layer in self.layers:
            x = layer(x, mask, bias, memory, padding_mask(memory_mask), cache)
        return self.norm(x)

    def cached_length(self, cache: Cache | None) -> int:
        attention = self.layers[0].self_attention
        return cache[attention][0].size(2) if cache and attention in cache else 0  # type: ignore[index]
