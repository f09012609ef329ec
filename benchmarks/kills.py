"""Kill a run with SIGKILL at random moments, and compare its weights with an unbroken run's."""

import random
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from zhuyi.demo.grammar import generate

SETTINGS = {"d_model": 64, "encoder_layers": 1, "decoder_layers": 1, "vocab_size": 700}
SETTINGS |= {"batch_tokens": 256, "dropout": 0.2, "token_dropout": 0.1, "average_checkpoints": 3}
SETTINGS |= {"save_every_steps": 2, "validate_every_steps": 9, "log_every_steps": 1}
STEPS_A_KILL = 15


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance, steps = random.Random(arguments.seed), STEPS_A_KILL * arguments.kills + 20
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        corpus = folder / "corpus.tsv"
        corpus.write_text("".join(f"{s}\t{t}\n" for s, t in generate(1000)), encoding="utf-8")

        def start(name: str) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", "zhuyi", "train", corpus, "--out", folder / name]
            command += ["--from", "en", "--to", "zh", "--steps", str(steps), "--device", "cpu"]
            command += [f"--set={key}={value}" for key, value in SETTINGS.items()]
            return subprocess.Popen(command, stderr=subprocess.DEVNULL)

        run, torn = folder / "killed/run", 0
        for kill in range(arguments.kills):
            child = start("killed")
            if kill == 0:  # while it prepares
                wait_for(child, (run / "cache").exists)
            else:
                wanted = logged(run) + chance.randrange(1, STEPS_A_KILL)
                wait_for(child, lambda wanted=wanted: logged(run) >= wanted)
            if kill % 2:
                wait_for(child, lambda: any(run.glob(".*.partial")))
            else:
                time.sleep(chance.uniform(0, 0.02))
            child.kill()
            child.wait()
            torn += any(run.glob(".*.partial"))
        if start("killed").wait() or start("unbroken").wait():
            raise SystemExit("A run failed.")
        first, second = (folder / n / "model.safetensors" for n in ("killed", "unbroken"))
        if first.read_bytes() != second.read_bytes():
            raise SystemExit("The weights differ.")
        print(f"{arguments.kills} kills, {torn} of them during a save: the weights are the same.")


def logged(run: Path) -> int:
    log = run / "log.jsonl"
    return log.read_bytes().count(b'"train"') if log.exists() else 0


def wait_for(child: subprocess.Popen[bytes], happened: Callable[[], bool]) -> None:
    while not happened():
        if child.poll() is not None:
            raise SystemExit(f"The run ended before it was killed, with status {child.returncode}.")
        time.sleep(0.0005)


if __name__ == "__main__":
    main()
