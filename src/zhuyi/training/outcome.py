"""Choosing the weights that a run ends with, and describing the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from zhuyi.corpus.pairs import Pair
from zhuyi.evaluation import Scores, corpus_scores
from zhuyi.store.folder import WEIGHTS, save_weights
from zhuyi.store.weights import Floats
from zhuyi.training.checkpoints import Checkpoints, State
from zhuyi.translator import Translator

MAX_JUDGED = 500  # validation pairs that are translated
MIN_JUDGED = 50  # with fewer, a difference in chrF is chance


@dataclass(frozen=True)
class Judge:
    """Scores weights by greedy translation of validation pairs."""

    folder: Path  # a model folder but for its weights
    pairs: Sequence[Pair]
    threads: int
    device: str

    def scores(self, weights: Mapping[str, Floats]) -> Scores:
        save_weights(self.folder, weights)
        translator = Translator(self.folder, threads=self.threads, device=self.device)
        (self.folder / WEIGHTS).unlink()
        pairs = self.pairs
        outputs = [t.text for t in translator.stream([pair.source for pair in pairs], beam=1)]
        return corpus_scores(outputs, [pair.target for pair in pairs], translator.targets[0])


@dataclass(frozen=True)
class Outcome:
    steps: list[int]  # whose weights are averaged
    scores: Scores

    def __str__(self) -> str:
        if len(self.steps) == 1:
            return f"the weights of step {self.steps[0]:,}"
        return f"the average of {len(self.steps)} checkpoints up to step {self.steps[-1]:,}"


def choose_weights(state: State, checkpoints: Checkpoints, judge: Judge) -> Outcome:
    """The average of the last checkpoints, unless the one with the lowest loss translates better.

    Loss alone would not do: on a small corpus it turns up long before translations stop improving.
    """
    choices = [state.recent_steps]
    if [state.best_step] not in choices and len(judge.pairs) >= MIN_JUDGED:
        choices.append([state.best_step])
    outcomes = [Outcome(steps, judge.scores(checkpoints.average(steps))) for steps in choices]
    return max(outcomes, key=lambda outcome: outcome.scores.chrf)


def summary(scores: Scores) -> str:
    return f"BLEU {scores.bleu:.1f}, chrF {scores.chrf:.1f} (greedy, {scores.sentences:,} pairs)"
