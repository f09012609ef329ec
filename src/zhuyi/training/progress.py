"""What a run tells the user on standard error, and writes to its log."""

import json
import math
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from zhuyi.base.files import write_whole
from zhuyi.errors import import_extra
from zhuyi.training.curves import learning_curves
from zhuyi.training.folder import CURVES, LOG, TENSORBOARD

PLAIN_INTERVAL = 10  # seconds between lines, when standard error is not a terminal


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def read_log(run: Path, event: str | None = None) -> list[dict[str, Any]]:
    """Return the log's records of one event or of all, skipping any half-written line."""
    records = []
    for line in (run / LOG).read_bytes().splitlines() if (run / LOG).exists() else []:
        with suppress(ValueError):
            records.append(json.loads(line))
    return [record for record in records if event in (None, record["event"])]


class Progress:
    def __init__(self, folder: Path | None) -> None:
        """With no `folder`, nothing is shown or logged. Only a run's first process gives one."""
        self._folder, self._live = folder, sys.stderr.isatty()
        self._shown, self._width = -math.inf, 0
        self._open_board: Any = None
        self._board: Any = None

    def use_tensorboard(self) -> None:
        import_extra("tensorboard", "tensorboard")
        from torch.utils.tensorboard import SummaryWriter

        self._open_board = SummaryWriter

    def close(self) -> None:
        if self._board:
            self._board.close()

    def say(self, message: str) -> None:
        if self._folder:
            print(self._erase() + message, file=sys.stderr, flush=True)

    def show(self, status: str) -> None:
        """Print a status line now and then. On a terminal, each replaces the last."""
        interval = 0.2 if self._live else PLAIN_INTERVAL
        if not self._folder or time.monotonic() - self._shown < interval:
            return
        self._shown = time.monotonic()
        print(self._erase() + status, end="" if self._live else "\n", file=sys.stderr, flush=True)
        self._width = len(status) * self._live

    def _erase(self) -> str:
        width, self._width = self._width, 0
        return f"\r{' ' * width}\r" if width else ""

    def record(self, event: str, **values: Any) -> None:
        if not self._folder:
            return
        for key, value in values.items():
            if isinstance(value, float) and not math.isfinite(value):
                values[key] = None  # JSON has no NaN
        with (self._folder / LOG).open("ab+") as log:
            log.seek(max(0, log.tell() - 1))
            torn = log.read(1) not in (b"", b"\n")  # by a crash or a full disk
            if torn:
                log.write(b"\n")
            log.write(json.dumps({"event": event, **values}).encode() + b"\n")
        if self._open_board and event == "start":
            step = values["step"] + 1  # from there on, what a crashed run wrote is replaced
            self._board = self._open_board(self._folder / TENSORBOARD, purge_step=step)
        elif self._board and event in ("train", "validate"):
            for key, value in values.items():
                if key != "step" and value is not None:
                    self._board.add_scalar(f"{event}/{key}", value, values["step"])

    def draw(self) -> None:
        if self._folder:
            write_whole(self._folder / CURVES, learning_curves(read_log(self._folder)))
