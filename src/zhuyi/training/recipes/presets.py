"""A preset chooses the settings that the user did not give."""

from dataclasses import replace

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.training.recipes.auto import CorpusSize, Machine, auto
from zhuyi.training.recipes.fine_tuning import fine_tuning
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
    """Return a whole recipe: the `given` settings, and a preset's choice for the rest."""
    preset = given.get("preset", "auto")
    if init is not None:
        require(preset == "auto", "A preset gives a model's shape, and so does --init. Drop one.")
        chosen = fine_tuning(given, corpus, machine, init)
    elif preset == "auto":
        chosen = auto(given, corpus, machine)
    else:
        chosen = _paper(given, PAPER[preset])
    recipe = Recipe.from_settings(chosen | given)
    require(init or not recipe.keep_share, "keep_share is a share of --init's model. Give one.")
    if recipe.schedule == "linear":
        used, unused = "warmup_share", "warmup_steps"
    else:
        used, unused = "warmup_steps", "warmup_share"
    require(
        unused not in given or used in given,
        f"The {recipe.schedule} schedule does not read {unused}. Set {used}, or another schedule.",
    )
    vocab_size = max(recipe.vocab_size, 2)
    config = replace(init, **recipe.model) if init else ModelConfig(vocab_size, **recipe.model)
    model = config.settings()
    return replace(recipe, model={key: model[key] for key in MODEL_KEYS})


def _paper(given: Settings, preset: Settings) -> Settings:
    d_model = max(1, (preset | given).get("d_model", ModelConfig.d_model))
    warmup_steps = given.get("warmup_steps", Recipe.warmup_steps)
    return preset | {"learning_rate": (d_model * warmup_steps) ** -0.5}  # equation 3's peak
