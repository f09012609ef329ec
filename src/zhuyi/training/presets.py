"""Filling in whatever the user did not set."""

import math
from dataclasses import dataclass, replace

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.training.recipe import BUDGETS, MODEL_KEYS, Recipe, Settings

# Table 3, §5.3 and §6.1; the rest is in the defaults of Recipe and ModelConfig. The paper wrote a
# checkpoint every ten minutes, which at its speed is this many steps.
PAPER: dict[str, Settings] = {
    "base": {"steps": 100_000, "average_checkpoints": 5, "validate_every_steps": 1500},
    "big": {"steps": 300_000, "average_checkpoints": 20, "validate_every_steps": 600}
    | {"d_model": 1024, "d_ff": 4096, "heads": 16, "dropout": 0.3},
}

TOKENS_A_MINUTE = 300_000  # a small model on two cores; it only sizes the model
TOKENS_A_STEP = 1500  # likewise


@dataclass(frozen=True)
class CorpusSize:
    tokens: float  # of the target side, estimated before there is a vocabulary
    smallest_vocabulary: int


def resolve(given: Settings, corpus: CorpusSize, init: ModelConfig | None = None) -> Recipe:
    preset = given.get("preset", "auto")
    if init is not None:
        require(preset == "auto", "A preset gives a model's shape, and so does --init. Drop one.")
        chosen = _fine_tuning(given, corpus, init)
    elif preset == "auto":
        chosen = _auto(given, corpus)
    else:
        chosen = _paper(given, PAPER[preset])
    recipe = Recipe.from_settings(chosen | given)
    used, unused = ("warmup_share", "warmup_steps")[:: 1 if recipe.schedule == "linear" else -1]
    require(
        unused not in given or used in given,
        f"The {recipe.schedule} schedule does not read {unused}. Set {used}, or another schedule.",
    )
    vocab_size = max(recipe.vocab_size, 2)
    model = (
        replace(init, **recipe.model) if init else ModelConfig(vocab_size, **recipe.model)
    ).settings()
    return replace(recipe, model={key: model[key] for key in MODEL_KEYS})


def has_budget(given: Settings) -> bool:
    return any(given.get(key) for key in BUDGETS)


def _paper(given: Settings, preset: Settings) -> Settings:
    d_model = max(1, (preset | given).get("d_model", ModelConfig.d_model))
    warmup_steps = given.get("warmup_steps", Recipe.warmup_steps)
    return preset | {"learning_rate": (d_model * warmup_steps) ** -0.5}  # equation 3's peak


def _clamp(value: float, low: float, high: float) -> float:
    return max(low, min(high, value))


def _tokens_seen(budget: Settings, corpus: CorpusSize) -> float:
    rates = {"minutes": TOKENS_A_MINUTE, "epochs": corpus.tokens}
    rates["steps"] = budget.get("batch_tokens", TOKENS_A_STEP)
    return max(1, sum(budget.get(key, 0) * rate for key, rate in rates.items()))


def _auto(given: Settings, corpus: CorpusSize) -> Settings:
    """A small pre-norm model trained with Muon. It grows slowly with the tokens it will see."""
    epochs = round(_clamp(7 * (corpus.tokens / 400_000) ** -0.5, 1, 60))
    budget = {} if has_budget(given) else {"epochs": epochs}
    seen = _tokens_seen(given | budget, corpus)
    # Past some 40 passes, more time no longer makes use of a larger model.
    scale = min(seen, 40 * corpus.tokens) / 600_000
    d_model = given.get("d_model", 32 * round(_clamp(4 * scale**0.07, 4, 16)))
    batch_tokens = 64 * round(_clamp(min(1024 * scale**0.4, seen / 400), 128, 25_000) / 64)
    steps = given.get("steps") or seen / given.get("batch_tokens", batch_tokens)
    return budget | {
        "encoder_layers": round(_clamp(3 + 0.4 * math.log(scale), 3, 6)),
        "decoder_layers": round(_clamp(1.8 + 0.3 * math.log(scale), 2, 6)),
        "d_model": d_model,
        "d_ff": d_model * (2 if scale < 2.5 else 3),
        "heads": 4,
        "norm_first": True,
        "dropout": round(_clamp(0.03 + 0.08 * math.log(seen / corpus.tokens), 0, 0.3), 2),
        "vocab_size": corpus.smallest_vocabulary + round(min(6 * corpus.tokens**0.5, 32_000)),
        "batch_tokens": batch_tokens,
        "micro_batch_tokens": 4096,
        "optimizer": "muon",
        "schedule": "linear",
        "learning_rate": round(_clamp(0.005 * (batch_tokens / 1024) ** 0.4, 0.002, 0.007), 4),
        "weight_decay": 0.1,
        "clip_norm": 1.0,
        "validate_every_steps": round(_clamp(steps / 5, 100, 2000)),
    }


def _fine_tuning(given: Settings, corpus: CorpusSize, init: ModelConfig) -> Settings:
    """Small steps and few passes, so that the model keeps what it knows."""
    fixed = init.settings()
    for key in given.keys() & {"vocab_size", *MODEL_KEYS} - {"dropout"}:
        require(
            given[key] in (fixed[key], getattr(init, key)),
            f"--init keeps the model's shape and tokenizer, so {key} stays {getattr(init, key)}.",
        )
    epochs = round(_clamp(2 * (corpus.tokens / 400_000) ** -0.25, 1, 5))
    budget = {} if has_budget(given) else {"epochs": epochs}
    seen = _tokens_seen(given | budget, corpus)
    return budget | {
        "vocab_size": init.vocab_size,
        "held_out_pairs": 300,
        "batch_tokens": 64 * round(_clamp(seen / 200, 256, 1024) / 64),
        "schedule": "linear",
        "learning_rate": 0.0003,
        "clip_norm": 1.0,
        "validate_every_steps": 200,
        "save_every_steps": 100,
    }
