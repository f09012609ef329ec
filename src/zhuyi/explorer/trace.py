"""What a model computed for one sentence."""

from dataclasses import dataclass, field
from typing import NamedTuple

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.store.weights import Floats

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
class Trace:
    """All that a model computed for one sentence and its translation.

    The arrays follow the tokens: `cross.weights[layer, head, i, j]` is how much the step that
    wrote `target_tokens[i]` attended to `source_tokens[j]`, and each such row sums to 1.
    """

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
    prefix_length: int = field(repr=False)  # source tokens that name the task, before the text
    capped: bool = field(repr=False)  # whether the length cap ended the translation
    # The sentence and its translation as the user has them, if the model was shown other text.
    original: tuple[str, str] | None = field(default=None, repr=False)
