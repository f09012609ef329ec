"""The screen of the output layer. Nothing here imports PyTorch."""

import lzma
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import SOURCES, TINY, ids, random_weights, tokenizer

from zhuyi import ZhuyiError, _native
from zhuyi.config import ModelConfig
from zhuyi.engines import screening
from zhuyi.engines.loading import load_model
from zhuyi.search.requests import MemoryBias, SearchOptions, SearchRequest
from zhuyi.store.description import Description, Task
from zhuyi.store.folder import read_description, save_description, save_model
from zhuyi.store.replay import REPLAY

SIZE, WIDTH = 6151, 64
REQUESTS = [SearchRequest(tokenizer().encode_source(line), 6) for line in SOURCES[:20]]


def model(folder, rank):
    """Its output matrix has that rank, but for a little noise."""
    config = ModelConfig(SIZE, **TINY | {"d_model": WIDTH, "tie_output": False})
    weights, random = random_weights(config), np.random.default_rng(0)
    output = random.normal(size=(SIZE, rank)) @ random.normal(size=(rank, WIDTH)) / rank**0.5
    weights["output.weight"] = np.float32(0.7 * output + random.normal(0, 0.01, output.shape))
    save_model(folder, Description(config, tokenizer(), Task("en", {"zh": []}, 64)), weights, "")
    return folder


@pytest.fixture(autouse=True)
def few_sentences(monkeypatch):
    monkeypatch.setattr(screening, "SENTENCES", 24)
    monkeypatch.setattr(screening, "HELD_OUT", 8)


@pytest.fixture
def folder(tmp_path):
    return model(tmp_path / "model", 12)


def search(scheduler, requests=REQUESTS, **options):
    return [best for [best] in scheduler.search(requests, SearchOptions(**options))]


def test_it_keeps_the_best_tokens_and_nearly_their_probabilities(folder):
    scheduler = load_model(folder).scheduler
    screened, exact = (search(scheduler, beam=1, exact=exact) for exact in (False, True))
    assert [h.tokens for h in screened] == [h.tokens for h in exact]
    assert [h.score for h in screened] != [h.score for h in exact]
    assert_allclose([h.log_probs for h in screened], [h.log_probs for h in exact], atol=0.1)


def test_results_do_not_depend_on_the_batch_or_the_threads(folder):
    alone = search(load_model(folder, threads=1, batch_size=1).scheduler)
    for threads, size in (3, 1), (2, 4), (3, 64):
        scheduler = load_model(folder, threads=threads, batch_size=size).scheduler
        assert search(scheduler, REQUESTS[::-1]) == alone[::-1]


def test_each_token_comes_once_and_a_sources_own_always_pass(folder):
    backend, source = load_model(folder).scheduler.backend, [*range(3, SIZE, 41)]
    stepper = _native.Stepper(backend.engine, backend.screen)
    stepper.admit([source])
    tokens, log_probs = stepper.step(ids(2), ids(0), 4096)
    passed = tokens[np.isfinite(log_probs)].tolist()
    assert len(set(passed)) == len(passed) < SIZE // 3
    assert set(source) <= set(passed) <= set(range(3, SIZE))  # 0, 1 and 2 are banned


def test_a_model_that_no_rank_suits_is_not_screened(tmp_path, monkeypatch):
    monkeypatch.setattr(screening, "LEAST_AGREEMENT", 1.01)
    for _ in "fitted", "remembered":
        assert load_model(model(tmp_path, WIDTH)).scheduler.backend.screen is None
        monkeypatch.delattr(screening, "fit_screen", raising=False)


def test_it_is_fitted_once_and_again_if_its_file_is_damaged(folder, cache, monkeypatch):
    assert search(load_model(folder).scheduler, exact=True) and not cache.exists()
    first = search(load_model(folder).scheduler)
    [file] = (cache / "screens").iterdir()
    whole = file.read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr(screening, "fit_screen")
        assert search(load_model(folder).scheduler) == first
    for damaged in (
        b"",
        whole[:-9],
        whole[:-999] + bytes(999),
        whole.replace(b"up.bias", b"up.bios"),
    ):
        file.write_bytes(damaged)
        assert search(load_model(folder).scheduler) == first and file.read_bytes() == whole


def test_the_same_weights_for_another_task_get_another_screen(folder, cache):
    search(load_model(folder).scheduler)
    description = read_description(folder)
    save_description(folder, replace(description, task=Task("en", {"zh": [9]}, 64)))
    search(load_model(folder).scheduler)
    assert len([*(cache / "screens").iterdir()]) == 2


def test_a_folders_own_sentences_make_its_screen(folder, cache, monkeypatch):
    search(load_model(folder).scheduler)
    rows = "en\tzh\n" + "".join(f"{line}\t好\n" for line in SOURCES[20:60])
    (folder / REPLAY).write_bytes(lzma.compress(rows.encode()))
    walked, walk = [], screening._walk
    monkeypatch.setattr(screening, "_walk", lambda *a: walked.append(a[2]) or walk(*a))
    scheduler = load_model(folder).scheduler
    screened, exact = (search(scheduler, beam=1, exact=exact) for exact in (False, True))
    assert [h.tokens for h in screened] == [h.tokens for h in exact]
    assert len([*(cache / "screens").iterdir()]) == 2
    start = tokenizer().source.encode(SOURCES[20])[:3]
    assert any(source[:3] == start for sources in walked for source in sources)


def test_without_a_cache_folder_the_result_is_the_same(folder, cache, caplog):
    cache.parent.mkdir()
    cache.touch()
    first = search(load_model(folder).scheduler)
    assert "anew at each start" in caplog.text
    cache.unlink()
    assert search(load_model(folder).scheduler) == first


def test_a_screen_serves_only_its_own_model(folder):
    one, other = (load_model(folder).scheduler.backend for _ in range(2))
    with pytest.raises(ZhuyiError, match="another model"):
        _native.Stepper(one.engine, other.screen)


def test_a_biased_token_outside_the_vocabulary_is_refused(folder):
    request = REQUESTS[0]._replace(biases=[MemoryBias([SIZE], 1.0)])
    with pytest.raises(ZhuyiError, match="outside the vocabulary"):
        search(load_model(folder).scheduler, [request])
