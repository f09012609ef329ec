"""--init."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import FIXTURES, TEST_PAIRS, TRAINING_PAIRS, write_pairs

from zhuyi import Translator, ZhuyiError, train
from zhuyi.store import folder as model_folder
from zhuyi.store.folder import read_description, save_weights
from zhuyi.training import folder as run_folder
from zhuyi.training.loop import Loop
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


@pytest.fixture
def starter(trained, tmp_path, monkeypatch):
    """A small model in the place of en-zh, which a test can replace as an upgrade would."""
    for module in model_folder, run_folder:
        monkeypatch.setattr(module, "STARTERS_FOLDER", tmp_path / "starters")
    ignore = shutil.ignore_patterns("run")
    return shutil.copytree(trained, tmp_path / "starters/en-zh", ignore=ignore)


@pytest.mark.parametrize("migrated", [False, True])
def test_a_run_ends_the_same_after_an_upgrade_replaces_its_starter(
    tune, starter, tmp_path, monkeypatch, migrated
):
    def run(out, init="en-zh"):
        return tune(TRAINING_PAIRS[:100], out, init, steps=3, settings={"keep_share": 0.5})

    def stop(loop, overhead, train=Loop.run):
        train(loop, overhead)
        raise KeyboardInterrupt

    def run_and_stop():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Loop, "run", stop)
            run("stopped")

    whole = run("whole")
    run_and_stop()
    if migrated:  # from a run that names no starter and has no copy of it
        path = tmp_path / "stopped/run/run.json"
        record = json.loads(path.read_text())
        del record["starter"]
        path.write_text(json.dumps(record))
        shutil.rmtree(path.with_name("starter"))
        run_and_stop()
    save_weights(starter, {k: 2 * v for k, v in load_file(starter / "model.safetensors").items()})
    (starter / "README.md").write_text("Another card")
    with pytest.raises(ZhuyiError, match="the model to start from"):
        run("stopped", shutil.copytree(starter, tmp_path / "mine"))
    resumed = run("stopped")
    assert (resumed / "model.safetensors").read_bytes() == (
        whole / "model.safetensors"
    ).read_bytes()
    assert "Another card" not in (resumed / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("keep_share", [0, 0.5])
def test_a_run_with_no_copy_of_its_replaced_starter_resumes(tmp_path, capsys, keep_share):
    """The stored run stands for one, once its record has the digest of some other weights."""
    old = FIXTURES / "format-1"
    out = shutil.copytree(old / "stopped", tmp_path / "model")
    record = json.loads((out / "run/run.json").read_text())
    record["recipe"]["keep_share"] = keep_share
    record["request"]["inputs"]["the model to start from"] = "0" * 64
    (out / "run/run.json").write_text(json.dumps(record))
    options = {"valid": old / "pairs.tsv", "config": old / "model/recipe.toml", "out": out}
    with pytest.raises(ZhuyiError, match="the model to start from"):
        train(old / "pairs.tsv", source="en", target="zh", init="zh-en", **options)
    train(old / "pairs.tsv", source="en", target="zh", init="en-zh", **options)
    said = capsys.readouterr().err
    assert "Resuming after step 190" in said and "keep_share is not applied" in said
    assert Translator(out).translate("The red cup.") == "红杯子。"
    assert "Tatoeba" in (out / "README.md").read_text(encoding="utf-8")
