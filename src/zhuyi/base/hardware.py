"""What this machine offers, found without importing PyTorch."""

import logging
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from zhuyi.base.checks import check_value
from zhuyi.errors import require

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def thread_count(threads: int | None) -> int:
    """Return `threads`, or for None the number of usable cores, within the CPU quota."""
    if threads is None:
        return min([len({_core(cpu) for cpu in _cpus()}), *_quotas()])
    threads = check_value("threads", threads, int)
    require(1 <= threads <= 1024, f"threads must be from 1 to 1,024, not {threads}.")
    if threads > (usable := min([len(_cpus()), *_quotas()])):
        _warn_once(
            f"{threads:,} threads were asked for, but this process can run only {usable} at a "
            "time. The others can slow it down greatly"
        )
    return threads


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("zhuyi").warning(message)


def _cpus() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def _core(cpu: int) -> str:
    """Return a name for a CPU's physical core, which its hardware threads share."""
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)


def _quotas() -> Iterator[int]:
    """Yield how many CPUs each of this process's control groups may keep busy, rounded up.

    The groups above count too. A container may see its own group at the top, under any name.
    """
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            top, files = GROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = GROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in group, *group.parents:
            match " ".join(_read(top / folder / name) for name in files).split():
                case [quota, period] if quota.isdecimal():  # no limit is "max" or -1
                    yield math.ceil(int(quota) / int(period))


def _read(path: Path) -> str:
    """Return a file's text, or "" on a system that lacks the file or hides it."""
    with suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""
