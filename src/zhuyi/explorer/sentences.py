"""The explorer follows a text's sentences as translating does, each to the search that it took."""

from dataclasses import replace
from typing import NamedTuple

from zhuyi.base.lines import split_lines
from zhuyi.errors import require
from zhuyi.search.requests import Hypothesis, SearchOptions, SearchRequest
from zhuyi.store.description import Description
from zhuyi.translation.pipeline import Pipeline
from zhuyi.translation.planning import Plan


class Followed(NamedTuple):
    """This is a sentence and its translation as the user has them, and as the model did."""

    source: str
    translation: str
    description: Description
    language: str
    request: SearchRequest
    hypothesis: Hypothesis


class Sentences:
    """These are the sentences that the model is given, from 1. A memory's exact match is not."""

    def __init__(self, pipeline: Pipeline, text: str) -> None:
        plans = [pipeline.plan(line) for line, _ in split_lines(text)]
        self._pipeline = pipeline
        self._plans = [plan._replace(parts=[one]) for plan in plans for one in plan.segments]
        self.sources = [plan.segments[0].input.sentence.written() for plan in self._plans]

    def versions(self, number: int, count: int) -> list[str]:
        """Return up to `count` translations of a sentence, best first."""
        options = SearchOptions(max(SearchOptions.beam, count), count)
        [found] = replace(self._pipeline, options=options).carry_out([self._chosen(number)])
        return list(dict.fromkeys(candidate.text for candidate in found.candidates))

    def follow(self, number: int) -> Followed:
        [found] = self._pipeline.carry_out([plan := self._chosen(number)])
        # A sentence that was translated in fragments has several searches. Its longest is taken.
        search = max(found.segments[0].searches, key=lambda search: len(search.request.source))
        source, description = self.sources[number - 1], self._pipeline.description
        return Followed(source, found.text, description, plan.language, *search)

    def _chosen(self, number: int) -> Plan:
        count = len(self._plans)
        require(number <= count, f"There is no sentence {number}. The model is given {count}.")
        return self._plans[number - 1]
