"""Memory, start-up, a busy machine and large inputs, measured on whole commands. Linux only."""

import os
import re
import statistics
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from harness import engines
from harness.work import Work, machine, race


class Run(NamedTuple):
    first_line: float  # seconds from the start of the process
    seconds: float
    megabytes: float


def run(command: list[str], lines: list[str]) -> Run:
    peaks = [0]

    def watch(pid: int) -> None:
        """The peak that wait4 reports would include this process's, which the child starts with."""
        with suppress(OSError, TypeError):
            while True:
                peaks.append(
                    int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
                )
                time.sleep(0.05)

    with TemporaryFile() as source:
        source.write("".join(f"{line}\n" for line in lines).encode())
        source.seek(0)
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as child:
            threading.Thread(target=watch, args=[child.pid]).start()
            arrivals = [time.perf_counter() - start for _ in child.stdout]
    if child.returncode or len(arrivals) != len(lines):
        raise SystemExit(f"This failed: {' '.join(command)}")
    return Run(arrivals[0], arrivals[-1], max(peaks) / 1024)


def busy_share(engine: engines.Engine, lines: list[str]) -> float:
    """Throughput while another process spins on one of the cores, as a share of the quiet one."""

    def disturbed(lines: list[str]) -> list[str]:
        with subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]) as spinner:
            try:
                os.sched_setaffinity(spinner.pid, {max(os.sched_getaffinity(0))})
                return engine(lines)
            finally:
                spinner.kill()

    timings = race({"quiet": engine, "busy": disturbed}, lines, rounds=3)
    return timings["quiet"].median / timings["busy"].median


def main() -> None:
    checks = ["memory", "start", "busy", "scale"]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--only", nargs="+", choices=checks, default=checks)
    parser.add_argument("--copies", type=int, default=1, help="of the corpus, in the smaller input")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: engines.THREADS])
    work = Work.load(arguments.model, arguments.corpus)
    ours = [
        sys.executable,
        "-m",
        "zhuyi",
        "translate",
        str(work.model),
        f"--threads={engines.THREADS}",
    ]
    print(machine())

    with TemporaryDirectory() as scratch:
        peer = [sys.executable, str(Path(__file__).parent / "harness" / "peer_command.py")]
        peer += [str(work.export(Path(scratch))), " ".join(work.prefix), str(work.alpha)]
        if "memory" in arguments.only:
            mine = run(ours, work.sources).megabytes
            print(f"Peak memory: Zhuyi {mine:.0f} MB")
            for size in 16, 32:
                other = run([*peer, str(size)], work.sources).megabytes
                print(f"  CTranslate2, batch {size}: {other:.0f} MB, ratio {mine / other:.2f}")
        if "start" in arguments.only:
            runs = [
                [run(c, work.sources[:1]).first_line for c in (ours, [*peer, "1"])]
                for _ in range(11)
            ]
            mine, other = map(statistics.median, zip(*runs, strict=True))
            print(f"Start to first translation: Zhuyi {mine:.2f} s, CTranslate2 {other:.2f} s")
    if "busy" in arguments.only:
        engine = engines.zhuyi(work.model, {})
        print(
            f"Beside a busy core, a file: {busy_share(engine, work.sources):.0%} of the quiet speed"
        )
        share = busy_share(engines.one_at_a_time(engine), work.every(10).sources)
        print(f"Beside a busy core, one sentence at a time: {share:.0%}")
    if "scale" in arguments.only:
        for copies in arguments.copies, 10 * arguments.copies:
            result = run(ours, work.sources * copies)
            print(f"{copies} copies: {result.seconds:.1f} s, {result.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
