"""Connections that send no request are closed in time, and sooner if room is short."""

import asyncio
import sys
from contextlib import suppress
from typing import Any, ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

SILENT_SECONDS = 10  # for the head of a request to arrive, from connecting or the last answer
UNREAD_SECONDS = 60  # for a client to take any more of an answer
MAX_CONNECTIONS = 4096
ACCEPTED_AT_ONCE = 32
# A connection takes a few turns of the loop from being accepted to making another one close.
SPARE_FILES = 64 + 4 * ACCEPTED_AT_ONCE


def room_for_connections() -> int:
    """Return how many connections may be open, after raising the limit on open files."""
    if sys.platform == "win32":
        return 512 - SPARE_FILES  # what select() takes
    import resource

    wanted = MAX_CONNECTIONS + SPARE_FILES
    soft, hard = (
        wanted if limit == resource.RLIM_INFINITY else limit
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if soft < wanted:
        with suppress(OSError, ValueError):
            unchanged = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard), unchanged))
            soft = min(wanted, hard)
    return max(min(soft, wanted) - SPARE_FILES, ACCEPTED_AT_ONCE)


class Connection(H11Protocol):
    """A connection with an idle timer. Uvicorn's starts after an answer, and any byte stops it."""

    room: ClassVar[int] = MAX_CONNECTIONS
    _idle: ClassVar[dict["Connection", asyncio.TimerHandle]] = {}  # the longest idle first

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._wait()
        if len(self.connections) > self.room:
            next(iter(self._idle)).drop()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._is_answering():
            self._stop_waiting()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if not self._is_answering():  # the next request may have been sent ahead
            self._wait()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def drop(self) -> None:
        self._stop_waiting()
        self.connections.discard(self)
        self.transport.abort()

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _wait(self) -> None:
        self._stop_waiting()
        unsent = self.transport.get_write_buffer_size()
        seconds = UNREAD_SECONDS if unsent else SILENT_SECONDS
        self._idle[self] = self.loop.call_later(seconds, self._time_up, unsent)

    def _time_up(self, unsent: int) -> None:
        if self.transport.get_write_buffer_size() < unsent:
            self._wait()
        else:
            self.drop()

    def _stop_waiting(self) -> None:
        if timer := self._idle.pop(self, None):
            timer.cancel()
