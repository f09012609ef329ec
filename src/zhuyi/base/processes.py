"""Leaving things in order when the process is forked, or told to end."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NoReturn

ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
OMP_PAUSE_SOFT = 1  # from omp.h


@contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """Let the block clean up before SIGTERM or SIGHUP ends the process.

    A signal that the program ignores, as under nohup, or handles itself is left alone.
    """
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [n for n in ENDING if in_main and signal.getsignal(n) == signal.SIG_DFL]
    received, process = [], os.getpid()

    def leave(number: int, _: object) -> None:
        if os.getpid() != process:  # a forked child, which has nothing here to clean up
            _end_by(number)
        received.append(number)
        if len(received) == 1:  # a second must not cut the cleaning short
            raise SystemExit(128 + number)

    for number in numbers:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            _end_by(received[0])


def _end_by(number: int) -> NoReturn:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # a container's first process does not die of it


@cache
def keep_pytorch_forkable() -> None:
    """End OpenMP's threads before each fork, or the child would wait for them for ever.

    Either process starts new ones when it needs them.
    """
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_end_openmp_threads)


def _end_openmp_threads() -> None:
    if extension := sys.modules.get("torch._C"):
        import ctypes

        # The search goes on into the libraries that it needs, and so finds PyTorch's own OpenMP.
        if pause := getattr(ctypes.CDLL(extension.__file__), "omp_pause_resource_all", None):
            pause(OMP_PAUSE_SOFT)
