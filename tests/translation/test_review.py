import json
import pickle

import pytest
from support import SOURCES, TEST_PAIRS, run_main, write_pairs

from zhuyi import Translator, ZhuyiError
from zhuyi.translation.review import SHOWN

STRANGE = "Parliament rejected every amendment concerning fisheries."


@pytest.mark.parametrize("name", ["in.txt", "in.po"])
def test_the_report_lists_every_unit_with_its_place_least_sure_first(
    capsys, trained, tmp_path, name
):
    texts = [SOURCES[0], STRANGE, SOURCES[1]]
    form, place = ("{}\n\n", 3) if name == "in.txt" else ('msgid "{}"\nmsgstr ""\n\n', 4)
    source, report = tmp_path / name, tmp_path / "report.jsonl"
    source.write_text("".join(map(form.format, texts)))
    _, output, messages = run_main(capsys, "translate", trained, source, "--report", report)
    units = [json.loads(line) for line in report.read_text(encoding="utf-8").splitlines()]
    assert sorted(unit["source"] for unit in units) == sorted(texts)
    assert units == sorted(units, key=lambda unit: unit["confidence"])
    assert (units[0]["file"], units[0]["line"], units[0]["source"]) == (str(source), place, STRANGE)
    assert "low_confidence" in units[0]["warnings"] and units[0]["text"] in output
    assert f"{source}, line {place}: the model is unsure" in messages
    assert ("# zhuyi: the model is unsure" in output) == (name == "in.po")


def test_the_report_replaces_neither_input_nor_output(capsys, trained, tmp_path):
    (source := tmp_path / "in.txt").write_text("Hello.")
    for report, cause in (source, "is the input"), (tmp_path / "out", "the same place"):
        flags = "-o", tmp_path / "out", "--report", report
        assert cause in run_main(capsys, "translate", trained, source, *flags)[2]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Hello."]


def test_a_flood_of_warnings_is_summed_up(translator, caplog):
    translator.translate([STRANGE] * 40 + SOURCES[:1])
    unsure = [message for message in caplog.messages if "unsure" in message]
    assert len(unsure) == SHOWN + 1 and unsure[-1].startswith("40 of 41 lines")


def test_a_users_patterns_are_copied(capsys, trained, tmp_path):
    line = "The cook sold JIRA-12 to Big Co."
    translator = pickle.loads(pickle.dumps(Translator(trained, protect=[r"JIRA-\d+", "Big Co"])))
    output = translator.translate(line)
    assert "JIRA-12" in output and "Big Co" in output
    (tmp_path / "in.txt").write_text(line)
    flags = "--protect", r"JIRA-\d+", "--protect", "Big Co"
    assert run_main(capsys, "translate", trained, tmp_path / "in.txt", *flags)[1] == f"{output}\n"
    with pytest.raises(ZhuyiError, match="no regular expression"):
        Translator(trained, protect="(")


def test_evaluate_gives_no_points_for_copying_code(capsys, trained, tmp_path):
    code = "`for a in b: c(d, e, f, g)`"
    pairs = [(f"{source} {code}", f"完全不同的话 {code}") for source, _ in TEST_PAIRS[:5]]
    corpus = write_pairs(tmp_path / "code.tsv", pairs)
    scores = json.loads(run_main(capsys, "evaluate", trained, corpus, "--json")[1])
    assert scores["bleu"] > 30 and scores["prose_bleu"] < 3 and scores["spans_kept"] == 1
    corpus = write_pairs(tmp_path / "plain.tsv", TEST_PAIRS[:5])
    scores = json.loads(run_main(capsys, "evaluate", trained, corpus, "--json")[1])
    assert scores["bleu"] == scores["prose_bleu"] and scores["spans_kept"] is None


@pytest.fixture
def site(tmp_path):
    (folder := tmp_path / "en").mkdir()
    (folder / "a.txt").write_text(f"{SOURCES[0]}\n\n{STRANGE}\n")
    (folder / "b.md").write_text(f"{SOURCES[1]}\n")
    return folder


@pytest.mark.parametrize("name", ["", "a.txt"])
@pytest.mark.parametrize(
    ("warnings", "status"),
    [([], 0), (["cut"], 0), (["cut", "low_confidence"], 1), (["any"], 1)],
)
def test_fail_on_sets_the_status_after_all_is_written(
    capsys, trained, site, name, warnings, status
):
    output, report = site.parent / f"zh{name}", site.parent / "report.jsonl"
    flags = ["-o", output, "--report", report, *(f"--fail-on={each}" for each in warnings)]
    found, _, messages = run_main(capsys, "translate", trained, site / name, *flags)
    assert found == status == ("low_confidence (1)" in messages.partition("--fail-on found")[2])
    written = output if name else output / "a.txt"
    assert written.read_text(encoding="utf-8").startswith(TEST_PAIRS[0][1])
    assert STRANGE in report.read_text(encoding="utf-8")


def test_fail_on_any_passes_a_job_without_warnings(capsys, trained, site):
    assert run_main(capsys, "translate", trained, site / "b.md", "--fail-on", "any")[0] == 0


def test_an_unknown_warning_is_refused_with_the_nearest(capsys):
    status, _, messages = run_main(capsys, "translate", "none", "--fail-on", "low-confidence")
    assert status == 2 and "Did you mean 'low_confidence'? See" in messages


def test_a_folder_job_ends_by_counting_its_doubtful_units(capsys, trained, site):
    def last_line(*flags):
        arguments = "translate", trained, site, "-o", site.parent / "zh", *flags
        return run_main(capsys, *arguments)[2].splitlines()[-1]

    assert last_line() == "Doubtful: 1 of 3 text units. To list them, add --report review.jsonl."
    report = site.parent / "review.jsonl"
    assert last_line("--report", report).endswith(f"3 text units. They come first in {report}.")
    (site / "a.txt").unlink()
    assert last_line() == "Doubtful: 0 of 1 text units."
