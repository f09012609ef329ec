import json
import os
import shutil
import signal

import numpy as np
import pytest
from filelock import FileLock
from safetensors.numpy import load_file
from support import SOURCES, TEST_PAIRS, TINY, TRAINING_PAIRS, VARIANTS, write_pairs

from zhuyi import Translator, ZhuyiError, train
from zhuyi.corpus.cleaning import Report
from zhuyi.corpus.pairs import Pair
from zhuyi.evaluation import corpus_scores
from zhuyi.training import loop
from zhuyi.training.preparation import Text, hold_out
from zhuyi.training.recipe import Recipe

SETTINGS = TINY | {
    "dropout": 0.3,
    "batch_tokens": 200,
    "micro_batch_tokens": 100,
    "vocab_size": 600,
}


@pytest.fixture
def run(tmp_path):
    corpus = write_pairs(tmp_path / "corpus.tsv", TRAINING_PAIRS[:80])

    def run(out="model", **options):
        settings = SETTINGS | options.pop("settings", {})
        defaults = {"corpus": corpus, "source": "en", "target": "zh", "steps": 12}
        return train(**defaults | options, out=tmp_path / out, settings=settings)

    return run


@pytest.fixture
def during(monkeypatch):
    """Do something to the loss of the first micro-batch of each of these steps."""

    def during(steps, action):
        update, loss, pending = loop.Batches.update, loop.summed_loss, []

        def noting(self, step):
            pending[:] = [step + 1] if step + 1 in steps else []
            return update(self, step)

        def acting(*arguments):
            if not pending:
                return loss(*arguments)
            steps.remove(pending.pop())
            return action(loss(*arguments))

        monkeypatch.setattr(loop.Batches, "update", noting)
        monkeypatch.setattr(loop, "summed_loss", acting)

    return during


def ctrl_c(loss):
    os.kill(os.getpid(), signal.SIGINT)
    return loss


@pytest.fixture
def stopped(run, during, tmp_path):
    during([6], ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        run(settings={"save_every_steps": 2})
    return tmp_path / "model"


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def log(folder, event):
    records = map(json.loads, (folder / "run/log.jsonl").read_text().splitlines())
    return [record for record in records if record["event"] == event]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_small_model_learns_the_grammar(translator):
    outputs = translator.translate(SOURCES)
    assert corpus_scores(outputs, [target for _, target in TEST_PAIRS], "zh").bleu > 85


def test_the_folder_and_its_log(trained, tmp_path):
    names = {"README.md", "config.json", "model.safetensors", "recipe.toml", "tokenizer.model"}
    assert {path.name for path in trained.iterdir()} == names | {"run"}
    steps = log(trained, "train")
    assert steps[-1]["step"] == 300 and steps[-1]["loss"] < steps[0]["loss"] / 2
    assert "BLEU" in (trained / "README.md").read_text()
    shutil.copytree(trained, tmp_path / "copy", ignore=shutil.ignore_patterns("run"))
    assert Translator(tmp_path / "copy").translate(SOURCES[0]).endswith("。")


@pytest.mark.parametrize("preset", ["auto", "base"])
def test_a_run_stopped_mid_epoch_resumes_bit_for_bit(run, during, tmp_path, preset):
    options = {"preset": preset, "settings": {"validate_every_steps": 2}}
    unbroken = run("unbroken", **options)
    assert 1 < log(unbroken, "train")[-1]["epoch"] < 2
    during([6], ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        run(**options)
    with pytest.raises(ZhuyiError, match="same training command"):
        Translator(tmp_path / "model")
    resumed = run(**options)
    assert [record["step"] for record in log(resumed, "start")] == [0, 5]
    assert weights(resumed) == weights(unbroken)


@pytest.mark.parametrize("variant", ["marian", "t5"])
def test_the_variations_of_published_models_train_from_scratch(run, variant):
    settings = {k: v for k, v in VARIANTS[variant].items() if k != "source_vocab_size"}
    folder = run(steps=60, settings=settings | {"dropout": 0})
    steps = log(folder, "train")
    assert steps[-1]["loss"] < 0.8 * steps[0]["loss"]
    assert Translator(folder).translate(SOURCES[0])


def test_a_torn_checkpoint_is_passed_over(run, stopped, capsys):
    newest = stopped / "run/checkpoint-5.safetensors"
    newest.write_bytes(newest.read_bytes()[:-100])
    assert weights(run()) == weights(run("unbroken"))
    assert "Passing over" in capsys.readouterr().err
    assert log(stopped, "start")[-1]["step"] == 4


def test_the_saved_recipe_repeats_the_run_and_a_seed_changes_it(run, tmp_path):
    first = run()
    options = {"source": "en", "target": "zh", "config": first / "recipe.toml"}
    assert weights(train(tmp_path / "corpus.tsv", out=tmp_path / "again", **options)) == weights(
        first
    )
    assert weights(run("other", seed=2)) != weights(first)


def test_the_papers_recipe_averages_the_last_five_checkpoints(run):
    folder = run(preset="base", settings={"validate_every_steps": 2, "warmup_steps": 10})
    assert log(folder, "finish")[0]["kept"] == [4, 6, 8, 10, 12]
    snapshots = [load_file(folder / f"run/weights-{step}.safetensors") for step in range(4, 13, 2)]
    for name, weight in load_file(folder / "model.safetensors").items():
        np.testing.assert_allclose(weight, np.mean([s[name] for s in snapshots], 0), atol=1e-6)


def test_the_best_weights_are_kept_when_the_last_are_worse(run, monkeypatch, tmp_path):
    monkeypatch.setattr(loop, "learning_rate", lambda _, step, __: 0.02 if step <= 60 else 9.0)
    valid = write_pairs(tmp_path / "valid.tsv", TEST_PAIRS)
    folder = run(steps=62, valid=valid, settings={"validate_every_steps": 60, "dropout": 0})
    assert log(folder, "finish")[0]["kept"] == [60]


def test_a_finished_model_is_not_overwritten(run):
    folder = run()
    before = contents(folder)
    with pytest.raises(ZhuyiError, match="finished model"):
        run()
    assert contents(folder) == before


def test_another_run_is_not_overwritten(run, stopped, tmp_path):
    before = contents(stopped)
    with pytest.raises(ZhuyiError, match=r"another run.*steps \(was 12, now 20\)"):
        run(steps=20)
    with pytest.raises(ZhuyiError, match="differs in: the corpus"):
        run(corpus=write_pairs(tmp_path / "other.tsv", TEST_PAIRS))
    assert contents(stopped) == before


def test_two_processes_cannot_share_a_run(run, stopped):
    with FileLock(stopped / "run/lock"), pytest.raises(ZhuyiError, match="Another process"):
        run()


@pytest.mark.parametrize("name", ["model/notes.txt", "model/run/notes.txt", "model"])
def test_other_files_are_not_overwritten(run, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ZhuyiError, match="Give --out"):
        run()
    assert contents(tmp_path) == before


def test_an_infinite_gradient_is_skipped_and_counted(run, during):
    during([3], lambda loss: loss * float("inf"))
    assert log(run(), "finish")[0]["skipped"] == 1


def test_many_infinite_gradients_stop_the_run_at_its_last_good_state(run, during, tmp_path):
    during(list(range(3, 13)), lambda loss: loss * float("inf"))
    with pytest.raises(ZhuyiError, match="diverged"):
        run(settings={"save_every_steps": 1})
    assert max(tmp_path.glob("model/run/checkpoint-*")).name == "checkpoint-2.safetensors"


def test_a_run_that_ends_diverged_saves_no_model_and_can_be_tried_again(run, tmp_path):
    with pytest.raises(ZhuyiError, match="diverged"):
        run(steps=4, settings={"learning_rate": 1e9})
    assert not (tmp_path / "model/config.json").exists()
    assert (run() / "config.json").exists()


def test_thirty_pairs_need_no_settings(tmp_path, capsys):
    corpus = write_pairs(tmp_path / "corpus.tsv", [(f"Cup {n}.", f"杯子{n}。") for n in range(30)])
    folder = train(corpus, source="en", target="zh", out=tmp_path / "model")
    assert "No budget was given, so it is 60 epochs" in capsys.readouterr().err
    assert Translator(folder).translate("Cup 7.").startswith("杯子")


def test_a_budget_in_minutes_ends_when_the_clock_says(run, monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            self.now += 10
            return self.now

    monkeypatch.setattr(loop, "time", Clock())
    last = log(run(steps=None, minutes=10), "train")[-1]
    assert 550 < last["seconds"] < 630


def test_no_held_out_source_stays_in_training():
    pairs = [Pair(f"source {n // 3}", f"target {n}", "", n) for n in range(600)]
    rest, held = hold_out(Text(pairs, Report("")), Recipe())
    assert (len(rest.pairs), len(held.pairs)) == (570, 30)
    assert not {pair.source for pair in rest.pairs} & {pair.source for pair in held.pairs}
