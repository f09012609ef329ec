"""The loaded models by language, and telling which of those languages a text is in."""

from collections.abc import Mapping, Sequence
from threading import Event
from typing import Any, NamedTuple

from babel import Locale
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from zhuyi.engines.loading import LoadedModel
from zhuyi.errors import ZhuyiError, require
from zhuyi.explorer.inspector import Inspector
from zhuyi.search.requests import SearchOptions
from zhuyi.search.shared import SharedBatch, SharingSearcher
from zhuyi.text.languages import base_language, match_language
from zhuyi.translation.pipeline import Pipeline
from zhuyi.translation.wording import Wording, Wordings

DETECTED = 1000  # characters, from the start of a text
SURE = 75


class Guess(NamedTuple):
    language: str
    confidence: float  # from 0 to 100


class ServedModel:
    def __init__(
        self, model: LoadedModel, wordings: Mapping[tuple[str, str], Wording] | None = None
    ) -> None:
        self._wordings = wordings or {}
        self._description, self._batch = model.description, SharedBatch(model.scheduler)
        self.inspector = Inspector(model)

    def _wording(self, target: str) -> Wording:
        return self._wordings.get((self._description.task.source, target), Wording())

    def pipeline(self, language: str, n_best: int, abandoned: Event) -> Pipeline:
        """For one client, whose sentences wait their turn in the batch that all clients share."""
        options = SearchOptions(max(SearchOptions.beam, n_best), n_best)
        searcher = SharingSearcher(self._batch, abandoned)
        return Pipeline(self._description, searcher, language, options, wording=self._wording)


class ServedModels:
    def __init__(self, models: Sequence[LoadedModel], wordings: Wordings | None = None) -> None:
        tasks = [model.description.task for model in models]
        directions = [(task.source, target) for task in tasks for target in task.targets]
        shared = (wordings or Wordings()).shared_out(directions)
        self._pairs: dict[str, dict[str, ServedModel]] = {}  # by source, then target
        for model, task in zip(models, tasks, strict=True):
            served = ServedModel(model, shared)
            targets = self._pairs.setdefault(task.source, {})
            for target in task.targets:
                require(
                    target not in targets,
                    f"Two models translate {task.source} to {target}. Name only one.",
                )
                targets[target] = served
        for target in [target for targets in self._pairs.values() for target in targets]:
            self._pairs.setdefault(target, {})
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
        known = {base_language(code) for code in self._pairs} & set(self._identifier.labels)
        self._identifier.set_languages(known or None)

    def __str__(self) -> str:
        return ", ".join(f"{s} to {t}" for s, targets in self._pairs.items() for t in targets)

    def languages(self) -> list[dict[str, Any]]:
        names = Locale("en").languages
        return [
            {"code": code, "name": names.get(base_language(code), code), "targets": list(targets)}
            for code, targets in self._pairs.items()
        ]

    def detect(self, text: str) -> list[Guess]:
        """Best first. A language that the identifier does not know has no confidence."""
        chances = dict(self._identifier.rank(text[:DETECTED]))
        guesses = [Guess(c, round(100 * chances.get(base_language(c), 0), 1)) for c in self._pairs]
        return sorted(guesses, key=lambda guess: -guess.confidence)

    def guess_source(self, text: str, target: str) -> Guess:
        """The likeliest language. In doubt, as with a word or two, one that reaches `target`."""
        sources = [code for code, targets in self._pairs.items() if match_language(target, targets)]
        require(sources, f"No model translates into {target!r:.40}. This server has: {self}.")
        guesses = self.detect(text)
        return next(g for g in guesses if g.language in sources or g.confidence >= SURE)

    def route(self, source: str, target: str) -> tuple[ServedModel, str] | None:
        """The model and its name for the target. None if both are the same loaded language."""
        exact = match_language(source, self._pairs)
        for code in sorted(self._pairs, key=lambda code: code != exact):
            if match_language(source, [code]) and (to := match_language(target, self._pairs[code])):
                return self._pairs[code][to], to
        if exact and exact == match_language(target, self._pairs):
            return None
        raise ZhuyiError(
            f"No model translates {source!r:.40} to {target!r:.40}. This server has: {self}."
        )
