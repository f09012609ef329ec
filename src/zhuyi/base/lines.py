"""Reading lines of text. Only \\n ends a line, and one \\r before it is dropped."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from zhuyi.base.files import open_bytes
from zhuyi.errors import ZhuyiError, require

MAX_LINE = 1_000_000  # characters
CHUNK = 1 << 18  # bytes

ENCODING_CURE = (
    "Save it as UTF-8, or name its encoding, as in --encoding gb18030, utf-16 or cp1252."
)


def checked_text(text: str, limit: int | None = MAX_LINE) -> str:
    if not isinstance(text, str):
        raise ZhuyiError(f"Expected text, not {type(text).__name__}: {text!r:.60}")
    if limit and len(text) > limit:
        raise ZhuyiError(f"A line has over {limit:,} characters. Break it up.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ZhuyiError(f"Half of a surrogate pair is not text: {text!r:.60}") from None
    return text


def split_lines(text: str) -> list[tuple[str, str]]:
    """Return each line of a text, with the line break that ends it."""
    *lines, last = text.split("\n")
    ends = ["\r\n" if line.endswith("\r") else "\n" for line in lines]
    ends.append("\r" if last.endswith("\r") else "")
    return [(line.removesuffix("\r"), end) for line, end in zip([*lines, last], ends, strict=True)]


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    with open_bytes(path) as stream:
        for block in read_blocks(stream, str(path), encoding):
            yield from block


def read_blocks(stream: io.BufferedIOBase, name: str, encoding: str) -> Iterator[list[str]]:
    """Yield the lines that have arrived, in blocks. Wait only when no whole line is there."""
    decoder = incremental_decoder(encoding)
    done, rest, final = 0, "", False
    while not final:
        try:
            chunk = stream.read1(CHUNK)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ZhuyiError(f"{name} is not a whole gzip file: {error}.") from error
        final = not chunk
        text, valid = _decode(decoder, chunk, final)
        *lines, rest = (rest + text).split("\n")
        for number, line in enumerate([*lines, rest], done + 1):
            if "\0" in line:  # UTF-16 without a byte-order mark is often valid UTF-8
                raise ZhuyiError(f"{name}, line {number}: a zero byte. {ENCODING_CURE}")
            if len(line) > MAX_LINE:
                message = f"{name}, line {number}: over {MAX_LINE:,} characters. Break it up."
                raise ZhuyiError(message)
        if final and valid and rest.removeprefix("\ufeff"):
            require(
                done or rest.count("\r") < 2,
                f"{name} ends its lines with \\r alone, as old Macs did. Save it with \\n.",
            )
            lines.append(rest)
        done += len(lines)
        if lines:  # files joined by `cat` have byte-order marks in the middle too
            yield [line.removesuffix("\r").removeprefix("\ufeff") for line in lines]
        require(valid, f"{name}, line {done + 1}: not {encoding} text. {ENCODING_CURE}")


def incremental_decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, too
    except LookupError:
        message = f"Unknown encoding '{encoding}'. Try utf-8, gb18030, utf-16 or cp1252."
        raise ZhuyiError(message) from None
    return codecs.getincrementaldecoder(encoding)()


def _decode(decoder: codecs.IncrementalDecoder, chunk: bytes, final: bool) -> tuple[str, bool]:
    """Return the text before the first bad byte, and whether all bytes were good."""
    state, text = decoder.getstate(), []
    try:
        return decoder.decode(chunk, final), True
    except UnicodeError:
        decoder.setstate(state)
    for i in range(len(chunk)):
        try:
            text.append(decoder.decode(chunk[i : i + 1]))
        except UnicodeError:
            break
    return "".join(text), False
