"""Choosing the weights that a run ends with, and describing the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from zhuyi.corpus.pairs import Pair
from zhuyi.engines.loading import load_model
from zhuyi.evaluation import Scores, corpus_scores
from zhuyi.search.requests import SearchOptions
from zhuyi.store.folder import WEIGHTS, save_weights
from zhuyi.store.weights import Floats
from zhuyi.training.checkpoints import State
from zhuyi.translation.fallbacks import FALLBACKS, constrain_search
from zhuyi.translation.pipeline import Pipeline

MAX_JUDGED = 500  # validation pairs that are translated
MIN_JUDGED = 50  # with fewer, a difference in chrF is chance


@dataclass(frozen=True)
class Judge:
    """Scores candidate weights by translating validation pairs with them."""

    folder: Path  # a model folder but for its weights
    pairs: Sequence[Pair]
    threads: int
    device: str

    def scores(self, weights: Mapping[str, Floats]) -> Scores:
        """Return the scores of greedy translations of the validation sources."""
        save_weights(self.folder, weights)
        description, _, scheduler = load_model(
            self.folder, threads=self.threads, device=self.device, screened=False
        )
        (self.folder / WEIGHTS).unlink()
        language = description.task.target
        # A poor model would need a constrained search for most sentences, at ten times the cost.
        quick = [fallback for fallback in FALLBACKS if fallback is not constrain_search]
        pipeline = Pipeline(
            description, scheduler, language, SearchOptions(beam=1), fallbacks=quick
        )
        outputs = [result.text for result in pipeline.stream(p.source for p in self.pairs)]
        return corpus_scores(outputs, [pair.target for pair in self.pairs], language)


@dataclass(frozen=True)
class Outcome:
    steps: list[int]  # whose weights are averaged
    scores: Scores

    def __str__(self) -> str:
        if len(self.steps) == 1:
            return f"the weights of step {self.steps[0]:,}"
        return f"the average of {len(self.steps)} checkpoints up to step {self.steps[-1]:,}"


def choose_weights(
    state: State, weights_of: Callable[[list[int]], Mapping[str, Floats]], judge: Judge
) -> Outcome:
    """Choose the mean of the last checkpoints, unless the lowest-loss one translates better.

    Loss alone would not do: on a small corpus it turns up long before translations stop improving.
    """
    choices = [state.recent_steps]
    if [state.best_step] not in choices and len(judge.pairs) >= MIN_JUDGED:
        choices.append([state.best_step])
    outcomes = [Outcome(steps, judge.scores(weights_of(steps))) for steps in choices]
    return max(outcomes, key=lambda outcome: outcome.scores.chrf)


def summary(scores: Scores) -> str:
    return f"BLEU {scores.bleu:.1f}, chrF {scores.chrf:.1f} (greedy, {scores.sentences:,} pairs)"
