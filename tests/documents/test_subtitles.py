import re

import pytest
from pretend import through, unchanged
from support import FIXTURES

from zhuyi import ZhuyiError
from zhuyi.documents.formats import FORMATS
from zhuyi.text.coded import CodedText

SRT = """7
00:00:01,000 --> 00:00:02,500 X1:40 X2:600
<i>Mind the
last step.</i>

8
00:00:03,000 --> 00:00:04,000
- Who is
there?
- 42


9
00:00:05,000 --> 00:00:06,000
"""
VTT = """WEBVTT - a title
Kind: captions

NOTE Not
for translation

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.500 align:start
<v Guide>Mind the step.
<v Guest>Salt &amp; pepper.
"""


def run(text, model=lambda text: text):
    document = FORMATS["vtt" if text.startswith("WEBVTT") else "srt"].read(text, "in.srt", "de")
    asked = [(unit.line, unit.source.written()) for unit in document.units]
    for unit in document.units:
        unit.replace(CodedText(model(unit.source.written())))
    return document.write(), asked


def test_each_speakers_words_go_to_the_model_whole_and_the_file_round_trips():
    assert run(SRT) == (SRT, [(3, "Mind the last step."), (8, "Who is there?"), (10, "42")])
    assert run(VTT) == (VTT, [(12, "Mind the step."), (13, "Salt &amp; pepper.")])


def test_only_the_prose_changes():
    output = run(SRT, lambda text: text.replace("Mind", "See").replace("Who", "Wer"))[0]
    assert output == SRT.replace("Mind the\n", "See the ").replace("Who is\n", "Wer is ")


@pytest.mark.parametrize(
    "lines",
    [
        [
            '<font color="red">Bitte achten Sie beim Aussteigen',
            "gut auf die letzte Stufe der langen Treppe.</font>",
        ],
        ["下车的时候请大家一定小心，", "注意脚下最后一级很高的台阶。"],
    ],
)
def test_a_long_translation_is_wrapped_again(lines):
    text = ("" if lines[0].endswith("，") else " ").join(lines)
    assert run(SRT, lambda _: text)[0].splitlines()[2:5] == [
        f"<i>{lines[0]}",
        f"{lines[1]}</i>",
        "",
    ]


def test_what_the_model_writes_stays_text():
    assert (
        "<v Guide>a &lt; b &amp; c → <i>d</i>\n" in run(VTT, lambda _: "a < b & c --> <i>d</i>")[0]
    )


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SRT[:-9], 13),
        (SRT.replace("03,000 -->", "03,000 ->"), 6),
        (VTT.replace("<v Guest>", "\n"), 14),
        ("Plain.", 1),
    ],
    ids=range(4),
)
def test_a_broken_file_is_refused_with_its_line(text, line):
    with pytest.raises(ZhuyiError, match=f"in.srt, line {line}:"):
        run(text)


def cues(*texts, pause=0):
    times = "00:{:02}:00,000 --> 00:{:02}:{:02},000"
    return "".join(
        f"{i}\n{times.format(i, i, 59 - pause)}\n{text}\n\n" for i, text in enumerate(texts)
    )


def test_a_sentence_over_several_cues_is_translated_whole_and_shared_out():
    source = cues("<i>Hi. If it rains,</i>", "Mr. Li will not", "come with us. Go.")
    answers = {"Hi.": "嗨。", "Go.": "走。"}
    output, asked = through(
        "srt", source, lambda t: answers.get(t, "如果下雨，李先生不会跟我们一起去。"), "zh"
    )
    assert asked == ["Hi.", "If it rains, Mr. Li will not come with us.", "Go."]
    assert output == cues("<i>嗨。如果下雨，</i>", "李先生不会跟", "我们一起去。走。")


@pytest.mark.parametrize(
    "source",
    [
        cues("We will", "go home.", pause=5),
        cues("We will", "- go home."),
        cues("(door slams)", "Go home."),
        cues("♪ We will ♪", "♪ go home ♪"),
        cues("我们走", "你来吗？"),
    ],
    ids=range(5),
)
def test_a_pause_a_speaker_or_a_sound_ends_a_sentence(source):
    assert len(through("srt", source)[1]) == 2


def test_no_cue_is_left_empty_or_with_half_a_pair():
    assert through("srt", cues("Let us", "go."), lambda _: "Los.")[0] == cues("Los.", "Los.")
    output = through(
        "srt", cues("It is a", "<b>very big</b> cup."), lambda _: "B1 Sehr gross E1 ist sie."
    )
    assert output[0] == cues("<b>Sehr gross</b>", "ist sie.")


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("blank-inside.srt", ["I am tired.", "I want to sleep.", "Good night."]),
        ("no-gap.srt", ["I am tired.", "Good night."]),
        ("no-millis.srt", ["Good night."]),
        ("lrm-dash.srt", ["Where is the station?", "I do not know."]),
    ],
)
def test_files_are_read_as_players_read_them(name, asked):
    text = (FIXTURES / "faults" / name).read_text(encoding="utf-8")
    assert through("srt", text) == (text.upper(), asked)


def fault(name, model=str.upper):
    """The texts of the translated cues, and what the model was asked."""
    text = (FIXTURES / "faults" / name).read_text(encoding="utf-8")
    assert through(name[-3:], text, unchanged, "en")[0] == text
    output, asked = through(name[-3:], text, model)
    return re.findall(r"-->.*\n((?:.+\n?)+)", output), asked


def test_entities_hide_no_words_and_no_speakers():
    assert fault("lrm.vtt") == (
        [
            "&lrm;- WHERE IS THE STATION?\n&lrm;- I DO NOT KNOW.\n",
            "I DON'T KNOW.\n",
            "I LIKE TEA.\n",
        ],
        ["Where is the station?", "I do not know.", "I don't know.", "I like tea."],
    )
    assert fault("zh-lines.srt", lambda _: "Ja.") == (["－Ja.\n－Ja.\n"], ["你好吗？", "我很好。"])


def test_the_times_of_words_are_shared_out_over_the_translation():
    assert fault("youtube-words.vtt", lambda _: "Wo ist der Bahnhof?") == (
        ["Wo<00:00:00.500> ist<00:00:00.900> der<00:00:01.200> Bahnhof?\n"],
        ["Where is the station?"],
    )
    assert fault("youtube.vtt") == (
        [" \nI<00:00:00.500> LIKE<00:00:00.900> TEA\n", "I LIKE TEA\n \n"],
        ["i like tea"],
    )


def test_tags_breaks_and_speakers_stay():
    assert "".join(fault("ass-tags.srt")[0]).splitlines() == [
        "{\\an8}{\\i1}I AM TIRED.{\\i0}",
        "I AM TIRED.\\NGOOD NIGHT.",
        *("<i>♪ I LOVE YOU ♪</i>", "<i>♪ I MISS YOU ♪</i>"),
        *("<font color=#ffff00>I AM TIRED.</font>", '<font color="#00ff00">GOOD NIGHT.</font>'),
        *(">> I AM TIRED.", ">> GOOD NIGHT."),
        "I AM TIRED.<br />GOOD NIGHT.",
        "<i>I AM TIRED AND I WANT TO SLEEP.</i>",
        "<i>I WANT TO GO HOME.</i>",
        "- I AM TIRED. - GOOD NIGHT.",
    ]
    assert through("srt", cues("{b}Go{/b} {i}home{/i}.")) == (
        cues("{b}GO{/b} {i}HOME{/i}."),
        ["B1 Go E1 B2 home E2."],
    )


def test_a_cue_of_very_many_lines_is_wrapped_again():
    output = run(
        cues("\n".join(["one more stone on the long road to the hill,"] * 1500)), str.upper
    )[0]
    assert output.count("STONE") == 1500 and output.count("\n") == 1503


def test_a_real_file_keeps_its_times_and_its_words(data):
    content = (data / "formats/srt/architecture.en.srt").read_bytes()
    assert through("srt", content, unchanged)[0] == content
    output, asked = through("srt", content, str.upper)
    assert sorted(output.split()) == sorted(content.upper().split()) and len(asked) < 40
    times = rb"\d+\s+.*-->.*\s+(?=\D)"
    assert re.findall(times, output) == re.findall(times, content)
