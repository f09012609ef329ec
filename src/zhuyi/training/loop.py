"""The training loop steps, validates and saves until the budget is spent."""

import math
import time
from threading import Event

import numpy as np

from zhuyi.errors import ZhuyiError, require
from zhuyi.training.checkpoints import Checkpoints
from zhuyi.training.gradients.optimizers import learning_rate
from zhuyi.training.learner import Learner
from zhuyi.training.process import stop_requests
from zhuyi.training.progress import Progress, duration

MAX_SKIPPED_IN_A_ROW = 10
SAVE_INTERVAL = 600  # seconds; slow steps are saved this often, whatever save_every_steps says
FINISHING_SECONDS = 2  # to choose the weights, save them and exit, besides translating


class Loop:
    """The loop that every process runs. Each decision uses sums over all, so they agree."""

    def __init__(self, learner: Learner, checkpoints: Checkpoints, progress: Progress) -> None:
        self.learner, self.checkpoints, self.progress = learner, checkpoints, progress
        self.recipe, self._team = learner.recipe, learner.team
        self.state = checkpoints.restore(learner.model, learner.optimizer, progress.say)
        self._saved_step = self.state.step
        require(
            self._team.from_leader(lambda: self.state.step) == self.state.step,
            "The processes see different checkpoints. Start again once the disk has settled.",
        )
        self._team.follow_leader(learner.step.flat.weights)
        self._epoch = learner.batches.steps_per_epoch
        self.total_steps = self.recipe.steps or math.ceil(self.recipe.epochs * self._epoch)
        self._total_seconds = self._origin = self._saved_at = 0.0
        self._skipped_in_a_row, self._stopping = 0, False
        self._unlogged: list[tuple[float, int, float]] = []  # each step's loss, tokens and seconds

    def run(self, overhead: float) -> None:
        """Train to the end. `overhead` is the seconds of a budget already spent on preparing."""
        state, recipe, budget = self.state, self.recipe, 60 * self.recipe.minutes
        [overhead] = self._team.totals([overhead * self._team.leads])
        self._total_seconds = max(budget - overhead - FINISHING_SECONDS, budget / 4)
        if budget and overhead > 0.75 * budget:
            self.progress.say(
                f"Preparing took {duration(overhead)}, so the run will pass its budget. "
                "With --cache, the next one need not prepare again."
            )
        self._origin, self._saved_at = time.monotonic() - state.seconds, state.seconds
        with stop_requests() as stop:
            while not self._stopping and self._spent() < 1 and self._step(stop):
                if state.step % recipe.validate_every_steps == 0:
                    self._validate()
                overdue = state.seconds - self._saved_at > SAVE_INTERVAL
                if state.step % recipe.save_every_steps == 0 or overdue:
                    self._save()
            if not self._stopping and state.step not in state.recent_steps:
                self._validate()
            self._save()
        if self._team.totals([stop.is_set()])[0]:
            self.progress.record("stop", step=state.step)
            self.progress.say(
                f"Stopped and saved at step {self._saved_step}. The same command resumes."
            )
            raise KeyboardInterrupt

    def _spent(self, ahead: float = 0) -> float:
        """Return the share of the budget that will be spent `ahead` steps from now."""
        state = self.state
        if self.total_steps:
            return (state.step + ahead) / self.total_steps
        # The last validation and translations take about as long as training on as many tokens.
        ending = state.seconds * self.learner.valid_tokens / max(state.tokens, 1)
        seconds = max(self._total_seconds - ending, self._total_seconds / 2)
        return state.seconds * (1 + ahead / max(state.step, 1)) / seconds

    def _step(self, stop: Event) -> bool:
        """Make one update. If told to stop part of the way, change nothing and return False."""
        state, started, spent = self.state, time.monotonic(), self._spent(0.5)
        rate = learning_rate(self.recipe, state.step + 1, spent)
        update = self.learner.update(state.step, spent, rate, stop)
        seconds = (time.monotonic() - self._origin) * self._team.leads
        loss, abandoned, stopping, seconds = self._team.totals(
            [update.loss, update.abandoned, stop.is_set(), seconds]
        )
        self._stopping = bool(stopping)
        if abandoned:
            return False
        if update.finite:
            self._skipped_in_a_row = 0
        else:
            self._skip()
        state.step, state.seconds = state.step + 1, seconds
        state.tokens += update.tokens
        self._unlogged.append((loss / update.tokens, update.tokens, time.monotonic() - started))
        self._report(rate)
        return True

    def _skip(self) -> None:
        state = self.state
        state.skipped, self._skipped_in_a_row = state.skipped + 1, self._skipped_in_a_row + 1
        self.progress.record("skip", step=state.step + 1)
        self.progress.say(f"Skipped step {state.step + 1}: its gradient is not finite.")
        if self._skipped_in_a_row == MAX_SKIPPED_IN_A_ROW:
            raise _diverged(f"{MAX_SKIPPED_IN_A_ROW} gradients in a row were not finite")

    def _report(self, rate: float) -> None:
        state, spent = self.state, min(self._spent(), 1)
        losses, tokens, seconds = np.array(self._unlogged).T
        loss, speed = float(np.average(losses, weights=tokens)), float(tokens.sum() / seconds.sum())
        epoch = state.step / self._epoch
        self.progress.show(
            f"{spent:4.0%}  step {state.step}  epoch {epoch:.1f}  loss {loss:.2f}  "
            f"{speed:,.0f} tokens/s  {duration(state.seconds * (1 - spent) / spent)} left"
        )
        if state.step % self.recipe.log_every_steps == 0 or spent == 1:
            self._unlogged.clear()
            self.progress.record(
                "train",
                step=state.step,
                epoch=epoch,
                loss=loss,
                learning_rate=rate,
                tokens=state.tokens,
                tokens_per_second=speed,
                seconds=state.seconds,
            )

    def _validate(self) -> None:
        state, loss = self.state, self.learner.validation_loss()
        if not math.isfinite(loss):
            raise _diverged(f"the validation loss is {loss}")
        if not state.best_step or loss < state.best_loss:
            state.best_step, state.best_loss = state.step, loss
        state.recent_steps = [*state.recent_steps, state.step][-self.recipe.average_checkpoints :]
        if self._team.leads:
            self.checkpoints.save_snapshot(state, self.learner.model)
        self.progress.record("validate", step=state.step, loss=loss)
        self.progress.say(f"Step {state.step}: validation loss {loss:.3f}")
        self.progress.draw()

    def _save(self) -> None:
        if not self._skipped_in_a_row:  # otherwise these weights may be what is wrong
            if self._team.leads:
                self.checkpoints.save(self.state, self.learner.model, self.learner.optimizer)
            self._saved_at, self._saved_step = self.state.seconds, self.state.step


def _diverged(sign: str) -> ZhuyiError:
    cure = "Any earlier checkpoint is kept. Start a new run with a lower learning_rate."
    return ZhuyiError(f"Training diverged: {sign}. {cure}")
