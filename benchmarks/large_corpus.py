"""Time and memory of training on generated corpora of up to WMT14's size. Linux only."""

import os
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from zhuyi.training.progress import read_log

WORDS, BLOCK = 200_000, 50_000


def generate(path: Path, pairs: int) -> None:
    """Sentences of 25 words on average, drawn by Zipf's law. The target spells them otherwise."""
    random = np.random.default_rng(0)
    lexicons = []
    for consonants in "bcdfghklmnprstvw", "bdfghjklmnprßtzw":
        syllables = np.array([c + v for c in consonants for v in "aeiou"])
        lengths = 1 + np.log10(np.arange(WORDS) + 1) // 1.7
        lexicons.append(np.array(["".join(random.choice(syllables, int(n))) for n in lengths], "O"))
    with path.open("w", encoding="utf-8") as file:
        for first in range(0, pairs, BLOCK):
            ends = (3 + random.negative_binomial(5, 5 / 27, min(BLOCK, pairs - first))).cumsum()
            ranks = (WORDS ** random.random(ends[-1])).astype(int) - 1
            source, target = (lexicon[ranks].tolist() for lexicon in lexicons)
            file.writelines(
                f"{' '.join(source[a:b])}.\t{' '.join(target[a:b])}.\n"
                for a, b in zip([0, *ends.tolist()], ends.tolist(), strict=False)
            )


def run_until(corpus: Path, out: Path, steps: int) -> tuple[float, float]:
    """Seconds until the first step is done, and the peak of memory in MB after `steps` more."""
    settings = ["vocab_size=37000", "d_model=128", "encoder_layers=2", "decoder_layers=2"]
    settings += ["batch_tokens=1024", "log_every_steps=1"]
    command = [sys.executable, "-m", "zhuyi", "train", corpus, "--from", "en", "--to", "de"]
    command += ["--out", out, "--steps", "10000", *(f"--set={s}" for s in settings)]

    def done() -> int:
        return len(read_log(out / "run", "train"))

    before, started, times = done(), time.perf_counter(), []
    child = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    for wanted in 1, steps:
        while done() < before + wanted:
            if child.poll() is not None:
                raise SystemExit(f"This failed: {command}")
            time.sleep(0.2)
        times.append(time.perf_counter() - started)
    child.send_signal(signal.SIGTERM)
    return times[0], os.wait4(child.pid, 0)[2].ru_maxrss / 1024


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs="+", default=[450_000, 4_500_000])
    sizes = parser.parse_args().pairs
    for pairs in sizes:
        with TemporaryDirectory() as scratch:
            corpus, out = Path(scratch, "corpus.tsv"), Path(scratch, "model")
            generate(corpus, pairs)
            steps = 200 if pairs == max(sizes) else 1
            (first, peak), (again, _) = run_until(corpus, out, steps), run_until(corpus, out, 1)
            print(
                f"{pairs:,} pairs ({corpus.stat().st_size / 1e6:,.0f} MB): first step after "
                f"{first:.0f} s, {peak:,.0f} MB by step {steps}; a second start: {again:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
