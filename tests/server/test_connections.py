"""Clients that connect and then say nothing, or too little."""

import asyncio
import socket
from contextlib import ExitStack

import httpx
import pytest

from zhuyi.server import connections
from zhuyi.server.listening import Server, listen

REQUEST = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"


def test_more_silent_connections_than_open_files_leave_it_healthy_and_quiet(serving, trained):
    resource = pytest.importorskip("resource")
    connections.room_for_connections()  # this process needs the files too

    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    with serving(trained, preexec_fn=few_files) as server, ExitStack() as silent:
        address = "127.0.0.1", httpx.URL(server.url).port
        for _ in range(1500):
            silent.enter_context(socket.create_connection(address))
        assert httpx.get(f"{server.url}/health", timeout=8).status_code == 200
        server.terminate()
        assert server.stdout.read() == ""


def test_time_runs_out_for_silence_and_half_a_request_but_not_for_a_slow_answer(monkeypatch):
    async def slow_app(scope, receive, send):
        await asyncio.sleep(0.5)
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"done"})

    async def heard_until_closed(port, first, then=b""):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(first)
        heard = await reader.readuntil(b"done") if then else b""
        writer.write(then)
        return heard + await reader.read()

    async def main(listener):
        server, port = Server(slow_app), listener.getsockname()[1]
        running = asyncio.create_task(server.serve([listener]))
        ways = [b""], [REQUEST[:9]], [REQUEST], [REQUEST, REQUEST[:9]], [REQUEST * 2]
        async with asyncio.timeout(30):
            heard = await asyncio.gather(*(heard_until_closed(port, *way) for way in ways))
        server.should_exit = True
        await running
        return [each.count(b"done") for each in heard]

    monkeypatch.setattr(connections, "SILENT_SECONDS", 0.25)
    with listen("127.0.0.1", 0) as listener:
        assert asyncio.run(main(listener)) == [0, 0, 1, 1, 2]
