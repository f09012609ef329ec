"""The native search against the NumPy one, over the same stepper."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from support import SOURCES, random_model, tokenizer

from zhuyi import ZhuyiError
from zhuyi.engines.loading import load_model
from zhuyi.search.requests import Constraints, MemoryBias, Phrase, SearchOptions, SearchRequest
from zhuyi.search.scheduler import Scheduler

WORDS = ["▁the", "▁is", "X1", "X2", "B1", "E1", "▁", "a", "e"]


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    """A few tokens are likely, and the end among them, so that outputs differ in length."""
    favour = dict.fromkeys(WORDS, 6) | {"</s>": 6.5}
    folder = random_model(tmp_path_factory.mktemp("model"), favour)
    return load_model(folder, threads=2, batch_size=6).scheduler


def plain(number):
    return SearchRequest(tokenizer().encode_source(SOURCES[number % 100]), 3 + number % 11)


def varied(number):
    random, request = np.random.default_rng(number), plain(number)
    likely = [*map(tokenizer().target.id_of, WORDS)]
    if random.random() < 0.3:
        request = request._replace(opening=[500])
    if random.random() < 0.4:
        texts = [MemoryBias(random.choice(likely, n).tolist(), random.random()) for n in (2, 7)]
        request = request._replace(biases=texts)
    if random.random() < 0.4:
        phrases = [Phrase("B1", 1, 1), Phrase("E1", 1, 1, [0]), Phrase("X2", 0, 0)]
        phrases += [Phrase(random.choice(["the is", "ae", "aa", "X1"]).item(), 1 + number % 2)]
        constraints = Constraints(phrases[: 1 + number % 4], number % 6, [None, 1][number % 3 > 0])
        request = request._replace(constraints=constraints)
    return request


@pytest.mark.parametrize(
    "options",
    [
        SearchOptions(),
        SearchOptions(beam=1),
        SearchOptions(beam=6, exact=True),
        SearchOptions(beam=14, n_best=5),
        SearchOptions(length_penalty=2),
        SearchOptions(length_penalty=0),
    ],
    ids=str,
)
def test_it_finds_what_the_numpy_search_does(native, options):
    requests = [*map(varied, range(60))]
    found = list(native.search(requests, options))
    expected = list(Scheduler(native.backend, native.special).search(requests, options))
    assert [[h[1:] for h in best] for best in found] == [[h[1:] for h in b] for b in expected]
    assert [h.score for best in found for h in best] == pytest.approx(
        [h.score for best in expected for h in best]
    )
    assert len({len(best[0].tokens) for best in found if best}) > 3
    assert any(best for best, request in zip(found, requests, strict=True) if request.constraints)


def test_a_search_that_is_stepped_from_outside_finds_the_same(native):
    requests, search, found = [*map(varied, range(9))], native.begin(SearchOptions()), {}
    for key, request in enumerate(requests):
        search.admit({key: request})
        found.update(search.step())
    while len(found) < len(requests):
        found.update(search.step())
    assert [found[key] for key in sorted(found)] == list(native.search(requests, SearchOptions()))


@pytest.mark.parametrize(
    "change",
    [
        {"source": [9999]},
        {"opening": [5, 6]},
        {"opening": [9999]},
        {"constraints": Constraints([Phrase("")])},
        {"constraints": Constraints([Phrase("a", after=[1])])},
    ],
    ids=str,
)
@pytest.mark.parametrize("count", [1, 40])
def test_a_wrong_request_reaches_the_caller_from_either_thread(native, change, count):
    requests = [*map(plain, range(count - 1)), plain(0)._replace(**change)]
    with pytest.raises(ZhuyiError):
        list(native.search(requests, SearchOptions()))


def test_the_second_thread_stops_when_its_reader_does(native):
    threads = threading.active_count()
    found = replace(native, batch_size=2).search([plain(10)] * 99_999, SearchOptions())
    next(found)
    assert threading.active_count() == threads + 1
    found.close()
    assert threading.active_count() == threads


def test_search_begins_before_the_last_request_is_made(native):
    searches, stepped = [], []

    class Watched(type(native)):
        def begin(self, *arguments):
            searches.append(super().begin(*arguments))
            return searches[-1]

    def requests():
        yield from map(plain, range(50))
        while threading.active_count() > threads and not stepped:
            stepped.extend(s for s in searches if s.native.rows_stepped)
        yield plain(50)

    threads = threading.active_count()
    found = list(Watched(native.backend, native.special, 6).search(requests(), SearchOptions()))
    assert stepped
    assert found == list(native.search([*map(plain, range(51))], SearchOptions()))
