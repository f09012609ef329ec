"""Several processes on this machine, with the environment that torchrun would give them."""

import os
import shutil
import signal
import socket
import subprocess
import time

import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file
from support import TINY, TRAINING_PAIRS, ZHUYI, log, run_main, write_pairs

# Adam would blow up the rounding in a gradient that is nearly zero, but for a large epsilon.
SETTINGS = TINY | {"dropout": 0, "sampled_share": 0, "precision": "float32", "adam_epsilon": 0.01}
SETTINGS |= {"vocab_size": 600, "token_dropout": 0.1, "log_every_steps": 1, "save_every_steps": 5}


@pytest.fixture
def arguments(tmp_path):
    """An epoch is five batches. One is a single long pair, so one of two processes gets none."""
    long = tuple(" ".join(side) for side in zip(*TRAINING_PAIRS[:12], strict=True))
    corpus = write_pairs(tmp_path / "corpus.tsv", [long, *TRAINING_PAIRS[:15]])

    def arguments(out, steps):
        settings = [f"--set={k}={v}" for k, v in (SETTINGS | {"batch_tokens": 50}).items()]
        flags = f"--from en --to zh --device cpu --threads 1 --steps {steps}".split()
        return ["train", corpus, "--valid", corpus, "--out", tmp_path / out, *flags, *settings]

    return arguments


@pytest.fixture
def team():
    started = []

    def team(arguments, folders=(None, None)):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
        for rank, folder in zip("01", folders, strict=True):
            place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": "2"}
            options = {"env": os.environ | shared | place, "stderr": subprocess.PIPE, "text": True}
            started.append(subprocess.Popen([*ZHUYI, *map(str, arguments)], cwd=folder, **options))
        return started[-2:]

    yield team
    for process in started:
        process.kill()


def endings(processes):
    messages = [process.communicate(timeout=120)[1] for process in processes]
    return [process.returncode for process in processes], messages


def wait_for_step(folder, step, processes):
    while not any(record["step"] >= step for record in log(folder, "train")):
        assert all(process.poll() is None for process in processes)
        time.sleep(0.02)


def test_two_processes_make_the_same_updates_as_one(arguments, team, tmp_path, capsys):
    processes = team(arguments("two", 10))
    assert run_main(capsys, *arguments("one", 10))[0] == 0
    statuses, messages = endings(processes)
    assert statuses == [0, 0] and "2 processes" in messages[0] and "step" not in messages[1]
    for event in "train", "validate":
        one, two = ([r["loss"] for r in log(tmp_path / out, event)] for out in ("one", "two"))
        assert two == pytest.approx(one, rel=1e-4)
    one, two = (load_file(tmp_path / out / "model.safetensors") for out in ("one", "two"))
    for name, weights in one.items():
        assert_allclose(two[name], weights, atol=2e-5)


def test_they_stop_together_outlive_no_death_and_resume_alone(arguments, team, tmp_path, capsys):
    command, out = arguments("model", 400), tmp_path / "model"
    processes = team(command)
    wait_for_step(out, 3, processes)
    processes[1].send_signal(signal.SIGTERM)
    assert endings(processes)[0] == [130, 130]
    [stopped] = log(out, "stop")

    processes = team(command)
    wait_for_step(out, stopped["step"] + 7, processes)
    processes[1].kill()
    statuses, messages = endings(processes)
    assert statuses[0] == 1 and "Lost contact" in messages[0] and "Traceback" not in messages[0]

    assert run_main(capsys, *command)[0] == 0
    first, second, third = (record["step"] for record in log(out, "start"))
    assert first == 0 and second == stopped["step"] < third


def test_a_mistake_that_the_first_finds_stops_both(arguments, team, tmp_path):
    (tmp_path / "corpus.tsv").unlink()
    statuses, messages = endings(team(arguments("model", 5)))
    assert statuses == [1, 1] and all("There is no corpus" in message for message in messages)


def test_a_process_that_sees_other_checkpoints_trains_nothing(arguments, team, tmp_path):
    """Each has a folder of its own, as if a shared disk lagged."""
    folders, command = [tmp_path / "first", tmp_path / "second"], arguments("first/model", 400)
    processes = team(command)
    wait_for_step(folders[0] / "model", 3, processes)
    processes[0].send_signal(signal.SIGTERM)
    assert endings(processes)[0] == [130, 130]
    shutil.copytree(*folders, ignore=shutil.ignore_patterns("checkpoint-*"))
    before = log(folders[0] / "model", "train")

    statuses, messages = endings(team([*command, "--out", "model"], folders))
    assert statuses == [1, 1] and "see different checkpoints" in messages[1]
    assert log(folders[0] / "model", "train") == before
