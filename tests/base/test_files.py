"""What is left when a process that writes is told to end, or killed."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support import ZHUYI, zhuyi

from zhuyi import ZhuyiError
from zhuyi.base.files import new_folder, require_empty, write_whole

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

LINES = (b"47" * 100 + b"\n") * 1000
FILLING = """
import sys, pathlib
from zhuyi.base.files import new_folder, replacing
with new_folder(pathlib.Path(sys.argv[1])) as folder, replacing(folder / "weights") as file:
    print("writing", file=sys.stderr, flush=True)
    file.write(sys.stdin.buffer.read())
"""


@contextmanager
def filling(folder):
    command = [sys.executable, "-c", FILLING, folder]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        assert process.stderr.readline() == b"writing\n"
        yield process


@contextmanager
def translating(out, *before):
    with subprocess.Popen(
        [*before, *ZHUYI, "translate", "en-de", "-o", out, "--overwrite"],
        bufsize=0,
        stdin=subprocess.PIPE,
    ) as process:
        process.stdin.write(LINES)  # over a pipe's worth, so it has begun to read
        yield process


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_ends_a_translation_and_leaves_the_earlier_file_alone(tmp_path, name):
    (tmp_path / "out.txt").write_text("earlier")
    with translating(tmp_path / "out.txt") as process:
        assert len(names(tmp_path)) == 2
        process.send_signal(signal.Signals[name])
        assert process.wait(60) == -signal.Signals[name]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_under_nohup_a_hangup_changes_nothing(tmp_path):
    with translating(tmp_path / "out.txt", "nohup") as process:
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0 and (tmp_path / "out.txt").read_bytes() == LINES


def test_a_killed_translations_file_is_cleared_but_not_a_living_ones(tmp_path):
    out = tmp_path / "out.txt"
    with translating(out) as process:
        with pytest.raises(ZhuyiError, match="Another process is writing"):
            write_whole(out, "mine")
        process.kill()
    assert len(names(tmp_path)) == 1 and not out.exists()
    assert zhuyi("translate", "en-de", "-o", out, stdin=b"48\n").returncode == 0
    assert [path.read_text() for path in tmp_path.iterdir()] == ["48\n"]


@pytest.mark.parametrize(("name", "left"), [("SIGTERM", 0), ("SIGHUP", 0), ("SIGKILL", 1)])
def test_a_folder_can_be_filled_again_after_a_signal(tmp_path, name, left):
    with filling(tmp_path) as process:
        with pytest.raises(ZhuyiError, match="Another process is writing"):
            require_empty(tmp_path)
        process.send_signal(signal.Signals[name])
        assert process.wait(60) == -signal.Signals[name]
    assert len(names(tmp_path)) == left
    with new_folder(tmp_path) as folder:
        write_whole(folder / "config.json", "{}")
    assert names(tmp_path) == ["config.json"]


def test_a_folder_of_the_users_is_not_taken_for_a_leftover(tmp_path):
    (tmp_path / ".download.partial").mkdir()
    with pytest.raises(ZhuyiError, match="holds other files"):
        require_empty(tmp_path)
    assert names(tmp_path) == [".download.partial"]


def test_writing_leaves_the_signals_as_they_were_and_works_in_any_thread(tmp_path):
    before = signal.getsignal(signal.SIGTERM)
    write_whole(tmp_path / "a", "main")
    with ThreadPoolExecutor(1) as thread:
        thread.submit(write_whole, tmp_path / "b", "other").result()
    assert signal.getsignal(signal.SIGTERM) == before and names(tmp_path) == ["a", "b"]
