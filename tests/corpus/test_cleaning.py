import pytest

from zhuyi import ZhuyiError
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import read_pairs


def numbered(*pairs):
    return [Pair(*pair, "a.tsv", line) for line, pair in enumerate(pairs, 1)]


def test_bad_pairs_are_skipped_whole_and_accounted_for():
    good = [("Hi.", "嗨。"), ("It is no use crying over spilt milk.", "覆水难收。")]
    bad = [("a", " "), ("", "b"), ("word " * 5000, "Wort " * 5000), ("Yes.", "word " * 30)]
    report = Report("Corpus")
    kept = clean(numbered(good[0], *bad, good[1]), report)
    assert [pair[:2] for pair in kept] == good
    assert str(report).splitlines() == [
        "Corpus: 2 of 6 pairs kept.",
        "  Skipped 2 with a blank side: a.tsv line 2, a.tsv line 3",
        "  Skipped 1 too long: a.tsv line 4",
        "  Skipped 1 with an extreme length ratio: a.tsv line 5",
    ]


def test_nothing_left_is_an_error_that_says_why():
    with pytest.raises(ZhuyiError, match=r"(?s)No pair is left.*blank side"):
        list(clean(numbered(("a", "")), Report("Corpus")))


def test_a_real_chinese_corpus_loses_almost_nothing(data):
    report = Report("Corpus")
    list(clean(read_pairs(data / "tatoeba/en-zh.train.tsv", CorpusOptions("en", "zh")), report))
    assert report.read == 26_980 and report.skipped.total() < 10
