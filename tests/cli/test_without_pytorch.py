"""An install without the train extra names it in each command that needs it."""

import sys

import pytest

from zhuyi.cli import main


@pytest.mark.parametrize(
    "command",
    [
        "train pairs.tsv --from en --to zh --out model",
        "demo",
        "inspect en-zh Hello. -o page.html",
        "translate en-zh in.txt --precision float32",
    ],
)
def test_a_command_that_needs_pytorch_says_what_to_install(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "torch", None)
    (tmp_path / "in.txt").write_text("Hello.\n")
    assert main(command.split()) == 1
    assert "'train' extra" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]
