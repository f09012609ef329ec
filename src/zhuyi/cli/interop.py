"""zhuyi import and zhuyi export."""

import sys
from argparse import Namespace
from pathlib import Path

from zhuyi.interop.exporting import export_model
from zhuyi.interop.importing import import_model


def run_import(arguments: Namespace) -> None:
    task = import_model(
        arguments.checkpoint, Path(arguments.out), arguments.source, arguments.target
    )
    default, *others = task.targets
    message = f"Saved a model from {task.source} to {default} in {arguments.out}."
    if others:
        message += f" With --to it also writes {', '.join(others)}."
    if task.source == "src" or default == "tgt":
        message += " The checkpoint does not name its languages; --from and --to would."
    print(message, file=sys.stderr)


def run_export(arguments: Namespace) -> None:
    export_model(arguments.model, arguments.format, Path(arguments.out))
    print(f"Saved {arguments.out}. Its README.md says how to use it.", file=sys.stderr)
