import json
import pickle

import pytest
from support import Scripted, run_main

from zhuyi import Translator, ZhuyiError
from zhuyi.text.coded import CodedText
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
    read = GivenResources(terms).read(source, "xx").glossary
    terms = read.find(CodedText(text), {"go", "make", "word", "windows", "deploy"}.__contains__)
    return [(text[start:end], translation) for start, end, translation, _ in terms]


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


@pytest.mark.parametrize(
    ("term", "inside", "outside"),
    [
        ("工单", ["新建工单列表。", "新建工单", "工单号"], ["施工单位", "员工单独申请"]),
        ("研究生", ["研究生院的研究生"], ["研究生命起源"]),
        ("服务", ["和服务"], ["和服务器"]),
    ],
)
def test_a_chinese_term_is_found_where_the_general_dictionary_cuts_it(term, inside, outside):
    assert [text for text in inside + outside if found(text, {term: "x"}, "zh")] == inside


@pytest.mark.parametrize(
    ("term", "forms", "others"),
    [
        ("Vertrag", "Verträge,Verträgen,Vertrages,Vertrags,VERTRÄGE", "vertragen,Mietvertrag"),
        ("Buch", "Bücher,Büchern,Buches", "buchen,Bucht,Buchung,Buchen Sie hier"),
        ("Gasthaus", "Gasthäuser", ""),
        ("Mangel", "Mängel,Mängeln", ""),
        ("Druck", "Drucks", "Drucker,Drücken Sie OK"),
        ("Zahl", "Zahlen", "Zähler"),
        ("Speicher", "Speichern,Speichers", "speichern,Speichern Sie es"),
        ("Konto", "Konten,Kontos", "Kontur"),
        ("Ergebnis", "Ergebnisse,Ergebnissen,Ergebnisses", ""),
        ("Kundin", "Kundinnen", "Kunden"),
        ("offener Vertrag", "offenen Verträgen,Offene Verträge,offenem Vertrag", "offen Vertrag"),
    ],
)
def test_german_terms_match_in_every_case_and_number(term, forms, others):
    texts = f"{forms},{others}".split(",")
    assert [text for text in texts if found(text, {term: "x"}, "de")] == forms.split(",")


def test_each_word_of_a_french_term_may_be_plural():
    assert found("les cartes graphiques", {"carte graphique": "GPU"}, "fr")


def test_a_form_with_its_own_entry_keeps_its_own_translation():
    terms = {"Vertrag": "covenant", "Verträge": "covenants"}
    assert found("Vertrag, Verträge", terms, "de") == [*terms.items()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Go to the settings.", []),
        ("Go Back", []),
        ("Make sure that it is ready to go.", []),
        ("Close the windows in a word.", []),
        ("Go is fast, so use Go.", ["Go", "Go"]),
        ("Go modules need Make", ["Go", "Make"]),
        ("Windows to the rescue", ["Windows"]),
        ("Kiln to kiln", ["Kiln", "kiln"]),
        ("Deploy the app.", ["Deploy"]),
    ],
)
def test_an_everyday_word_is_not_the_name_that_is_spelled_like_it(text, expected):
    terms = {name: name for name in ("Make", "Word", "Windows", "Kiln")}
    terms |= {"Go": "Go 语言", "Deploy": "部署"}
    assert [written for written, _ in found(text, terms)] == expected


@pytest.mark.parametrize("translation", [".NET", ".NET-Plattform"])
@pytest.mark.parametrize("line", ["Install {} now.", "{} is fast.", "Use ASP.NET ({}). Wait."])
def test_the_dot_of_a_term_ends_no_sentence(line, translation):
    translator = Scripted(str, glossary={".NET": translation, "ASP.NET Core": "x"})
    assert translator.translate(line.format(".NET")) == line.format(translation)
    assert translator.translate("Use ASP.NET Core now.") == "Use x now."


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


@pytest.mark.parametrize(
    ("language", "translation", "stand", "replaced"),
    [
        ("de", "Vertrag", "Verträge,in Mietverträgen", "Verträglich"),
        ("de", "Konto", "Konten,Benutzerkonten", "Kontext"),
        ("de", "Zahl", "Zahlen", "Zähler,wir zählen"),
        ("de", "neues Feld", "neue Felder,Im neuen Feld", "alte Felder,Felder"),
        ("en", "policy", "Policies", "police"),
        ("en", "user account", "user accounts", "use accounts"),
        ("en", "power of attorney", "powers of attorney", "powers"),
        ("fr", "carte graphique", "cartes graphiques", "cartes"),
    ],
)
def test_a_translation_that_the_model_inflected_stands(language, translation, stand, replaced):
    def is_kept(output):
        translator = Scripted(
            lambda text: text.replace("things", output), language, glossary={"thing": translation}
        )
        return translator.translate("See things.") == f"See {output}."

    assert [*filter(is_kept, f"{stand},{replaced}".split(","))] == stand.split(",")


def test_one_inflected_form_does_not_count_for_two_terms():
    terms = [glossary.Term(0, 4, "Vertrag", "de"), glossary.Term(9, 13, "Vertrag", "de")]
    assert glossary.missed(terms, "des Vertrags und der Abkommen") == terms
    assert not glossary.missed(terms, "des Vertrags und der Verträge")


def test_a_missed_term_goes_behind_a_stand_in():
    translator = Scripted(lambda text: text.replace("node", "Ecke"), glossary=TERMS)
    assert translator.translate("Node one sees the node.") == "Knoten one sees the Knoten."
    assert translator.asked[-1] == "X1 one sees the X2."


def test_a_name_keeps_its_capitals():
    terms = {".NET SDK": ".NET SDK"}
    translator = Scripted(lambda text: text.replace("NET", "net"), glossary=terms)
    assert translator.translate("Get the .NET SDK.") == "Get the .NET SDK."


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
