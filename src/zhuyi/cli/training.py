"""zhuyi train and zhuyi demo."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from zhuyi.errors import require, require_training

PAGE = "attention.html"


def run_train(arguments: Namespace) -> None:
    from zhuyi import train

    options = {key: value for key, value in vars(arguments).items() if key not in ("run", "set")}
    train(_started=options.pop("started"), **options, settings=dict(map(_setting, arguments.set)))


def _setting(assignment: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in assignment.partition("="))
    require(equals, f"--set takes KEY=VALUE, as in --set dropout=0.2, not '{assignment}'.")
    for number in int, float:
        with suppress(ValueError):
            return key, number(value)
    return key, {"true": True, "false": False}.get(value.lower(), value.strip("\"'"))


def run_demo(arguments: Namespace) -> None:
    require_training("The demo trains a model, which")
    from zhuyi.demo import demonstrate

    if arguments.out is not None:
        demonstrate(Path(arguments.out), Path(arguments.out, PAGE))
        return
    with TemporaryDirectory(prefix="zhuyi-demo-") as folder:
        demonstrate(Path(folder), Path(mkdtemp(prefix="zhuyi-"), PAGE))  # the page outlives it
