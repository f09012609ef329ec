import gzip
import json

import pytest
from support import SOURCES, Scripted, run_main

from zhuyi import ZhuyiError
from zhuyi.jobs.folders import RECORD, FolderJob


def make(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def shout(source, output):
    model = Scripted(str.upper)
    FolderJob(source, output).run(model.stream, "de")
    return model


def test_the_tree_is_mirrored_in_one_batch(tmp_path, caplog):
    files = {"a.md": "# Tea", "empty.md": "", "b/c.html": "<p>Milk", "b/d.txt": "Cup\n"}
    others = {"b/logo.png": b"\x89png", "b/e.pdf": b"pdf"}
    source = make(
        tmp_path / "docs", files | others | {".git/f.md": "No", "z.md.gz": gzip.compress(b"Zoo")}
    )
    assert shout(source, source / "de").searches == 1
    shout(source, source / "de")  # it may replace its own files, and does not translate them
    written = read(source / "de")
    assert gzip.decompress(written.pop("z.md.gz")) == b"ZOO"
    assert written == others | {
        "a.md": b"# TEA",
        "empty.md": b"",
        "b/c.html": b"<p>MILK",
        "b/d.txt": b"CUP\n",
    }
    assert "e.pdf: PDF cannot be translated" in caplog.text


def test_a_file_that_it_did_not_write_is_never_overwritten(tmp_path, caplog):
    source = make(tmp_path / "docs", {"a.md": "Tea", "b.md": "Cup", "c.md": "Milk"})
    shout(source, output := tmp_path / "out")
    make(source, {"c.md": "Water", "d.md": "Pot", "e.png": "new", "link/f.md": "Lid"})
    make(output, {"a.md": "Edited", "d.md": "Mine", "e.png": "old"})
    (output / "link").symlink_to(make(tmp_path / "elsewhere", {"g": ""}))
    with pytest.raises(ZhuyiError, match="4 of 6 files failed"):
        shout(source, output)
    assert read(output) == {
        "a.md": b"Edited",
        "b.md": b"CUP",
        "c.md": b"WATER",
        "d.md": b"Mine",
        "e.png": b"old",
    }
    assert caplog.text.count("was not written by Zhuyi") == 3 and [
        *read(tmp_path / "elsewhere")
    ] == ["g"]


def test_a_bad_file_is_named_and_the_rest_go_on(trained, translator, tmp_path, capsys):
    source = make(tmp_path / "docs", {"a.json": "{", "b.md": b"\xff", "c.md": SOURCES[0]})
    flags = "-o", tmp_path / "out", "--report", tmp_path / "report.jsonl"
    status, _, said = run_main(capsys, "translate", trained, source, *flags)
    assert (
        status == 1
        and "a.json, line 1: not valid JSON" in said
        and "b.md, line 1: not utf-8" in said
    )
    assert "[3/3] c.md" in said and said.endswith("2 of 3 files failed. Each is named above.\n")
    assert read(tmp_path / "out") == {"c.md": translator.translate(SOURCES[0]).encode()}
    assert json.loads((tmp_path / "report.jsonl").read_bytes())["file"] == str(source / "c.md")


@pytest.mark.parametrize(
    ("output", "message"), [("docs", "is the input"), ("docs/a.md", "is a file"), (None, "with -o")]
)
def test_the_output_must_be_another_folder(translator, tmp_path, output, message):
    source = make(tmp_path / "docs", {"a.md": "Tea"})
    with pytest.raises(ZhuyiError, match=message):
        translator.translate_file(source, tmp_path / output if output else "-")
    assert read(tmp_path) == {"docs/a.md": b"Tea"}
