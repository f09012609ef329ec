"""The queue: how many requests may be in progress, and what becomes of one whose client leaves."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

T = TypeVar("T")


class Admission:
    """Limits the requests in progress. Only the event loop's thread may use it."""

    def __init__(self, limit: int) -> None:
        self.in_progress, self._limit, self._threads = 0, limit, ThreadPoolExecutor(limit)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the queue for the block, or answer 429 if there is none."""
        if self.in_progress >= self._limit:
            raise HTTPException(429, "The queue is full. Try again soon.", {"Retry-After": "1"})
        self.in_progress += 1
        try:
            yield
        finally:
            self.in_progress -= 1

    async def run(
        self, request: Request | None, work: Callable[[Event], T], threads: Executor | None = None
    ) -> T:
        """Run `work` in a thread, and set its event if the client leaves. Read the body first.

        Without a request, no client waits for it. Work that takes much memory brings a few
        `threads` of its own, and waits for one.
        """
        abandoned = Event()

        def guarded() -> T:
            with suppress(CancelledError):
                if not abandoned.is_set():
                    return work(abandoned)
            raise ClientDisconnect

        async def watch() -> None:
            while request and not abandoned.is_set():
                if (await request.receive())["type"] == "http.disconnect":
                    abandoned.set()

        watcher = asyncio.create_task(watch())
        try:
            return await asyncio.wrap_future((threads or self._threads).submit(guarded))
        finally:
            watcher.cancel()
            abandoned.set()  # matters if the server is cut short
