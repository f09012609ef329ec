"""The paper's layer design with one part changed. Each plugs into zhuyi.model from outside."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rotary import rotate_self_attention
from torch import Tensor, nn

from zhuyi.model import ModelConfig, MultiHeadAttention, Transformer
from zhuyi.model.layers import AddAndNorm, DecoderLayer

LONGEST = 256  # positions in the learned table


class Model(Transformer):
    """Tells a position formula how long each source is.

    Training leaves a subclass to PyTorch's autograd, so every variant takes the same path.
    """

    def encode(self, source: Tensor, mask: Tensor | None = None) -> Tensor:
        self.positions.lengths = mask.sum(1, keepdim=True)
        return super().encode(source, mask)


class Formula(nn.Module):
    """Adds one number, a function of the position, to every dimension."""

    def __init__(self, formula: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.formula = formula

    def forward(self, x: Tensor, positions: Tensor, bound: int) -> Tensor:
        return x + self.formula(positions.float(), self.lengths)[..., None]


class Learned(nn.Module):
    def __init__(self, d_model: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(LONGEST, d_model)
        nn.init.normal_(self.embedding.weight, std=d_model**-0.5)

    def forward(self, x: Tensor, positions: Tensor, bound: int) -> Tensor:
        return x + self.embedding(positions) * math.sqrt(x.size(-1))  # as tokens are scaled


class BatchNorm(nn.BatchNorm1d):
    """Over all positions of a batch. Its sentences are of like length, so few are padding."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, 1)).view_as(x)


def modules(model: Model, kind: type) -> list[Any]:
    return [module for module in model.modules() if isinstance(module, kind)]


def formula(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Model], None]:
    return lambda model: setattr(model, "positions", Formula(function))


def learn_positions(model: Model) -> None:
    model.positions = Learned(model.config.d_model)


def rotate_positions(model: Model) -> None:
    model.positions = Formula(lambda pos, _: 0 * pos)
    rotate_self_attention(model)


def undo_scaling(model: Model) -> None:
    for attention in modules(model, MultiHeadAttention):
        attention.w_q.register_forward_hook(lambda _, __, q: q * math.sqrt(model.config.d_k))


def unmask(model: Model) -> None:
    for layer in modules(model, DecoderLayer):
        layer.register_forward_pre_hook(lambda _, given: (given[0], None, *given[2:]))


def remove_residuals(model: Model) -> None:
    def forward(block: AddAndNorm, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        return block.norm(block.dropout(sublayer(x)))

    for block in modules(model, AddAndNorm):
        block.forward = partial(forward, block)


def use_batch_norm(model: Model) -> None:
    for block in modules(model, AddAndNorm):
        block.norm = BatchNorm(model.config.d_model)


class Variant(NamedTuple):
    title: str
    change: Callable[[Model], None] = lambda _: None
    settings: tuple[tuple[str, Any], ...] = ()

    def build(self, config: ModelConfig) -> Model:
        model = Model(replace(config, **dict(self.settings)))
        self.change(model)
        return model


VARIANTS = {
    "baseline": Variant("The paper's design"),
    "no-positions": Variant("No positions", formula(lambda pos, _: 0 * pos)),
    "count": Variant("PE = pos", formula(lambda pos, _: pos)),
    # The decoder does not know how long its output will be, so the source's length stands in.
    "share": Variant("PE = pos / (T − 1)", formula(lambda pos, t: pos / (t - 1).clamp(min=1))),
    "fast-sine": Variant("PE = sin(pos / 1)", formula(lambda pos, _: pos.sin())),
    "slow-sine": Variant("PE = sin(pos / 30)", formula(lambda pos, _: (pos / 30).sin())),
    "learned": Variant("Learned positions", learn_positions),
    "sines-first": Variant("Sines first, then cosines", settings=(("positions", "sines_first"),)),
    "rotary": Variant("Rotary positions", rotate_positions),
    "no-scaling": Variant("No division by √d_k", undo_scaling),
    "one-head": Variant("One head", settings=(("heads", 1), ("d_k", 0), ("d_v", 0))),
    "no-mask": Variant("No causal mask", unmask),
    "no-residuals": Variant("No residual connections", remove_residuals),
    "batch-norm": Variant("BatchNorm", use_batch_norm),
    "no-w-o": Variant("No W_O", settings=(("output_projection", False),)),
}
