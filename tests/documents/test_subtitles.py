import pytest

from zhuyi import ZhuyiError
from zhuyi.documents.document import Translated
from zhuyi.documents.formats import FORMATS
from zhuyi.text.lines import read_lines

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
    asked = [(line, marked.text) for line, marked in document.passages]
    return document.rebuild([Translated(model(text)) for _, text in asked]), asked


def test_each_speakers_words_go_to_the_model_whole_and_the_file_round_trips():
    assert run(SRT) == (SRT, [(3, "<i>Mind the last step.</i>"), (8, "Who is there?"), (10, "42")])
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
    assert run(SRT, lambda _: text)[0].splitlines()[2:5] == [*lines, ""]


def test_what_the_model_writes_stays_text():
    assert (
        "<v Guide>a &lt; b &amp; c → <i>d</i>\n" in run(VTT, lambda _: "a < b & c --> <i>d</i>")[0]
    )


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SRT[:-9], 13),
        (SRT.replace("</i>\n\n", "</i>\n"), 6),
        (SRT.replace("Mind the\n", "Mind\n\n"), 5),
        ("Plain.", 1),
    ],
    ids=range(4),
)
def test_a_broken_file_is_refused_with_its_line(text, line):
    with pytest.raises(ZhuyiError, match=f"in.srt, line {line}:"):
        run(text)


def test_a_real_file_round_trips(data):
    text = "".join(f"{line}\n" for line in read_lines(data / "formats/srt/architecture.en.srt"))
    output, asked = run(text)
    assert output == text and len(asked) == text.count("-->")
