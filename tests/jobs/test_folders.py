import gzip
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import SOURCES, Scripted, run_main

from zhuyi import ZhuyiError
from zhuyi.base.records import RECORD
from zhuyi.jobs.files import FileJob
from zhuyi.jobs.folders import FolderJob


def make(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


FIXTURES = Path(__file__).parents[1] / "fixtures"


def shout(source, output, **options):
    model = Scripted(str.upper)
    FolderJob(source, output, **options).run(model.stream, "en", "de")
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
    assert "copied, as PDF, which cannot be translated: b/e.pdf" in caplog.text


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
    source = make(tmp_path / "docs", {"en.json": "{", "b.md": b"\xff", "c.md": SOURCES[0]})
    flags = "-o", tmp_path / "out", "--report", tmp_path / "report.jsonl"
    status, _, said = run_main(capsys, "translate", trained, source, *flags)
    assert (
        status == 1
        and "en.json, line 1: not valid JSON" in said
        and "b.md, line 1: not utf-8" in said
    )
    assert "[2/3] c.md" in said and said.endswith("2 of 3 files failed. Each is named above.\n")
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


def test_the_record_of_the_first_release_is_recognised(tmp_path):
    output = shutil.copytree(FIXTURES / "written-1", tmp_path / "out")
    shout(make(tmp_path / "docs", {"a.md": "Tea", "sub/样式.css": "p {}"}), output)
    assert read(output) == {"a.md": b"TEA", "sub/样式.css": b"p {}"}
    assert len((output / RECORD).read_text().splitlines()) == 2


def test_a_folder_job_and_a_single_file_recognise_each_others_work(tmp_path):
    source, output = make(tmp_path / "docs", {"b/a.md": "Tea"}), tmp_path / "out"
    shout(source, output)
    job = FileJob(str(source / "b/a.md"), str(output / "b/a.md"), "markdown")
    job.run(Scripted(lambda _: "Tee").stream, "en", "de")
    assert read(output) == {"b/a.md": b"Tee"}
    shout(source, output)
    assert read(output) == {"b/a.md": b"TEA"}


def test_overwrite_replaces_an_edited_file_but_no_input(tmp_path):
    source = make(tmp_path / "en", {"a.md": "Tea", "en/a.md": "Cup"})
    make(tmp_path, {"a.md": "Mine"})
    with pytest.raises(ZhuyiError, match="1 of 2 files failed"):
        shout(source, tmp_path, overwrite=True)
    assert read(tmp_path) == {"a.md": b"TEA", "en/a.md": b"Tea", "en/en/a.md": b"Cup"}


def test_outputs_inside_the_source_are_not_translated_again(tmp_path):
    source = make(tmp_path / "docs", {"a.md": "Tea"})
    shout(source, source / "zh", report=str(source / "report.jsonl"))
    alone = FileJob(str(source / "a.md"), str(source / "a.fr.md"), "markdown")
    alone.run(Scripted(str.upper).stream, "en", "fr")
    shout(source, source / "de", report=str(source / "report.jsonl"))
    assert read(source / "de") == {"a.md": b"TEA"}
    shout(source / "zh", tmp_path / "onward")  # but an output may be named as the source
    assert [*read(tmp_path / "onward")] == ["a.md"]


def test_jobs_into_one_folder_keep_each_others_record(tmp_path):
    names = {job: [f"{job}{i}.png" for i in range(20)] + [f"{job}.md"] for job in "abcd"}
    sources = [make(tmp_path / job, dict.fromkeys(names[job], "Tea")) for job in names]
    jobs = [(FolderJob(source, tmp_path / "out"), Scripted(str.upper)) for source in sources]
    with ThreadPoolExecutor(4) as threads:
        [*threads.map(lambda pair: pair[0].run(pair[1].stream, "en", "de"), jobs)]
    lines = (tmp_path / "out" / RECORD).read_text().splitlines()
    assert sorted(json.loads(line)[0] for line in lines) == sorted(read(tmp_path / "out"))
    assert len(lines) == 84


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_permissions_are_kept(tmp_path):
    modes = {"secret.md": 0o600, "run.sh": 0o755, "inner/a.md": 0o444, "inner": 0o700}
    source = make(tmp_path / "docs", dict.fromkeys([*modes][:3], "Tea"))
    for name, mode in modes.items():
        (source / name).chmod(mode)
    for _ in range(2):
        shout(source, tmp_path / "out", report=str(tmp_path / "report"))
    assert {name: (tmp_path / "out" / name).stat().st_mode & 0o777 for name in modes} == modes
    assert (tmp_path / "report").stat().st_mode & 0o777 == 0o600


def test_a_file_edited_during_the_run_is_kept_and_not_counted(tmp_path, caplog):
    def model(text):
        make(tmp_path / "out", {"a.md": "Mine"})
        return text.upper()

    source, said = make(tmp_path / "docs", {"a.md": "Tea", "b.md": "Cup"}), []
    job = FolderJob(source, tmp_path / "out", report=str(tmp_path / "report"), say=said.append)
    with pytest.raises(ZhuyiError, match="1 of 2 files failed"):
        job.run(Scripted(model).stream, "en", "de")
    assert read(tmp_path / "out") == {"a.md": b"Mine", "b.md": b"CUP"}
    assert json.loads((tmp_path / "report").read_bytes())["source"] == "Cup"
    assert said[-2].endswith("1 translated, 0 copied.") and "a.md was changed while" in caplog.text


def test_settings_are_copied_and_the_summary_says_why(tmp_path, caplog):
    copied = {
        "robots.txt": b"User-agent: *\n",
        "package.json": b'{"name": "My site"}',
        "LICENSE.md": b"Permission is granted.",
        ".htaccess": b"Options -Indexes",
        "locales/zh.json": b'{"a": "Tea"}',
    }
    source = make(tmp_path / "docs", copied | {"locales/en.json": '{"a": "Tea"}', ".env": "KEY=1"})
    shout(source, tmp_path / "out")
    assert read(tmp_path / "out") == copied | {"locales/en.json": b'{"a": "TEA"}'}
    assert "as text for programs: robots.txt" in caplog.text
    assert "no locale file: .htaccess, package.json" in caplog.text
    FileJob(str(source / "package.json"), str(tmp_path / "alone"), "json").run(
        Scripted(str.upper).stream, "en", "de"
    )
    assert "MY SITE" in (tmp_path / "alone").read_text()
