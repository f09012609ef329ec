"""zhuyi import: a published checkpoint becomes a model folder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from zhuyi.base.files import new_folder, require_empty
from zhuyi.errors import ZhuyiError, require
from zhuyi.interop import marian, t5
from zhuyi.interop.checkpoint import Checkpoint
from zhuyi.store.cards import model_card
from zhuyi.store.description import Description, Task
from zhuyi.store.folder import save_model
from zhuyi.store.weights import weight_shapes
from zhuyi.text.languages import check_code

READERS = {"marian": marian.read, "t5": t5.read}


def import_model(
    name: str, out: Path, source: str | None = None, target: str | None = None
) -> Task:
    """`source` and `target` name the languages, or choose the default among several targets."""
    require_empty(out)
    for code in filter(None, (source, target)):
        check_code(code)
    checkpoint = Checkpoint(name)
    kind = str(checkpoint.config.get("model_type"))
    require(kind in READERS, f"{name} is a model of type '{kind}'. Zhuyi imports Marian and T5.")
    try:
        description, weights = READERS[kind](checkpoint)
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"it does not give {error}" if isinstance(error, KeyError) else error
        raise ZhuyiError(
            f"The configuration of {name} is not a whole {kind} one: {cause}."
        ) from error
    require(
        not checkpoint.tensors,
        f"{name} has tensors that {kind} has no place for, such as "
        f"{min(checkpoint.tensors, default='')}. Without them it would be another model.",
    )
    for key, shape in weight_shapes(description.config).items():
        fits = weights[key].shape == shape and np.isfinite(weights[key]).all()
        require(fits, f"In {name}, {key} is not finite or does not match config.json's {shape}.")

    task = description.task.in_ordinary_codes().directed(source, target)
    description = replace(description, task=task)
    with new_folder(out) as folder:
        save_model(folder, description, weights, _card(checkpoint, kind, description))
    return task


def _card(checkpoint: Checkpoint, kind: str, description: Description) -> str:
    folder = Path(checkpoint.name)
    name = folder.resolve().name if folder.is_dir() else checkpoint.name
    facts = {
        "Source": f"`{name}`, a {kind} checkpoint",
        "Licence": checkpoint.licence() or "the source states none; find out before you share this",
        "Model": description.size,
        "Targets": ", ".join(description.task.targets),
    }
    return model_card(description.task, "imported into", facts)
