import json
import os
from pathlib import Path

import polib
import pytest
from support import Scripted, run_main, write_pairs

from zhuyi import Translator, ZhuyiError
from zhuyi.translation.resources import index

MEMORY = [
    ("Save the file.", "Datei sichern."),
    ("Wait 5 of 10 minutes for %s.", "Von 10 Minuten 5 auf %s warten."),
    ("You have 2 new messages.", "Du hast zwei neue Nachrichten."),
    ("It is late. Go home now.", "Es ist spät. Geh jetzt heim."),
    ("Run `ls` or see [help](a.md).", "`ls` starten oder [Hilfe](a.md) lesen."),
    ("&Open", "Ö&ffnen"),
]


def result(line, memory=MEMORY):
    [found] = Scripted(str.upper, memory=memory).stream([line])
    return found.text, [match.closeness for match in found.matches]


@pytest.mark.parametrize(
    ("line", "expected", "closeness"),
    [
        ("Save the file.", "Datei sichern.", [1]),
        ("  Save  the file. ", "  Datei sichern. ", [1]),
        ("- Save the file.", "- Datei sichern.", [1]),
        ("&Open", "Ö&ffnen", [1]),
        ("Wait 10 of 2.5 minutes for %d.", "Von 2,5 Minuten 10 auf %d warten.", [0.99]),
        ("Run `cd` or see [help](b.md).", "`cd` starten oder [Hilfe](b.md) lesen.", [0.99]),
        ("Why? Save the file.", "WHY? Datei sichern.", [1]),
        ("It is late. Go home now.", "Es ist spät. Geh jetzt heim.", [1]),
    ],
)
def test_an_exact_match_is_used_with_its_values_replaced(line, expected, closeness):
    assert result(line) == (expected, closeness)


def test_a_sentence_out_of_a_longer_entry_is_only_a_near_match():
    """Its translation is a guess, by its place."""
    assert result("Go home now.") == ("GO HOME NOW.", [0.99])


def test_a_number_that_the_translation_spells_out_is_left_to_the_model():
    assert result("You have 3 new messages.")[0] == "YOU HAVE 3 NEW MESSAGES."


def test_later_entries_and_files_win(tmp_path):
    old = write_pairs(tmp_path / "old.tsv", [("Go on.", "Eins."), ("Go on.", "Zwei.")])
    new = write_pairs(tmp_path / "new.tsv", [("Go on.", "Drei.")])
    texts = [result("Go on.", files)[0] for files in (old, [old, new], [new, old])]
    assert texts == ["Zwei.", "Drei.", "Zwei."]


def test_a_near_match_is_named_and_favoured_by_its_closeness():
    weights = []
    for line in "Save the new file.", "Save the new and large file.", "Nothing alike.":
        translator = Scripted(str.upper, memory=MEMORY)
        [found] = translator.stream([line])
        [request] = translator.requests
        assert [match.source for match in found.matches] == ["Save the file."] * ("Save" in line)
        weights.append(max((text.weight for text in request.biases), default=0))
    assert weights[0] > weights[1] > weights[2] == 0


def test_a_near_match_brings_its_wording_into_a_real_translation(t5):
    line, pair = (
        "The doctor bought a new car.",
        ("The doctor bought a car.", "Die Ärztin kaufte einen Wagen."),
    )
    assert "Wagen" not in Translator(t5).translate(line)
    output = Translator(t5, memory=[pair]).translate(line)
    assert "Wagen" in output and "neu" in output


@pytest.mark.parametrize("memorized", [0, 1])
def test_a_near_match_does_not_overrule_a_negation(t5, memorized):
    pairs = [
        ("You can delete the old files now.", "Sie können die alten Dateien jetzt löschen."),
        (
            "You can not delete the old files now.",
            "Sie können die alten Dateien jetzt nicht löschen.",
        ),
    ]
    output = Translator(t5, memory=[pairs[memorized]]).translate(pairs[1 - memorized][0])
    assert ("nicht" in output) == (not memorized)


def test_the_match_is_in_the_json_and_beside_a_catalogs_entry(trained, tmp_path, capsys):
    memory = write_pairs(tmp_path / "old.tsv", [("The cook sold two cups.", "厨师卖了两个杯子。")])
    (tmp_path / "a.txt").write_text("The cook sold two cups.\n")
    output = run_main(
        capsys, "translate", trained, tmp_path / "a.txt", "--json", "--memory", memory
    )
    [match] = json.loads(output[1])["matches"]
    assert (match["file"], match["line"], match["closeness"]) == (str(memory), 1, 1)
    (tmp_path / "a.pot").write_text('msgid "The cook sold two hats."\nmsgstr ""\n')
    Translator(trained, memory=memory).translate_file(tmp_path / "a.pot", tmp_path / "a.po")
    [entry] = polib.pofile(str(tmp_path / "a.po"))
    assert "80% match in old.tsv, line 1" in entry.tcomment + entry.comment


def test_a_large_one_is_indexed_once_and_again_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(index, "WORTH_KEEPING", 0)
    monkeypatch.setattr(index, "KEPT", 2)
    builds, build = [], index._build
    monkeypatch.setattr(index, "_build", lambda *given: builds.append(1) or build(*given))
    for translation in "Eins.", "Eins.", "Zwei.", "Drei.":
        file = write_pairs(tmp_path / "a.tsv", [("Go on.", translation)])
        assert result("Go on.", file)[0] == translation
    cache = Path(os.environ["XDG_CACHE_HOME"], "zhuyi/memories")
    assert len(builds) == 3 and sum(path.is_dir() for path in cache.iterdir()) == 2
    assert cache.stat().st_mode & 0o077 == 0


def test_wrong_memories_are_refused(monkeypatch):
    for memory, cause in (
        ("missing.tmx", "no corpus"),
        ([("one",)], "no pair"),
        (5, "files or pairs"),
    ):
        with pytest.raises(ZhuyiError, match=cause):
            result("Go.", memory)
    monkeypatch.setattr(index, "MAX_PAIRS", 2)
    with pytest.raises(ZhuyiError, match="at most 2 pairs"):
        result("Go.")


@pytest.mark.parametrize("name", ["text.npy", "postings.npy", "entry.json"])
@pytest.mark.parametrize(
    "damage",
    [lambda b: bytes(len(b)), lambda b: b[:-4] + b"\xff" * 4, lambda _: b"[]"],
    ids=["zeroed", "end changed", "replaced"],
)
def test_a_damaged_index_is_built_again(tmp_path, cache, monkeypatch, name, damage):
    monkeypatch.setattr(index, "WORTH_KEEPING", 0)
    file = write_pairs(tmp_path / "a.tsv", [("Go on.", "Weiter.")])
    result("Go on.", file)
    [path] = cache.glob(f"memories/*/{name}")
    path.write_bytes(damage(whole := path.read_bytes()))
    assert result("Go on.", file)[0] == "Weiter." and path.read_bytes() == whole
