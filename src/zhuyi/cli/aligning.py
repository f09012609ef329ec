"""zhuyi align."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from zhuyi.base.outputs import STANDARD
from zhuyi.cli.translating import engine_options
from zhuyi.errors import require
from zhuyi.jobs.aligning import AlignJob
from zhuyi.languages import base_language
from zhuyi.store.folder import STARTERS
from zhuyi.translator import Translator

PAUSE = 2.0  # seconds between two lines of progress


def run_align(arguments: Namespace) -> None:
    paths = Path(arguments.original), Path(arguments.translation)
    source, target = arguments.source, arguments.target
    options = arguments.format, arguments.encoding, arguments.overwrite
    job = AlignJob(*paths, (source, target), arguments.output, *options)
    starter = f"{base_language(source)}-{base_language(target)}"
    model, score = arguments.model or (starter if starter in STARTERS else None), None
    if model:
        translator = Translator(model, **engine_options(arguments))
        translator.stream([], source=source, to=target)  # refuses a language that the model lacks
        score = partial(translator.score, source=source, to=target)
    summary = job.run(score, _progress)
    checked = f"The model {model} checked them." if model else "No model checked them: see --model."
    print(summary, checked, sep="\n", file=sys.stderr if job.output in STANDARD else sys.stdout)
    require(not job.failures, f"{job.failures:,} files could not be read. Each is named above.")


def _progress(what: str, items: Iterable[Any], total: int) -> Iterator[Any]:
    shown = time.monotonic()
    for number, item in enumerate(items, 1):
        if number == total or time.monotonic() > shown + PAUSE:
            print(f"{what}: {number:,} of {total:,}", file=sys.stderr)
            shown = time.monotonic()
        yield item
