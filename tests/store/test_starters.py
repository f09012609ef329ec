import pytest
from support import TINY, kept_pairs, random_model, zhuyi

from zhuyi import Translator
from zhuyi.store.folder import STARTERS, find_model


@pytest.mark.parametrize(
    ("name", "sentence", "word"),
    [
        ("en-zh", "I love tennis.", "网球"),
        ("en-de", "Where is the station?", "Bahnhof"),
        ("de-en", "Wo ist der Bahnhof?", "station"),
        ("zh-en", "我明天很忙。", "tomorrow"),
    ],
)
def test_a_starter_translates_by_name(tmp_path, name, sentence, word):
    assert word in zhuyi("translate", name, stdin=sentence.encode(), cwd=tmp_path).stdout.decode()
    card = (find_model(name) / "README.md").read_text(encoding="utf-8")
    assert all(fact in card for fact in ("zhuyi train", "BLEU", "Tatoeba", "CC BY", "everyday"))


@pytest.mark.parametrize(
    ("name", "sentence", "parts"),
    [
        (
            "en-zh",
            "Click **Save** to close [the file](a.md).",
            ["单击", "**保存**", "[文件](a.md)"],
        ),
        ("en-de", "Click Save to close [the file](a.md).", ["auf Speichern", "Datei](a.md)"]),
        ("zh-en", "单击**保存**以关闭[文件](a.md)。", ["Click **Save**", "close the [", "](a.md)"]),
        ("de-en", "Klicken Sie auf **Speichern**.", ["Click **Save**"]),
    ],
)
def test_a_starter_translates_a_manual_and_keeps_its_markup(name, sentence, parts):
    output = Translator(name).translate(sentence)
    assert all(part in output for part in parts)


def test_the_screen_costs_a_starter_little_on_everyday_text(data):
    """Its rare tokens are what a screen loses first."""
    sources = [source for source, _ in kept_pairs(data / "tatoeba/en-zh.valid.tsv", "zh")]
    translator = Translator("en-zh")
    screened, exact = (translator.translate(sources, beam=1, exact=e) for e in (False, True))
    assert sum(map(str.__eq__, screened, exact)) > 0.9 * len(sources)


def test_together_they_are_under_48_mb():
    assert sum(p.stat().st_size for name in STARTERS for p in find_model(name).iterdir()) < 48e6


def test_a_model_folder_of_the_same_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en-de").mkdir()  # a folder of text, say
    assert Translator("en-de").targets == ["de"]
    random_model(tmp_path / "en-de", **TINY)
    assert Translator("en-de").targets == ["zh"]


@pytest.mark.parametrize(
    ("name", "sentence", "expected"),
    [
        ("zh-en", "这个系统有3万个用户。", "30,000 users"),
        ("zh-en", "共有 1.5 亿条记录。", "150 million records"),
        ("en-zh", "The table has 2.5 billion rows.", "25亿"),
        ("zh-en", "选择<b>文件</b>，然后保存。", "<b>File</b>"),
    ],
)
def test_amounts_and_tags_cross_between_chinese_and_english(name, sentence, expected):
    output = Translator(name).translate(sentence)
    assert expected in output or expected in output.replace(" ", "")
