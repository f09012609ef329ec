"""The prepared corpus on disk."""

import os

import numpy as np
import pytest
from support import TINY, TRAINING_PAIRS, tokenizer, write_pairs

from zhuyi import train
from zhuyi.corpus import spool, tokens
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.tokens import TokenStore, write_tokens
from zhuyi.store.folder import read_description
from zhuyi.training import preparation
from zhuyi.training.recipes.recipe import Recipe

PAIRS = TRAINING_PAIRS[:80]


@pytest.fixture
def run(tmp_path):
    corpus, count = write_pairs(tmp_path / "corpus.tsv", PAIRS), iter(range(99))

    def run(cache=tmp_path / "cache"):
        options = {"source": "en", "target": "zh", "steps": 2, "settings": TINY}
        out = train(corpus, out=tmp_path / f"model{next(count)}", cache=cache, **options)
        return (out / "model.safetensors").read_bytes()

    return run


def test_the_store_holds_what_the_tokenizer_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(tokens, "BLOCK", 7)
    write_tokens(tmp_path, [((Pair(*pair, "", 0) for pair in PAIRS), ([9], []))], tokenizer(), 2)
    source, target = TokenStore.open(tmp_path)
    for row, pair in enumerate(PAIRS):
        assert source.take(np.array([row])).ids.tolist() == tokenizer().encode_source(pair[0], [9])
        assert target.take(np.array([row])).ids.tolist() == tokenizer().encode_target(pair[1])


def test_a_later_run_prepares_nothing_again(run, monkeypatch, capsys):
    first = run()
    capsys.readouterr()
    monkeypatch.delattr(spool, "read_corpus")
    monkeypatch.delattr(preparation, "learn_tokenizer")
    monkeypatch.delattr(preparation, "write_tokens")
    assert run() == first
    assert "80 of 80 pairs kept" in capsys.readouterr().err


def test_a_change_is_noticed_even_at_the_same_size_and_date(run, tmp_path):
    first, corpus = run(), tmp_path / "corpus.tsv"
    before = corpus.stat()
    corpus.write_bytes(corpus.read_bytes().replace(b"the", b"one"))
    os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert first != run() == run(cache=None)


def test_a_damaged_store_is_made_again(run, tmp_path):
    first = run()
    for path in tmp_path.glob("cache/tokens-*/target.ids"):
        path.write_bytes(path.read_bytes()[:8])
    assert run() == first


def test_a_finished_model_holds_none_of_the_corpus(run, tmp_path):
    run(cache=None)
    files = [path for path in (tmp_path / "model0").rglob("*") if path.is_file()]
    assert not any(PAIRS[0][0].encode() in path.read_bytes() for path in files)


def test_a_vocabulary_from_a_sample_has_every_character(run, tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "SAMPLE", 500)
    write_pairs(tmp_path / "corpus.tsv", [*PAIRS, ("A rare one.", "鬱")])
    run()
    vocabulary = read_description(tmp_path / "model0").tokenizer.target
    letters = set("".join(target for _, target in PAIRS) + "鬱")
    assert vocabulary.unknown not in map(vocabulary.id_of, letters)


def test_no_held_out_source_stays_in_training(tmp_path):
    path = write_pairs(
        tmp_path / "c.tsv", [(f"source {n // 3}", f"target {n}") for n in range(600)]
    )
    text = spool.spool(tmp_path / "cache", "Corpus", [[(path,)]], CorpusOptions("en", "de"), 1000)
    rest, held = (list(text.pairs(part.chosen)) for part in preparation.hold_out(text, Recipe()))
    assert (len(rest), len(held)) == (570, 30)
    assert not {pair.source for pair in rest} & {pair.source for pair in held}
