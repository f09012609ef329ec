"""The errors that users are meant to see."""

from importlib import import_module
from typing import Any


class ZhuyiError(ValueError):
    """A mistake in what was given. The message names the cause and the cure."""


class DamagedModelError(ZhuyiError):
    """The fault is in the model's files, and not in the text that it was given."""


class NotFiniteError(DamagedModelError):
    def __str__(self) -> str:
        return (
            "The model computes numbers that are not finite. "
            "Its weights are damaged: copy or train it again."
        )


def require(holds: object, message: str) -> None:
    if not holds:
        raise ZhuyiError(message)


def import_extra(module: str, extra: str, needed_by: str = "This") -> Any:
    """Import a package that only some work needs, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        cure = f"Run `pip install {module}`, or install Zhuyi with its '{extra}' extra."
        raise ZhuyiError(f"{needed_by} needs the {module} package ({error}). {cure}") from error


def require_pytorch(needed_by: str) -> None:
    import_extra("torch", "train", needed_by)


def require_training(needed_by: str) -> None:
    """Fail now, and not after the run, if a package of the train extra is missing."""
    require_pytorch(needed_by)
    import_extra("sacrebleu", "train", needed_by)
