"""Saving and restoring a run's state, and the weights that it may end with."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch

from zhuyi.base.files import write_whole
from zhuyi.errors import DamagedModelError, ZhuyiError, require
from zhuyi.model import Transformer
from zhuyi.store.checksums import read_checked, serialize
from zhuyi.store.parameters import set_weights, weights_of
from zhuyi.store.weights import Floats
from zhuyi.training.gradients.optimizers import Optimizer


@dataclass
class State:
    """A run's counters. No random state is saved: batches and dropout follow from the step."""

    step: int = 0
    tokens: int = 0
    seconds: float = 0.0
    skipped: int = 0
    best_step: int = 0  # 0 until the first validation
    best_loss: float = 0.0
    recent_steps: list[int] = field(default_factory=list)  # the validations to average

    @property
    def snapshots(self) -> set[int]:
        return {self.best_step, *self.recent_steps} - {0}


class Checkpoints:
    """A run's two newest checkpoints, and the snapshots of validated weights that they name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kept: dict[int, set[int]] = {}  # each kept checkpoint's step, with its snapshots

    def _path(self, kind: str, step: int) -> Path:
        return self._folder / f"{kind}-{step}.safetensors"

    def _steps(self, kind: str) -> list[int]:
        paths = self._folder.glob(f"{kind}-*.safetensors")
        names = [path.stem.removeprefix(f"{kind}-") for path in paths]
        return sorted(int(name) for name in names if name.isdecimal())

    def save(self, state: State, model: Transformer, optimizer: Optimizer) -> None:
        if state.step in self._kept:
            return
        tensors = {f"weights/{name}": p.detach() for name, p in model.named_parameters()}
        tensors |= optimizer.state()
        arrays = {name: x.cpu().numpy() for name, x in tensors.items()}
        content = serialize(arrays, state=json.dumps(asdict(state)))
        write_whole(self._path("checkpoint", state.step), content)
        self._kept = dict([*self._kept.items()][-1:]) | {state.step: state.snapshots}
        self._prune("checkpoint", set(self._kept))
        self._prune("weights", set().union(*self._kept.values()))

    def _prune(self, kind: str, keep: set[int]) -> None:
        for step in set(self._steps(kind)) - keep:
            self._path(kind, step).unlink()

    def restore(
        self, model: Transformer, optimizer: Optimizer, say: Callable[[str], None]
    ) -> State:
        steps = self._steps("checkpoint")
        for step in reversed(steps):
            path = self._path("checkpoint", step)
            try:
                tensors, metadata = read_checked(path)
            except DamagedModelError as error:
                say(f"Passing over {path}, which is damaged: {error}")
                continue
            state = State(**json.loads(metadata["state"]))
            set_weights(model, lambda name: tensors.pop(f"weights/{name}"))  # noqa: B023
            optimizer.restore({name: torch.from_numpy(x) for name, x in tensors.items()})
            self._kept = {state.step: state.snapshots}
            return state
        require(not steps, f"No checkpoint in {self._folder} is whole. Delete them to start again.")
        return State()

    def save_snapshot(self, state: State, model: Transformer) -> None:
        write_whole(self._path("weights", state.step), serialize(weights_of(model)))
        self._prune("weights", state.snapshots.union(*self._kept.values()))

    def average(self, steps: Sequence[int]) -> dict[str, Floats]:
        """Return the mean of the snapshots of these steps (§6.1)."""
        sums: dict[str, np.ndarray] = {}
        for step in steps:
            path = self._path("weights", step)
            try:
                weights, _ = read_checked(path)
            except DamagedModelError as error:
                message = f"{path} is damaged: {error}. Restore it, or train anew."
                raise ZhuyiError(message) from error
            for name, weight in weights.items():
                sums[name] = sums.get(name, 0) + weight.astype(np.float64)
        return {name: (total / len(steps)).astype(np.float32) for name, total in sums.items()}
