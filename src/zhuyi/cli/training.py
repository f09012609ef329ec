"""zhuyi train and zhuyi demo."""

import tomllib
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from zhuyi.demo import demonstrate
from zhuyi.errors import require
from zhuyi.training.run import train


def run_train(arguments: Namespace) -> None:
    options = {key: value for key, value in vars(arguments).items() if key not in ("run", "set")}
    train(**options, settings=dict(map(_setting, arguments.set)))


def _setting(assignment: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in assignment.partition("="))
    require(equals, f"--set takes KEY=VALUE, as in --set dropout=0.2, not '{assignment}'.")
    try:
        return key, tomllib.loads(f"value = {value.lower()}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value  # a word needs no quotes


def run_demo(arguments: Namespace) -> None:
    if arguments.out is not None:
        demonstrate(Path(arguments.out))
        return
    with TemporaryDirectory(prefix="zhuyi-demo-") as folder:
        demonstrate(Path(folder))
