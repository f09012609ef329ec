"""The loaded models give a route from one language to another, directly or through English."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from threading import Event
from typing import NamedTuple

from babel import Locale

from zhuyi.engines.loading import LoadedModel
from zhuyi.errors import ZhuyiError, require
from zhuyi.explorer.inspector import Inspector
from zhuyi.languages import base_language, match_language, same_language
from zhuyi.languages.chinese import TRADITIONAL, conversion
from zhuyi.search.requests import SearchOptions
from zhuyi.search.shared import SharedBatch, SharingSearcher
from zhuyi.server.detection import Detector, Guess
from zhuyi.text.coded import CodedText
from zhuyi.translation.pipeline import Pipeline
from zhuyi.translation.resources import Direction, GivenResources, Resources

PIVOT = "en"
SURE = 50  # that a text is in a language which cannot be translated, before it is refused
NAMED_PAIRS = 12  # in a message
WEBLATE_PLACEHOLDER = re.compile(r"\[X\d+X\]")  # what it sends for %s, {name} and tags
_VARIETIES = {"tw": "zh-TW", "hk": "zh-HK", "mo": "zh-HK"}


class DetectedError(ZhuyiError):
    """A request failed because of the language that was detected."""

    def __init__(self, message: str, guess: Guess) -> None:
        super().__init__(message)
        self.guess = guess


class ServedModel:
    def __init__(
        self, model: LoadedModel, resources: Mapping[Direction, GivenResources] | None = None
    ) -> None:
        self.description, self._resources = model.description, resources or {}
        self.batch, self.inspector = SharedBatch(model.scheduler), Inspector(model)

    def resources(self, source: str, target: str) -> Resources:
        own = self._resources.get((source, target))
        given = own or self._resources.get((_script(source), _script(target)))
        return given.read(_variety(source), _variety(target)) if given else Resources()


class Leg(NamedTuple):
    """A leg is one model's part of a route, with the languages as it names them."""

    model: ServedModel
    source: str
    target: str

    def pipeline(self, abandoned: Event, n_best: int = 1, split: bool = True) -> Pipeline:
        """Return one client's pipeline, whose sentences wait their turn in the shared batch."""
        description, language = self.model.description.choose(self.source, self.target)
        return Pipeline(
            description,
            SharingSearcher(self.model.batch, abandoned),
            language,
            SearchOptions(max(SearchOptions.beam, n_best), n_best),
            split,
            [WEBLATE_PLACEHOLDER],
            partial(self.model.resources, self.source),
        )


def language_name(code: str) -> str:
    """Return the name in English, with any script or region: Chinese (Traditional)."""
    english, tags = Locale("en"), code.replace("_", "-").split("-")[1:]
    parts = [
        english.scripts.get(tag.title()) or english.territories.get(tag.upper()) for tag in tags
    ]
    name = english.languages.get(base_language(code), code)
    return f"{name} ({', '.join(filter(None, parts))})" if any(parts) else name


def _script(code: str) -> str:
    """Return the code, or one code for all regions of Traditional Chinese."""
    return TRADITIONAL if same_language(code, TRADITIONAL) else code


def _variety(code: str) -> str:
    """Return the code, or one of three for Traditional Chinese, which are converted differently."""
    tags = re.split("[-_.]", code.lower()) if _script(code) == TRADITIONAL else []
    return next((_VARIETIES[tag] for tag in tags if tag in _VARIETIES), _script(code))


def _own_directions(model: LoadedModel) -> list[Direction]:
    return model.description.task.pairs


def _converted_directions(model: LoadedModel) -> list[Direction]:
    """Return the model's directions with the other script of Chinese too, on either side."""

    def both(code: str) -> list[str]:
        return [code, *(other for other in ("zh", TRADITIONAL) if conversion(other, [code]))]

    apart = [pair for pair in _own_directions(model) if len({*map(base_language, pair)}) == 2]
    scripts = {code: both(code) for code in {code for pair in apart for code in pair}}
    return [(s, t) for source, target in apart for s in scripts[source] for t in scripts[target]]


def _choose_models(models: Sequence[LoadedModel]) -> dict[Direction, int]:
    """Map each direction to the place of the model that was most nearly made for it."""
    chosen: dict[Direction, int] = {}
    for place, model in enumerate(models):
        for source, target in () if model.description.task.sources else _own_directions(model):
            require(
                chosen.setdefault((source, target), place) == place,
                f"Two models translate {source} to {target}. Name only one.",
            )
    for directions_of in _own_directions, _converted_directions:
        for place, model in enumerate(models):
            chosen = dict.fromkeys(directions_of(model), place) | chosen
    in_order = (pair for model in models for pair in _own_directions(model))
    return {pair: chosen[pair] for pair in in_order} | chosen


class ServedModels:
    def __init__(
        self, models: Sequence[LoadedModel], resources: GivenResources | None = None
    ) -> None:
        chosen = _choose_models(models)
        directions = list(chosen)
        shared = (resources or GivenResources()).shared_out(directions)
        served = [ServedModel(model, shared) for model in models]
        self._legs: dict[str, dict[str, Leg]] = {}  # by source, then target
        for (source, target), place in chosen.items():
            self._legs.setdefault(source, {})[target] = Leg(served[place], source, target)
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
        """Map every language to those that it can be translated into."""
        onward = {code: base_language(code) for code in self._legs.get(self._code(PIVOT), {})}
        targets = {}
        for source, legs in self._legs.items():
            own, reaches_pivot = base_language(source), match_language(PIVOT, legs)
            further = [code for code, base in onward.items() if reaches_pivot and base != own]
            scripts = [code for code in self._legs if own == "zh" and conversion(code, [source])]
            targets[source] = list(dict.fromkeys([*legs, *further, *scripts]))
        return targets

    def route(self, source: str, target: str) -> list[Leg]:
        """Return one leg, two through English, or [] within one loaded language in any script."""
        legs = self._route(source, target)
        if legs is None:
            raise ZhuyiError(
                f"No model translates {source!r:.40} to {target!r:.40}. This server has: {self}."
            )
        return legs

    def guess_source(self, texts: Iterable[CodedText], target: str) -> Guess:
        """Return the likeliest language or, in doubt, the likeliest that reaches `target`."""
        require(
            any(self._route(code, target) for code in self._legs),
            f"No model translates into {target!r:.40}. This server has: {self}.",
        )
        guesses = self.detector.rank(texts)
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
        loaded = self._code(source), self._code(target)
        if all(loaded) and (loaded[0] == loaded[1] or conversion(target, [source])):
            return []
        first, second = self._leg(source, PIVOT), self._leg(PIVOT, target)
        apart = base_language(source) != base_language(target)
        return [first, second] if first and second and apart else None

    def _leg(self, source: str, target: str) -> Leg | None:
        exact = self._code(source)
        for code in sorted(self._legs, key=lambda code: code != exact):
            legs = self._legs[code]
            if same_language(source, code) and (found := match_language(target, legs)):
                # The region that was asked for decides how Traditional Chinese is converted.
                reads, writes = legs[found].model.description.task.other_scripts(source, target)
                return Leg(
                    legs[found].model, source if reads else code, target if writes else found
                )
        return None
