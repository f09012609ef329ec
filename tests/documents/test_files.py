import pytest
from support import SOURCES, run_main

from zhuyi import ZhuyiError

FILES = {
    "in.txt": f"{SOURCES[0]}\n\n{SOURCES[1]}\n",
    "in.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{SOURCES[0]}\n",
    "in.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n{SOURCES[0]}\n",
    "in.pot": f'msgid "{SOURCES[0]}"\nmsgstr ""\n',
}


@pytest.mark.parametrize("name", FILES)
def test_python_writes_what_the_command_does(trained, translator, tmp_path, capsys, name):
    (tmp_path / name).write_text(FILES[name], encoding="utf-16")
    translator.translate_file(tmp_path / name, tmp_path / "a", encoding="utf-16", beam=2)
    flags = "-o", tmp_path / "b", "--encoding", "utf-16", "--beam", 2
    assert run_main(capsys, "translate", trained, tmp_path / name, *flags)[0] == 0
    written = (tmp_path / "a").read_text(encoding="utf-8")
    assert written == (tmp_path / "b").read_text(encoding="utf-8")
    assert translator.translate(SOURCES[0], beam=2) in written


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("in.txt", {}, "is the input"),
        ("out", {"format": "pdf"}, "format must be one of text, "),
        ("out", {"format": "srt"}, "a cue needs a line of times"),
        ("out", {"n_best": 2}, "one translation"),
    ],
)
def test_a_mistake_writes_nothing(translator, tmp_path, output, options, message):
    (tmp_path / "in.txt").write_text(FILES["in.txt"])
    with pytest.raises(ZhuyiError, match=message):
        translator.translate_file(tmp_path / "in.txt", tmp_path / output, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == [FILES["in.txt"]]
