"""Rotary positions (Su et al., 2021): queries and keys are turned, and nothing is added.

Run alone, this prints the score of one query and one key at several places. claims.py trains it.
"""

import torch
from torch import Tensor, nn

from zhuyi.model import Transformer, sinusoidal_positions


def rotated(x: Tensor) -> Tensor:
    """Turn pair i of each row of [..., length, d_k] by the angle pos / 10000^(2i / d_k)."""
    table = sinusoidal_positions(x.size(-2), x.size(-1)).to(x)
    sin, cos, even, odd = table[:, 0::2], table[:, 1::2], x[..., 0::2], x[..., 1::2]
    return torch.stack([even * cos - odd * sin, even * sin + odd * cos], dim=-1).flatten(-2)


def rotate_self_attention(model: Transformer) -> None:
    """Turn each head's queries and keys in both stacks.

    Positions count from each call's first token, so use no cache. Cross-attention is left alone,
    as its queries and keys are in different sentences.
    """

    def turn(_: nn.Module, __: tuple[Tensor], projected: Tensor) -> Tensor:
        heads = projected.unflatten(-1, (model.config.heads, -1)).transpose(1, 2)
        return rotated(heads).transpose(1, 2).flatten(2)

    for layer in *model.encoder.layers, *model.decoder.layers:
        layer.self_attention.w_q.register_forward_hook(turn)
        layer.self_attention.w_k.register_forward_hook(turn)


def main() -> None:
    torch.manual_seed(0)
    query, key = (rotated(torch.randn(64).expand(101, -1)) for _ in range(2))
    for at, to in (3, 1), (10, 8), (100, 98), (100, 97), (100, 50):
        print(f"Query at {at}, key at {to}: {query[at] @ key[to]:.3f}")


if __name__ == "__main__":
    main()
