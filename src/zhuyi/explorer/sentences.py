"""A text's sentences as translating sees them, and the search that each answer came from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

from zhuyi.base.lines import split_lines
from zhuyi.errors import require
from zhuyi.search.requests import Hypothesis, Searcher, SearchOptions, SearchRequest
from zhuyi.search.stepper import Backend
from zhuyi.store.description import Description
from zhuyi.text.marked import MarkedText
from zhuyi.translation.pipeline import Pipeline
from zhuyi.translation.planning import Plan
from zhuyi.translation.results import Translation


class Followed(NamedTuple):
    """A sentence and its translation as the user has them, and as the model did."""

    source: str
    translation: str
    description: Description
    language: str
    request: SearchRequest
    hypothesis: Hypothesis


@dataclass(frozen=True)
class _Listener:
    """A `Searcher` that keeps what it found."""

    searcher: Searcher
    searches: list[list[tuple[SearchRequest, Hypothesis]]] = field(default_factory=list)

    @property
    def backend(self) -> Backend:
        return self.searcher.backend

    def search(
        self, requests: Iterable[SearchRequest], options: SearchOptions
    ) -> Iterator[list[Hypothesis]]:
        requests = list(requests)
        found = list(self.searcher.search(requests, options))
        self.searches.append(
            [(r, h) for r, best in zip(requests, found, strict=True) for h in best]
        )
        return iter(found)


@dataclass(frozen=True)
class _Planned(Pipeline):
    """A pipeline that carries out a given plan, whatever the line."""

    plan: Plan | None = None

    def _plan(self, given: str | MarkedText) -> Plan:
        return self.plan or super()._plan(given)

    def each_sentence(self, line: str) -> list[Plan]:
        plan = self._plan(line)
        return [plan._replace(parts=[segment]) for segment in plan.segments]

    def translation(self) -> Translation:
        return next(self.stream([""]))


class Sentences:
    """Those that the model is asked about, counted from 1. A memory's exact matches are not."""

    def __init__(self, pipeline: Pipeline, text: str) -> None:
        self._pipeline = _Planned(**{f.name: getattr(pipeline, f.name) for f in fields(pipeline)})
        lines = [line for line, _ in split_lines(text)]
        self._plans = [plan for line in lines for plan in self._pipeline.each_sentence(line)]
        self.sources = [plan.segments[0].view.sentence.written() for plan in self._plans]

    def versions(self, number: int, count: int) -> list[str]:
        """Up to `count` translations of a sentence, best first."""
        options = SearchOptions(max(SearchOptions.beam, count), count)
        found = replace(self._pipeline, plan=self._chosen(number), options=options).translation()
        return list(dict.fromkeys(candidate.text for candidate in found.candidates))

    def follow(self, number: int) -> Followed:
        plan, listener = self._chosen(number), _Listener(self._pipeline.searcher)
        best = replace(self._pipeline, plan=plan, searcher=listener).translation().candidates[0]
        heard = [pair for search in listener.searches for pair in search]
        # A sentence that was translated in fragments has no one search. Its longest is taken.
        longest = max(listener.searches[-1] or heard, key=lambda pair: len(pair[0].source))
        search = next((pair for pair in heard if pair[1].log_probs == best.log_probs), longest)
        source, description = self.sources[number - 1], self._pipeline.description
        return Followed(source, best.text, description, plan.target, *search)

    def _chosen(self, number: int) -> Plan:
        count = len(self._plans)
        require(number <= count, f"There is no sentence {number}. The model is given {count}.")
        return self._plans[number - 1]
