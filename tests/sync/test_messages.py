"""An app's messages are updated by their keys."""

import json

import pytest


def dumped(messages, indent=2):
    return json.dumps(messages, indent=indent, ensure_ascii=False) + "\n"


@pytest.fixture
def app(site):
    def change(english, indent=2):
        site["en/en.json"] = dumped(english, indent)
        site.report = site.sync()
        return json.loads(site["de/en.json"])

    site["de/en.json"] = dumped({"quit": "Ende", "menu": {"save": "Sichern", "own": "Eigen"}}, 4)
    change({"menu": {"save": "Save"}, "quit": "Quit"})
    return change


def test_a_missing_key_is_drafted_in_the_targets_layout(site, app):
    app({"menu": {"new": "New", "save": "Save"}, "help": {"a": "About"}, "quit": "Quit"})
    menu = {"new": "NEW", "save": "Sichern", "own": "Eigen"}
    assert json.loads(site["de/en.json"]) == {"quit": "Ende", "menu": menu, "help": {"a": "ABOUT"}}
    assert '\n    "help": {\n      "a"' in site["de/en.json"]


def test_a_renamed_key_keeps_its_translation(site, app):
    german = app({"file": {"store": "Save"}, "quit": "Quit"})
    assert german == {"file": {"store": "Sichern"}, "quit": "Ende", "menu": {"own": "Eigen"}}
    assert site.report == []


def test_the_items_of_a_list_move_up_when_one_is_added(site):
    site["en/en.json"], site["de/en.json"] = (
        '{"tips": ["Drag", "Drop"]}',
        '{"tips": ["Zieh", "Lass"]}',
    )
    site.sync()
    site["en/en.json"] = '{"tips": ["Pick", "Drag", "Drop"]}'
    site.sync()
    assert json.loads(site["de/en.json"]) == {"tips": ["PICK", "Zieh", "Lass"]}


def test_a_value_that_becomes_a_plural_gets_the_targets_forms(site, app):
    german = app({"menu": {"save": {"one": "1 cup", "other": "{n} cups"}}, "quit": "Quit"})
    assert german["menu"]["save"] == {"one": "1 CUP", "other": "{n} CUPS"}
    assert "Sichern" in json.dumps(site.report)


def test_an_empty_value_is_listed_and_filled_only_on_request(site):
    site["en/en.json"], site["de/en.json"] = '{"a": "Tea", "b": {"c": "Cup"}}', '{"a": "", "b": {}}'
    assert [line["state"] for line in site.sync()] == ["draft", "missing"]
    assert site["de/en.json"] == '{"a": "", "b": {"c": "CUP"}}'
    site.sync("--fill")
    assert site["de/en.json"] == '{"a": "TEA", "b": {"c": "CUP"}}'


def test_yaml_keeps_its_comments_and_quotes(site):
    site["en/en.yml"] = "en:\n  wait: Wait %{n} hours. Then go home.\n"
    site["de/en.yml"] = "de:\n    # formal\n    wait: 'Warte %{n} Stunden. Geh dann heim.' # ok\n"
    site.sync()
    site["en/en.yml"] = "en:\n  wait: Wait %{count} hours. Then sleep well.\n  menu:\n    a: Tea\n"
    site.sync()
    assert site["de/en.yml"] == (
        "de:\n    # formal\n    wait: 'Warte %{count} Stunden. THEN SLEEP WELL.' # ok\n"
        "    menu:\n      a: TEA\n"
    )


HEADER = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n'


def test_a_catalog_follows_its_template_and_its_fuzzy_flags(site):
    site["en/a.po"] = 'msgid "Wait 5 minutes."\nmsgstr ""\n\nmsgid "Tea"\nmsgstr ""\n'
    site["de/a.po"] = f'{HEADER}\n# mine\nmsgid "Wait 5 minutes."\nmsgstr "Warte 5 Minuten."\n'
    assert [line["text"] for line in site.sync()] == ["TEA"]
    assert site["de/a.po"].endswith('Minuten."\n\n#, fuzzy\nmsgid "Tea"\nmsgstr "TEA"\n')
    site.edit("de/a.po", "#, fuzzy\n", "")
    assert site.sync() == []
    site.edit("en/a.po", "5", "9")
    site.sync()
    assert '# mine\nmsgid "Wait 9 minutes."\nmsgstr "Warte 9 Minuten."\n' in site["de/a.po"]
    assert "5 Minuten" not in site["de/a.po"]


def test_a_catalog_with_only_a_header_is_filled(site):
    site["en/a.po"], site["de/a.po"] = 'msgid "Tea"\nmsgstr ""\n', HEADER
    site.sync()
    assert site["de/a.po"] == f'{HEADER}\n#, fuzzy\nmsgid "Tea"\nmsgstr "TEA"\n'
