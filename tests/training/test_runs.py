import errno
import os
import shutil
import signal
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from filelock import FileLock
from safetensors.numpy import load_file
from support import SOURCES, TEST_PAIRS, TINY, TRAINING_PAIRS, VARIANTS, log, write_pairs

from zhuyi import Translator, ZhuyiError, train
from zhuyi.evaluation import corpus_scores
from zhuyi.training import checkpoints, loop
from zhuyi.training.gradients import steps
from zhuyi.training.speed import ThisMachine

SETTINGS = TINY | {
    "dropout": 0.3,
    "batch_tokens": 128,
    "micro_batch_tokens": 64,
    "token_dropout": 0.1,
    "vocab_size": 600,
}


@pytest.fixture
def run(tmp_path):
    corpus = write_pairs(tmp_path / "corpus.tsv", TRAINING_PAIRS[:80])

    def run(out="model", **options):
        settings = SETTINGS | options.pop("settings", {})
        defaults = {"corpus": corpus, "source": "en", "target": "zh", "steps": 12}
        defaults["threads"] = 1  # at this size, two spend their time waiting for each other
        return train(**defaults | options, out=tmp_path / out, settings=settings)

    return run


@pytest.fixture
def during(monkeypatch):
    """Do something at the start of each of these steps, and to the scale of its gradient."""

    def during(numbers, action):
        gradient = steps.PackedStep.gradient

        def acting(self, batch, objective, scale, seed, stop):
            if seed[1] + 1 in numbers:
                numbers.remove(seed[1] + 1)
                scale = action(scale)
            return gradient(self, batch, objective, scale, seed, stop)

        monkeypatch.setattr(steps.PackedStep, "gradient", acting)

    return during


def ctrl_c(scale, number=signal.SIGINT):
    os.kill(os.getpid(), number)
    return scale


@pytest.fixture
def stopped(run, during, tmp_path):
    during([6], ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        run(settings={"save_every_steps": 2})
    return tmp_path / "model"


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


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
    options = {"preset": preset, "threads": 2, "settings": {"validate_every_steps": 2}}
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
    options = {"source": "en", "target": "zh", "config": first / "recipe.toml", "threads": 1}
    assert weights(train(tmp_path / "corpus.tsv", out=tmp_path / "again", **options)) == weights(
        first
    )
    assert weights(run("other", seed=2)) != weights(first)


def test_the_device_may_be_pytorchs_own_object(run):
    assert weights(run(device=torch.device("cpu"))) == weights(run("named", device="cpu"))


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


def test_a_resumed_run_may_use_less_memory_and_keeps_an_edited_recipe(run, stopped, caplog):
    (stopped / "recipe.toml").write_text("dropout = 0.9")
    run(settings={"micro_batch_tokens": 32})
    assert (
        stopped / "recipe.toml.old"
    ).read_text() == "dropout = 0.9" and "--config" in caplog.text


def test_two_processes_cannot_share_a_run(run, stopped):
    with FileLock(stopped / "run/lock"), pytest.raises(ZhuyiError, match="Another process"):
        run()


@pytest.mark.parametrize(
    "name",
    [
        "model/notes.txt",
        "model/run/notes.txt",
        "model",
        "model/run/model/model.safetensors",
        "model/run/cache/notes",
    ],
)
def test_other_files_are_not_overwritten(run, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ZhuyiError, match="Give --out"):
        run()
    assert contents(tmp_path) == before


def test_an_infinite_gradient_is_skipped_and_counted(run, during):
    during([3], lambda scale: scale * float("inf"))
    assert log(run(), "finish")[0]["skipped"] == 1


def test_many_infinite_gradients_stop_the_run_at_its_last_good_state(run, during, tmp_path):
    during(list(range(3, 13)), lambda scale: scale * float("inf"))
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


def test_a_useless_validation_score_is_named_with_its_likely_causes(run, caplog):
    run()
    assert "of no use" in caplog.text and "too few pairs" in caplog.text


@pytest.mark.parametrize("slowdown", [1, 5])
def test_a_budget_in_minutes_ends_when_the_clock_says(run, during, monkeypatch, slowdown):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    def pass_time(scale):
        clock.now += 4 * (slowdown if clock.now > 300 else 1)
        return scale

    monkeypatch.setattr(loop, "time", clock := Clock())
    monkeypatch.setattr(ThisMachine, "speed", lambda *_: 1e9)
    during(list(range(1000)), pass_time)
    records = log(run(steps=None, minutes=10, settings={"log_every_steps": 1}), "train")
    assert 560 < clock.now < 630
    assert records[-1]["learning_rate"] < 0.1 * max(r["learning_rate"] for r in records)


def test_sigterm_saves(run, during, tmp_path):
    during([4], lambda scale: ctrl_c(scale, signal.SIGTERM))
    with pytest.raises(KeyboardInterrupt):
        run()
    assert (tmp_path / "model/run/checkpoint-3.safetensors").exists()


def test_a_full_disk_loses_no_earlier_checkpoint(run, stopped, monkeypatch):
    def full(descriptor):
        os.ftruncate(descriptor, 100)
        raise OSError(errno.ENOSPC, "No space left on device")

    def write(path, content):
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            write_whole(path, content)

    before = {p: content for p, content in contents(stopped).items() if "checkpoint" in p.name}
    write_whole = checkpoints.write_whole
    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*checkpoint-6"):
        patch.setattr(checkpoints, "write_whole", write)
        run(settings={"save_every_steps": 2})
    assert before == {
        p: content for p, content in contents(stopped).items() if "checkpoint" in p.name
    }
    with (stopped / "run/log.jsonl").open("a") as file:
        file.write('{"event": "tra')
    assert weights(run()) == weights(run("unbroken"))


def test_the_curves_show_each_validation(run):
    folder = run(settings={"validate_every_steps": 3, "log_every_steps": 1})
    training, validation = ElementTree.parse(folder / "run/curves.svg").iterfind("{*}polyline")
    assert len(training.get("points").split()) == 12
    heights = [-float(point.split(",")[1]) for point in validation.get("points").split()]
    losses = [record["loss"] for record in log(folder, "validate")]
    assert np.corrcoef(heights, losses)[0, 1] > 0.99


def test_tensorboard_gets_the_logs_numbers(run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    folder = run(settings={"tensorboard": True, "log_every_steps": 4})
    events = EventAccumulator(str(folder / "run/tensorboard")).Reload().Scalars("train/loss")
    expected = {record["step"]: record["loss"] for record in log(folder, "train")}
    assert {event.step: event.value for event in events} == pytest.approx(expected)
