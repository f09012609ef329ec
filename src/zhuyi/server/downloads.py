"""Translated files that wait to be fetched. They are held in memory, and never written to disk."""

import asyncio
import secrets
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import Response

KEPT_SECONDS = 600
MAX_HELD = 256_000_000  # bytes
OVERHEAD = 10_000  # bytes that each counts for besides its content, which limits their number
NO_SUCH_FILE = f"There is no such file. A translation is kept for {KEPT_SECONDS:g} seconds."


class Downloads:
    """The files that wait to be fetched. Only the event loop's thread may use it."""

    def __init__(self) -> None:
        self._files: dict[tuple[str, str], bytes] = {}
        self._held = 0

    def require_room(self) -> None:
        """Refuse a new file if too many wait. Call it first, so that no translation is wasted."""
        if self._held >= MAX_HELD:
            message = "Too many translated files are waiting. Try again in a few minutes."
            raise HTTPException(429, message, {"Retry-After": "60"})

    def add(self, name: str, content: bytes) -> str:
        """Keep a file for a while, and return the token that fetches it."""
        token = secrets.token_urlsafe(24)
        self._files[token, name] = content
        self._held += len(content) + OVERHEAD
        asyncio.get_running_loop().call_later(KEPT_SECONDS, self._delete, token, name)
        return token

    def response(self, token: str, name: str) -> Response:
        """Return a file as an answer that a browser saves, and never shows."""
        if (token, name) not in self._files:
            raise HTTPException(404, NO_SUCH_FILE)
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(self._files[token, name], 200, headers, "application/octet-stream")

    def _delete(self, token: str, name: str) -> None:
        self._held -= len(self._files.pop((token, name))) + OVERHEAD
