"""What a model computed for one sentence."""

import html
from dataclasses import dataclass, field
from typing import NamedTuple

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.weights import Floats

VIEWS = "encoder", "decoder", "cross"
MAX_SOURCE, MAX_TARGET = 128, 192  # tokens; past that the pictures are unreadable
MAX_WEIGHTS = 20_000_000  # in all heads; a page of about 50 MB


def check_size(config: ModelConfig, source: int, target: int) -> None:
    for name, count, limit in ("text", source, MAX_SOURCE), ("translation", target, MAX_TARGET):
        require(
            count <= limit,
            f"The {name} has {count:,} tokens, and at most {limit} can be inspected. "
            "Give one shorter sentence.",
        )
    cells = config.encoder_layers * source**2 + config.decoder_layers * target * (target + source)
    require(
        config.heads * cells <= MAX_WEIGHTS,
        f"This model would have over {MAX_WEIGHTS:,} attention weights. Give a shorter sentence.",
    )


class Attention(NamedTuple):
    """Equation 1 in every layer and head."""

    queries: list[str]  # tokens
    keys: list[str]
    weights: Floats  # [layers, heads, queries, keys]
    scores: Floats  # likewise: Q Kᵀ, before scaling, bias and mask
    bias: Floats | None  # [heads, queries, keys], in a model with relative positions


@dataclass(frozen=True)
class Inspection:
    source: str
    translation: str
    languages: tuple[str, str]
    given: bool  # whether the translation was given rather than found
    source_tokens: list[str]
    target_tokens: list[str]  # what the decoder wrote at each step
    probabilities: Floats  # of each of those
    candidates: list[list[tuple[str, float]]] = field(repr=False)  # each step's likeliest tokens
    encoder: Attention = field(repr=False)
    decoder: Attention = field(repr=False)
    cross: Attention = field(repr=False)
    positions: Floats | None = field(repr=False)  # [positions, d_model], unless they are relative
    config: ModelConfig = field(repr=False)

    def html(self) -> str:
        """A page that needs no other file."""
        from zhuyi.explorer.page import page

        return page(self)

    def svg(self, view: str = "cross", layer: int | None = None, head: int | None = None) -> str:
        """One heat map. Both count from 1; by default the last layer, and the mean of its heads."""
        from zhuyi.explorer.picture import attention_picture

        return attention_picture(self, view, layer, head)

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Attention" sandbox="allow-scripts" srcdoc="{html.escape(self.html())}"'
            ' style="width:100%;height:80vh;border:0"></iframe>'
        )
