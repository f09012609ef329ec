import json
import os
import select
import signal
import subprocess
import sys

import pytest
from support import SOURCES, ZHUYI, random_model, zhuyi

TEXT = "".join(f"{line}\n" for line in SOURCES[:3]).encode()


@pytest.fixture
def expected(translator):
    return "".join(f"{line}\n" for line in translator.translate(SOURCES[:3])).encode()


def start(*arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([*ZHUYI, *map(str, arguments)], bufsize=0, **pipes)
    finally:
        signal.signal(signal.SIGINT, inherited)


def test_a_windows_file_in_the_c_locale_gives_the_same_bytes(trained, expected):
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    messy = b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n").rstrip()
    result = zhuyi("translate", trained, stdin=messy, env=os.environ | locale)
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, b"")


def test_one_line_comes_out_for_each_line_in(trained):
    text = "red\rdoor\nblue\u2028gate\n\nold\x85mill\n47\nnew\x0cpage\n"
    lines = zhuyi("translate", trained, stdin=text.encode()).stdout.decode().splitlines()
    assert len(lines) == 6 and (lines[2], lines[4]) == ("", "47")
    records = (
        zhuyi("translate", trained, "--json", stdin=text.encode()).stdout.decode().splitlines()
    )
    assert [json.loads(record)["source"] for record in records] == text.split("\n")[:-1]


def test_files_in_and_out_with_flags_between(trained, tmp_path, expected):
    (tmp_path / "in.txt").write_bytes(TEXT.decode().encode("utf-16"))
    flags = "--encoding", "utf-16", tmp_path / "in.txt", "-o", tmp_path / "out.txt"
    assert zhuyi("translate", trained, *flags).stdout == b""
    assert (tmp_path / "out.txt").read_bytes() == expected


def test_json_and_n_best(trained):
    record = json.loads(
        zhuyi("translate", trained, "--json", "--n-best", 5, stdin=TEXT).stdout.split(b"\n")[0]
    )
    assert len(record["tokens"]) == len(record["log_probs"]) and record["tokens"][-1] == "</s>"
    candidates = [record, *record["alternatives"]]
    assert [c["score"] for c in candidates] == sorted(
        (c["score"] for c in candidates), reverse=True
    )
    plain = zhuyi("translate", trained, "--n-best", 5, stdin=TEXT).stdout.decode().splitlines()
    assert len(plain) == 3 and len(candidates) == 5
    assert plain[0].split("\t") == [candidate["text"] for candidate in candidates]


def test_a_looping_output_is_flagged_by_line(tmp_path):
    folder = random_model(tmp_path, favour={"猫": 30})
    result = zhuyi("translate", folder, "--json", stdin=b"47\nThe cook.\n")
    assert b"line 2: the output reached its length cap" in result.stderr
    assert [list(json.loads(line)["warnings"]) for line in result.stdout.splitlines()] == [
        [],
        ["length_cap", "repeats"],
    ]


def test_a_line_is_answered_before_the_next_arrives_and_ctrl_c_ends_quietly(trained, expected):
    with start("translate", trained) as process:
        for line, answer in zip(TEXT.splitlines(True), expected.splitlines(True), strict=True):
            process.stdin.write(line)
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline() == answer
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"")


def test_a_reader_that_leaves_early_causes_no_traceback(trained, tmp_path):
    (tmp_path / "in.txt").write_bytes(TEXT * 5000)
    with start("translate", trained, tmp_path / "in.txt") as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


def test_ctrl_c_stops_a_long_file_part_of_the_way(trained, tmp_path):
    (tmp_path / "in.txt").write_bytes(TEXT * 50_000)
    with start("translate", trained, tmp_path / "in.txt") as process:
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, b"") and out.count(b"\n") < 100_000


def test_the_input_cannot_be_the_output(trained, tmp_path):
    path, link = tmp_path / "in.txt", tmp_path / "link.txt"
    path.write_bytes(TEXT)
    link.symlink_to(path)
    assert b"is the input" in zhuyi("translate", trained, path, "-o", link).stderr
    with path.open("rb") as stdin:
        assert (
            subprocess.run([*ZHUYI, "translate", trained, "-o", path], stdin=stdin).returncode == 1
        )
    with path.open("ab") as stdout:
        assert (
            subprocess.run(
                [*ZHUYI, "translate", trained, path], stdout=stdout, timeout=60
            ).returncode
            == 1
        )
    assert path.read_bytes() == TEXT


def test_a_failure_leaves_an_earlier_output_file_as_it_was(trained, tmp_path):
    (tmp_path / "out.txt").write_text("earlier")
    flags = "-o", tmp_path / "out.txt", "--overwrite"
    result = zhuyi("translate", trained, *flags, stdin=TEXT + b"caf\xe9\n")
    assert b"standard input, line 4" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("command", ["--help", "train --help", "translate MODEL"])
def test_pytorch_is_not_imported(trained, command):
    arguments = [str(trained) if word == "MODEL" else word for word in command.split()]
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *ZHUYI[1:], *arguments],
        input=TEXT,
        capture_output=True,
    )
    modules = {line.split("|")[-1].strip() for line in result.stderr.decode().splitlines()}
    assert result.returncode == 0 and "zhuyi.cli.parser" in modules and "torch" not in modules
