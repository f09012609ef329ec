"""The loaded models, and the way through them from one language to another."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from threading import Event
from typing import NamedTuple

from babel import Locale

from zhuyi.engines.loading import LoadedModel
from zhuyi.errors import ZhuyiError, require
from zhuyi.explorer.inspector import Inspector
from zhuyi.search.requests import SearchOptions
from zhuyi.search.shared import SharedBatch, SharingSearcher
from zhuyi.server.detection import Detector, Guess
from zhuyi.text.languages import base_language, match_language, same_language
from zhuyi.text.marked import MarkedText
from zhuyi.translation.pipeline import Pipeline
from zhuyi.translation.wording import Wording, Wordings

PIVOT = "en"
SURE = 50  # that a text is in a language which cannot be translated, before it is refused
NAMED_PAIRS = 12  # in a message
WEBLATE_PLACEHOLDER = re.compile(r"\[X\d+X\]")  # what it sends for %s, {name} and tags


class DetectedError(ZhuyiError):
    """The language that was detected is the cause."""

    def __init__(self, message: str, guess: Guess) -> None:
        super().__init__(message)
        self.guess = guess


class ServedModel:
    def __init__(
        self, model: LoadedModel, wordings: Mapping[tuple[str, str], Wording] | None = None
    ) -> None:
        self.description, self.wordings = model.description, wordings or {}
        self.batch, self.inspector = SharedBatch(model.scheduler), Inspector(model)


class Leg(NamedTuple):
    """One model's part of a route, with the languages as it names them."""

    model: ServedModel
    source: str
    target: str

    def pipeline(self, abandoned: Event, n_best: int = 1, split: bool = True) -> Pipeline:
        """For one client, whose sentences wait their turn in the batch that all clients share."""
        description, language = self.model.description.choose(self.source, self.target)
        return Pipeline(
            description,
            SharingSearcher(self.model.batch, abandoned),
            language,
            SearchOptions(max(SearchOptions.beam, n_best), n_best),
            split,
            [WEBLATE_PLACEHOLDER],
            wording=lambda target: self.model.wordings.get((self.source, target), Wording()),
        )


def language_name(code: str) -> str:
    """In English, with any script or region: Chinese (Traditional)."""
    english, tags = Locale("en"), code.replace("_", "-").split("-")[1:]
    parts = [
        english.scripts.get(tag.title()) or english.territories.get(tag.upper()) for tag in tags
    ]
    name = english.languages.get(base_language(code), code)
    return f"{name} ({', '.join(filter(None, parts))})" if any(parts) else name


def _directions(model: LoadedModel) -> list[tuple[str, str]]:
    task = model.description.task
    sources = task.sources or [task.source]
    several = len(sources) > 1
    return [(s, t) for s in sources for t in task.targets if not (several and s == t)]


class ServedModels:
    def __init__(self, models: Sequence[LoadedModel], wordings: Wordings | None = None) -> None:
        directions = list(dict.fromkeys(pair for model in models for pair in _directions(model)))
        shared = (wordings or Wordings()).shared_out(directions)
        self._legs: dict[str, dict[str, Leg]] = {source: {} for source, _ in directions}
        # A model made for one source is taken before one that reads many.
        for model in sorted(models, key=lambda model: bool(model.description.task.sources)):
            served = ServedModel(model, shared)
            for source, target in _directions(model):
                require(
                    target not in self._legs[source] or model.description.task.sources,
                    f"Two models translate {source} to {target}. Name only one.",
                )
                self._legs[source].setdefault(target, Leg(served, source, target))
        for _, target in directions:
            self._legs.setdefault(target, {})
        self.first_direction = directions[0]
        self._summary = ", ".join(f"{s} to {t}" for s, t in directions[:NAMED_PAIRS])
        if len(directions) > NAMED_PAIRS:
            self._summary += f" and {len(directions) - NAMED_PAIRS:,} more"
        self.detector = Detector(self._legs)
        self._route = lru_cache(4096)(self._find_route)

    def __str__(self) -> str:
        return self._summary

    @cached_property
    def targets(self) -> dict[str, list[str]]:
        """For every language, those that it can be translated into."""
        onward = {code: base_language(code) for code in self._legs.get(self._code(PIVOT), {})}
        targets = {}
        for source, legs in self._legs.items():
            own, reaches_pivot = base_language(source), match_language(PIVOT, legs)
            further = [code for code, base in onward.items() if reaches_pivot and base != own]
            targets[source] = list(dict.fromkeys([*legs, *further]))
        return targets

    def route(self, source: str, target: str) -> list[Leg]:
        """One leg, or two through English. None at all if both are the same loaded language."""
        legs = self._route(source, target)
        if legs is None:
            raise ZhuyiError(
                f"No model translates {source!r:.40} to {target!r:.40}. This server has: {self}."
            )
        return legs

    def guess_source(self, passages: Iterable[MarkedText], target: str) -> Guess:
        """The likeliest language. In doubt, as with a word or two, one that reaches `target`."""
        require(
            any(self._route(code, target) for code in self._legs),
            f"No model translates into {target!r:.40}. This server has: {self}.",
        )
        guesses = self.detector.rank(passages)
        if guesses[0].confidence >= SURE and self._route(guesses[0].language, target) is None:
            message = f"The text seems to be in {guesses[0].language!r}, and no model translates "
            raise DetectedError(
                f"{message}that to {target!r}. This server has: {self}.", guesses[0]
            )
        return next(guess for guess in guesses if self._route(guess.language, target) is not None)

    def _code(self, code: str) -> str:
        return match_language(code, self._legs) or ""

    def _find_route(self, source: str, target: str) -> list[Leg] | None:
        if direct := self._leg(source, target):
            return [direct]
        if self._code(source) and self._code(source) == self._code(target):
            return []
        first, second = self._leg(source, PIVOT), self._leg(PIVOT, target)
        apart = base_language(source) != base_language(target)
        return [first, second] if first and second and apart else None

    def _leg(self, source: str, target: str) -> Leg | None:
        exact = self._code(source)
        for code in sorted(self._legs, key=lambda code: code != exact):
            legs = self._legs[code]
            if same_language(source, code) and (found := match_language(target, legs)):
                return legs[found]
        return None
