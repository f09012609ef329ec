import pytest
from support import Scripted

from zhuyi.translation.examples import examples_of


@pytest.mark.parametrize(
    ("source", "target", "examples"),
    [
        ("Copy `a` to `b`.", "向 `b` 复制 `a`。", [("Copy X1 to X2.", "向X2复制X1。")]),
        ("See [it](/docs/a).", "参见[它](/zh/docs/a)。", [("See B1 it E1.", "参见B1它E1。")]),
        ("Set `a` now.", "现在设置 a。", [("Set X1 now.", "现在设置X1。")]),
        ("Set size now.", "现在设置 `size`。", [("Set size now.", "现在设置 size。")]),
        (
            "Click **Save** or `b`.",
            "单击“保存”或 `b`。",
            [("Click Save or X1.", "单击“保存”或X1。")],
        ),
        ("Two StatefulSets", "两个 StatefulSet", [("Two X1", "两个X1")]),
        (
            "- Use `a`. Not `b`.",
            "- 用 `a`。不用 `b`。",
            [("Use X1.", "用X1。"), ("Not X1.", "不用X1。")],
        ),
        ("Go. Stay.", "走或者留。", [("Go. Stay.", "走或者留。")]),
        ("47", "47", [("47", "47")]),
    ],
)
def test_both_sides_get_the_same_stand_ins(source, target, examples):
    assert examples_of(source, target, "en", "zh") == examples


def test_sentences_that_only_happen_to_be_as_many_stay_together():
    long = "The cook who wears glasses will wash four black tables at the market tonight."
    source, target = f"Go. {long}", f"{long} Geh."
    assert examples_of(source, target, "en", "de") == [(source, target)]


def test_training_shows_the_model_what_translating_does():
    line = '2. **Note:** run `ls -l` on [the node](a.md). "It has %d files. See v1.2."'
    translator = Scripted(lambda text: text)
    translator.translate(line)
    assert [source for source, _ in examples_of(line, line, "en", "de")] == translator.asked
