import json
import math
import pickle

import pytest
from support import SOURCES, TEST_PAIRS, run_main, write_pairs

from zhuyi import Translator, ZhuyiError
from zhuyi.translation.review import SHOWN

STRANGE = "Parliament rejected every amendment concerning fisheries."


def test_confidence_is_low_and_flagged_only_for_text_unlike_the_corpus(translator):
    strange, copied, *known = translator.stream([STRANGE, "47", *SOURCES])
    log_probs = strange.candidates[0].log_probs
    assert strange.confidence == pytest.approx(math.exp(sum(log_probs) / len(log_probs)))
    assert "low_confidence" in strange.warnings and copied.confidence == 1
    assert sum("low_confidence" in result.warnings for result in known) < 5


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
