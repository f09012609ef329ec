"""Filling in whatever the user did not set."""

from dataclasses import replace

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.training.recipes.auto import CorpusSize, Machine, auto, clamp, has_budget, tokens_seen
from zhuyi.training.recipes.recipe import MODEL_KEYS, Recipe, Settings

# Table 3, §5.3 and §6.1; the rest is in the defaults of Recipe and ModelConfig. The paper wrote a
# checkpoint every ten minutes, which at its speed is this many steps.
PAPER: dict[str, Settings] = {
    "base": {"steps": 100_000, "average_checkpoints": 5, "validate_every_steps": 1500},
    "big": {"steps": 300_000, "average_checkpoints": 20, "validate_every_steps": 600}
    | {"d_model": 1024, "d_ff": 4096, "heads": 16, "dropout": 0.3},
}


def resolve(
    given: Settings, corpus: CorpusSize, machine: Machine, init: ModelConfig | None = None
) -> Recipe:
    preset = given.get("preset", "auto")
    if init is not None:
        require(preset == "auto", "A preset gives a model's shape, and so does --init. Drop one.")
        chosen = _fine_tuning(given, corpus, init)
    elif preset == "auto":
        chosen = auto(given, corpus, machine)
    else:
        chosen = _paper(given, PAPER[preset])
    recipe = Recipe.from_settings(chosen | given)
    if recipe.schedule == "linear":
        used, unused = "warmup_share", "warmup_steps"
    else:
        used, unused = "warmup_steps", "warmup_share"
    require(
        unused not in given or used in given,
        f"The {recipe.schedule} schedule does not read {unused}. Set {used}, or another schedule.",
    )
    vocab_size = max(recipe.vocab_size, 2)
    model = (
        replace(init, **recipe.model) if init else ModelConfig(vocab_size, **recipe.model)
    ).settings()
    return replace(recipe, model={key: model[key] for key in MODEL_KEYS})


def _paper(given: Settings, preset: Settings) -> Settings:
    d_model = max(1, (preset | given).get("d_model", ModelConfig.d_model))
    warmup_steps = given.get("warmup_steps", Recipe.warmup_steps)
    return preset | {"learning_rate": (d_model * warmup_steps) ** -0.5}  # equation 3's peak


def _fine_tuning(given: Settings, corpus: CorpusSize, init: ModelConfig) -> Settings:
    """Small steps and few passes, so that the model keeps what it knows."""
    fixed = init.settings()
    for key in given.keys() & {"vocab_size", *MODEL_KEYS} - {"dropout"}:
        require(
            given[key] in (fixed[key], getattr(init, key)),
            f"--init keeps the model's shape and tokenizer, so {key} stays {getattr(init, key)}.",
        )
    epochs = round(clamp(2 * (corpus.tokens / 400_000) ** -0.25, 1, 5))
    budget = {} if has_budget(given) else {"epochs": epochs}
    seen = tokens_seen(given | budget, corpus, a_minute=300_000, a_step=1500)
    return budget | {
        "vocab_size": init.vocab_size,
        "held_out_pairs": 300,
        "batch_tokens": 64 * round(clamp(seen / 200, 256, 1024) / 64),
        "schedule": "linear",
        "learning_rate": 0.0003,
        "clip_norm": 1.0,
        "validate_every_steps": 200,
        "save_every_steps": 100,
    }
