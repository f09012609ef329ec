from collections import Counter

import pytest
from support import TINY, TRAINING_PAIRS, log, write_pairs

from zhuyi import ZhuyiError, train
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import find_corpora
from zhuyi.corpus.spool import spool
from zhuyi.training.loop import Loop
from zhuyi.training.parts import Part, checked_weights, hold_out
from zhuyi.training.recipes.recipe import Recipe

OURS, OTHERS = TRAINING_PAIRS[:40], TRAINING_PAIRS[40:140]


@pytest.fixture
def corpora(tmp_path):
    ours = [("", "空的"), *OURS, ("Blank.", "")]  # what cleaning skips must not shift the weights
    return [write_pairs(tmp_path / "ours.tsv", ours), write_pairs(tmp_path / "others.tsv", OTHERS)]


@pytest.fixture
def text(tmp_path, corpora):
    options = CorpusOptions("en", "zh")
    return spool(tmp_path / "cache", "Corpus", find_corpora(corpora, options), options, 1000)


def copies(part, weights):
    return Counter(pair[:2] for pair in part.weighted(checked_weights(weights, 2), 1).pairs())


@pytest.mark.parametrize("weights", ["3,1", "0.75, 0.25", [6, 2]])
def test_a_pair_counts_as_often_as_its_corpus_and_only_the_ratio_matters(text, weights):
    assert copies(Part.whole(text), weights) == Counter(OURS * 3 + OTHERS)


def test_a_fraction_gives_some_pairs_one_more_copy(text):
    counts = copies(Part.whole(text), "2,5")
    assert {counts[pair] for pair in OURS} == {1}
    assert {counts[pair] for pair in OTHERS} == {2, 3}
    assert 235 < sum(counts[pair] for pair in OTHERS) < 265


def test_held_out_pairs_stay_out(text):
    training, held = hold_out(text, Recipe())
    assert copies(training, "3,2").keys() == {*OURS, *OTHERS} - {p[:2] for p in held.pairs()}


@pytest.mark.parametrize("weights", ["3", "3,1,1", "3,0", "3,-1", "a,b", "nan,1", "", 3, "500,1"])
def test_wrong_weights_are_refused(weights):
    with pytest.raises(ZhuyiError, match="weight"):
        checked_weights(weights, 2)


def test_a_run_trains_on_the_copies_and_resumes_only_with_them(corpora, tmp_path, monkeypatch):
    valid = write_pairs(tmp_path / "valid.tsv", TRAINING_PAIRS[200:205])
    run = {"source": "en", "target": "zh", "valid": valid, "steps": 2, "settings": TINY}

    def stop(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "run", stop)
        train(corpora, weights="2,1", out=tmp_path / "model", **run)
    with pytest.raises(ZhuyiError, match="differs in: the corpora's weights"):
        train(corpora, out=tmp_path / "model", **run)
    train(corpora, weights=[4, 2], out=tmp_path / "model", **run)
    assert log(tmp_path / "model", "start")[-1]["pairs"] == 2 * len(OURS) + len(OTHERS)
