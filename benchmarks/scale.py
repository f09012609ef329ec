"""Training at scale and under faults: a large corpus, two nodes, and SIGKILL. Linux only."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from zhuyi.demo.grammar import generate
from zhuyi.training.progress import read_log

WORDS, BLOCK = 200_000, 50_000  # of the large corpus: its vocabulary, and the pairs made at a time
NODE_STEPS, NODE_KILLED_AT = 50, 25
STEPS_A_KILL = 15
# A tiny model that uses every source of randomness, and saves often enough to be killed at it.
SETTINGS = {"d_model": 64, "encoder_layers": 1, "decoder_layers": 1, "vocab_size": 700}
SETTINGS |= {"batch_tokens": 256, "dropout": 0.2, "token_dropout": 0.1, "average_checkpoints": 3}
SETTINGS |= {"save_every_steps": 2, "validate_every_steps": 9, "log_every_steps": 1}

Child = subprocess.Popen[bytes]


def wait_for(child: Child, happened: Callable[[], bool], pause: float = 0.0005) -> None:
    while not happened():
        if child.poll() is not None:
            raise SystemExit(f"This ended early, with status {child.returncode}: {child.args}")
        time.sleep(pause)


def wait_for_steps(child: Child, out: Path, steps: int, pause: float = 0.0005) -> None:
    wait_for(child, lambda: steps_logged(out) >= steps, pause)


def steps_logged(out: Path) -> int:
    log = out / "run/log.jsonl"
    return log.read_bytes().count(b'"train"') if log.exists() else 0


def write_large_corpus(path: Path, pairs: int) -> None:
    """Write sentences of about 25 words, drawn by Zipf's law. The target spells them otherwise."""
    chance = np.random.default_rng(0)
    lexicons = []
    for consonants in "bcdfghklmnprstvw", "bdfghjklmnprßtzw":
        syllables = np.array([c + v for c in consonants for v in "aeiou"])
        lengths = 1 + np.log10(np.arange(WORDS) + 1) // 1.7
        lexicons.append(np.array(["".join(chance.choice(syllables, int(n))) for n in lengths], "O"))
    with path.open("w", encoding="utf-8") as file:
        for first in range(0, pairs, BLOCK):
            ends = (3 + chance.negative_binomial(5, 5 / 27, min(BLOCK, pairs - first))).cumsum()
            ranks = (WORDS ** chance.random(ends[-1])).astype(int) - 1
            source, target = (lexicon[ranks].tolist() for lexicon in lexicons)
            file.writelines(
                f"{' '.join(source[a:b])}.\t{' '.join(target[a:b])}.\n"
                for a, b in zip([0, *ends.tolist()], ends.tolist(), strict=False)
            )


def run_until(corpus: Path, out: Path, steps: int) -> tuple[float, float]:
    """Return the seconds to the first new step, and the peak memory in MB after `steps` steps."""
    settings = ["vocab_size=37000", "d_model=128", "encoder_layers=2", "decoder_layers=2"]
    settings += ["batch_tokens=1024", "log_every_steps=1"]
    command = [sys.executable, "-m", "zhuyi", "train", corpus, "--from", "en", "--to", "de"]
    command += ["--out", out, "--steps", "10000", *(f"--set={s}" for s in settings)]
    before, started, times = steps_logged(out), time.perf_counter(), []
    child = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    for wanted in 1, steps:
        wait_for_steps(child, out, before + wanted, pause=0.2)
        times.append(time.perf_counter() - started)
    child.send_signal(signal.SIGTERM)
    return times[0], os.wait4(child.pid, 0)[2].ru_maxrss / 1024


def large_corpus(sizes: list[int]) -> None:
    """Print the time and memory of starting to train on generated corpora of these sizes."""
    for pairs in sizes:
        with TemporaryDirectory() as scratch:
            corpus, out = Path(scratch, "corpus.tsv"), Path(scratch, "model")
            write_large_corpus(corpus, pairs)
            steps = 200 if pairs == max(sizes) else 1
            (first, peak), (again, _) = run_until(corpus, out, steps), run_until(corpus, out, 1)
            print(
                f"{pairs:,} pairs ({corpus.stat().st_size / 1e6:,.0f} MB): first step after "
                f"{first:.0f} s, {peak:,.0f} MB by step {steps}; a second start: {again:.1f} s",
                flush=True,
            )


def two_nodes(corpus: str) -> None:
    """Time two torchrun nodes of one core each against one core, then kill a node and resume."""
    cores = sorted(os.sched_getaffinity(0))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def start(launcher: list[str], core: int, out: Path) -> Child:
        command = ["taskset", "-c", str(core), sys.executable, *launcher, "-m", "zhuyi", "train"]
        command += [corpus, "--from", "en", "--to", "de", "--steps", str(NODE_STEPS)]
        command += [f"--out={out}", "--device=cpu", "--set=batch_tokens=2048"]
        command += ["--set=log_every_steps=1", "--set=save_every_steps=10", "--set=d_model=128"]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def nodes(out: Path) -> list[Child]:
        torchrun = (
            f"-m torch.distributed.run --nnodes 2 --master-addr 127.0.0.1 --master-port {port}"
        )
        return [start([*torchrun.split(), f"--node-rank={n}"], cores[n], out) for n in (0, 1)]

    with TemporaryDirectory() as scratch:
        alone, together = Path(scratch, "alone"), Path(scratch, "together")
        if start([], cores[0], alone).wait():
            raise SystemExit("Training in one process failed.")
        first, second = nodes(together)
        wait_for_steps(first, together, NODE_KILLED_AT, pause=0.1)
        workers = Path(f"/proc/{second.pid}/task/{second.pid}/children").read_text().split()
        for pid in second.pid, *map(int, workers):
            os.kill(pid, signal.SIGKILL)
        killed = time.perf_counter()
        first.wait(timeout=120)
        print(
            f"After one node was killed, the other ended in {time.perf_counter() - killed:.1f} s."
        )
        if any([node.wait() for node in nodes(together)]):  # noqa: C419
            raise SystemExit("Resuming failed.")
        resumed = read_log(together / "run", "start")[-1]
        print(f"The same commands resumed after step {resumed['step']}.")
        one, two = (
            median(record["tokens_per_second"] for record in read_log(out / "run", "train"))
            for out in (alone, together)
        )
        print(f"One core: {one:,.0f} tokens/s. Two nodes: {two:,.0f} ({two / one:.2f}x).")


def kills(count: int, seed: int) -> None:
    """Kill a run at random moments, and fail unless its weights equal an unbroken run's."""
    chance, steps = random.Random(seed), STEPS_A_KILL * count + 20
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        corpus = folder / "corpus.tsv"
        corpus.write_text("".join(f"{s}\t{t}\n" for s, t in generate(1000)), encoding="utf-8")

        def start(name: str) -> Child:
            command = [sys.executable, "-m", "zhuyi", "train", corpus, "--out", folder / name]
            command += ["--from", "en", "--to", "zh", "--steps", str(steps), "--device", "cpu"]
            command += [f"--set={key}={value}" for key, value in SETTINGS.items()]
            return subprocess.Popen(command, stderr=subprocess.DEVNULL)

        run, torn = folder / "killed/run", 0
        for kill in range(count):
            child = start("killed")
            if kill == 0:  # while it prepares
                wait_for(child, (run / "cache").exists)
            else:
                wanted = steps_logged(run.parent) + chance.randrange(1, STEPS_A_KILL)
                wait_for_steps(child, run.parent, wanted)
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
        print(f"{count} kills, {torn} of them during a save: the weights are the same.")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("corpus", help=large_corpus.__doc__)
    command.add_argument("--pairs", type=int, nargs="+", default=[450_000, 4_500_000])
    command.set_defaults(run=lambda given: large_corpus(given.pairs))
    command = commands.add_parser("nodes", help=two_nodes.__doc__)
    command.add_argument("corpus", help="English-German pairs")
    command.set_defaults(run=lambda given: two_nodes(given.corpus))
    command = commands.add_parser("kills", help=kills.__doc__)
    command.add_argument("--kills", type=int, default=30)
    command.add_argument("--seed", type=int, default=0)
    command.set_defaults(run=lambda given: kills(given.kills, given.seed))
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
