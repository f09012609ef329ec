"""What a run tells the user on standard error, and writes to its log."""

import json
import math
import sys
import time
from pathlib import Path
from typing import Any

PLAIN_INTERVAL = 10  # seconds between lines, when standard error is not a terminal


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


class Progress:
    def __init__(self, log: Path) -> None:
        self._log, self._live = log, sys.stderr.isatty()
        self._shown, self._width = -math.inf, 0

    def say(self, message: str) -> None:
        print(self._erase() + message, file=sys.stderr, flush=True)

    def show(self, status: str) -> None:
        """On a terminal, each status replaces the last."""
        if time.monotonic() - self._shown < (0.2 if self._live else PLAIN_INTERVAL):
            return
        self._shown = time.monotonic()
        print(self._erase() + status, end="" if self._live else "\n", file=sys.stderr, flush=True)
        self._width = len(status) * self._live

    def _erase(self) -> str:
        width, self._width = self._width, 0
        return f"\r{' ' * width}\r" if width else ""

    def record(self, event: str, **values: Any) -> None:
        for key, value in values.items():
            if isinstance(value, float) and not math.isfinite(value):
                values[key] = None  # JSON has no NaN
        with self._log.open("a", encoding="utf-8") as log:
            log.write(json.dumps({"event": event, **values}) + "\n")
