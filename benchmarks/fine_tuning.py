"""The speed of fine-tuning a model of OPUS-MT's shape, beside an earlier release's. Linux only."""

import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import shapes
from training import CHILD, THREADS, race


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, help="all of opus-mt-zh-en but its weights")
    parser.add_argument("corpus", type=Path, help="a table of English and Chinese")
    parser.add_argument("--release", required=True, metavar="PYTHON", help="of its environment")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=10, help="of a turn")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, commands = Path(scratch), {}
        checkpoint = shapes.opus_mt(arguments.files, folder / "checkpoint")
        # Random weights would write to the length cap, so validation gets one short pair.
        (folder / "valid.tsv").write_text("Hello.\t你好。\n", encoding="utf-8")
        flags = (
            f"--valid valid.tsv --columns 2,1 --from zh --to en --threads {THREADS} --device cpu"
        )
        flags += " --steps 1000 --set batch_tokens=1024"
        for name, python in ("release", arguments.release), ("now", sys.executable):
            start = folder / f"{name}-start"
            subprocess.run(
                [python, "-m", "zhuyi", "import", checkpoint, "--out", start], check=True
            )
            train = ["train", str(arguments.corpus.absolute()), "--init", str(start), "--out", name]
            commands[name] = [python, CHILD, "zhuyi", *train, *flags.split()]
        commands["now, float32"] = [*commands["now"], "--out=floats", "--set=precision=float32"]
        race(commands, folder, arguments.seconds, arguments.rounds)


if __name__ == "__main__":
    main()
