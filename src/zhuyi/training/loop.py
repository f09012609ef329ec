"""Steps, validations and checkpoints, until the budget is spent."""

import math
import time
from threading import Event

import numpy as np
import torch

from zhuyi.errors import ZhuyiError
from zhuyi.model import Transformer
from zhuyi.training.batches import Batches
from zhuyi.training.checkpoints import Checkpoints
from zhuyi.training.loss import summed_loss, validation_loss
from zhuyi.training.optimizers import Optimizer, learning_rate
from zhuyi.training.process import stop_requests
from zhuyi.training.progress import Progress, duration
from zhuyi.training.recipe import Recipe

MAX_SKIPPED_IN_A_ROW = 10
SAVE_INTERVAL = 600  # seconds; slow steps are saved this often, whatever save_every_steps says


class Loop:
    def __init__(
        self,
        model: Transformer,
        recipe: Recipe,
        batches: Batches,
        valid: Batches,
        checkpoints: Checkpoints,
        progress: Progress,
    ) -> None:
        self.model, self.recipe, self.batches, self.valid = model, recipe, batches, valid
        self.checkpoints, self.progress = checkpoints, progress
        self.optimizer = Optimizer(model, recipe)
        self.state = checkpoints.restore(model, self.optimizer, progress.say)
        self.total_steps = recipe.steps or math.ceil(recipe.epochs * batches.steps_per_epoch)
        self._total_seconds = self._origin = self._saved_at = 0.0
        self._skipped_in_a_row = 0
        self._unlogged: list[tuple[float, int, float]] = []  # each step's loss, tokens and seconds

    def run(self, overhead: float) -> None:
        """Of a budget in minutes, `overhead` seconds are left to the rest of the command."""
        state, recipe, budget = self.state, self.recipe, 60 * self.recipe.minutes
        self._total_seconds = max(budget - overhead, budget / 2)
        self._origin, self._saved_at = time.monotonic() - state.seconds, state.seconds
        self.model.train()
        with stop_requests() as stop:
            while self._spent() < 1 and self._step(stop):
                if state.step % recipe.validate_every_steps == 0:
                    self._validate()
                overdue = state.seconds - self._saved_at > SAVE_INTERVAL
                if state.step % recipe.save_every_steps == 0 or overdue:
                    self._save()
            if not stop.is_set() and state.step not in state.recent_steps:
                self._validate()
            self._save()
        if stop.is_set():
            self.progress.record("stop", step=state.step)
            self.progress.say(f"Stopped and saved at step {state.step}. The same command resumes.")
            raise KeyboardInterrupt

    def _spent(self, ahead: float = 0) -> float:
        """The share of the budget that is spent, `ahead` steps from now."""
        state = self.state
        if self.total_steps:
            return (state.step + ahead) / self.total_steps
        return state.seconds * (1 + ahead / max(state.step, 1)) / self._total_seconds

    def _step(self, stop: Event) -> bool:
        """One update. If told to stop part of the way, it changes nothing and returns False."""
        state, recipe, started = self.state, self.recipe, time.monotonic()
        torch.manual_seed(
            int(np.random.SeedSequence([recipe.seed, state.step]).generate_state(1)[0])
        )
        update = self.batches.update(state.step)
        tokens, losses = sum(len(batch.labels) for batch in update), []
        self.model.zero_grad()
        for batch in update:
            if stop.is_set():
                return False
            loss = summed_loss(self.model, batch, recipe.label_smoothing) / tokens
            loss.backward()
            losses.append(loss.detach())

        parameters = list(self.model.parameters())
        norm = torch.nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None])
        rate = learning_rate(recipe, state.step + 1, self._spent(0.5))
        if norm.isfinite():
            if recipe.clip_norm:
                torch.nn.utils.clip_grads_with_norm_(parameters, recipe.clip_norm, norm)
            self.optimizer.step(rate)
            self._skipped_in_a_row = 0
        else:
            self._skip()
        state.step, state.tokens = state.step + 1, state.tokens + tokens
        state.seconds = time.monotonic() - self._origin
        self._unlogged.append((float(sum(losses)), tokens, time.monotonic() - started))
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
        epoch = state.step / self.batches.steps_per_epoch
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
        state, loss = self.state, validation_loss(self.model, self.valid)
        if not math.isfinite(loss):
            raise _diverged(f"the validation loss is {loss}")
        if not state.best_step or loss < state.best_loss:
            state.best_step, state.best_loss = state.step, loss
        state.recent_steps = [*state.recent_steps, state.step][-self.recipe.average_checkpoints :]
        self.checkpoints.save_snapshot(state, self.model)
        self.progress.record("validate", step=state.step, loss=loss)
        self.progress.say(f"Step {state.step}: validation loss {loss:.3f}")

    def _save(self) -> None:
        if not self._skipped_in_a_row:  # otherwise these weights may be what is wrong
            self.checkpoints.save(self.state, self.model, self.optimizer)
            self._saved_at = self.state.seconds


def _diverged(sign: str) -> ZhuyiError:
    cure = "Any earlier checkpoint is kept. Start a new run with a lower learning_rate."
    return ZhuyiError(f"Training diverged: {sign}. {cure}")
