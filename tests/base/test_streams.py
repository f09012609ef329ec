import os
import sys

import pytest
from support import write_pairs, zhuyi

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX descriptors")


def with_closed(numbers, *arguments, stdin=b"47\n"):
    return zhuyi(*arguments, stdin=stdin, preexec_fn=lambda: [os.close(n) for n in numbers])


def test_a_closed_input_is_named():
    result = with_closed([0], "translate", "en-de")
    assert result.returncode == 1 and result.stderr.startswith(b"zhuyi: Standard input is closed.")


@pytest.mark.parametrize("command", ["translate", "score"])
def test_a_closed_output_is_named(tmp_path, command):
    result = with_closed([1], command, "en-de", write_pairs(tmp_path / "a.tsv", [("Yes", "Ja")]))
    assert result.returncode == 1 and result.stderr.startswith(b"zhuyi: Standard output is closed.")
    assert result.stderr.count(b"\n") == 1


def test_files_need_no_standard_streams(tmp_path):
    (tmp_path / "in.txt").write_text("47\n")
    result = with_closed([0, 1, 2], "translate", "en-de", tmp_path / "in.txt", "-o", tmp_path / "o")
    assert result.returncode == 0 and (tmp_path / "o").read_text() == "47\n"


def test_with_no_standard_error_a_message_stays_out_of_the_output():
    result = with_closed([2], "translate", "no-such-model")
    assert (result.returncode, result.stdout) == (1, b"")
