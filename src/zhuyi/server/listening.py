"""The socket, and the server's life from start to SIGTERM."""

import ipaddress
import logging
import signal
import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from zhuyi.errors import ZhuyiError, require
from zhuyi.server import connections

GRACE = 600  # seconds for accepted requests to finish, so that a stalled client cannot hold it up
BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    require(0 <= port <= 65_535, f"--port must be from 0 to 65,535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:
        message = f"Cannot listen on {host} port {port}: {error}. Change --port or --host."
        raise ZhuyiError(message) from error
    # Connections inherit it. Without it, an answer's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp) -> None:
        connections.Connection.room = connections.room_for_connections()
        config = uvicorn.Config(
            app,
            access_log=False,  # it would hold the text of any request that has it in the query
            log_level="error",  # its warnings are a line for each malformed request
            lifespan="off",
            loop="asyncio",
            http=connections.Connection,
            ws="none",
            backlog=connections.ACCEPTED_AT_ONCE,
            timeout_keep_alive=connections.SILENT_SECONDS,
            timeout_graceful_shutdown=GRACE,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or []:  # asyncio has one number for accepting and for waiting
            listener.listen(BACKLOG)


def serve(app: ASGIApp, listener: socket.socket, pairs: str, has_key: bool) -> None:
    host, port = listener.getsockname()[:2]
    if not has_key and not ipaddress.ip_address(host).is_loopback:
        logging.getLogger("zhuyi").warning(
            "whoever reaches this port can use it. Set ZHUYI_API_KEY"
        )
    server = Server(app)
    # Uvicorn passes the signal on once it has finished, and by default that would be a failure.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    address = f"[{host}]" if ":" in host else host
    print(f"Serving {pairs} at http://{address}:{port}", file=sys.stderr, flush=True)
    server.run([listener])
