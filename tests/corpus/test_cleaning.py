import pytest
from support import tokenizer

from zhuyi import ZhuyiError
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.readers import Pair, read_pairs
from zhuyi.corpus.tokens import tokenize


def numbered(*pairs):
    return [Pair(*pair, "a.tsv", line) for line, pair in enumerate(pairs, 1)]


def test_bad_pairs_are_skipped_whole_and_accounted_for():
    good = [("Hi.", "嗨。"), ("It is no use crying over spilt milk.", "覆水难收。")]
    bad = [("a", " "), ("", "b"), ("word " * 5000, "Wort " * 5000), ("Yes.", "word " * 30)]
    report = Report("Corpus")
    kept = clean(numbered(good[0], *bad, good[1]), 256, report)
    assert [pair[:2] for pair in kept] == good
    assert str(report).splitlines() == [
        "Corpus: 2 of 6 pairs kept.",
        "  Skipped 2 with a blank side: a.tsv line 2, a.tsv line 3",
        "  Skipped 1 too long: a.tsv line 4",
        "  Skipped 1 with an extreme length ratio: a.tsv line 5",
    ]


def test_too_many_tokens_are_counted_as_well():
    report = Report("Corpus")
    pairs = clean(numbered(("a cup", "杯子"), ("zq" * 20, "qz" * 20)), 16, report)
    store = tokenize(pairs, tokenizer(), [], 16, report)
    assert len(store.source.lengths) == len(store.target.lengths) == 1
    assert "1 too long: a.tsv line 2" in str(report)


def test_nothing_left_is_an_error_that_says_why():
    with pytest.raises(ZhuyiError, match=r"(?s)No pair is left.*blank side"):
        clean(numbered(("a", "")), 256, Report("Corpus"))


def test_a_real_chinese_corpus_loses_almost_nothing(data):
    report = Report("Corpus")
    clean(read_pairs(data / "tatoeba/en-zh.train.tsv", "en", "zh", "utf-8"), 256, report)
    assert report.read == 26_980 and report.skipped.total() < 10
