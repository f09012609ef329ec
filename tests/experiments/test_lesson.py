"""The lesson's code prints what the lesson says, and is the same in both languages."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
ENGLISH, CHINESE = (
    (DOCS / f"how-it-works{code}.md").read_text(encoding="utf-8") for code in ("", ".zh-CN")
)
BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)
NUMBER = re.compile(r" *(\d+\.\d+)")


def test_both_lessons_have_the_same_code_and_pictures():
    assert BLOCK.findall(ENGLISH) == BLOCK.findall(CHINESE)
    ours, theirs = (re.findall(r"\((pictures/.*?)\)", page) for page in (ENGLISH, CHINESE))
    assert ours == theirs and all((DOCS / name).exists() for name in ours)


def test_the_code_prints_what_the_lesson_shows(capsys):
    blocks = BLOCK.findall(ENGLISH)
    code, shown = ("".join(t for k, t in blocks if k == kind) for kind in ("python", "text"))
    exec(code, {})
    ours, theirs = NUMBER.split(capsys.readouterr().out), NUMBER.split(shown)
    assert ours[::2] == theirs[::2] and shown
    assert [*map(float, ours[1::2])] == pytest.approx([*map(float, theirs[1::2])], rel=0.1)
