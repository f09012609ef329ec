import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhuyi.pairing.doubts import OUT_OF_DATE, UNEVEN, UNTRANSLATED, reason_to_doubt
from zhuyi.pairing.sentences import pair_sentences
from zhuyi.text.markup import find_codes


def paired(source, target, language="zh"):
    found = pair_sentences(find_codes(source), find_codes(target), ("en", language))
    return [(pair.source.written(), pair.target.written()) for pair in found.pairs]


def test_two_sentences_go_with_one_and_one_with_two():
    english = ["Run `kiln init`. It makes 3 files.", "Edit `kiln.toml`, and then open port 8080."]
    chinese = ["运行 `kiln init` 会生成 3 个文件。", "编辑 `kiln.toml`。然后打开端口 8080。"]
    assert paired(" ".join(english), "".join(chinese)) == [*zip(english, chinese, strict=True)]


def test_a_sentence_that_the_translation_lacks_is_left_alone():
    new = "Since version 4.2, the flag `--fast` skips the checks of all the other workers."
    source = find_codes(f"Run `kiln init`. {new} Open port 8080.")
    found = pair_sentences(source, find_codes("运行 `kiln init`。打开端口 8080。"), ("en", "zh"))
    assert [(pair.sources, pair.targets) for pair in found.pairs] == [
        (range(1), range(1)),
        (range(2, 3), range(1, 2)),
    ]
    assert [text.written() for text in found.source_only] == [new]


@pytest.mark.parametrize(
    ("source", "target", "pairs"),
    [
        ("[The guide](a.md)", "[指南](a.md)", [("[The guide](a.md)", "[指南](a.md)")]),
        ("- Press <b>OK</b>.", "- 按<b>确定</b>。", [("Press <b>OK</b>.", "按<b>确定</b>。")]),
        (
            "Stop it <b>now. Wait</b> 5 days.",
            "<b>立即</b>停止它。等待 5 天。",
            [("Stop it now.", "<b>立即</b>停止它。"), ("Wait 5 days.", "等待 5 天。")],
        ),
        (
            "<b>Stop it. Wait 5 days.</b>",
            "<b>停止它。等待 5 天。</b>",
            [("Stop it.", "停止它。"), ("Wait 5 days.", "等待 5 天。")],
        ),
    ],
)
def test_codes_are_kept_but_never_half_of_a_pair(source, target, pairs):
    assert paired(source, target) == pairs


def test_a_piece_without_words_is_not_lost():
    pair = "The lens (1st generation) is blue.", "Die Linse (1. Generation) ist blau."
    assert paired(*pair, "de") == [pair]


PARTS = st.sampled_from(
    [*'.。?"()“”\t ', "Go on", "走", "<b>", "</b>", "**", "`a`", "1", "😀", "{n}"]
)


@given(*[st.lists(PARTS, max_size=25).map("".join)] * 2)
def test_each_word_comes_back_once(source, target):
    texts = find_codes(source), find_codes(target)
    pairs, *alone = pair_sentences(*texts, ("en", "zh"))
    for side, text in enumerate(texts):
        prose = "".join(each.prose() for each in [*(pair[side] for pair in pairs), *alone[side]])
        assert sorted(filter(str.isalpha, prose)) == sorted(filter(str.isalpha, text.prose()))


@pytest.mark.parametrize(
    ("source", "target", "language", "reason"),
    [
        ("Wait 45 minutes.", "等待 30 分钟。", "zh", OUT_OF_DATE),
        ("Run `kiln build`.", "运行 `kiln make`。", "zh", OUT_OF_DATE),
        ("Hello!", "你好，{name}！", "zh", OUT_OF_DATE),
        ("Add 2 workers.", "添加两个节点。", "zh", None),
        ("It has 1,250 files.", "Es hat 1.250 Dateien.", "de", None),
        ("See [it](/v2/a).", "参见[它](/zh/v1/a)。", "zh", None),
        ("Run `kiln`.", "运行 kiln。", "zh", None),
        ("Open the file.", "Open any older file.", "zh", UNTRANSLATED),
        ("Open the file and save it.", "Open the page and save it.", "de", UNTRANSLATED),
        ("Pick a color for the page.", "Pick a colour for the page.", "en-GB", None),
        ("Information", "Informationen", "de", None),
        ("Save it, or else all of your work on the page is lost for good.", "保存。", "zh", UNEVEN),
    ],
)
def test_a_pair_that_would_teach_a_mistake_is_doubted(source, target, language, reason):
    assert reason_to_doubt(find_codes(source), find_codes(target), ("en", language)) == reason
