import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SOURCES, Scripted

from zhuyi.text.coded import Kind
from zhuyi.text.markup import find_codes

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
        ("<b>Note:</b> it is %d%% (%s) on the X1.", ["B1 Note:E1 it is X1 (X2) on the X3."]),
        (
            "Write to a@example.org or see https://example.org/a.B. Thanks!",
            ["Write to X1 or see X2.", "Thanks!"],
        ),
        ("https://example.org  🙂", []),
        ("[See `a`](b), *c* or ``d``-like `e`s.", ["B1 See X1 E1, B2 c E2 or X2-like X3 s."]),
        ("Use `a`. Then `b`.", ["Use X1.", "Then X1."]),
        (
            'Click "Why?" and wait (it is long. Sorry).',
            ['Click "Why?" and wait', "it is long.", "Sorry"],
        ),
        ("Wait 3%d times %dms at %H:%M.", ["Wait X1 times X2 at X3."]),
        ("  1. Name\tAge | City ", ["Name", "Age", "City"]),
        (
            "Use " + "`a`, " * 11 + "or go.",
            ["Use X1, X2, X3, X4, X5, X6,", "X1, X2, X3, X4, X5, or go."],
        ),
    ],
)
def test_the_model_sees_only_prose_and_the_line_is_rebuilt_as_it_was(line, seen):
    translator = Scripted(lambda text: text)
    [result] = translator.stream([line])
    assert (result.text, translator.asked) == (line, seen)
    assert "fragments" not in result.warnings


def test_named_placeholders_may_move_but_positional_ones_may_not():
    translator = Scripted(lambda text: "X2 bekommt X1." if "X" in text else text.upper() + ".")
    assert translator.translate("Give {what} to {whom}.") == "{whom} bekommt {what}."
    [result] = translator.stream(["Give %s to %d."])
    assert result.text == "GIVE %s TO %d." and "fragments" in result.warnings


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        ("B2 b E2 und B1 X1 a E1.", "*b* und [`x` a](u)."),
        ("X1 B1 a E1 und B2 b E2.", None),  # it left its link
        ("B1 X1 a B2 E1 b E2.", None),  # they cross
        ("B1 X1 a E1 und b B2 E2.", None),  # one is empty
        ("B1 X1 a E1 X2 B2 b E2.", None),
    ],
)
def test_pairs_may_move_but_must_nest_as_they_did(answer, output):
    [result] = Scripted(lambda text: answer if "B1" in text else "w").stream(
        ["[a `x`](u) and *b*."]
    )
    assert result.text == (output or "[w `x`](u) w *w*.")
    assert ("fragments" in result.warnings) == (output is None)


def test_markup_that_the_model_adds_is_taken_off():
    assert (
        Scripted(lambda _: "Das `Feld` ist **leer**.").translate("It is.") == "Das Feld ist leer."
    )


def test_a_model_that_was_not_taught_gets_the_sentence_as_it_is_first():
    translator = Scripted(lambda _: "Nimm `a` für das.", taught=[])
    assert translator.translate("Use `a` for this.") == "Nimm `a` für das."
    assert translator.asked == ["Use `a` for this."]
    translator = Scripted(lambda text: "Nimm X1." if "X1" in text else "Nimm es.", taught=[])
    assert translator.translate("Use `a`.") == "Nimm `a`."
    assert translator.asked == ["Use `a`.", "Use X1."]


def test_a_lost_number_is_asked_for_again_behind_a_stand_in():
    translator = Scripted(lambda text: "Ich habe X1." if "X1" in text else "Ich habe 5 Euro.")
    [result] = translator.stream(["I have 250 euros."])
    assert (result.text, result.warnings) == ("Ich habe 250 Euro.", {})


@pytest.mark.parametrize(
    ("bad", "code"), [("Ja.", "too_short"), ("Der Koch hat " * 6 + "Tassen.", "repeats")]
)
def test_a_loop_or_a_stub_is_searched_again_and_only_then_flagged(bad, code):
    line, good = "The cook sold two cups at the market.", "Der Koch verkaufte am Markt zwei Tassen."
    mended = Scripted(lambda _: good if mended.requests[0].constraints else bad)
    assert [(t.text, t.warnings) for t in mended.stream([line])] == [(good, {})]
    assert [*next(Scripted(lambda _: bad).stream([line])).warnings] == [code]


def test_apostrophes_are_escaped_where_the_source_did_so():
    translator = Scripted(lambda _: "Je n'ai pas l'X1.")
    assert translator.translate("I don''t have {0}.") == "Je n''ai pas l''{0}."
    assert translator.asked == ["I don't have X1."]
    branch = "{n, select, other {%s}}"
    assert translator.translate(branch % "No {a}.") == branch % "Je n'ai pas l''{a}."


def test_spacing_in_chinese():
    translator = Scripted(lambda _: "B1注意：E1用X1（B2它E2）。", "zh")
    assert translator.translate("**Note:** use `a` ([it](u)).") == "**注意：** 用 `a` （[它](u)）。"
    translator = Scripted(lambda _: "把 X1 个箱子发到X2吧。", "zh")
    assert (
        translator.translate("Send %d crates to a@example.org.")
        == "把%d个箱子发到 a@example.org 吧。"
    )


def test_changed_digits_are_restored_or_flagged():
    translator = Scripted(lambda _: "Bestellung 80471 wiegt 12,75 kg.")
    [result] = translator.stream(["Order 80417 weighs 12.75 kg."])
    assert "80417" in result.text and "fragments" in result.warnings
    # With no stand-in left for it, nothing can hold it.
    forgetful = Scripted(lambda text: text.replace("80417", "80471"))
    [result] = forgetful.stream(["Use " + "`a`, " * 9 + "order 80417"])
    assert result.warnings["numbers"].endswith(": 80417")


def hard_spans(text):
    return [c.text for c in find_codes(text).codes if c.kind not in (Kind.NAME, Kind.LAYOUT)]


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
    assert all(output.count(word) >= line.count(word) for word in words if word in SPANS)
    assert not Counter(hard_spans(output)) - Counter(hard_spans(line))


def test_a_real_model_that_never_saw_a_span_keeps_each_and_translates_around_it(translator):
    output = translator.translate(
        f"The cook sold %2$d hats to {{dock}}. {SOURCES[0][:-1]} 👩🏽‍🍳 {SOURCES[1]}"
    )
    assert [output.count(span) for span in ("%2$d", "{dock}", "👩🏽‍🍳")] == [1, 1, 1]
    assert output.endswith(translator.translate(SOURCES[1])) and not re.search(
        "cook|hats|X", output
    )


def test_numbers_do_not_run_together_in_chinese():
    answers = iter(["好。", "12.", "34.", "走。"])
    translator = Scripted(lambda _: next(answers), "zh")
    assert translator.translate("Good. Twelve. More. Go.") == "好。12. 34.走。"
