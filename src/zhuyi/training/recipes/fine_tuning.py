"""The recipe for a model that already translates."""

import math

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.training.recipes.auto import CorpusSize, Machine, auto, clamp, has_budget, tokens_seen
from zhuyi.training.recipes.recipe import MODEL_KEYS, Settings

UPDATE, FIELD = 5e3, 1e6  # target tokens: a few corrections, and enough to learn a field from


def fine_tuning(
    given: Settings, corpus: CorpusSize, machine: Machine, init: ModelConfig
) -> Settings:
    fixed = init.settings()
    for key in given.keys() & {"vocab_size", *MODEL_KEYS} - {"dropout"}:
        require(
            given[key] in (fixed[key], getattr(init, key)),
            f"--init keeps the model's shape and tokenizer, so {key} stays {getattr(init, key)}.",
        )
    epochs = round(clamp(2 * (corpus.tokens / 400_000) ** -0.25, 1, 5))
    budget = {} if has_budget(given) else {"epochs": epochs}
    if _made_by_auto(init) and given.get("optimizer", "muon") == "muon":
        shape = {key: getattr(init, key) for key in MODEL_KEYS if key != "dropout"}
        chosen = _like_auto(given | budget | shape, corpus, machine)
    else:
        chosen = _gentle(given | budget, corpus)
    return chosen | budget | {"vocab_size": init.vocab_size, "held_out_pairs": 300}


def _made_by_auto(config: ModelConfig) -> bool:
    """Return whether `auto` made the model: no published one is pre-norm with these sinusoids."""
    return config.norm_first and config.positions == "sinusoidal"


def _like_auto(given: Settings, corpus: CorpusSize, machine: Machine) -> Settings:
    """Return `auto`'s settings, with a lower rate and more `keep_share` for a smaller corpus."""
    size = clamp(math.log(corpus.tokens / UPDATE) / math.log(FIELD / UPDATE), 0, 1)
    anew = auto(given, corpus, machine)
    return anew | {
        # On a manual, twice this rate with half these batches is 1 BLEU worse.
        "learning_rate": round(anew["learning_rate"] * (0.12 + 0.08 * size), 5),
        "batch_tokens": 64 * round(anew["batch_tokens"] * (1 + size) / 64),
        "weight_decay": round(anew["weight_decay"] * size, 3),
        # Even with a whole manual, keeping some gains 0.5 BLEU on it, and more on the old field.
        "keep_share": round(0.6 - 0.45 * size, 2),
    }


def _gentle(given: Settings, corpus: CorpusSize) -> Settings:
    """Return settings for Adam at a low rate, since Muon does not suit weights that Adam made."""
    seen = tokens_seen(given, corpus, a_minute=300_000, a_step=1500)
    return {
        "batch_tokens": 64 * round(clamp(seen / 200, 256, 1024) / 64),
        "schedule": "linear",
        "learning_rate": 0.0003,
        "clip_norm": 1.0,
        "validate_every_steps": 200,
        "save_every_steps": 100,
    }
