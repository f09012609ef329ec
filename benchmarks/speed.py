"""Zhuyi against CTranslate2 and Transformers: same weights, same run, text in to text out."""

import json
from argparse import ArgumentParser
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import ctranslate2
from harness import arithmetic, chart, engines
from harness.engines import Engine, one_at_a_time
from harness.work import Work, machine, race


class Case(NamedTuple):
    name: str
    model: str
    search: dict[str, Any]
    single: bool = False


CASES = [
    Case("t5-small, beam 4", "t5", {"beam": 4}),
    Case("t5-small, greedy", "t5", {"beam": 1}),
    Case("t5-small, beam 4, exact", "t5", {"beam": 4, "exact": True}),
    Case("Multi30k, beam 4", "small", {"beam": 4}),
    Case("en-zh, lines without markup", "starter", {"beam": 4}),
    Case("t5-small, one sentence at a time", "t5", {"beam": 4}, single=True),
    Case("Multi30k, one sentence at a time", "small", {"beam": 4}, single=True),
    Case("en-zh, one sentence at a time", "starter", {"beam": 4}, single=True),
]


class Benchmark:
    def __init__(self, works: dict[str, Work], t5_name: str, scratch: Path, rounds: int) -> None:
        self.works, self.t5_name, self.scratch, self.rounds = works, t5_name, scratch, rounds
        self.peak = arithmetic.peak()
        # Two cases can have the same peers.
        self.best_peer, self.generate = cache(self._best_peer), cache(self._generate)

    def work(self, model: str, single: bool) -> Work:
        """One at a time, a model gets every fourth line, to keep the run short."""
        return self.works[model].every(4 if single else 1)

    def _best_peer(self, model: str, beam: int, single: bool) -> tuple[str, Engine]:
        """Each setting runs once on the test text itself, which can only favour the peer."""
        work, peers = self.work(model, single), {}
        for workers, size in product([2, 1], [1] if single else [16, 32, 64]):
            peer = engines.ctranslate2(
                work.export(self.scratch), work.prefix, beam, work.alpha, workers, size
            )
            name = f"{workers} x {engines.THREADS // workers} threads, batch {size}"
            peers[name] = one_at_a_time(peer) if single else peer
        timings = race(peers, work.sources, 3 if model == "small" else 1)
        best = min(timings, key=lambda name: timings[name].median)
        return best, peers[best]

    def _generate(self, model: str, beam: int, single: bool) -> dict[str, float] | None:
        """One run: it is far behind. Transformers has no pre-norm model like the small ones."""
        if model != "t5" or not self.t5_name:
            return None
        work = self.work(model, single)
        engine = engines.transformers(self.t5_name, work.prefix_text, beam, work.alpha)
        timing = race({"": one_at_a_time(engine) if single else engine}, work.sources, 1)[""]
        return {
            "speed": work.tokens(timing.outputs) / timing.median,
            "bleu": work.bleu(timing.outputs),
        }

    def run(self, case: Case) -> dict[str, Any]:
        key = case.model, case.search["beam"], case.single
        work, (setting, peer) = self.work(case.model, case.single), self.best_peer(*key)
        ours = engines.zhuyi(work.model, case.search)
        runners = {"zhuyi": one_at_a_time(ours) if case.single else ours, "ctranslate2": peer}
        timings = race(runners, work.sources, self.rounds * (3 if case.model == "small" else 1))
        row: dict[str, Any] = {"name": case.name, "setting": setting}
        for name, timing in timings.items():
            speed = work.tokens(timing.outputs) / timing.median
            row[name] = {
                "speed": speed,
                "bleu": work.bleu(timing.outputs),
                "seconds": timing.seconds,
            }
        row["transformers"] = self.generate(*key)
        row["ratio"] = timings["ctranslate2"].median / timings["zhuyi"].median
        if case.search.get("exact"):  # otherwise the screen leaves out part of what is counted
            rate = arithmetic.operations(work, case.search) / timings["zhuyi"].median
            self.peak = max(self.peak, arithmetic.peak())  # the first may have met a slow spell
            row["peak_share"] = rate / self.peak
        return row


def table_row(row: dict[str, Any]) -> str:
    results = [row[name] for name in ("zhuyi", "ctranslate2", "transformers")]
    cells = [f"{r['speed']:,.0f} ({r['bleu']:.2f})" if r else "" for r in results]
    share = f"{row['peak_share']:.0%}" if "peak_share" in row else ""
    cells += [f"{row['ratio']:.2f}x", share, row["setting"]]
    return f"| {' | '.join([row['name'], *cells])} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--t5", nargs=2, metavar=("MODEL", "CORPUS"), help="t5-small, imported")
    parser.add_argument("--small", nargs=2, metavar=("MODEL", "CORPUS"), help="trained on Multi30k")
    parser.add_argument(
        "--starter", nargs=2, metavar=("MODEL", "CORPUS"), help="en-zh, and manuals"
    )
    parser.add_argument(
        "--t5-name", default="google-t5/t5-small", help="'' leaves Transformers out"
    )
    parser.add_argument("--rounds", type=int, default=3, help="three times as many for --small")
    parser.add_argument("--only", default="", help="run the cases that have this in their names")
    parser.add_argument("--json", type=Path, help="write every timing here")
    parser.add_argument("--chart", type=Path, help="draw the ratios in this SVG file")
    arguments = parser.parse_args()
    given = {"t5": arguments.t5, "small": arguments.small, "starter": arguments.starter}
    works = {name: Work.load(*pair) for name, pair in given.items() if pair}
    if not works:
        parser.error("give any of --t5, --small and --starter")
    if "starter" in works:  # with markup it would be unfair: only the peer must spell that out
        works["starter"] = works["starter"].without_markup()

    with TemporaryDirectory() as scratch:
        benchmark, rows = Benchmark(works, arguments.t5_name, Path(scratch), arguments.rounds), []
        print(machine())
        print(f"CTranslate2 {ctranslate2.__version__}. Target tokens a second (BLEU).\n")
        print(
            "| Work | Zhuyi | CTranslate2 | Transformers | Ratio | Of peak | CTranslate2's best |"
        )
        print("|---" * 7 + "|")
        for case in CASES:
            if case.model in works and arguments.only in case.name:
                rows.append(benchmark.run(case))
                print(table_row(rows[-1]), flush=True)
        print(f"\nThe int8 peak is {benchmark.peak / 1e9:.0f} GOPS.")
    if arguments.json:
        arguments.json.write_text(json.dumps(rows, indent=1))
    if arguments.chart:
        chart.speed(rows, machine(), arguments.chart)


if __name__ == "__main__":
    main()
