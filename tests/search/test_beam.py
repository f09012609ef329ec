from itertools import product

import numpy as np
import pytest
from support import END, START, ToyStepper

from zhuyi import ZhuyiError
from zhuyi.search import requests
from zhuyi.search.beam import BeamSearch
from zhuyi.search.requests import SearchOptions, SearchRequest, SpecialTokens
from zhuyi.search.scheduler import TOKENS_A_PLACE, search_in_order

WORDS = 1, 2, 3


def search(stepper, sources, cap, batch_size=8, blanks=(), **options):
    beams = BeamSearch(stepper, SpecialTokens(START, END, blanks), SearchOptions(**options))
    return list(
        search_in_order(beams, [SearchRequest(source, cap) for source in sources], batch_size)
    )


def brute_force(stepper, source, cap, alpha):
    outputs = [(*w, END) for n in range(1, cap) for w in product(WORDS, repeat=n)]
    scored = []
    for output in outputs + list(product(WORDS, repeat=cap)):
        steps = [stepper.log_probs((*source, START, *output[:i]))[t] for i, t in enumerate(output)]
        scored.append((sum(map(float, steps)) / ((5 + len(output)) / 6) ** alpha, list(output)))
    return sorted(scored, reverse=True)


@pytest.mark.parametrize("alpha", [0, 0.6, 2])
@pytest.mark.parametrize("n_best", [1, 7])
def test_a_wide_beam_equals_brute_force(alpha, n_best):
    stepper, sources = ToyStepper(), [[seed] for seed in range(12)]
    results = search(
        stepper, sources, 4, 5, beam=128, n_best=n_best, length_penalty=alpha, exact=True
    )
    for source, found in zip(sources, results, strict=True):
        expected = brute_force(stepper, source, 4, alpha)[:n_best]
        assert [h.tokens for h in found] == [tokens for _, tokens in expected]
        assert [h.score for h in found] == pytest.approx([score for score, _ in expected])


def test_a_beam_of_one_takes_the_most_probable_token():
    stepper = ToyStepper(bias=(-1.5, 0, 0, 0))
    for seed, [found] in enumerate(search(stepper, [[seed] for seed in range(30)], 40, beam=1)):
        output = [1 + stepper.log_probs((seed, START))[1:].argmax()]
        while output[-1] != END and len(output) < 40:
            output.append(stepper.log_probs((seed, START, *output)).argmax())
        assert found.tokens == output


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"n_best": 3}])
def test_a_sentence_is_searched_the_same_in_any_batch(options):
    stepper, sources = ToyStepper(bias=(-3, 0, 0, 0)), [[seed] for seed in range(25)]
    alone = [search(ToyStepper(stepper.bias), [source], 40, **options)[0] for source in sources]
    assert max(len(found[0].tokens) for found in alone) > 16
    assert search(stepper, sources[::-1], 40, batch_size=6, **options) == alone[::-1]


def test_each_sentence_has_its_own_cap():
    beams = BeamSearch(ToyStepper(bias=(-50, 0, 0, 0)), SpecialTokens(START, END), SearchOptions())
    found = search_in_order(beams, [*map(SearchRequest, [[1], [2], [3]], [30, 3, 11])], 8)
    assert [len(best.tokens) for [best] in found] == [30, 3, 11]


@pytest.mark.parametrize("beam", [1, 4])
def test_an_output_of_blanks_alone_cannot_end(beam):
    for [found] in search(
        ToyStepper(bias=(9, 2, 0, 0)), [[s] for s in range(20)], 30, blanks=[1], beam=beam
    ):
        assert set(found.tokens) - {END, 1}


def test_pruning_saves_rows_unless_the_search_is_exact():
    pruned, exact = ToyStepper(bias=(-2, 3, 0, 0)), ToyStepper(bias=(-2, 3, 0, 0))
    search(pruned, [[seed] for seed in range(10)], 20)
    search(exact, [[seed] for seed in range(10)], 20, exact=True)
    assert pruned.rows_stepped < exact.rows_stepped


def test_of_two_rows_with_the_same_last_token_the_worse_is_close_behind(monkeypatch):
    def widest_gap():
        beams = BeamSearch(ToyStepper((-9, 0, 0, 0)), SpecialTokens(START, END), SearchOptions())
        beams.admit({seed: SearchRequest([seed], 20) for seed in range(10)})
        gaps = []
        for _ in range(10):
            beams.step()
            best = {}
            for *alike, score in zip(beams._owners, beams._tokens, beams._scores, strict=True):
                gaps.append(best.setdefault(tuple(alike), score) - score)
        return max(gaps)

    assert 0 < widest_gap() < (margin := requests.SAME_TOKEN_MARGIN)
    monkeypatch.setattr(requests, "SAME_TOKEN_MARGIN", np.inf)
    assert widest_gap() > margin


def test_a_batch_of_long_sentences_takes_fewer():
    stepper = ToyStepper()
    search(stepper, [[seed] * 4 * TOKENS_A_PLACE for seed in range(16)], 1, batch_size=8)
    assert len(stepper.rows) == 2


def test_scores_that_are_not_finite_are_an_error():
    with pytest.raises(ZhuyiError, match="not finite"):
        search(ToyStepper(bias=[np.nan] * 4), [[1]], 12)
