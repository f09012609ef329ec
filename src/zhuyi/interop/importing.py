"""zhuyi import: a published checkpoint becomes a model folder."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from zhuyi.base.files import new_folder, require_empty
from zhuyi.errors import ZhuyiError, require
from zhuyi.interop import m2m100, marian, t5
from zhuyi.interop.checkpoint import Checkpoint
from zhuyi.interop.tensors import Stored
from zhuyi.languages import check_code
from zhuyi.store.cards import model_card
from zhuyi.store.description import Description, Task
from zhuyi.store.folder import save_model
from zhuyi.store.weights import Floats, weight_shapes

READERS = {"marian": marian.read, "t5": t5.read, "mt5": t5.read, "m2m_100": m2m100.read}


def import_model(
    name: str,
    out: Path,
    source: str | None = None,
    target: str | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> Task:
    """Convert a checkpoint into `out`. The two codes name its languages, or choose defaults."""
    require_empty(out)
    for code in filter(None, (source, target)):
        check_code(code)
    checkpoint = Checkpoint(name)
    kind = str(checkpoint.config.get("model_type"))
    require(
        kind in READERS,
        f"{name} is a model of type '{kind}'. Zhuyi runs Marian (OPUS-MT), T5 (with mT5, Flan-T5 "
        "and MADLAD-400) and M2M100 (with NLLB-200).",
    )
    licence = _licence(checkpoint)
    say(f"{'Fetching' if checkpoint.on_hub else 'Reading'} {name}. Its licence: {licence}.")
    description, weights = _read(checkpoint, kind)
    task = description.task.in_ordinary_codes().directed(source, target)
    description = replace(description, task=task)
    card = _card(checkpoint, kind, licence, description)
    with new_folder(out) as folder:
        save_model(folder, description, _Converted(name, weights), card)
    return task


def _read(checkpoint: Checkpoint, kind: str) -> tuple[Description, dict[str, Stored]]:
    name = checkpoint.name
    try:
        description, weights = READERS[kind](checkpoint)
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"it does not give {error}" if isinstance(error, KeyError) else error
        message = f"The configuration of {name} is not a whole {kind} one: {cause}."
        raise ZhuyiError(message) from error
    require(
        not checkpoint.tensors,
        f"{name} has tensors that {kind} has no place for, such as "
        f"{min(checkpoint.tensors, default='')}. Without them it would be another model.",
    )
    for key, shape in weight_shapes(description.config).items():
        fits = weights[key].shape == shape
        require(fits, f"In {name}, {key} does not match config.json's {shape}.")
    return description, weights


@dataclass(frozen=True)
class _Converted(Mapping[str, Floats]):
    """Converted tensors that are read on demand, so that memory holds only one."""

    name: str
    stored: dict[str, Stored]

    def __getitem__(self, key: str) -> Floats:
        tensor = self.stored[key].read()
        require(np.isfinite(tensor).all(), f"In {self.name}, {key} is not finite.")
        return tensor

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)


def _licence(checkpoint: Checkpoint) -> str:
    licence = checkpoint.licence()
    if licence is None:
        return "the source states none; find out before you share this"
    return f"{licence}, which allows no commercial use" if "-nc" in licence.lower() else licence


def _card(checkpoint: Checkpoint, kind: str, licence: str, description: Description) -> str:
    name = checkpoint.name if checkpoint.on_hub else Path(checkpoint.name).resolve().name
    facts = {
        "Source": f"`{name}`, a {kind} checkpoint",
        "Licence": licence,
        "Model": description.size,
        "Targets": ", ".join(description.task.targets),
    }
    return model_card(description.task, "imported into", facts)
