"""Training by a starter's recipe, beside an earlier release: speed, and loss at the same step.

Both get pairs without markup, which releases teach differently. Each still learns its own
vocabulary, so the loss is of whole sentences. Linux only.
"""

import json
import random
import statistics
import subprocess
import sys
import tomllib
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.work import Work, machine
from training import CHILD, THREADS, race

from zhuyi import Translator
from zhuyi.store.folder import find_model
from zhuyi.training.folder import RECIPE

STARTER, PAIRS = "en-zh", 100_000
LEFT_OUT = "minutes", "steps", "epochs", "keep_share", "gated"  # the budget, and newer keys


def plain_pairs(corpus: str) -> list[tuple[str, str]]:
    work = Work.load(STARTER, corpus).without_markup()
    return [*zip(work.sources, work.references, strict=True)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a table of English and Chinese")
    parser.add_argument("valid", help="likewise")
    parser.add_argument("--release", required=True, metavar="PYTHON", help="of its environment")
    parser.add_argument("--steps", type=int, default=400, help="before the loss is taken")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=5, help="of a turn")
    arguments = parser.parse_args()
    pairs, valid = plain_pairs(arguments.corpus), plain_pairs(arguments.valid)
    recipe = tomllib.loads((find_model(STARTER) / RECIPE).read_text(encoding="utf-8"))
    flags = f"train.tsv --valid valid.tsv --from en --to zh --threads {THREADS} --device cpu"
    train = ["train", *flags.split(), "--config=recipe.toml", f"--steps={arguments.steps}"]
    pythons = {"release": arguments.release, "now": sys.executable}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sample = random.Random(0).sample(pairs, min(PAIRS, len(pairs)))
        for name, part in ("train", sample), ("valid", valid):
            (folder / f"{name}.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in part), "utf-8")
        settings = (f"{k} = {json.dumps(v)}\n" for k, v in recipe.items() if k not in LEFT_OUT)
        (folder / "recipe.toml").write_text("".join(settings))

        print(f"{machine()}. {len(sample):,} pairs.")
        turns = {n: [p, CHILD, "zhuyi", *train, f"--out={n}-turns"] for n, p in pythons.items()}
        race(turns, folder, arguments.seconds, arguments.rounds)
        for name, python in pythons.items():
            command = [python, "-m", "zhuyi", *train, f"--out={name}"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            loss = -statistics.mean(Translator(folder / name, precision="float32").score(valid))
            print(f"{name:16} {loss:.2f} nats a sentence at step {arguments.steps}", flush=True)


if __name__ == "__main__":
    main()
