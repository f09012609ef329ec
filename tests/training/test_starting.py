"""--init."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import FIXTURES, TEST_PAIRS, TRAINING_PAIRS, write_pairs

from zhuyi import Translator, ZhuyiError, train
from zhuyi.store.folder import read_description
from zhuyi.training import starting
from zhuyi.training.recipes.recipe import gather_settings


@pytest.fixture
def tune(trained, tmp_path):
    def tune(pairs, out="tuned", init=trained, **options):
        corpus = write_pairs(tmp_path / f"{out}.tsv", pairs)
        return train(corpus, source="en", target="zh", init=init, out=tmp_path / out, **options)

    return tune


def test_it_learns_characters_and_lengths_that_the_start_never_saw(tune, trained, capsys):
    renamed = [(en, zh.replace("杯子", "觥𠮷")) for en, zh in TRAINING_PAIRS[:1500]]
    long = ("cup, " * 60 + "hat", "觥𠮷，" * 60 + "帽子")
    tuned = tune(
        [*renamed, *[long] * 2], steps=80, settings={"learning_rate": 0.004, "keep_share": 0}
    )
    assert "with muon" in (said := capsys.readouterr().err) and "native" in said
    before, after = read_description(trained), read_description(tuned)
    assert before.task.max_source_length < 120 < after.task.max_source_length
    assert [*map(after.tokenizer.target.piece, after.tokenizer.target.encode("觥𠮷"))][-2:] == [
        *"觥𠮷"
    ]
    old = TEST_PAIRS[0][1]
    assert after.tokenizer.target.encode(old) == before.tokenizer.target.encode(old)
    assert "觥𠮷" in Translator(tuned).translate("The cook sold two cups.")


def test_keep_share_goes_that_part_of_the_way_back(tune, trained):
    def weights(folder):
        return load_file(folder / "model.safetensors")["decoder.layers.0.feed_forward.w_1.weight"]

    pairs = TRAINING_PAIRS[:100]
    free, kept = (tune(pairs, str(k), steps=3, settings={"keep_share": k}) for k in (0, 0.75))
    change = weights(free) - weights(trained)
    assert np.abs(change).max() > 1e-4
    np.testing.assert_allclose(weights(kept) - weights(trained), change / 4, atol=1e-6)


def test_a_small_update_keeps_more_than_a_large_one(tune):
    small, large = (
        gather_settings(tune(TRAINING_PAIRS[:n], str(n), steps=1) / "recipe.toml", {})
        for n in (200, 6000)
    )
    assert small["keep_share"] > large["keep_share"]
    assert small["learning_rate"] < large["learning_rate"]
    with pytest.raises(ZhuyiError, match="keep_share"):
        tune(TRAINING_PAIRS[:100], init=None, settings={"keep_share": 0.5})


def test_a_small_corpus_is_told_of_the_starter_for_its_languages(tmp_path, capsys):
    corpus = write_pairs(tmp_path / "a.tsv", TRAINING_PAIRS[:50])
    for target, told in ("zh-CN", True), ("ja", False):
        train(corpus, source="en-US", target=target, out=tmp_path / target, steps=1)
        assert ("--init en-zh " in capsys.readouterr().err) == told


def test_a_run_that_began_from_a_retired_starter_resumes(tmp_path, capsys):
    """The stored run stands for one: with a checkpoint, nothing reads its first weights again."""
    old = FIXTURES / "format-1"
    out = shutil.copytree(old / "stopped", tmp_path / "model")
    record = json.loads((out / "run/run.json").read_text())
    [digest] = [digest for digest, name in starting.RETIRED.items() if name == "en-zh"]
    record["request"]["inputs"]["the model to start from"] = digest
    (out / "run/run.json").write_text(json.dumps(record))
    options = {"valid": old / "pairs.tsv", "config": old / "model/recipe.toml", "out": out}
    with pytest.raises(ZhuyiError, match="the model to start from"):
        train(old / "pairs.tsv", source="en", target="zh", init="zh-en", **options)
    train(old / "pairs.tsv", source="en", target="zh", init="en-zh", **options)
    assert "Resuming after step 190" in capsys.readouterr().err
    assert Translator(out).translate("The red cup.") == "红杯子。"
    assert "Tatoeba" in (out / "README.md").read_text(encoding="utf-8")
