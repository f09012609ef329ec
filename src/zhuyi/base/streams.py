"""The standard streams, and an input that is a file or `-`."""

import io
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, cast

from zhuyi.base.files import open_bytes
from zhuyi.errors import ZhuyiError, require


class _ClosedOutput(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        raise ZhuyiError("Standard output is closed. Send it to a file or a pipe.")


def stand_in_for_closed_streams() -> None:
    """Fill in for closed streams, or results would vanish and messages go into the next file."""
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if stream is None:
            os.open(os.devnull, os.O_RDWR)  # takes the stream's number, as the lowest that is free
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(cast(Any, _ClosedOutput()), "utf-8", write_through=True)
    if sys.stderr is None:
        sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115


def open_input(name: str) -> AbstractContextManager[io.BufferedIOBase]:
    if name == "-":
        require(sys.stdin is not None, "Standard input is closed. Name a file to read.")
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    return open_bytes(Path(name))
