"""BLEU on Multi30k after Sockeye and Zhuyi have trained for the same time. Linux only.

With --tasks, the share of exactly right outputs after a minute on tasks that are no translation.
"""

import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import chart, tasks
from training import THREADS, TUNED, Shape, sockeye, write_pieces

from zhuyi import Translator
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.evaluation import corpus_scores
from zhuyi.store.folder import read_description

PIECES = 4534  # as many as `auto` gives this corpus
# Sockeye's best settings on the validation text, for about two minutes and about ten.
ADAM = """--optimizer-betas 0.8:0.98 --learning-rate-scheduler-type linear-decay
    --gradient-clipping-type norm --gradient-clipping-threshold 1"""
RUNS = {
    "short": """--max-updates 1500 --checkpoint-interval 1500 --learning-rate-warmup 600
        --num-layers 1:1 --batch-size 768 --initial-learning-rate 0.006
        --transformer-dropout-prepost 0""",
    "long": """--max-updates 3900 --checkpoint-interval 3900 --learning-rate-warmup 1200
        --num-layers 3:2 --batch-size 1024 --initial-learning-rate 0.004""",
}


def timed(command: list[str], folder: str, environment: dict[str, str], stdin: str = "") -> float:
    started = time.perf_counter()
    options = {"env": os.environ | {"OMP_NUM_THREADS": str(THREADS)} | environment, "cwd": folder}
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", **options)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return time.perf_counter() - started


def with_zhuyi(data: Path, minutes: float, sources: list[str]) -> tuple[float, list[str]]:
    command = [sys.executable, "-m", "zhuyi", "train", f"{data}/train", "--valid", f"{data}/valid"]
    command += f"--from en --to de --minutes {minutes} --threads {THREADS} --out model".split()
    with TemporaryDirectory() as folder:
        seconds = timed(command, folder, {})
        return seconds, Translator(Path(folder, "model")).translate(sources)


def with_sockeye(
    data: Path, python: str, flags: list[str], sources: list[str]
) -> tuple[float, list[str]]:
    """Its schedule counts updates, not time. Its subwords are learned for it, outside that time."""
    model = sockeye(Shape(layers=3, d_model=128, d_ff=288, heads=4, dropout=0.1, turn=0))
    with TemporaryDirectory() as folder:
        vocabulary = write_pieces(f"{data}/train", Path(folder), PIECES)
        seconds = timed([python, "-m", "sockeye.train", *model, *flags], folder, TUNED)
        text = "".join(
            " ".join(map(vocabulary.piece, vocabulary.encode(s))) + "\n" for s in sources
        )
        search = "-m sockeye.translate -m sockeye --use-cpu --beam-size 4 --batch-size 32 -o out"
        timed([python, *search.split()], folder, TUNED, text)
        lines = Path(folder, "out").read_text(encoding="utf-8").splitlines()
    return seconds, [vocabulary.decode([*map(vocabulary.id_of, line.split())]) for line in lines]


def sequence_task(name: str, tatoeba: Path) -> str:
    """Train for a minute with the default flags, and say how much of the test is exactly right."""
    train, test = tasks.split(tasks.TASKS[name](tatoeba))
    command = (
        f"-m zhuyi train pairs.tsv --from src --to tgt --minutes 1 --threads {THREADS} --out m"
    )
    with TemporaryDirectory() as folder:
        Path(folder, "pairs.tsv").write_text("".join(f"{s}\t{t}\n" for s, t in train), "utf-8")
        seconds = timed([sys.executable, *command.split()], folder, {})
        results = [*Translator(Path(folder, "m")).stream(source for source, _ in test)]
        off = ", ".join(read_description(Path(folder, "m")).task.rules_off)
    right = sum(result.text == target for result, (_, target) in zip(results, test, strict=True))
    return f"{name}: {right / len(test):.1%} right after {seconds:.0f} s. Rules off: {off}"


def main() -> None:
    parser = ArgumentParser(description=__doc__, epilog="Other flags go to Sockeye's training.")
    parser.add_argument("data", type=Path, help="the folder of Multi30k, or for --tasks of Tatoeba")
    which = parser.add_mutually_exclusive_group(required=True).add_argument
    which("sockeye", nargs="?", metavar="PYTHON", help="of an environment that has Sockeye")
    which("--tasks", nargs="*", choices=tasks.TASKS, help="by default all; pinyin needs pypinyin")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=[*RUNS])
    parser.add_argument("--chart", type=Path, help="draw the results in this SVG file")
    arguments, flags = parser.parse_known_args()
    data = arguments.data.absolute()
    if arguments.tasks is not None:
        for name in arguments.tasks or tasks.TASKS:
            print(sequence_task(name, data), flush=True)
        return
    valid, test = (
        [*read_pairs(data / n, CorpusOptions("en", "de"))] for n in ("valid", "test2016")
    )
    sources = [pair.source for pair in valid + test]

    results: dict[str, list[dict[str, float]]] = {"Zhuyi": [], "Sockeye": []}

    def report(name: str, seconds: float, outputs: list[str]) -> None:
        scores = [
            corpus_scores(part, [pair.target for pair in pairs], "de").bleu
            for part, pairs in ((outputs[: len(valid)], valid), (outputs[len(valid) :], test))
        ]
        print(f"{name}: {seconds:.0f} s, BLEU {scores[0]:.2f} (valid), {scores[1]:.2f} (test2016)")
        results[name].append({"seconds": seconds, "valid": scores[0], "test": scores[1]})

    for run in arguments.runs:
        settings = [*ADAM.split(), *RUNS[run].split(), *flags]
        seconds, outputs = with_sockeye(data, arguments.sockeye, settings, sources)
        report("Sockeye", seconds, outputs)
        report("Zhuyi", *with_zhuyi(data, seconds / 60, sources))
    if arguments.chart:
        chart.quality(results, arguments.chart)


if __name__ == "__main__":
    main()
