"""Nothing that a person wrote is overwritten, by any command."""

import csv
import shutil
import sys
from pathlib import Path

import pytest
from support import run_main, write_pairs

from zhuyi import Translator, ZhuyiError
from zhuyi.base.outputs import Outputs
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs

TRANSLATE, LANGUAGES = "translate en-zh --threads 1", "--from en --to zh"
CATALOG = 'msgid "Tea"\nmsgstr "红茶"\n\nmsgid "Good morning."\nmsgstr ""\n'


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("in.txt").write_text("Good morning.\n")
    write_pairs(Path("pairs.tsv"), [("Good morning.", "早上好。")])
    return lambda command: run_main(capsys, *command.split())


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (f"{TRANSLATE} in.txt -o out.gz", "out.gz"),
        (f"{TRANSLATE} in.txt --report report", "report"),
        (f"corpus pairs.tsv {LANGUAGES} -o out.csv", "out.csv"),
        ("inspect en-zh Tea -o page.html", "page.html"),
        ("export en-zh --format ctranslate2 --out hf", "hf/README.md"),
    ],
)
def test_a_command_replaces_its_own_file_and_keeps_a_persons(run, command, name):
    assert run(command)[0] == run(command)[0] == 0
    written = Path(name).read_bytes()
    Path(name).write_text("Mine")
    # With no such model, the refusal can only have come before loading it.
    status, _, said = run(command.replace("en-zh", "no-such-model"))
    assert status == 1 and f"{name} was not written by Zhuyi" in said and "--overwrite" in said
    assert Path(name).read_text() == "Mine"
    assert run(f"{command} --overwrite")[0] == 0 and Path(name).read_bytes() == written


def test_python_follows_the_same_rule(run):
    translator = Translator("en-zh", glossary="pairs.tsv", threads=1)
    Path("out").touch()
    translator.translate_file("in.txt", "out")
    Path("out").write_text("Mine")
    with pytest.raises(ZhuyiError, match="overwrite=True"):
        translator.translate_file("in.txt", "out")
    translator.translate_file("in.txt", "out", overwrite=True)
    assert Path("out").read_text("utf-8") != "Mine"
    with pytest.raises(ZhuyiError, match="this command reads"):
        translator.translate_file("in.txt", "pairs.tsv", overwrite=True)


@pytest.mark.parametrize(
    "command",
    [
        f"{TRANSLATE} in.txt --glossary pairs.tsv --report ./tm/../pairs.tsv",
        f"{TRANSLATE} in.txt --memory pairs.tsv -o link",
        f"{TRANSLATE} in.txt --memory tm -o hard",
        f"{TRANSLATE} in.txt --memory tm/a -o tm/a.zh",
        f"{TRANSLATE} docs -o out --glossary pairs.tsv --report link",
        f"corpus tm/a {LANGUAGES} --valid pairs.tsv -o link",
    ],
)
def test_what_a_command_reads_is_never_its_output(run, command):
    for name, text in {"tm/a.en": "Tea\n", "tm/a.zh": "茶\n", "docs/a.md": "Tea"}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")
    Path("link").symlink_to("pairs.tsv")
    Path("hard").hardlink_to("tm/a.zh")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert "this command reads" in run(f"{command} --overwrite")[2]
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_catalog_is_filled_in_place_and_stays_a_persons(run):
    Path("messages.pot").write_text(CATALOG.replace("红茶", ""))
    Path("zh.po").write_text(CATALOG, "utf-8")
    for flag in "", "--overwrite", "":
        assert "translate MODEL zh.po -o zh.po" in run(f"{TRANSLATE} messages.pot -o zh.po")[2]
        assert run(f"{TRANSLATE} zh.po -o zh.po {flag}")[0] == 0
    assert "红茶" in (text := Path("zh.po").read_text("utf-8")) and "fuzzy" in text


def write(path, content, **options):
    with Outputs(**options).open(path) as file:
        file.write(content)


def test_without_its_record_a_file_is_a_persons(tmp_path, cache, caplog):
    write(tmp_path / "a", b"one")
    shutil.rmtree(cache)
    cache.touch()  # and now nothing can be recorded
    with pytest.raises(ZhuyiError, match="not written by Zhuyi"):
        write(tmp_path / "a", b"two")
    write(tmp_path / "a", b"two", overwrite=True)
    assert (tmp_path / "a").read_bytes() == b"two" and "cannot be recorded" in caplog.text


def test_an_edit_during_the_run_is_kept_even_with_overwrite(tmp_path):
    with pytest.raises(ZhuyiError, match="was changed while"), Outputs(True).open(tmp_path / "a"):
        (tmp_path / "a").write_text("Mine")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("private", ["in.txt", "out"])
def test_a_private_file_stays_private(run, private):
    run(f"{TRANSLATE} in.txt -o out")
    Path(private).chmod(0o600)
    assert run(f"{TRANSLATE} in.txt -o out")[0] == 0 and Path("out").stat().st_mode & 0o77 == 0


def test_an_export_leaves_nothing_of_the_one_before(run):
    Path("hf").mkdir()
    Path("hf/notes.txt").write_text("Mine")
    write(Path("hf/source_vocabulary.json"), b"an earlier export")
    assert run("export en-zh --format ctranslate2 --out hf")[0] == 0
    assert (
        not Path("hf/source_vocabulary.json").exists()
        and Path("hf/notes.txt").read_text() == "Mine"
    )


@pytest.mark.parametrize(("source", "target"), [("en", "zh"), ("en-US", "en-GB"), ("old", "new")])
def test_a_csv_has_no_formula_and_is_read_back_unchanged(run, source, target):
    texts = [
        "=1+1",
        "-v",
        "+ a",
        "@b",
        "'=c",
        "'d'",
        'a, "b"',
        "x;=2",
        "x;'=2",
        "＝1",
        "#N/A",
        "茶",
    ]
    for side in source, target:
        Path(f"a.{side}").write_text("\n".join(texts), "utf-8")
    assert run(f"corpus a --from {source} --to {target} -o a.csv")[0] == 0
    for delimiter in ",;":
        with Path("a.csv").open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
        assert len(cells) > len(texts) and not any(c.startswith((*"=-+@＝#",)) for c in cells)
    pairs = read_pairs("a.csv", CorpusOptions(source, target))
    assert [(p.source, p.target) for p in pairs if not p.skip] == [(text, text) for text in texts]


@pytest.mark.parametrize(("header", "text"), [("Target (zh), Source (en)", "-v"), ("zh,en", "'-v")])
def test_only_under_zhuyis_header_is_an_apostrophe_an_escape(run, header, text):
    Path("a.csv").write_text(f"{header}\n茶,'-v\n", "utf-8")
    assert [pair.source for pair in read_pairs("a.csv", CorpusOptions("en", "zh"))] == [text]


def test_corpus_refuses_the_name_of_a_format_that_it_cannot_write(run):
    assert "must end in .tsv, .csv or" in run(f"corpus pairs.tsv {LANGUAGES} -o a.po")[2]
