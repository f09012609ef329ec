"""How the model learns the order of tokens (§3.5)."""

import torch
from torch import Tensor, nn

from zhuyi.config import ModelConfig


def sinusoidal_positions(length: int, d_model: int, *, sines_first: bool = False) -> Tensor:
    """PE[pos, 2i] = sin(pos / 10000^(2i / d_model)), and PE[pos, 2i + 1] the cosine.

    `sines_first` is Marian's layout: the same columns, with all the sines before the cosines.
    """
    pos = torch.arange(length, dtype=torch.float64)[:, None]
    column = torch.arange(d_model, dtype=torch.float64)
    angle = pos / 10000 ** (2 * (column // 2) / d_model)
    table = torch.where(column % 2 == 0, angle.sin(), angle.cos()).float()
    return torch.cat([table[:, 0::2], table[:, 1::2]], dim=1) if sines_first else table


def position_table(config: ModelConfig, length: int) -> Tensor:
    """Return the paper's sinusoids, or a published model's variation of them."""
    if config.positions == "fairseq":  # it counts from 2, and its exponents reach 1
        exponent = torch.linspace(0, 1, config.d_model // 2, dtype=torch.float64)
        angle = torch.arange(2, length + 2)[:, None] / 10000**exponent
        return torch.cat([angle.sin(), angle.cos()], dim=1).float()
    sines_first = config.positions == "sines_first"
    return sinusoidal_positions(length, config.d_model, sines_first=sines_first)


class PositionalEncoding(nn.Module):
    """Adds the sinusoids to the embeddings."""

    table: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("table", torch.empty(0, config.d_model), persistent=False)

    def forward(self, x: Tensor, positions: Tensor, bound: int) -> Tensor:
        """Add the rows for `positions`, which is [batch, length] or [length] and below `bound`."""
        if bound > len(self.table):
            self.table = position_table(self.config, 2 * bound).to(self.table)
        return x + self.table[positions]


class RelativePositionBias(nn.Module):
    """T5's alternative: each head learns a number to add to its scores for each distance."""

    buckets: Tensor

    def __init__(self, config: ModelConfig, causal: bool) -> None:
        super().__init__()
        self.reach = config.relative_max_distance
        self.weight = nn.Parameter(torch.randn(config.relative_buckets, config.heads))
        buckets = torch.tensor(config.distance_buckets(causal))
        self.register_buffer("buckets", buckets, persistent=False)

    def forward(self, queries: int, keys: int) -> Tensor:  # [1, heads, queries, keys]
        position = torch.arange(keys, device=self.weight.device)
        distance = position - position[keys - queries :, None]
        bucket = self.buckets[distance.clamp(-self.reach, self.reach) + self.reach]
        bias = nn.functional.embedding(bucket, self.weight).permute(2, 0, 1)[None]
        # A GPU's fused attention needs the keys side by side in memory.
        return bias.clone(memory_format=torch.contiguous_format)
