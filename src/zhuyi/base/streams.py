"""An input and an output: a file, or `-` for the standard stream."""

import gzip
import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, cast

from zhuyi.base.files import open_bytes, replacing
from zhuyi.errors import ZhuyiError, require


class _ClosedOutput(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        raise ZhuyiError("Standard output is closed. Send it to a file or a pipe.")


def stand_in_for_closed_streams() -> None:
    """Or results would vanish, and messages would go to standard output or into the next file."""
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


@contextmanager
def open_output(name: str, inputs: Sequence[os.stat_result]) -> Iterator[Any]:
    """For bytes. A file is written whole or not at all, and never over one of `inputs`."""
    path, standard, existing = Path(name), name in ("-", "/dev/stdout"), None
    with suppress(OSError):
        existing = os.fstat(sys.stdout.fileno()) if standard else path.stat()
    regular = existing is None or stat.S_ISREG(existing.st_mode)
    require(
        not (existing and regular and any(os.path.samestat(existing, other) for other in inputs)),
        f"{'Standard output' if standard else name} is the input. Write to another file.",
    )
    if standard:
        yield sys.stdout.buffer
    elif not regular:  # a pipe or a device cannot be replaced
        with path.open("wb") as file:
            yield file
    else:
        try:
            with replacing(path.resolve()) as whole:
                packed = path.suffix.lower() == ".gz"
                with (
                    gzip.GzipFile(path.name, "wb", fileobj=whole)
                    if packed
                    else nullcontext(whole) as out
                ):
                    yield out
        except ZhuyiError as error:
            raise ZhuyiError(f"{error} Nothing was written to {name}.") from error
