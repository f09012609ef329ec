"""Speed and memory of a published model beside CTranslate2's, at beam 4. Linux only."""

import json
import statistics
import subprocess
import sys
from argparse import ArgumentParser
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from harness import engines, shapes
from harness.work import Work, machine

from zhuyi.interop.fetching import fetch_model
from zhuyi.interop.importing import import_model

CHILD = str(Path(__file__).parent / "harness" / "timed_child.py")
Job = tuple[str, str, dict[str, Any]]  # a function of harness.engines, and its arguments


class Run(NamedTuple):
    seconds: float
    megabytes: float
    outputs: list[str]


def run(job: Job, lines: list[str]) -> Run:
    asked = json.dumps([*job, lines]).encode()
    return Run(*json.loads(subprocess.check_output([sys.executable, CHILD], input=asked)))


def compare(work: Work, scratch: Path, rounds: int, length: int | None) -> None:
    """With a `length`, the weights are random, and both engines write that many tokens a line."""
    export, model = str(work.export(scratch)), str(work.model)
    search = {"prefix": work.prefix, "beam": 4, "alpha": work.alpha, "length": length}
    peers: dict[str, Job] = {
        f"CTranslate2, {workers} x {engines.THREADS // workers} threads, batch {size}": (
            "ctranslate2",
            export,
            search | {"workers": workers, "batch_size": size},
        )
        for workers, size in product([2, 1], [16, 32, 64])
    }
    ours: dict[str, Job] = {
        "Zhuyi": ("zhuyi", model, {"search": {}}),
        "Zhuyi, --exact": ("zhuyi", model, {"search": {"exact": True}}),
    }
    if length:
        ours = {"Zhuyi, --exact": ("zhuyi_search", model, {"length": length})}

    runs = {name: [run(job, work.sources)] for name, job in peers.items()}
    best = min(runs, key=lambda name: runs[name][0].seconds)
    runs |= {name: [] for name in [best, *ours]}
    for _, (name, job) in product(range(rounds), (ours | {best: peers[best]}).items()):
        runs[name].append(run(job, work.sources))
    seconds = {name: statistics.median(r.seconds for r in done) for name, done in runs.items()}
    for name, done in runs.items():
        bleu = "" if length else f", BLEU {work.bleu(done[0].outputs):.2f}"
        print(
            f"{name:40} {seconds[name]:5.1f} s ({seconds[best] / seconds[name]:.2f}x), "
            f"{max(r.megabytes for r in done):5,.0f} MB{bleu}"
        )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a hub name, or with --random an OPUS-MT's other files")
    parser.add_argument("corpus")
    parser.add_argument("--random", action="store_true", help="make up the weights")
    parser.add_argument("--every", type=int, default=1, help="take every n-th line")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        if arguments.random:
            checkpoint = shapes.opus_mt(Path(arguments.model), scratch / "checkpoint")
            import_model(str(checkpoint), model := scratch / "model")
        else:
            model = fetch_model(arguments.model)
        work = Work.load(model, arguments.corpus).every(arguments.every)
        length = round(work.tokens(work.references) / len(work.references))
        print(f"{machine()}. {len(work.sources)} lines, whose references have {length} tokens.")
        compare(work, scratch, arguments.rounds, length if arguments.random else None)


if __name__ == "__main__":
    main()
