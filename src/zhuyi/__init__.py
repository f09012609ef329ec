"""Zhuyi: the Transformer of "Attention Is All You Need", from parallel text to a translator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zhuyi.errors import ZhuyiError, require_training

if TYPE_CHECKING:
    from zhuyi.training.run import train
    from zhuyi.translator import Translator

__all__ = ["Translator", "ZhuyiError", "train"]

# Imported on first use: training needs PyTorch, and translating on a CPU must not load it.
_HOMES = {"Translator": "zhuyi.translator", "train": "zhuyi.training.run"}


def __getattr__(name: str) -> Any:
    if name == "model":
        return import_module("zhuyi.model")
    if name not in _HOMES:
        raise AttributeError(f"module 'zhuyi' has no attribute {name!r}")
    if name == "train":
        require_training("Training")
    return getattr(import_module(_HOMES[name]), name)
