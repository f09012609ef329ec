"""Choosing the weights that a run ends with, and describing the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from zhuyi.corpus.pairs import Pair
from zhuyi.engines.loading import load_model
from zhuyi.evaluation import Scores, corpus_scores
from zhuyi.search.requests import SearchOptions
from zhuyi.store.description import Direction
from zhuyi.store.folder import WEIGHTS, save_weights
from zhuyi.store.weights import Floats
from zhuyi.training.checkpoints import State
from zhuyi.translation.fallbacks import FALLBACKS, constrain_search
from zhuyi.translation.pipeline import Pipeline

MAX_JUDGED = 500  # validation pairs that are translated, in each direction
MIN_JUDGED = 50  # with fewer, a difference in chrF is chance

ScoresByDirection = dict[Direction, Scores]


@dataclass(frozen=True)
class Judge:
    """Scores candidate weights by translating validation pairs with them."""

    folder: Path  # a model folder but for its weights
    pairs: Mapping[Direction, Sequence[Pair]]
    threads: int
    device: str

    @property
    def has_enough(self) -> bool:
        return sum(map(len, self.pairs.values())) >= MIN_JUDGED

    def scores(self, weights: Mapping[str, Floats]) -> ScoresByDirection:
        """Return the scores of greedy translations of the validation sources."""
        save_weights(self.folder, weights)
        description, _, scheduler = load_model(
            self.folder, threads=self.threads, device=self.device
        )
        (self.folder / WEIGHTS).unlink()
        # A poor model would need a constrained search for most sentences, at ten times the cost.
        quick = [fallback for fallback in FALLBACKS if fallback is not constrain_search]
        scores, greedy = {}, SearchOptions(beam=1, exact=True)  # so no screen is fitted
        for direction, pairs in self.pairs.items():
            chosen, language = description.choose(*direction)
            pipeline = Pipeline(chosen, scheduler, language, greedy, fallbacks=quick)
            outputs = [result.text for result in pipeline.stream(pair.source for pair in pairs)]
            scores[direction] = corpus_scores(outputs, [pair.target for pair in pairs], language)
        return scores


@dataclass(frozen=True)
class Outcome:
    steps: list[int]  # whose weights are averaged
    scores: ScoresByDirection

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
    if [state.best_step] not in choices and judge.has_enough:
        choices.append([state.best_step])
    outcomes = [Outcome(steps, judge.scores(weights_of(steps))) for steps in choices]
    return max(outcomes, key=lambda outcome: overall(outcome.scores).chrf)


def overall(scores: ScoresByDirection) -> Scores:
    """Return the mean of the directions' scores, with the first one's signatures."""
    each = list(scores.values())
    bleu, chrf = fmean(s.bleu for s in each), fmean(s.chrf for s in each)
    return replace(each[0], bleu=bleu, chrf=chrf, sentences=sum(s.sentences for s in each))


def summary(scores: ScoresByDirection) -> str:
    return "; ".join(
        f"{source} to {target}: " * (len(scores) > 1)
        + f"BLEU {s.bleu:.1f}, chrF {s.chrf:.1f} (greedy, {s.sentences:,} pairs)"
        for (source, target), s in scores.items()
    )
