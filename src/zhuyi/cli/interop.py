"""zhuyi import and zhuyi export."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from zhuyi.interop.exporting import export_model
from zhuyi.interop.importing import import_model
from zhuyi.store.description import UNNAMED


def run_import(arguments: Namespace) -> None:
    say = partial(print, file=sys.stderr)
    task = import_model(
        arguments.checkpoint, Path(arguments.out), arguments.source, arguments.target, say
    )
    default, *others = task.targets
    message = f"Saved a model from {task.source} to {default} in {arguments.out}."
    if task.sources:
        message += f" --from and --to choose among {len(task.sources)} languages."
    elif others:
        message += f" With --to it also writes {', '.join(others)}."
    if {task.source, default} & {*UNNAMED}:
        message += " The checkpoint does not name its languages; --from and --to would."
    say(message)


def run_export(arguments: Namespace) -> None:
    export_model(
        arguments.model, arguments.format, Path(arguments.out), overwrite=arguments.overwrite
    )
    print(f"Saved {arguments.out}. Its README.md says how to use it.", file=sys.stderr)
