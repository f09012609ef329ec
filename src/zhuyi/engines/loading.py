"""A model folder, opened and ready to search with."""

import os
from dataclasses import replace
from typing import NamedTuple

from zhuyi.base.checks import check_value
from zhuyi.base.hardware import thread_count
from zhuyi.base.processes import keep_pytorch_forkable
from zhuyi.engines.backends import load_scheduler
from zhuyi.errors import require
from zhuyi.interop.fetching import fetch_model
from zhuyi.search.scheduler import Scheduler
from zhuyi.store.description import Description
from zhuyi.store.folder import open_model
from zhuyi.store.weights import WeightFile


class LoadedModel(NamedTuple):
    description: Description
    weights: WeightFile
    scheduler: Scheduler


def load_model(
    model: str | os.PathLike[str],
    *,
    precision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    batch_size: int | None = None,
) -> LoadedModel:
    """Load a model, with `Translator`'s arguments."""
    if batch_size is not None:
        batch_size = check_value("batch_size", batch_size, int)
        require(batch_size >= 1, f"batch_size must be at least 1, not {batch_size}.")
    keep_pytorch_forkable()  # whatever the engine: inspecting always uses PyTorch
    description, weights = open_model(fetch_model(model))
    scheduler = load_scheduler(
        description, weights, precision, device and str(device), thread_count(threads)
    )
    return LoadedModel(description, weights, replace(scheduler, batch_size=batch_size))
