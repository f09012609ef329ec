"""Two torchrun nodes on this machine, one core each, against one process on one core. Linux only.

It then kills one node, times how long the other takes to end, and resumes with the same commands.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from zhuyi.training.progress import read_log

STEPS, KILLED_AT = 50, 25


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="English-German pairs")
    corpus, cores = parser.parse_args().corpus, sorted(os.sched_getaffinity(0))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def start(launcher: list[str], core: int, out: Path) -> subprocess.Popen[bytes]:
        command = ["taskset", "-c", str(core), sys.executable, *launcher, "-m", "zhuyi", "train"]
        command += [corpus, "--from", "en", "--to", "de", "--steps", str(STEPS), "--out", str(out)]
        command += ["--device=cpu", "--set=batch_tokens=2048", "--set=log_every_steps=1"]
        return subprocess.Popen(
            [*command, "--set=save_every_steps=10", "--set=d_model=128"], stderr=subprocess.DEVNULL
        )

    def nodes(out: Path) -> list[subprocess.Popen[bytes]]:
        torchrun = (
            f"-m torch.distributed.run --nnodes 2 --master-addr 127.0.0.1 --master-port {port}"
        )
        return [start([*torchrun.split(), f"--node-rank={n}"], cores[n], out) for n in (0, 1)]

    with TemporaryDirectory() as scratch:
        alone, together = Path(scratch, "alone"), Path(scratch, "together")
        if start([], cores[0], alone).wait():
            raise SystemExit("Training in one process failed.")
        first, second = nodes(together)
        while len(read_log(together / "run", "train")) < KILLED_AT:
            if first.poll() is not None:
                raise SystemExit("Training on two nodes failed.")
            time.sleep(0.1)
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


if __name__ == "__main__":
    main()
