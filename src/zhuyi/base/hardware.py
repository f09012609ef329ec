"""What this machine offers, found without importing PyTorch."""

import os
from pathlib import Path

from zhuyi.base.checks import check_value
from zhuyi.errors import require


def thread_count(threads: int | None) -> int:
    """`threads`, or one for each core that this process may run on."""
    if threads is not None:
        threads = check_value("threads", threads, int)
        require(1 <= threads <= 1024, f"threads must be from 1 to 1,024, not {threads}.")
        return threads
    if not hasattr(os, "sched_getaffinity"):
        return os.cpu_count() or 1
    return len({_core(cpu) for cpu in os.sched_getaffinity(0)})


def _core(cpu: int) -> str:
    """The two hardware threads of a core share its multipliers, so they count once."""
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)
