import pytest
from support import TINY, kept_pairs, random_model, zhuyi

from zhuyi import Translator
from zhuyi.store.folder import STARTERS, find_model


@pytest.mark.parametrize(
    ("name", "sentence", "word"),
    [
        ("en-zh", "I love tennis.", "网球"),
        ("en-de", "Where is the station?", "Bahnhof"),
        ("zh-en", "我明天很忙。", "tomorrow"),
    ],
)
def test_a_starter_translates_by_name(tmp_path, name, sentence, word):
    assert word in zhuyi("translate", name, stdin=sentence.encode(), cwd=tmp_path).stdout.decode()
    card = (find_model(name) / "README.md").read_text(encoding="utf-8")
    assert all(fact in card for fact in ("zhuyi train", "BLEU", "Tatoeba", "CC BY", "everyday"))


def test_en_zh_translates_a_manual_and_keeps_its_markup():
    output = Translator("en-zh").translate("Click **Save** to close [the file](a.md).")
    assert all(part in output for part in ("单击", "**保存**", "[文件](a.md)"))


def test_the_screen_costs_a_starter_little_on_everyday_text(data):
    """Its rare tokens are what a screen loses first."""
    sources = [source for source, _ in kept_pairs(data / "tatoeba/en-zh.valid.tsv", "zh")]
    translator = Translator("en-zh")
    screened, exact = (translator.translate(sources, beam=1, exact=e) for e in (False, True))
    assert sum(map(str.__eq__, screened, exact)) > 0.9 * len(sources)


def test_together_they_are_under_36_mb():
    assert sum(p.stat().st_size for name in STARTERS for p in find_model(name).iterdir()) < 36e6


def test_a_model_folder_of_the_same_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en-de").mkdir()  # a folder of text, say
    assert Translator("en-de").targets == ["de"]
    random_model(tmp_path / "en-de", **TINY)
    assert Translator("en-de").targets == ["zh"]
