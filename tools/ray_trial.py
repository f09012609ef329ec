"""Run the recipe of docs/scale.md on two Ray nodes of this machine, and kill a worker. Linux only.

It needs ray[data]. The cluster listens on loopback and contacts nobody.
"""

import os
import re
import signal
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from zhuyi import Translator
from zhuyi.demo.grammar import generate

MODEL, FILES, LINES = "en-de", 6, 600


@contextmanager
def two_nodes(scratch: Path) -> Iterator[None]:
    # Without this file, the head asks the clouds' metadata services, even with statistics off.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ |= {
        "HOME": str(scratch),
        "RAY_TMPDIR": str(scratch),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # or it reports that the statistics are off
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps it on loopback
    }
    import ray
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        for _ in range(2):
            cluster.add_node(num_cpus=1, include_dashboard=False)
        cluster.connect()
        yield
    finally:
        ray.shutdown()
        cluster.shutdown()


def writers(out: Path) -> list[int]:
    """The processes that have written some of a file in `out`, and have it open."""
    found = []
    for link in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            files = [descriptor.readlink() for descriptor in (link / "fd").iterdir()]
            if any(file.parent == out and file.stat().st_size for file in files):
                found.append(int(link.name))
    return found


def kill_one_of_two(out: Path, job: Future[None]) -> None:
    """A node has room for one worker, so two at work are on both nodes."""
    while len(working := writers(out)) < 2:
        if job.done():
            job.result()
            raise SystemExit("Two workers were never seen at work together.")
        time.sleep(0.01)
    os.kill(working[0], signal.SIGKILL)


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def main() -> None:
    manual = (Path(__file__).parents[1] / "docs/scale.md").read_text(encoding="utf-8")
    [recipe] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    with TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        texts, out, alone = scratch / "texts", scratch / "out", scratch / "alone"
        texts.mkdir()
        alone.mkdir()
        sentences = [source for source, _ in generate(FILES * LINES)]
        translator = Translator(MODEL, threads=1)
        for number in range(FILES):
            path, lines = texts / f"{number}.txt", [*sentences[number::FILES], "", "red\u2028door"]
            path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            translator.translate_file(path, alone / path.name)

        with ThreadPoolExecutor(1) as thread, two_nodes(scratch):
            names: dict[str, Any] = {"__name__": "__main__"}
            exec(recipe, names)
            job = thread.submit(names["translate_folder"], MODEL, texts, out, workers=2, threads=1)
            kill_one_of_two(out, job)
            job.result()
        if contents(out) != contents(alone):
            raise SystemExit("The cluster's outputs differ from one process's.")
        print(f"{FILES} files, two nodes, one worker killed: the outputs equal one process's.")


if __name__ == "__main__":
    main()
