"""The shape of a Transformer, under the paper's names."""

import math
from dataclasses import dataclass
from typing import Literal

from zhuyi.base.checks import check_range, check_types
from zhuyi.errors import require


@dataclass(frozen=True)
class ModelConfig:
    """The sizes and parts of a Transformer. The defaults are the paper's base model (Table 3).

    Every value is in range, and sizes given as 0 are derived at once:
    `ModelConfig(vocab_size=8000, d_model=256, heads=4)` has `d_k == d_v == 64`.
    """

    vocab_size: int
    encoder_layers: int = 6  # N
    decoder_layers: int = 6  # N
    d_model: int = 512
    d_ff: int = 2048
    heads: int = 8  # h
    d_k: int = 0  # 0 means d_model / heads
    d_v: int = 0  # likewise
    dropout: float = 0.1  # P_drop
    norm_first: bool = False  # x + Sublayer(Norm(x)), and a norm after each stack
    output_projection: bool = True  # W_O
    tie_source: bool = True  # the source uses the target's embedding
    tie_output: bool = True  # and so does the output layer

    # The variations of published models.
    source_vocab_size: int = 0  # 0 means vocab_size
    norm: Literal["layer", "rms"] = "layer"
    norm_epsilon: float = 1e-5
    activation: Literal["relu", "swish", "gelu", "gelu_tanh"] = "relu"
    gated: bool = False  # the activation's output is multiplied by x W₃
    positions: Literal["sinusoidal", "sines_first", "fairseq", "relative"] = "sinusoidal"
    relative_buckets: int = 32
    relative_max_distance: int = 128
    scale_embeddings: bool = True  # by √d_model
    bias: bool = True  # in the layers' linear maps
    output_bias: bool = False

    def __post_init__(self) -> None:
        check_types(self)
        check_range(self, 1, 256, "encoder_layers", "decoder_layers", "heads")
        check_range(self, 1, 65_536, "d_model", "d_ff")
        require(
            (self.d_k and self.d_v) or self.d_model % self.heads == 0,
            f"d_model ({self.d_model}) does not divide into {self.heads} heads. "
            "Change either, or set d_k and d_v.",
        )
        for name, value in self._derived().items():
            object.__setattr__(self, name, getattr(self, name) or value)
        check_range(self, 1, 65_536 // self.heads, "d_k", "d_v")
        check_range(self, 2, 1_000_000, "vocab_size", "source_vocab_size")
        check_range(self, 0, 0.99, "dropout")
        check_range(self, 1e-30, 1, "norm_epsilon")
        check_range(self, 4, 1024, "relative_buckets")
        check_range(self, self.relative_buckets, 65_536, "relative_max_distance")
        require(
            self.output_projection or self.heads * self.d_v == self.d_model,
            "output_projection can be false only when heads * d_v equals d_model.",
        )
        require(
            self.positions != "fairseq" or (self.d_model % 2 == 0 and self.d_model >= 4),
            "fairseq's positions need an even d_model of at least 4.",
        )
        require(
            not self.tie_source or self.source_vocab_size == self.vocab_size,
            "Vocabularies of different sizes cannot share an embedding. Set tie_source to false.",
        )

    def _derived(self) -> dict[str, int]:
        d_head = self.d_model // self.heads
        return {"d_k": d_head, "d_v": d_head, "source_vocab_size": self.vocab_size}

    def settings(self) -> dict[str, object]:
        """Return the fields, with 0 for each derived size, so that it is derived again."""
        derived = self._derived()
        return {key: 0 if derived.get(key) == value else value for key, value in vars(self).items()}

    @property
    def embedding_scale(self) -> float:
        return math.sqrt(self.d_model) if self.scale_embeddings else 1.0

    def distance_buckets(self, causal: bool) -> list[int]:
        """Return the bucket of each distance, key minus query, within ±relative_max_distance.

        Near distances have a bucket each, and far ones share buckets that widen geometrically
        (Raffel et al., 2020). Without a causal mask, half the buckets look ahead.
        """
        reach = self.relative_max_distance
        count = self.relative_buckets if causal else self.relative_buckets // 2
        exact = count // 2

        def bucket(distance: int) -> int:
            if distance < exact:
                return distance
            share = math.log2(distance / exact) / math.log2(reach / exact)
            return min(exact + int(share * (count - exact)), count - 1)

        behind = [bucket(distance) for distance in range(reach, -1, -1)]
        return behind + [0 if causal else count + bucket(d) for d in range(1, reach + 1)]
