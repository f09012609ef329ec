"""A corpus that is wrong says so, and a clean one does not."""

import random
import re

import pytest
from support import TRAINING_PAIRS, write_pairs

from zhuyi.corpus import cache, spool, survey
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import find_corpora, read_pairs
from zhuyi.corpus.shifts import ShiftFinder

PAIRS = TRAINING_PAIRS[:3000]
GERMAN = [
    ("The ferry leaves at noon, if the wind allows it.", "Die Fähre fährt mittags, wenn es geht."),
    ("We have never seen such a small horse.", "Wir haben noch nie ein so kleines Pferd gesehen."),
    ("Would you close the window, please?", "Würdest du bitte das Fenster schließen?"),
]


def numbered(pairs, file="a.tsv"):
    return [Pair(*pair[:2], file, line) for line, pair in enumerate(pairs, 1)]


def warnings(pairs, target="zh", source="en", valid=()):
    found = survey.Survey(CorpusOptions(source, target), valid)
    for pair in clean(found.watching(pairs), Report("Corpus")):
        found.add(pair)
    return [*found.warnings()]


def losing(pairs, *lost):
    """Each of `lost` is a side, a line of it, and how many lines go from there."""
    sides = [[pair[side] for pair in pairs] for side in (0, 1)]
    for side, line, count in sorted(lost, key=lambda loss: -loss[1]):
        del sides[side][line - 1 : line - 1 + count]
    return list(zip(*sides, strict=False))


def shift_in(warning):
    found = re.search(r"in (\S+) .* line (\d+) to line (\d+).* stands (.*) its", warning)
    return found[1], int(found[2]), int(found[3]), found[4]


def near(line):
    return pytest.approx(line, abs=30)


@pytest.mark.parametrize("line", [1, 1234, 2850])
@pytest.mark.parametrize(
    ("side", "count", "way"),
    [(0, 1, "1 line below"), (1, 1, "1 line above"), (1, 3, "3 lines above")],
)
def test_a_shift_is_named_with_its_start_and_direction(line, side, count, way):
    [warning] = warnings(numbered(losing(PAIRS, (side, line, count))))
    assert shift_in(warning) == ("a.tsv", near(line), near(3000), way)


def test_a_shift_that_another_undoes_is_named_with_its_end_unless_it_is_short():
    [warning] = warnings(numbered(losing(PAIRS, (0, 500, 1), (1, 900, 1))))
    assert shift_in(warning)[1:3] == (near(500), near(900))
    assert not warnings(numbered(losing(PAIRS, (0, 500, 1), (1, 620, 1))))


def test_a_shift_is_found_where_cleaning_skips_most_of_the_shifted_pairs():
    long = [(f"{en}\n" * 6, f"{zh}\n" * 6) for en, zh in PAIRS]
    table = [pair for n in range(400) for pair in [(str(n), str(n)), long[n]]]
    [warning] = warnings(numbered(losing(PAIRS[:900] + table, (0, 1000, 1))))
    assert shift_in(warning)[1] == near(1000)


def test_blank_pairs_are_no_copies():
    assert not warnings(numbered([("", "")] * 900 + PAIRS[:200]) + numbered([("", "")], "b.tsv"))


def test_of_shifts_that_add_up_the_first_is_named():
    [warning] = warnings(numbered(losing(PAIRS, (0, 500, 1), (0, 1000, 1))))
    assert shift_in(warning)[1:] == (near(500), near(1000), "1 line below")


@pytest.mark.parametrize("size", [1, 7, 9, 500])
def test_the_size_of_the_blocks_makes_no_difference(size):
    pairs = numbered(losing(PAIRS[:600], (1, 300, 1)))
    whole, in_blocks = ShiftFinder(), ShiftFinder()
    whole.add(pairs)
    for start in range(0, len(pairs), size):
        in_blocks.add(pairs[start : start + size])
    assert in_blocks.first_shift() == whole.first_shift() is not None


def test_order_repeats_and_unrelated_sides_are_no_shift():
    targets = random.Random(0).sample([target for _, target in PAIRS], len(PAIRS))
    for pairs in (
        PAIRS,
        sorted(PAIRS),
        sorted(PAIRS, key=lambda pair: (len(pair[0]), pair)),
        [pair for pair in PAIRS[:1000] for _ in range(3)],
        PAIRS[:200] + PAIRS[:2] * 1000,
        [(source, target) for (source, _), target in zip(PAIRS, targets, strict=True)],
    ):
        assert not warnings(numbered(pairs))


def test_each_file_is_judged_by_itself_across_blocks(monkeypatch):
    monkeypatch.setattr(survey, "BLOCK", 170)
    files = {
        "good": PAIRS,
        "shifted": losing(PAIRS[:600], (0, 200, 1)),
        "swapped": [pair[::-1] for pair in PAIRS[:40]],
        "copied": [(source, source) for source, _ in PAIRS[:40]] + PAIRS[:10],
        "joined": PAIRS[:500] + [pair[::-1] for pair in PAIRS[:500]],
    }
    pairs = [pair for name, pairs in files.items() for pair in numbered(pairs, name)]
    swapped, joined, copied, shifted = warnings(pairs)
    assert swapped.startswith("in swapped the sides look swapped")
    assert 500 < int(re.match(r"in joined, by line (\d+), the sides", joined)[1]) < 840
    assert copied.startswith("in copied 40 of 50 pairs have the same text on both sides")
    assert shift_in(shifted)[:2] == ("shifted", near(200))


def test_many_files_with_one_fault_are_counted():
    pairs = [Pair(target, source, f"{n}.tsv", 1) for n, (source, target) in enumerate(PAIRS[:150])]
    assert warnings(pairs)[3:] == ["the sides look swapped in 150 files in all"]


def test_languages_of_one_script_are_told_apart():
    how = survey.swapped(numbered(GERMAN), CorpusOptions("de-AT", "en"))
    assert how == "'de-AT' reads as English and 'en' as German"
    for reading in (
        CorpusOptions("en", "de"),
        CorpusOptions("en", "en-GB"),
        CorpusOptions("old", "new"),
    ):
        assert not survey.swapped(numbered(GERMAN), reading)
    assert not survey.swapped([], CorpusOptions("en", "de"))


def test_within_one_language_only_a_complete_copy_is_a_fault():
    copies = [(source, source) for source, _ in PAIRS[:200]]
    assert "same text" in warnings(numbered(copies), "en-GB")[0]
    assert not warnings(numbered([*copies, ("color", "colour")]), "en-GB")


def test_repeating_a_few_pairs_does_not_make_them_enough():
    [warning] = warnings(numbered(PAIRS[:3] * 100))
    assert "far too few pairs: 3 " in warning


def test_validation_text_is_checked_but_may_be_small():
    assert not warnings(numbered(PAIRS), valid=numbered(TRAINING_PAIRS[-3:]))
    valid = numbered(losing(TRAINING_PAIRS[-400:], (0, 100, 1)), "valid.tsv")
    [warning] = warnings(numbered(PAIRS), valid=valid)
    assert "in valid.tsv the validation sides look shifted" in warning


@pytest.mark.parametrize("name", ["multi30k/train", "tatoeba/en-zh.train.tsv"])
def test_a_shift_in_real_text_even_when_it_is_sorted_by_length(data, name):
    target = "zh" if "zh" in name else "de"
    pairs = [*read_pairs(data / name, CorpusOptions("en", target))][:12_000]
    assert not warnings(pairs, target)
    [warning] = warnings(numbered(losing(pairs, (1, 9000, 1))), target)
    assert shift_in(warning)[1] == pytest.approx(9000, abs=200)


def test_a_stopped_run_keeps_the_text_that_an_earlier_reader_gave_it(tmp_path, monkeypatch):
    path, reading = write_pairs(tmp_path / "a.tsv", PAIRS[:5]), CorpusOptions("en", "zh")

    def read(**options):
        files = find_corpora(path, reading)
        return spool.spool(tmp_path / "cache", "Corpus", files, reading, 1000, **options)

    with monkeypatch.context() as earlier:
        earlier.setattr(spool, "cached", lambda *a: cache.cached(a[0], a[1], a[2][:5], a[3]))
        earlier.setattr(spool, "read_corpus", lambda *_: numbered(PAIRS[:4]))
        begun = read()
    first_release = "Corpus", [(path, cache.file_digest(path))], reading, 1000, None
    assert cache.existing(tmp_path / "cache", "text", first_release).folder.name == begun.key
    assert (read().count, read(begun_with=begun.digest).count) == (5, 4)
    write_pairs(path, PAIRS[:6])
    assert read(begun_with=begun.digest).count == 6


def test_text_that_is_not_surveyed_is_the_same_and_has_no_warnings(tmp_path):
    reading = CorpusOptions("en", "zh")
    files = find_corpora(write_pairs(tmp_path / "a.tsv", PAIRS[:5]), reading)
    plain, surveyed = (
        spool.spool(tmp_path / "cache", "Corpus", files, reading, 1000, surveyed=surveyed)
        for surveyed in (False, True)
    )
    assert plain.digest == surveyed.digest and not plain.warnings and surveyed.warnings
