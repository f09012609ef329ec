import gzip
import re
from itertools import pairwise

import polib
import pytest
from support import SOURCES, TEST_PAIRS, TINY, TRAINING_PAIRS, run_main, write_pairs

LANGUAGES = "--from", "en", "--to", "zh"


@pytest.fixture
def pairs(tmp_path):
    rows = [
        *TEST_PAIRS[:20],
        TEST_PAIRS[0],
        (SOURCES[1], TEST_PAIRS[2][1]),
        ("Alone", ""),
        ("a " * 600, "门" * 400),
    ]
    return write_pairs(tmp_path / "pairs.tsv", rows)


def test_corpus_reports_and_writes_what_training_would_keep(capsys, pairs, tmp_path):
    status, out, err = run_main(capsys, "corpus", pairs, *LANGUAGES, "-o", tmp_path / "kept.tsv.gz")
    assert status == 0 and err.count("warning") == 1 and "far too few pairs: 20 " in err
    assert "22 of 24 pairs kept" in out and "1 repeat a pair, 1 more repeat a source" in out
    assert "Characters in zh: median" in out and "pairs.tsv line" in out.partition("Samples")[2]
    assert (
        gzip.decompress((tmp_path / "kept.tsv.gz").read_bytes()).splitlines()
        == pairs.read_bytes().splitlines()[:22]
    )
    settings = [f"--set={key}={value}" for key, value in TINY.items()]
    messages = run_main(
        capsys, "train", pairs, *LANGUAGES, "--steps=1", "--out", tmp_path / "m", *settings
    )[2]
    assert out.partition("Characters")[0] in messages


def test_corpus_warns_of_swapped_sides_and_of_validation_text_in_training(capsys, pairs, tmp_path):
    assert "look swapped" in run_main(capsys, "corpus", pairs, "--from", "zh", "--to", "en")[2]
    valid = write_pairs(tmp_path / "valid.tsv", TEST_PAIRS[18:25])
    assert (
        "2 of 7 validation sentences"
        in run_main(capsys, "corpus", pairs, *LANGUAGES, "--valid", valid)[2]
    )


CLEAN = TRAINING_PAIRS[:400]
SHIFTED = [(en, zh) for (en, _), (_, zh) in pairwise(CLEAN[200:])]


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        (CLEAN, None),
        (CLEAN[:200] + SHIFTED, r"shifted from about line (19|20)\d "),
        ([pair[::-1] for pair in CLEAN], "look swapped"),
        ([(en, en) for en, _ in CLEAN], "same text on both sides"),
        (CLEAN[:3], "far too few pairs"),
    ],
)
def test_corpus_and_train_name_what_is_wrong_with_a_corpus(capsys, tmp_path, rows, warning):
    corpus = write_pairs(tmp_path / "a.tsv", rows)
    training = "--steps=1", "--out", tmp_path / "m", *(f"--set={k}={v}" for k, v in TINY.items())
    status, _, said = run_main(capsys, "corpus", corpus, *LANGUAGES)
    assert status == 0 and said in run_main(capsys, "train", corpus, *LANGUAGES, *training)[2]
    assert said.count("\n") == 1 and re.search(warning, said) if warning else not said


def test_corpus_warns_of_a_tsv_that_is_mostly_in_quotes(capsys, pairs):
    write_pairs(pairs, [TEST_PAIRS[0], *((f'"{en}"', f'"{zh}"') for en, zh in TEST_PAIRS)])
    assert "in quotes" in run_main(capsys, "corpus", pairs, *LANGUAGES)[2]


def test_corpus_does_not_write_over_its_input(capsys, pairs):
    before = pairs.read_bytes()
    for corpus in pairs, pairs.parent:
        assert "is the input" in run_main(capsys, "corpus", corpus, *LANGUAGES, "-o", pairs)[2]
    assert pairs.read_bytes() == before


def test_corpus_does_not_write_over_a_prefix_that_is_also_a_folder(capsys, tmp_path):
    (tmp_path / "text").mkdir()
    for language in "en", "zh":
        (tmp_path / f"text.{language}").write_text("cup\n")
    output = tmp_path / "text.en"
    messages = run_main(capsys, "corpus", tmp_path / "text", *LANGUAGES, "-o", output)[2]
    assert "is the input" in messages and output.read_text() == "cup\n"


def test_evaluate_and_score_read_every_format_and_several_at_once(capsys, trained, tmp_path):
    catalog = polib.POFile()
    catalog.extend(
        polib.POEntry(msgid=en, msgstr=zh) for en, zh in [*TEST_PAIRS[:3], ("Alone", "")]
    )
    catalog.save(tmp_path / "a.po")
    (tmp_path / "b.csv").write_text(
        "".join(f"{zh};{en}\n" for en, zh in [("EN", "ZH"), *TEST_PAIRS[3:6]])
    )
    plain = write_pairs(tmp_path / "plain.tsv", TEST_PAIRS[:6])
    for command in "evaluate", "score":
        _, out, err = run_main(capsys, command, trained, tmp_path / "a.po", tmp_path / "b.csv")
        assert out == run_main(capsys, command, trained, plain)[1] and "1 untranslated" in err


def test_test_and_validation_text_with_swapped_sides_gets_a_warning(capsys, trained, pairs):
    right = write_pairs(pairs.with_name("right.tsv"), TEST_PAIRS[20:25])
    wrong = write_pairs(pairs.with_name("wrong.tsv"), [pair[::-1] for pair in TEST_PAIRS[20:25]])
    validating = "corpus", pairs, *LANGUAGES, "--valid"
    for command in ("evaluate", trained), ("score", trained), validating:
        assert "swapped: 'en' is in Han script" in run_main(capsys, *command, wrong)[2]
        assert "swapped" not in run_main(capsys, *command, right)[2]


def test_subtitles_by_extension_or_flag(capsys, trained, translator, tmp_path):
    times = "1\n00:00:01,000 --> 00:00:02,000\n"
    for name in "in.SRT", "in.txt":
        (tmp_path / name).write_text(
            f"{times}<i>{SOURCES[0].replace(' ', chr(10), 1)}</i>\n", "utf-8-sig", newline="\r\n"
        )
    expected = f"\ufeff{times}<i>{translator.translate(SOURCES[0])}</i>\n".replace("\n", "\r\n")
    assert run_main(capsys, "translate", trained, tmp_path / "in.SRT")[1] == expected
    assert (
        run_main(capsys, "translate", trained, tmp_path / "in.txt", "--format", "srt")[1]
        == expected
    )
    assert (
        "--format text" in run_main(capsys, "translate", trained, tmp_path / "in.SRT", "--json")[2]
    )


def test_a_catalog_is_written_whole_or_not_at_all(capsys, trained, translator, tmp_path):
    source, out = tmp_path / "in.pot", tmp_path / "out.po"
    source.write_text(f'msgid "{SOURCES[0]}"\nmsgstr ""\n\nmsgid "cut')
    assert run_main(capsys, "translate", trained, source, "-o", out)[0] == 1 and not out.exists()
    source.write_text(f'msgid "{SOURCES[0]}"\nmsgstr ""\n')
    assert run_main(capsys, "translate", trained, source, "-o", out)[0] == 0
    assert polib.pofile(str(out))[0].msgstr == translator.translate(SOURCES[0])
