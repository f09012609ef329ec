"""This checkout beside another install of Zhuyi: the same model and file, through the command."""

import compileall
import subprocess
import sys
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from harness.work import machine, race

import zhuyi
from zhuyi.evaluation import corpus_scores


def translate(python: str, model: str, file: str, _: list[str]) -> list[str]:
    command = [python, "-m", "zhuyi", "translate", model, file]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode().split("\n")[:-1]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment that has the other Zhuyi")
    parser.add_argument("model")
    parser.add_argument("file", help="of any format")
    parser.add_argument("--own-model", help="for this checkout, if not the same")
    parser.add_argument("--reference", type=Path, help="a translation of each line, for BLEU")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    compileall.compile_dir(zhuyi.__path__[0], quiet=1)  # as pip has done for the other
    own = arguments.own_model or arguments.model
    runners = {
        "other": partial(translate, arguments.python, arguments.model, arguments.file),
        "this": partial(translate, sys.executable, own, arguments.file),
    }
    timings = race(runners, [], arguments.rounds)
    print(machine())
    for name, timing in timings.items():
        bleu = ""
        if path := arguments.reference:
            references = path.read_text(encoding="utf-8").splitlines()
            bleu = f", BLEU {corpus_scores(timing.outputs, references, path.suffix[1:]).bleu:.2f}"
        print(f"{name}: median {timing.median:.2f} s, best {min(timing.seconds):.2f} s{bleu}")
    other, this = timings.values()
    same = sum(a == b for a, b in zip(other.outputs, this.outputs, strict=False))
    lines = max(len(other.outputs), len(this.outputs))
    print(f"{other.median / this.median:.3f} times as fast; {same:,} of {lines:,} lines the same")


if __name__ == "__main__":
    main()
