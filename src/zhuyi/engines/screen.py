"""The screen, which spares the native engine most of the output layer, and where it is kept.

A low-rank copy of the output layer estimates every logit cheaply. Only the most promising panels of
16 tokens get exact ones, along with the model's commonest tokens and those of the source.
"""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress

from zhuyi import _native
from zhuyi.base.files import user_cache, write_whole
from zhuyi.engines.packing import Packer
from zhuyi.errors import ZhuyiError, require
from zhuyi.store.description import Description
from zhuyi.store.tensors import TensorFile

VERSION = 2  # raise it when fitting changes, so that no cache serves the old result
KEPT = 32  # screens in the cache; the oldest are deleted
PARTS = {"down.weight", "down.bias", "up.weight", "up.weight_scales", "up.bias"}
PARTS |= {"common", "rest_weight", "reach"}

PANELS = 48  # about the most that get exact logits in a step
LEAST_VOCABULARY, LEAST_WIDTH = 6000, 64  # with less, it would save no time
LEAST_SHARE = 0.15  # of a decoder step's arithmetic, that the output layer must take
MOST_TARGETS = 4  # one screen cannot suit many languages


def worth_screening(description: Description) -> bool:
    config = description.config
    attention = 3 * config.heads * (config.d_k + config.d_v)
    layers = config.decoder_layers * (attention + (2 + config.gated) * config.d_ff)
    return (
        config.vocab_size >= max(LEAST_VOCABULARY, LEAST_SHARE * (layers + config.vocab_size))
        and config.d_model >= LEAST_WIDTH
        and len(description.task.targets) <= MOST_TARGETS
        and not description.task.tagged_output
    )


def open_screen(
    file: TensorFile, model: _native.Model, description: Description
) -> _native.Screen | None:
    """Return the screen in a safetensors file (see native/engine/screen.h), or None if empty."""
    config, tokenizer = description.config, description.tokenizer
    if not file.entries:
        return None
    require(file.entries.keys() == PARTS, "The screen lacks a part.")
    with Packer(file, 1) as packer:
        down, up = packer.matrix("down"), packer.matrix("up")
    common = [*map(int, packer.vector("common"))]
    [rest_weight], [reach] = packer.vector("rest_weight"), packer.vector("reach")
    copies = config.tie_source or tokenizer.source is tokenizer.target
    return _native.Screen(model, down, up, common, copies, PANELS, reach, rest_weight)


def remembered(
    inputs: object, fit: Callable[[], bytes], opened: Callable[[TensorFile], _native.Screen | None]
) -> _native.Screen | None:
    """Return the cached screen for these `inputs`, after fitting and saving it if need be."""
    key = hashlib.sha256(ascii((VERSION, inputs)).encode()).hexdigest()[:24]
    path = user_cache("screens") / f"{key}.safetensors"
    with suppress(OSError, ValueError):  # absent or damaged
        return opened(TensorFile(path))
    content = fit()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another process may be doing the same.
        with suppress(ZhuyiError, FileExistsError, FileNotFoundError):
            write_whole(path, content)
            files = sorted(path.parent.glob("*.safetensors"), key=lambda old: old.stat().st_mtime)
            for old in files[:-KEPT]:
                old.unlink()
    except OSError as error:
        logging.getLogger("zhuyi").warning("the screen is fitted anew at each start: %s", error)
    return opened(TensorFile(path, content))
