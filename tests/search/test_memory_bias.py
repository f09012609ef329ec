from support import END, START, ToyStepper

from zhuyi.search.beam import BeamSearch
from zhuyi.search.requests import MemoryBias, SearchOptions, SearchRequest, SpecialTokens


def search(requests):
    beam, done = BeamSearch(ToyStepper(), SpecialTokens(START, END), SearchOptions()), {}
    for key, request in enumerate(requests):  # each joins a search that is under way
        beam.admit({key: request})
        done.update(beam.step())
    while len(done) < len(requests):
        done.update(beam.step())
    return [done[key][0] for key in range(len(requests))]


REQUESTS = [
    SearchRequest([n], 6, biases=[MemoryBias([3, 1, 2], 2.0)] if n % 2 else ()) for n in range(40)
]


def test_a_biased_text_is_written_far_more_often():
    def written(requests):
        return sum("3, 1, 2" in str(found.tokens) for found in search(requests))

    assert written(REQUESTS[1::2]) >= 10 > 5 > written(REQUESTS[::2])


def test_a_result_does_not_depend_on_the_biases_of_the_others():
    assert search(REQUESTS) == [search([request])[0] for request in REQUESTS]
