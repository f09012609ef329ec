import math
from itertools import product
from types import SimpleNamespace

import pytest

from zhuyi import ZhuyiError
from zhuyi.config import ModelConfig
from zhuyi.training.gradients.optimizers import learning_rate
from zhuyi.training.recipes.auto import CorpusSize, layer_weights
from zhuyi.training.recipes.presets import resolve
from zhuyi.training.recipes.recipe import gather_settings

CORPUS = CorpusSize(400_000, 400)


def recipe(corpus=CORPUS, config=None, speed=1e11, **settings):
    machine = SimpleNamespace(smallest_batch=384, speed=lambda _: speed)
    return resolve(gather_settings(config, settings), corpus, machine)


@pytest.mark.parametrize(
    ("preset", "row"),
    [("base", (512, 2048, 8, 0.1, 100_000, 5)), ("big", (1024, 4096, 16, 0.3, 300_000, 20))],
)
def test_the_papers_presets(preset, row):
    r = recipe(preset=preset)
    m = ModelConfig(r.vocab_size, **r.model)
    assert (m.d_model, m.d_ff, m.heads, m.dropout, r.steps, r.average_checkpoints) == row
    assert (m.encoder_layers, m.decoder_layers, m.d_k, m.d_v, m.norm_first) == (6, 6, 64, 64, False)
    assert (r.optimizer, r.adam_beta1, r.adam_beta2, r.adam_epsilon) == ("adam", 0.9, 0.98, 1e-9)
    assert (r.label_smoothing, r.batch_tokens, r.vocab_size) == (0.1, 25_000, 37_000)
    assert r.weight_decay == r.clip_norm == 0
    for step in 1, 100, 4000, 4001, 100_000:
        equation_3 = m.d_model**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert math.isclose(learning_rate(r, step, 0), equation_3)


def test_the_linear_schedule_rises_and_falls_to_zero():
    r = recipe(learning_rate=1, warmup_share=0.2)
    assert [learning_rate(r, 1, p) for p in (0.1, 0.2, 0.6, 1, 1.1)] == pytest.approx(
        [0.5, 1, 0.5, 0, 0]
    )


def test_auto_gives_a_larger_corpus_fewer_passes_and_a_larger_model():
    recipes = [recipe(CorpusSize(tokens, 400)) for tokens in (300, 4e5, 1e8)]
    assert [r.epochs for r in recipes] == sorted({r.epochs for r in recipes}, reverse=True)
    assert recipes[0].model["d_model"] < recipes[2].model["d_model"]


@pytest.mark.parametrize(("tokens", "speed"), list(product([6e3, 4e5, 1.4e8], [2e10, 1e14])))
def test_auto_is_sensible_from_a_minute_to_a_day(tokens, speed):
    recipes = [recipe(CorpusSize(tokens, 400), speed=speed, minutes=m) for m in (1, 10, 60, 1440)]
    sizes = [layer_weights(r.model) for r in recipes]
    assert sizes == sorted(sizes) and sizes[-1] < 30 * tokens + 2e5
    for r in recipes:
        steps = r.minutes * 60 * speed / (6 * layer_weights(r.model)) / r.batch_tokens
        assert steps > 200 and 0.001 < r.learning_rate <= 0.01 and r.model["dropout"] <= 0.3
        assert r.batch_tokens <= max(128, tokens)


def test_auto_follows_the_work_not_the_clock():
    slow, fast = recipe(minutes=40, speed=1e11), recipe(minutes=10, speed=4e11)
    assert (slow.model, slow.batch_tokens) == (fast.model, fast.batch_tokens)
    assert recipe(minutes=2).model["dropout"] < slow.model["dropout"]
    paper = recipe(CorpusSize(1.4e8, 400), speed=1e14, minutes=1440)
    assert paper.model["d_model"] >= 512 and paper.vocab_size > 30_000


def test_a_saved_recipe_is_taken_back_whole_and_can_be_overruled(tmp_path):
    saved, path = recipe(epochs=3, dropout=0.25, activation="swish"), tmp_path / "recipe.toml"
    path.write_text(saved.to_toml(), encoding="utf-8-sig")
    assert recipe(CorpusSize(5, 300), path) == saved
    changed = recipe(config=path, steps=7, d_model=256)
    assert (changed.steps, changed.epochs) == (7, 0)
    assert ModelConfig(9, **changed.model).d_k == 64
    with pytest.raises(ZhuyiError, match="another preset"):
        recipe(config=path, preset="base")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dropuot": 0.1}, "Did you mean 'dropout'"),
        ({"steps": 1.5}, "whole number"),
        ({"steps": 0}, "one budget"),
        ({"steps": 5, "epochs": 1}, "one budget"),
        ({"minutes": -1}, "minutes must be"),
        ({"minutes": math.nan}, "a number"),
        ({"norm_first": 1}, "true or false"),
        ({"optimizer": "sgd"}, "adam, muon"),
        ({"heads": 5}, "does not divide"),
        ({"warmup_steps": 5}, "does not read warmup_steps"),
        ({"save_every_steps": 0}, "save_every_steps"),
    ],
)
def test_a_wrong_setting_is_explained(settings, message):
    with pytest.raises(ZhuyiError, match=message):
        recipe(**settings)
