"""Published models: agreement with Transformers, speed, and the largest's memory. Linux only."""

import json
import statistics
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import resources
from harness import engines, shapes
from harness.work import Work, machine

from zhuyi.engines.loading import load_model
from zhuyi.interop.fetching import fetch_model
from zhuyi.interop.importing import import_model
from zhuyi.search.requests import SearchOptions
from zhuyi.translation.model_input import EXTRA_LENGTH, make_request

CHILD = str(Path(__file__).parent / "harness" / "timed_child.py")
Job = tuple[str, str, dict[str, Any]]  # a function of harness.engines, and its arguments
Search = Callable[[list[str]], list[list[int]]]
BLOCK = 1000  # lines between saves


def ours(work: Work, precision: str, threads: int) -> Search:
    description = work.description
    load = cache(lambda: load_model(work.model, precision=precision, threads=threads))

    def search(lines: list[str]) -> list[list[int]]:
        sources = map(description.tokenizer.source.encode, lines)
        requests = [make_request(description, description.task.target, ids) for ids in sources]
        found = load().scheduler.search(requests, SearchOptions(beam=1, exact=True))
        return [best.tokens for best, *_ in found]

    return search


def theirs(work: Work, name: str, threads: int) -> Search:
    def search(lines: list[str]) -> list[list[int]]:
        import torch
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        torch.set_num_threads(threads)
        model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)
        tokenizer, outputs = AutoTokenizer.from_pretrained(name), []
        for first in range(0, len(lines), 25):
            texts = [work.prefix_text + line for line in lines[first : first + 25]]
            batch = tokenizer(texts, return_tensors="pt", padding=True)
            limit = batch.input_ids.size(1) + EXTRA_LENGTH
            outputs += model.generate(**batch, num_beams=1, max_length=limit)[:, 1:].tolist()
        return [[token for token in ids if token != tokenizer.pad_token_id] for ids in outputs]

    return search


def kept(path: Path, search: Search, lines: list[str]) -> list[list[int]]:
    """Return the outputs, and save them as they come, so that a stopped run can go on."""
    outputs = json.loads(path.read_text()) if path.exists() else []
    while block := lines[len(outputs) :][:BLOCK]:
        outputs += search(block)
        path.write_text(json.dumps(outputs))
    return outputs[: len(lines)]


def agreement(arguments: Namespace) -> None:
    """Compare float32 with Transformers, and int8 with float32.

    Search is greedy and takes each line as it is, so that only the arithmetic differs.
    """
    name, folder, threads = arguments.name, arguments.folder, arguments.threads
    folder.mkdir(parents=True, exist_ok=True)
    work = Work.load(fetch_model(name), arguments.corpus)
    tokenizer, lines = work.description.tokenizer, work.sources

    outputs = {p: kept(folder / p, ours(work, p, threads), lines) for p in ("float32", "int8")}
    for precision, found in outputs.items():
        texts = [tokenizer.target.decode(ids) for ids in found]
        print(f"{name}, {precision}: BLEU {work.bleu(texts):.2f} on {len(lines):,} lines")
    print(f"Same in both: {sum(a == b for a, b in zip(*outputs.values(), strict=True))}")

    peer = kept(folder / "transformers", theirs(work, name, threads), lines[: arguments.compared])
    pairs = zip(outputs["float32"], peer, strict=False)
    ended = [
        mine == other for mine, other in pairs if tokenizer.config.end in (mine[-1], other[-1])
    ]
    print(f"Same ids as Transformers: {sum(ended)} of the {len(ended)} lines that do not loop")


class Run(NamedTuple):
    seconds: float
    megabytes: float
    outputs: list[str]


def run(job: Job, lines: list[str]) -> Run:
    asked = json.dumps([*job, lines]).encode()
    return Run(*json.loads(subprocess.check_output([sys.executable, CHILD], input=asked)))


def compare(work: Work, scratch: Path, rounds: int, length: int | None) -> None:
    """Print each engine's time and memory. With a `length`, all write that many tokens a line."""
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


def speed(arguments: Namespace) -> None:
    """Measure speed and memory beside CTranslate2's, at beam 4."""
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


def largest(arguments: Namespace) -> None:
    """Measure the memory of a model of MADLAD-400 3B's shape. It needs 24 GB of disk."""
    line = "The house is small."
    with TemporaryDirectory() as scratch:
        print(f"{shapes.madlad(Path(scratch), arguments.layers) / 1e9:.2f} billion parameters")
        # Scoring does a translation's arithmetic for one hypothesis, and ends with random weights.
        (pairs := Path(scratch, "pairs.tsv")).write_text(f"{line}\t{line}\n")
        command = ["env", f"XDG_CACHE_HOME={scratch}/cache", sys.executable, "-m", "zhuyi", "score"]
        command += [scratch, str(pairs), "--from=en", "--to=de", "--device=cpu", "--threads=1"]
        for name in "The first use, which converts", "A later use":
            result = resources.run(command, [line])
            print(f"{name}: {result.megabytes:,.0f} MB, {result.seconds:.0f} s", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(function: Callable[[Namespace], None]) -> ArgumentParser:
        added = commands.add_parser(function.__name__, help=function.__doc__)
        added.set_defaults(run=function)
        return added

    flags = command(agreement)
    flags.add_argument("name", help="on the hub")
    flags.add_argument("corpus")
    flags.add_argument("folder", type=Path, help="for the outputs; empty it to measure anew")
    flags.add_argument("--compared", type=int, default=100, help="lines that Transformers gets")
    flags.add_argument("--threads", type=int, default=1)
    flags = command(speed)
    flags.add_argument("model", help="a hub name, or with --random an OPUS-MT's other files")
    flags.add_argument("corpus")
    flags.add_argument("--random", action="store_true", help="make up the weights")
    flags.add_argument("--every", type=int, default=1, help="take every n-th line")
    flags.add_argument("--rounds", type=int, default=3)
    command(largest).add_argument("--layers", type=int, default=32, help="in each stack")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
