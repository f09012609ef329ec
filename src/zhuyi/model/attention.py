"""Attention (§3.2). A mask is boolean, and true where a query may look at a key."""

import math

import torch
from torch import Tensor, nn

# The keys and values that each attention has seen so far. The caller owns it.
Cache = dict["MultiHeadAttention", tuple[Tensor, Tensor]]


def scaled_dot_product_attention(
    query: Tensor,  # [..., queries, d_k]
    key: Tensor,  # [..., keys, d_k]
    value: Tensor,  # [..., keys, d_v]
    mask: Tensor | None = None,  # [..., queries, keys]
    bias: Tensor | None = None,  # [..., queries, keys], for relative positions
) -> tuple[Tensor, Tensor]:
    """Equation 1: softmax(Q Kᵀ / √d_k) V. Returns the output and the weights."""
    d_k = query.size(-1)
    scores = query @ key.transpose(-2, -1) / math.sqrt(d_k)
    if bias is not None:
        scores = scores + bias
    if mask is not None:
        # Not -inf: a query that may look nowhere would get NaN. It gets zeros.
        scores = scores.masked_fill(~mask, torch.finfo(scores.dtype).min)
    weights = scores.softmax(dim=-1)
    if mask is not None:
        weights = weights.masked_fill(~mask, 0.0)
    return weights @ value, weights


def fused_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None
) -> Tensor:
    """Compute equation 1 in PyTorch's kernel, which is faster as it never stores the weights."""
    if bias is not None:
        mask = bias if mask is None else torch.where(mask, bias, -math.inf)
    return nn.functional.scaled_dot_product_attention(query, key, value, mask)


def causal_mask(queries: int, keys: int, device: torch.device) -> Tensor:
    """Return a mask that lets position t see up to t (§3.2.3). Queries are the last keys."""
    return torch.ones(queries, keys, dtype=torch.bool, device=device).tril(keys - queries)


class MultiHeadAttention(nn.Module):
    """Concat(head_1, ..., head_h) W_O, with head_i = Attention(Q W_Q_i, K W_K_i, V W_V_i).

    See §3.2.2. The heads' matrices lie side by side in one linear map each.
    """

    def __init__(
        self,
        d_model: int,
        heads: int,
        d_k: int | None = None,
        d_v: int | None = None,
        *,
        output_projection: bool = True,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if not (d_k and d_v) and d_model % heads:
            raise ValueError("d_model must divide into the heads, unless d_k and d_v are given.")
        d_k, d_v = d_k or d_model // heads, d_v or d_model // heads
        if not output_projection and heads * d_v != d_model:
            raise ValueError("W_O can be left out only when heads * d_v equals d_model.")
        self.heads = heads
        self.w_q = nn.Linear(d_model, heads * d_k, bias)
        self.w_k = nn.Linear(d_model, heads * d_k, bias)
        self.w_v = nn.Linear(d_model, heads * d_v, bias)
        self.w_o = nn.Linear(heads * d_v, d_model, bias) if output_projection else nn.Identity()

    def forward(
        self,
        x: Tensor,  # [batch, queries, d_model]
        memory: Tensor | None,  # [batch, keys, d_model], or None when the cache holds it all
        mask: Tensor | None = None,  # [batch, heads, queries, keys], or anything that broadcasts
        bias: Tensor | None = None,  # likewise
        cache: Cache | None = None,
    ) -> Tensor:  # [batch, queries, d_model]
        key, value = self.keys_and_values(memory, cache)
        # When the beams of a sentence share one memory, they become its queries.
        query = self.split_heads(self.w_q(x.reshape(len(key), -1, x.size(-1))))
        heads = fused_attention(query, key, value, mask, bias)
        return self.w_o(heads.transpose(1, 2).reshape(*x.shape[:2], -1))

    def weights(
        self, x: Tensor, memory: Tensor, mask: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:  # [batch, heads, queries, keys]
        """Return how much each query attends to each key in `forward`."""
        query, (key, value) = self.split_heads(self.w_q(x)), self.keys_and_values(memory)
        return scaled_dot_product_attention(query, key, value, mask, bias)[1]

    def keys_and_values(
        self, memory: Tensor | None, cache: Cache | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return the cached keys and values followed by those of `memory`, and cache them all."""
        cache = {} if cache is None else cache
        if memory is not None:
            key, value = self.split_heads(self.w_k(memory)), self.split_heads(self.w_v(memory))
            if self in cache:
                past_key, past_value = cache[self]
                key, value = torch.cat([past_key, key], 2), torch.cat([past_value, value], 2)
            cache[self] = key, value
        return cache[self]

    def split_heads(self, x: Tensor) -> Tensor:
        """Reshape [batch, length, heads * d] to [batch, heads, length, d]."""
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)
