import pytest
from pretend import through, unchanged
from support import SOURCES, run_main

from zhuyi import ZhuyiError
from zhuyi.documents.formats import format_of
from zhuyi.jobs.files import FileJob

FILES = {
    "in.txt": f"{SOURCES[0]}\n\n{SOURCES[1]}\n",
    "in.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{SOURCES[0]}\n",
    "in.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n{SOURCES[0]}\n",
    "in.pot": f'msgid "{SOURCES[0]}"\nmsgstr ""\n',
    "in.md": f"# {SOURCES[0]}\n",
    "in.html": f"<p>{SOURCES[0]}",
    "in.json": f'["{SOURCES[0]}"]',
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


@pytest.mark.parametrize(
    ("name", "kind"), [("a.PDF", "PDF"), ("a.rst", "reStructuredText"), ("a.toml", "TOML")]
)
def test_a_format_that_it_cannot_do_is_refused_by_name(trained, tmp_path, capsys, name, kind):
    (tmp_path / name).write_text("47\n")
    status, _, message = run_main(capsys, "translate", trained, tmp_path / name)
    assert status == 1 and f"{name} is {kind}, which" in message
    assert run_main(capsys, "translate", trained, tmp_path / name, "--format", "text")[1] == "47\n"


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("name", ["in.vtt", "in.pot", "in.md"])
def test_line_ends_and_a_byte_order_mark_are_kept_and_change_nothing_else(name, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode("utf-8-sig")

    format, clean = format_of(name), FILES[name]
    assert through(format, saved(clean))[0] == saved(through(format, clean)[0])


def test_a_catalog_may_be_filled_in_place(translator, tmp_path):
    path, done = tmp_path / "zh.po", '\r\nmsgid "Tea"\r\nmsgstr "茶"\r\n'.encode()
    path.write_bytes(FILES["in.pot"].replace("\n", "\r\n").encode() + done)
    translator.translate_file(path, path)
    assert translator.translate(SOURCES[0]).encode() in path.read_bytes()
    assert path.read_bytes().endswith(done) and [*tmp_path.iterdir()] == [path]


def test_an_edit_made_while_a_catalog_is_filled_is_not_lost(tmp_path):
    def translate(texts):
        path.write_text("# edited\n")
        return unchanged(texts)

    (path := tmp_path / "zh.po").write_text(FILES["in.pot"])
    with pytest.raises(ZhuyiError, match="was changed while"):
        FileJob(str(path), str(path), "po").run(translate, "en", "zh")
    assert path.read_text() == "# edited\n"


def test_no_other_document_may_replace_its_source(translator, tmp_path):
    (path := tmp_path / "a.md").write_text("Tea")
    with pytest.raises(ZhuyiError, match="is the input"):
        translator.translate_file(path, path)
