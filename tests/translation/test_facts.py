"""Facts survive the starters, a model that loses them, and a memory's match."""

import re
from functools import cache

import pytest
from support import FIXTURES, Scripted, Strict, run_main

from zhuyi import Translator
from zhuyi.interop.fetching import fetch_model
from zhuyi.store.folder import read_description
from zhuyi.translation.model_input import make_request

FACTS = FIXTURES / "faults" / "facts"
starter = cache(lambda name: Translator(name, threads=1))


def lines(name):
    return (FACTS / name).read_text(encoding="utf-8").splitlines()


# A pattern for each line of the file.
ROWS = {
    ("numbers.en.txt", "en-de"): r"""1\.500 A; 1\.500 \$; 1,500 Sek; 2,125; 1\.250 mg; 1\.500 kg;
        12,75 Euro; 2\.000; 03/04/2025; 3 Milliarden; 17(:00)? Uhr""",
    ("numbers.en.txt", "en-zh"): r"""1,?500; \$1,?500|1,?500 ?美元; 1\.500 ?秒; 2\.125;
        1,?250 ?(mg|毫克); 1,?500 ?(kg|公斤|千克); 12\.75 ?欧元; 2,?000; 03/04/2025; 30 ?亿;
        下午 ?5|17:00""",
    ("numbers.de.txt", "de-en"): r"1,500 r; 1\.500 kg; 1,500 euros|€1,500; 0\.125 mg; 3 trillion\b",
    ("currency.txt", "en-de"): r"7\.500 \$; (45 £|£45).*(120 €|€120); 214,72 USD",
    (
        "currency.txt",
        "en-zh",
    ): r"\$7,500|7,500 ?美元; (£45|45 ?英镑).*(€120|120 ?欧元); 214\.72 ?美元",
    ("units-signs.txt", "en-de"): r"±0,2 mm; ≥ 5.*≤ 10; 5 mg; 350 °F",
    ("units-signs.txt", "en-zh"): r"±0\.2 ?(mm|毫米); ≥ 5.*≤ 10; 5 ?(mg|毫克); 350 ?(°F|华氏度)",
    ("dates.txt", "en-de"): r"4\. März 2025.*15:30",
    ("dates.txt", "en-zh"): r"2025 ?年 ?3 ?月 ?4 ?日.*(15|下午 ?3):30",
    ("names.txt", "en-zh"): r"Chocolatey.*Scoop; ToR; Readline; Argilla",
    ("name-letters.txt", "en-zh"): "Thaddeus Brzęczyk",
    ("name-letters.txt", "en-de"): "Thaddeus Brzęczyk",
    ("already-target.txt", "en-zh"): "^请先保存文件，然后关闭窗口。$; 保存设置",
    ("signs.txt", "en-zh"): r"[^ ]::$; [^ ]::$; \S ::$; ^/// ; .; 09:00:00 \+0000$; “.*”.*（.*）",
}


@pytest.mark.parametrize(("name", "model"), ROWS)
def test_the_starters_keep_every_fact(name, model):
    patterns = re.split(r";\s+", ROWS[name, model])
    for result, pattern in zip(starter(model).stream(lines(name)), patterns, strict=True):
        assert re.search(pattern, result.text)
        assert not {"numbers", "facts", "language"} & result.warnings.keys()


@pytest.mark.parametrize(
    ("model", "source", "pattern"),
    [
        ("zh-en", "11月20日发布。", "November 20|20 November"),
        ("zh-en", "我们星期四开会。", "Thursday"),
        ("en-zh", "The build failed on Thursday.", "(星期|周)四"),
    ],
)
def test_days_are_kept(model, source, pattern):
    assert re.search(pattern, starter(model).translate(source))


@pytest.mark.parametrize("model", ["en-zh", "en-de"])
def test_a_third_script_is_copied_and_hints_for_breaking_words_change_nothing(model):
    def page(name):
        return starter(model).translate((FACTS / name).read_text(encoding="utf-8"), format="html")

    assert re.search(r'<span dir="rtl">שלום</span>.*\n.*Выход', page("foreign-script.html"))
    assert len({*page("soft-hyphen.html").splitlines()}) == 1


def test_a_whole_text_in_a_third_language_is_copied_with_a_message(tmp_path, capsys):
    text = "Нажмите кнопку, чтобы сохранить файл.\n"
    text += "Vous pouvez enregistrer le fichier dans un dossier.\n"
    (tmp_path / "in.txt").write_text(text, encoding="utf-8")
    _, output, messages = run_main(capsys, "translate", "en-zh", tmp_path / "in.txt")
    assert output == text and "Cyrillic" in messages and "French" in messages


@pytest.mark.parametrize("model", ["en-zh", "en-de"])
def test_a_label_is_translated_or_else_flagged(model):
    results = [*starter(model).stream(lines("labels.txt"))]
    assert all((r.text == r.source) == ("untranslated" in r.warnings) for r in results)


def test_a_copied_label_is_asked_for_again_in_lower_case():
    model = Strict(lambda text: "Radierer" if text == "eraser" else text)
    assert [(r.text, [*r.warnings]) for r in model.stream(["Eraser", "Redo"])] == [
        ("Radierer", []),
        ("Redo", ["untranslated"]),
    ]


def test_hong_kongs_characters_are_chosen_by_whole_words():
    assert "參加" in starter("en-zh").translate(lines("hk-split.txt")[0], to="zh-HK")


def test_chinese_prose_gets_chinese_punctuation_from_any_model():
    model = Scripted(lambda _: "他说:好(是的),买了 1,250 个;对吗?", "zh", taught=())
    assert model.translate("Did he buy 1,250?") == "他说：好（是的），买了 1,250 个；对吗？"


def test_a_model_that_drops_facts_gets_stand_ins_for_them():
    model = Strict(lambda text: f"Zahle {' und '.join(re.findall(r'X[0-9]', text))}.")
    [result] = model.stream(["Take $7,500 on March 4."])
    assert (result.text, result.warnings) == ("Zahle 7.500 $ und 4. März.", {})


@pytest.mark.parametrize(("taught", "city"), [((), "Damaskus"), (("stand-ins",), "Damascus")])
def test_only_a_published_model_is_trusted_to_change_a_name(taught, city):
    def model(text):
        return text.replace("We live in", "Wir wohnen in").replace("Damascus", "Damaskus")

    assert (
        Strict(model, taught=taught).translate("We live in Damascus.") == f"Wir wohnen in {city}."
    )


def test_a_memorys_match_gets_the_value_as_the_target_writes_it():
    model = Scripted(str.upper, memory=[("Take 5 mg now.", "Nimm jetzt 5 mg.")])
    assert model.translate("Take 1,250 mg now.") == "Nimm jetzt 1.250 mg." and not model.asked


def test_the_length_cap_follows_the_ratio_of_the_pair():
    def cap(name, length):
        description = read_description(fetch_model(name))
        return make_request(description, description.task.target, [5] * length).max_length

    assert cap("zh-en", 20) == cap("en-zh", 20) == 71
    assert cap("zh-en", 200) > 1.5 * 200


def test_a_name_is_copied_whether_its_accents_are_composed_or_not():
    assert "Brzęczyk" in starter("en-zh").translate("Please contact Brze\u0328czyk.")


def test_a_language_that_the_model_never_met_gets_its_name_in_the_target():
    assert "斯瓦希里语" in starter("en-zh").translate("He speaks Swahili.")
