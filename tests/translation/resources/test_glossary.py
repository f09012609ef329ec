import json
import pickle

import pytest
from support import Scripted, run_main

from zhuyi import Translator, ZhuyiError
from zhuyi.translation.resources import GivenResources, glossary

TERMS = {
    "node": "Knoten",
    "worker node": "Arbeitsknoten",
    "policy": "Richtlinie",
    "patch": "Flicken",
    "IT": "EDV",
    "Pod": "Pod",
    "C++": "C++",
}


def found(text, terms=TERMS, source="en"):
    terms = GivenResources(terms).read(source, "xx").glossary.find(text)
    return [(text[start:end], translation) for start, end, translation in terms]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A worker node is a node.", [("worker node", "Arbeitsknoten"), ("node", "Knoten")]),
        ("Worker Nodes", [("Worker Nodes", "Arbeitsknoten")]),
        ("policies and patches", [("policies", "Richtlinie"), ("patches", "Flicken")]),
        ("The anode is dispatched to a tripod.", []),
        ("Ask IT about it.", [("IT", "EDV")]),
        ("pods in C++, not C", [("pods", "Pod"), ("C++", "C++")]),
    ],
)
def test_the_longest_whole_words_match_across_case_and_plurals(text, expected):
    assert found(text) == expected


def test_chinese_terms_match_whole_words():
    terms = {"中国": "China", "节点": "node", "工作节点": "worker", "Pod": "Pod"}
    assert found("发展中国家的工作节点", terms, "zh") == [("工作节点", "worker")]
    assert [term for term, _ in found("中国的Pod在节点上", terms, "zh")] == ["中国", "Pod", "节点"]


def test_terms_that_differ_in_case_keep_their_own_translations():
    terms = {"Service": "Service", "service": "Dienst"}
    assert found("A Service is a service.", terms) == [
        ("Service", "Service"),
        ("service", "Dienst"),
    ]


def test_a_model_that_already_uses_the_term_is_asked_once():
    translator = Scripted(lambda text: "Die Knotengruppe ist da.", glossary=TERMS)
    assert translator.translate("The node group is there.") == "Die Knotengruppe ist da."
    assert translator.searches == 1


def test_a_missed_term_goes_behind_a_stand_in():
    translator = Scripted(lambda text: text.replace("node", "Ecke"), glossary=TERMS)
    assert translator.translate("Node one sees the node.") == "Knoten one sees the Knoten."
    assert translator.asked[-1] == "X1 one sees the X2."


def test_a_model_without_stand_ins_is_lent_the_term():
    translator = Scripted(lambda text: text.replace("node", "Ecke"), taught=(), glossary=TERMS)
    assert translator.translate("See the node.") == "See the Knoten."
    assert translator.asked == ["See the node.", "See the Knoten."]


def test_terms_inside_code_and_links_are_left_alone():
    line = "Run `get node` at https://example.org/node or [here](node.md)."
    translator = Scripted(lambda text: text, glossary=TERMS)
    [result] = translator.stream([line])
    assert (result.text, result.warnings) == (line, {})


def test_an_identifier_may_be_a_term():
    translator = Scripted(lambda text: text, glossary={"StatefulSet": "Zustandsmenge"})
    assert translator.translate("A StatefulSet and a ReplicaSet.") == (
        "A Zustandsmenge and a ReplicaSet."
    )


def test_a_term_that_finds_no_place_gets_a_warning():
    """No stand-in is left for it."""
    line = "Use " + "`a`, " * 9 + "node"
    translator = Scripted(lambda text: text.replace("node", "Ecke"), glossary=TERMS)
    [result] = translator.stream([line])
    assert "Knoten" in result.warnings["glossary"] and result.text.count("`a`") == 9


def test_two_translations_of_a_term_are_refused_with_both_lines(tmp_path):
    (tmp_path / "a.csv").write_text("Term,Translation\nnode,Knoten\npod,Pod\npod,Pod\n")
    (tmp_path / "b.tsv").write_text("pod\tPod\nnode\tEcke\n")
    assert found("term node", tmp_path / "a.csv") == [("node", "Knoten")]
    with pytest.raises(ZhuyiError, match=r"'Knoten' in .*a.csv, line 2.*'Ecke' in .*b.tsv, line 2"):
        found("", [tmp_path / "a.csv", tmp_path / "b.tsv"])


def test_its_limits(monkeypatch):
    with pytest.raises(ZhuyiError, match="at most 200 characters"):
        found("", {"a" * 201: "b"})
    monkeypatch.setattr(glossary, "MAX_TERMS", 3)
    with pytest.raises(ZhuyiError, match="at most 3 terms"):
        found("")


def test_real_models_use_the_terms(trained, t5):
    chinese = Translator(trained, glossary={"cup": "茶盏", "cook": "庖丁"})
    for translator in chinese, pickle.loads(pickle.dumps(chinese)):
        output = translator.translate("The cook sold two cups.")
        assert "茶盏" in output and output.startswith("庖丁")
    output = Translator(t5, glossary={"car": "Kraftwagen"}).translate("He sold his old car.")
    assert "Kraftwagen" in output and "verkauf" in output


def test_the_command_takes_a_glossary_for_documents_and_scores(trained, tmp_path, capsys):
    terms, cues, pairs = tmp_path / "terms.csv", tmp_path / "a.srt", tmp_path / "pairs.tsv"
    terms.write_text("中文,English\n茶盏,cup\n", encoding="utf-8")
    cues.write_text("1\n00:00:01,000 --> 00:00:02,000\nThe cook sold two cups.\n")
    status, output, _ = run_main(capsys, "translate", trained, cues, "--glossary", terms)
    assert status == 0 and "茶盏" in output
    pairs.write_text(f"The cook sold two cups.\t{output.splitlines()[2]}\n", encoding="utf-8")
    scores = [
        json.loads(run_main(capsys, "evaluate", trained, pairs, "--json", *flags)[1])["chrf"]
        for flags in ([], ["--glossary", terms])
    ]
    assert scores[0] < scores[1] == 100
