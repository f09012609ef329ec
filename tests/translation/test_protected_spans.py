import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SOURCES, Scripted

from zhuyi.text.spans import find_spans

SPANS = [
    *(
        "%s",
        "%2$d",
        "%(name)s",
        "%.2f",
        "%%",
        "{}",
        "{dock}",
        "{0:>3}",
        "{{shift.end}}",
        "{{ n }}",
        "${HOME}",
    ),
    *("<i>", "</i>", '<a href="/x?a=1">', "<br/>", "{\\an8}", "&amp;", "`ls -l`"),
    *(
        "https://example.org/a_(b)?q=1&r=%20",
        "www.example.org",
        "https://example.org/词条",
        "a.b+c@example.org",
    ),
    *("👩🏽‍🍳", "🇨🇳", "❤️", "1️⃣"),
]


@pytest.mark.parametrize("span", SPANS)
def test_a_span_is_found_whole(span):
    for before, after in ("See ", "."), ("(", ") now"), ("请看", "，好"):
        assert [found[0] for found in find_spans(before + span + after)] == [span]


@pytest.mark.parametrize(
    "text", ["50% of 5%ig, 100%sure", "a < b and c > d", "$5 & up", "AT&T; me@home", "{ a b }"]
)
def test_ordinary_text_has_none(text):
    assert not find_spans(text)


@pytest.mark.parametrize(
    ("line", "seen"),
    [
        ("Move %2$d crates to {dock} before {{shift.end}}.", ["Move X1 crates to X2 before X3."]),
        (
            "The bread is ready 👩🏽‍🍳 Bring two plates.",
            ["The bread is ready", "Bring two plates."],
        ),
        ("<i>Mind the last step.</i>", ["Mind the last step."]),
        ("<i>Go. Stay here.</i> 🙂", ["Go.", "Stay here."]),
        ("<b>Note:</b> it is %d%% (%s) on the X1.", ["Y1 Note: Y2 it is Y3 Y4 (Y5) on the X1."]),
        (
            "Write to a@example.org or see https://example.org/a.B. Thanks!",
            ["Write to X1 or see X2.", "Thanks!"],
        ),
        ("https://example.org  🙂", []),
    ],
)
def test_the_model_sees_only_prose_and_the_line_is_rebuilt_as_it_was(line, seen):
    translator = Scripted(lambda text: text)
    [result] = translator.stream([line])
    assert (result.text, translator.asked) == (line, seen)
    assert "fragments" not in result.warnings


def test_named_placeholders_may_move_but_positional_ones_and_tags_may_not():
    translator = Scripted(lambda text: "X2 bekommt X1." if "X" in text else text.upper() + ".")
    assert translator.translate("Give {what} to {whom}.") == "{whom} bekommt {what}."
    [result] = translator.stream(["Give %s to %d."])
    assert result.text == "GIVE %s TO %d." and "fragments" in result.warnings
    assert translator.translate("a <b>red</b> cup") == "A <b>RED</b> CUP"


def test_spacing_in_chinese():
    translator = Scripted(lambda _: "把 X1 个箱子发到X2吧。")
    assert (
        translator.translate("Send %d crates to a@example.org.")
        == "把%d个箱子发到 a@example.org 吧。"
    )


def test_changed_digits_are_flagged():
    translator = Scripted(lambda _: "Bestellung 80471 wiegt 12,75 kg.")
    [result] = translator.stream(["Order 80417 weighs 12.75 kg."])
    assert result.warnings["numbers"].endswith(": 80417")


@given(
    st.lists(
        st.sampled_from([*SPANS, *["the cook", "Sold.", "门", "7", "X1", ","] * 4]), max_size=12
    ),
    st.integers(),
)
def test_spans_survive_whatever_the_model_writes(words, seed):
    dice = random.Random(seed)
    junk = [
        *SPANS,
        "X1",
        "X2",
        "Y1",
        "X",
        "9",
        "%",
        "{",
        "}",
        "<",
        ">",
        "s",
        "@",
        "`",
        "门",
        "www.",
        "\u200d",
    ]

    def model(text):
        parts = [*text.split(), *dice.choices(junk, k=dice.choice([0, 0, 1, 5]))]
        return dice.choice([" ", ""]).join(
            dice.sample(parts, dice.choice([len(parts), len(parts) // 2]))
        )

    line = " ".join(["%2$d", *words])
    output = Scripted(model).translate(line)
    assert Counter(span[0] for span in find_spans(output)) == Counter(
        w for w in ["%2$d", *words] if w in SPANS
    )


def test_a_real_model_that_never_saw_a_span_keeps_each_and_translates_around_it(translator):
    output = translator.translate(
        f"The cook sold %2$d hats to {{dock}}. {SOURCES[0][:-1]} 👩🏽‍🍳 {SOURCES[1]}"
    )
    assert [output.count(span) for span in ("%2$d", "{dock}", "👩🏽‍🍳")] == [1, 1, 1]
    assert output.endswith(translator.translate(SOURCES[1])) and not re.search(
        "cook|hats|X", output
    )
