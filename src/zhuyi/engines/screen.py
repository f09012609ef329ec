"""The screen, which spares the native engine most of the output layer, and where it is kept.

The model's commonest tokens, and a sentence's own, always get their real logits. For the others a
product of low rank makes guesses. Only the panels of 16 tokens with the best guesses get theirs.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhuyi import _native
from zhuyi.base.files import user_cache, write_whole
from zhuyi.errors import ZhuyiError
from zhuyi.store.checksums import read_checked, serialize
from zhuyi.store.description import Description
from zhuyi.store.weights import Floats

VERSION = 1  # raise it when fitting changes, so that no cache serves the old result
KEPT = 32  # models' screens, the latest made

LEAST_VOCABULARY, LEAST_WIDTH = 4000, 64
LEAST_SHARE = 0.15  # the output layer's, of a decoder step's arithmetic
MOST_TARGETS = 4  # one screen cannot suit many languages


class Fit(NamedTuple):
    """native/engine/screen.h describes the parts."""

    down: Floats
    down_bias: Floats
    up: NDArray[np.int8]
    up_scales: Floats
    up_bias: Floats
    common: NDArray[np.int32]
    rest_weight: Floats  # one number

    def screen(self, model: _native.Model, description: Description) -> _native.Screen:
        config, tokenizer = description.config, description.tokenizer
        down, up = _native.Matrix(*self.down.shape), _native.Matrix(*self.up.shape)
        down.fill(0, self.down)
        for rows in (np.s_[first : first + 1024] for first in range(0, len(self.up), 1024)):
            up.fill(rows.start, self.up[rows] * self.up_scales[rows, None])
        down.set_bias(0, self.down_bias)
        up.set_bias(0, self.up_bias)
        copies = config.tie_source or tokenizer.source is tokenizer.target
        panels = 32 if config.d_model > 256 else 16
        common, rest_weight = self.common.tolist(), self.rest_weight.item()
        return _native.Screen(model, down, up, common, copies, panels, rest_weight)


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


def remembered(fingerprint: str, fit: Callable[[], Fit | None]) -> Fit | None:
    """From the user's cache folder, or made now and kept there."""
    path = user_cache("screens") / f"{VERSION}-{fingerprint}.safetensors"
    with suppress(OSError, ValueError, TypeError, ZhuyiError):  # absent or damaged
        tensors = read_checked(path)[0]
        return Fit(**tensors) if tensors else None
    made = fit()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(ZhuyiError):  # another process is writing the same
            write_whole(path, serialize(made._asdict() if made else {}))
        for old in sorted(path.parent.glob("[0-9]*"), key=lambda old: old.stat().st_mtime)[:-KEPT]:
            old.unlink(missing_ok=True)
    except OSError as error:
        logging.getLogger("zhuyi").warning("the screen is fitted anew at each start: %s", error)
    return made
