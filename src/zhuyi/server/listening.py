"""The socket, and the server's life from start to SIGTERM."""

import ipaddress
import logging
import signal
import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from zhuyi.errors import ZhuyiError, require

GRACE = 600  # seconds for accepted requests to finish, so that a stalled client cannot hold it up


def listen(host: str, port: int) -> socket.socket:
    require(0 <= port <= 65_535, f"--port must be from 0 to 65,535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise ZhuyiError(
            f"Cannot listen on {host} port {port}: {error}. Change --port or --host."
        ) from error
    # Connections inherit it. Without it, an answer's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket, pairs: str, has_key: bool) -> None:
    host, port = listener.getsockname()[:2]
    if not has_key and not ipaddress.ip_address(host).is_loopback:
        logging.getLogger("zhuyi").warning(
            "whoever reaches this port can use it. Set ZHUYI_API_KEY"
        )
    # An access log would hold the text of any request that has it in the query.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=GRACE,
    )
    server = uvicorn.Server(config)
    # Uvicorn passes the signal on once it has finished, and by default that would be a failure.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    address = f"[{host}]" if ":" in host else host
    print(f"Serving {pairs} at http://{address}:{port}", file=sys.stderr, flush=True)
    server.run([listener])
