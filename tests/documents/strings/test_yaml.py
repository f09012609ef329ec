import tarfile

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pretend import through, unchanged

from zhuyi import ZhuyiError
from zhuyi.documents.formats import format_named, format_of
from zhuyi.documents.opening import open_document
from zhuyi.documents.strings import yaml as reader
from zhuyi.text.coded import CodedText

TEXT = """\
# 茶 🍵 for two
---
en:
  base: &base
    save: &save tea  # a comment
    size: 2
  menu:
    <<: *base
    again: *save
    single: 'it''s tea'
    double: !!str "a \\"cup\\""
    list:
    - tea
    -
    - {a: cup, b: [pot]}
    - a: cup
      b: pot
    symbol: :year
    pattern: !ruby/regexp /leaf/
  literal: |-  # kept
    tea
      cup

  folded: >
    tea

    pot
"""


def opened(text, target="en", name="in"):
    return open_document(text, format_named("yaml"), target, name)


@pytest.mark.parametrize("loader", [reader._LOADER, yaml.SafeLoader])
def test_only_text_and_the_root_key_change(loader, monkeypatch):
    monkeypatch.setattr(reader, "_LOADER", loader)
    expected = TEXT.replace("\nen:", "\nde:").replace("it''s", "IT''S").replace('"a ', '"A ')
    for word in "tea", "cup", "pot":
        expected = expected.replace(word, word.upper())
    assert through("yaml", TEXT)[0] == expected
    assert through("yaml", TEXT, unchanged, "en")[0] == TEXT


@pytest.mark.parametrize(
    "source", ["a: Go", "a: 'Go'", 'a: "Go"', "{a: Go}", "a: |-\n  Go", "a: >-\n   Go\n# end\n"]
)
@given(st.lists(st.sampled_from([*"a \n:#'\"-[],&*!|>%@门\\\t", "no", "1", "null"]), min_size=1))
def test_any_translation_is_read_back_as_it_was_given(source, parts):
    text, document = "".join(parts).strip() or "a", opened(source)
    document.units[0].replace(CodedText(text))
    assert yaml.safe_load(document.write()) == {"a": text}


def test_keys_leave_out_the_language():
    keys = [unit.key for unit in opened(TEXT).units]
    assert keys[:4] == ["base/save", "menu/single", "menu/double", "menu/list/0"]
    assert keys == [unit.key for unit in opened(TEXT, "ru", "en.yml").units]
    assert keys == [unit.key for unit in opened(through("yaml", TEXT)[0], "de").units]


@pytest.mark.parametrize(
    ("name", "root", "target", "expected"),
    [
        ("en.yml", "en", "zh-CN", "zh-CN"),
        ("zh.yml", '"zh-CN"', "en", '"en"'),
        ("en.yml", "en", "no", '"no"'),
        ("en.yml", "app", "de", "app"),
        ("en/staff.yml", "hr", "de", "hr"),
    ],
)
def test_a_root_key_changes_only_if_it_is_a_language(name, root, target, expected):
    assert opened(f"{root}:\n  a: Tea", target, name).write() == f"{expected}:\n  a: Tea"


def test_members_come_and_go_at_any_depth():
    text = "a:\n  - b: One # 1\n    c: Two\n  - Three\n  # last\n  - [Four, Five]\n"
    document = opened(text + "d: |\n  Six\ne: Ten # 7\n")
    units = {unit.source.text: unit.block for unit in document.units}
    for word in "One", "Three", "Five", "Ten":
        units[word].remove()
    units["Two"].insert("f: New")
    units["Four"].insert("New", before=True)
    units["Four"].parent.insert("- New")
    assert yaml.safe_load(document.write()) == {
        "a": [{"c": "Two", "f": "New"}, ["New", "Four"], "New"],
        "d": "Six\n",
    }
    assert "# last" in document.write()


def test_a_word_that_may_be_a_switch_is_translated_or_named(caplog):
    assert through("yaml", "a: Yes\nb: off\nc: true", lambda _: "Ja")[0] == "a: Ja\nb: off\nc: true"
    assert "line 2: some of" in caplog.text and "line 3" not in caplog.text


def test_the_days_and_months_come_from_cldr():
    text = "days: [Sun, Mon, Tue, Wed, Thu, Fri, Sat]\nsky: [Sun]"
    output = yaml.safe_load(through("yaml", text, lambda _: "太阳", "zh")[0])
    assert output == {"days": [f"周{day}" for day in "日一二三四五六"], "sky": ["太阳"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 茶\nb: c: d", "line 2: not valid YAML"),
        ("a: 茶\n\nb: \x07", "line 3: not valid YAML"),
        ("en: {a: Tea}\nde: {a: Tee}", r"several languages \(de, en\)"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(ZhuyiError, match=message):
        through("yaml", text)


def test_real_locale_files_come_back_as_they_are_and_share_their_keys(data):
    keys = {}
    with tarfile.open(data / "projects/apps.tar.xz") as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            kind, content = format_of(entry.name), archive.extractfile(entry).read()
            language = next((tag for tag in ("zh", "de") if tag in entry.name), "en")
            # One Chinese file has a form `one`, which is no form of Chinese.
            target = "de" if (kind, language) == ("android", "zh") else language
            assert through(kind, content, unchanged, target)[0] == content
            units = open_document(content, format_named(kind), "zh").units
            keys[kind, language] = {unit.key for unit in units}
    for kind, language in keys:
        assert len(keys[kind, language] & keys[kind, "en"]) > 0.85 * len(keys[kind, language])
