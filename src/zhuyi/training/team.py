"""The processes that train one model together under torchrun, or the one that does it alone."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from zhuyi.errors import ZhuyiError

T = TypeVar("T")

# A process that dies closes its connections, and under Gloo the others know at once. These are for
# NCCL, and for a machine that only falls silent.
STEP_TIMEOUT, PREPARATION_TIMEOUT = timedelta(minutes=10), timedelta(hours=24)


class Team:
    """The processes of a data-parallel run. Each computes the gradient of part of a batch."""

    def __init__(self, rank: int = 0, size: int = 1, patient: Any = None) -> None:
        self.rank, self.size, self.leads, self._patient = rank, size, rank == 0, patient

    def from_leader(self, work: Callable[[], T]) -> T:
        """Run `work` in the first process, and give every process its result or its error."""
        if self.size == 1:
            return work()
        message: list[Any] = [None, None]
        try:
            if self.leads:
                message[0] = work()
        except BaseException as error:
            message[1] = str(error) or "it was interrupted."
            raise
        finally:
            with _together():
                distributed.broadcast_object_list(message, 0, self._patient)
        if message[1] is not None:
            raise ZhuyiError(f"The first process stopped: {message[1]}")
        return message[0]

    def add_up(self, tensor: Tensor) -> None:
        if self.size > 1:
            with _together():
                distributed.all_reduce(tensor)

    def totals(self, values: Sequence[float]) -> list[float]:
        """Return the sum of each value over all processes, so that they all decide alike."""
        tensor = torch.tensor(values, dtype=torch.float64)
        self.add_up(tensor)
        return tensor.tolist()

    def follow_leader(self, tensor: Tensor) -> None:
        if self.size > 1:
            with _together():
                distributed.broadcast(tensor, 0)


def local_place() -> tuple[int, int]:
    """Return this process's rank on its machine, and the number of processes there."""
    return int(os.environ.get("LOCAL_RANK", 0)), int(os.environ.get("LOCAL_WORLD_SIZE", 1))


@contextmanager
def joined(device: torch.device) -> Iterator[Team]:
    """Yield torchrun's team, or a team of one. WORLD_SIZE alone may be a job scheduler's."""
    if "LOCAL_RANK" not in os.environ or int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team()
        return
    with _together():
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=STEP_TIMEOUT)
        patient = distributed.new_group(backend="gloo", timeout=PREPARATION_TIMEOUT)
    try:
        yield Team(distributed.get_rank(), distributed.get_world_size(), patient)
    finally:
        distributed.destroy_process_group()


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise ZhuyiError(
            f"Lost contact with another process of this run ({cause}). "
            "The same commands resume from the last checkpoint."
        ) from error
