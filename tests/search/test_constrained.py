from collections import Counter
from itertools import product

import numpy as np
import pytest
from support import END, START, ToyStepper

from zhuyi.search.beam import BeamSearch
from zhuyi.search.requests import Constraints, Phrase, SearchOptions, SearchRequest, SpecialTokens
from zhuyi.search.scheduler import search_in_order

SPELLING = [b"", b"a", b"b", b"ab", *[b""] * 99]


def search(requests, stepper=None, beam=6):
    special = SpecialTokens(START, END, (), SPELLING.__getitem__)
    beams = BeamSearch(stepper or ToyStepper(), special, SearchOptions(beam, exact=True))
    return list(search_in_order(beams, requests, 8))


def text(tokens):
    return b"".join(SPELLING[token] for token in tokens).decode()


def test_a_wide_beam_finds_the_best_output_that_has_the_phrase_however_it_is_spelled():
    stepper, cap = ToyStepper(), 4
    outputs = [(*w, END) for n in range(1, cap) for w in product((1, 2, 3), repeat=n)]
    outputs = [o for o in [*outputs, *product((1, 2, 3), repeat=cap)] if "bab" in text(o)]
    for seed in range(10):

        def score(output, seed=seed):
            steps = [stepper.log_probs((seed, START, *output[:i]))[t] for i, t in enumerate(output)]
            return sum(map(float, steps)) / ((5 + len(output)) / 6) ** 0.6

        [[found]] = search([SearchRequest([seed], cap, Constraints([Phrase("bab")]))], beam=128)
        assert tuple(found.tokens) == max(outputs, key=score)
        assert found.score == pytest.approx(score(found.tokens))


def test_phrases_come_in_order_and_no_more_often_than_allowed():
    phrases = [Phrase("bb", 1, 1), Phrase("aaa", 1, None, after=[0])]
    for [found] in search([SearchRequest([seed], 20, Constraints(phrases)) for seed in range(20)]):
        written = text(found.tokens)
        assert written.count("bb") == 1 and written.index("bb") < written.index("aaa")


def test_a_model_that_loops_or_stops_at_once_may_not():
    constraints = Constraints(min_length=9, max_repeats=1)
    for bias in (9, 0, 0, 0), (0, 9, 0, 0):
        [[found]] = search([SearchRequest([1], 14, constraints)], ToyStepper(bias))
        runs = Counter(map(tuple, np.lib.stride_tricks.sliding_window_view(found.tokens, 3)))
        assert len(found.tokens) > 9 and max(runs.values()) == 1


def test_what_cannot_be_written_gives_nothing_and_leaves_its_neighbours_alone():
    plain, impossible = SearchRequest([1], 9), SearchRequest([2], 9, Constraints([Phrase("z")]))
    assert search([impossible, plain]) == [[], *search([plain])]
