"""The `auto` preset derives a recipe from the corpus's size and the budget, by smooth rules."""

import math
from typing import NamedTuple, Protocol

from zhuyi.training.recipes.recipe import BUDGETS, Settings

WIDTHS = 64, 96, 128, 160, 192, 256, 320, 384, 512, 768, 1024
STEPS_SHARE = 0.7  # of a budget in minutes; the rest goes to the optimizer, starting and ending


class CorpusSize(NamedTuple):
    tokens: float  # of the target side, estimated before there is a vocabulary
    smallest_vocabulary: int
    spelled: bool = False  # its tokens are single characters


class Machine(Protocol):
    threads: int

    @property
    def smallest_batch(self) -> int: ...

    def speed(self, given: Settings) -> float:
        """Return how many arithmetic operations a second this machine does in training."""


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(high, value))


def has_budget(given: Settings) -> bool:
    return any(given.get(key) for key in BUDGETS)


def layer_weights(shape: Settings) -> float:
    d, encoder, decoder = shape["d_model"], shape["encoder_layers"], shape["decoder_layers"]
    return (4 * encoder + 8 * decoder) * d * d + (encoder + decoder) * 2 * d * shape["d_ff"]


def work_per_token(shape: Settings, outputs: float) -> float:
    """Return the operations, forward and backward, for one source and one target token."""
    return 6 * (layer_weights(shape) + shape["d_model"] * outputs)


def tokens_seen(budget: Settings, corpus: CorpusSize, a_minute: float, a_step: float) -> float:
    rates = {"minutes": a_minute, "epochs": corpus.tokens}
    rates["steps"] = budget.get("batch_tokens", a_step)
    return max(1, sum(budget.get(key, 0) * rate for key, rate in rates.items()))


def auto(given: Settings, corpus: CorpusSize, machine: Machine) -> Settings:
    """Return settings for the widest pre-norm model that the budget and corpus can train."""
    epochs = round(clamp(10 * (corpus.tokens / 400_000) ** -0.5, 1, 60))
    budget = {} if has_budget(given) else {"epochs": epochs}
    merged = 0 if corpus.spelled else round(min(6 * corpus.tokens**0.5, 32_000))
    pieces = corpus.smallest_vocabulary + merged
    work_a_minute = 60 * STEPS_SHARE * machine.speed(given) if given.get("minutes") else 0

    def batch_for(tokens: float) -> int:
        wanted = max(768 * (tokens / 1e6) ** 0.42, machine.smallest_batch)
        batch = 64 * round(clamp(min(wanted, tokens / 200, corpus.tokens / 4), 128, 1e5) / 64)
        return given.get("batch_tokens", batch)

    def seen(shape: Settings) -> float:
        a_minute, tokens = work_a_minute / work_per_token(shape, pieces / 2), 1e6
        for _ in range(5):  # with a budget in steps, the tokens and the batch depend on each other
            tokens = tokens_seen(given | budget, corpus, a_minute, batch_for(max(tokens, 1e5)))
        return tokens

    def fed(shape: Settings) -> bool:
        """Return whether there are enough tokens to train a model of this shape.

        The rule is fitted to small models, and at the large end it meets the paper's.
        """
        weights = layer_weights(shape) / 1e6
        return seen(shape) >= 1.3e6 * weights**2.2 and weights <= 3.5 * (corpus.tokens / 4e5) ** 0.7

    shapes = [_shape(given | {"d_model": given.get("d_model", width)}) for width in WIDTHS]
    shape = next((shape for shape in reversed(shapes) if fed(shape)), shapes[0])
    tokens = seen(shape)
    batch = batch_for(tokens)
    # From 0 where no pair is seen more than twice, to 1 at about fifty passes.
    repetition = clamp(math.log(tokens / corpus.tokens / 2) / math.log(25), 0, 1)
    rate = 0.005 * min(batch / 768, 4) ** 0.25 * (shape["d_model"] / 128) ** -0.6
    return (budget | shape) | {
        "norm_first": True,
        "vocab_size": pieces,
        "batch_tokens": batch,
        "optimizer": "muon",
        "schedule": "linear",
        "learning_rate": round(min(rate, 0.01), 4),
        # In under one pass over Multi30k, each of these two is worth about 2.5 BLEU, and both 3.
        "embedding_rate": 2.0,
        "init_scale": 0.4,
        "clip_norm": 1.0,
        # On 2,000 pairs, R-Drop, subword dropout and averaged weights add nothing to these three.
        "dropout": round(0.3 * repetition**1.3, 2),
        "token_dropout": round(0.1 * repetition**2, 2),
        "weight_decay": round(0.1 * min(1, (30_000 * batch / tokens) ** 0.5) + 0.1 * repetition, 3),
        "sampled_share": 0.85,  # 15 to 30% faster, which is worth about the 0.9 BLEU it costs
        "validate_every_steps": round(clamp(given.get("steps", 0) or tokens / batch, 500, 1e4) / 5),
    }


def _shape(given: Settings) -> Settings:
    """Return the sizes of a model of width `given["d_model"]`, keeping any that are given.

    Depth grows slowly with width, and the encoder's first: it is cheaper to translate with.
    In the same time on Multi30k, deeper and narrower or shallower and wider is within chance.
    """
    width = max(1, given["d_model"])
    doublings = math.log2(width / 128)
    shape = {
        "d_model": width,
        "d_ff": 32 * max(1, round(width * clamp(2.25 + doublings, 2, 4) / 32)),
        "encoder_layers": round(clamp(3.3 + 1.4 * doublings, 2, 6)),
        "decoder_layers": round(clamp(2.1 + 1.4 * doublings, 2, 6)),
        "heads": width // 64 if width >= 256 and width % 64 == 0 else 4,
    }
    return {key: given.get(key, value) for key, value in shape.items()}
