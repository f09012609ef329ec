"""A file's bytes are decoded for its format's reader, and written with the same line ends."""

from typing import Any

from zhuyi.base.lines import ENCODING_CURE, checked_text, incremental_decoder
from zhuyi.documents.document import Document
from zhuyi.documents.formats import MAX_DOCUMENT, Format
from zhuyi.errors import ZhuyiError, require

MARK = "\ufeff"


def open_document(
    content: str | bytes,
    format: Format,
    target: str | None,
    name: str = "The text",
    encoding: str | None = None,
    **options: Any,
) -> Document:
    """Return a document that is to go into `target`. It writes text or bytes, as it was given.

    Bytes are read in `encoding`, or the charset that they declare, or UTF-8, and written in UTF-8.
    `options` are for the format's reader. With no `target`, a bilingual file is only read.
    """
    require(len(content) <= MAX_DOCUMENT, f"{name} has over {MAX_DOCUMENT:,} bytes. Split it.")
    if format.binary:
        require(isinstance(content, bytes), "That format is not text. Translate it as a file.")
        return _checked(format.read(content, name, target, **options), name)
    if isinstance(content, str):
        text = checked_text(content, limit=None)
    else:
        text = _decoded(content, encoding or format.declared_charset(content) or "utf-8", name)
    mark = MARK if text.startswith(MARK) else ""
    line_end = _line_end(text)
    text = text.removeprefix(mark).replace(line_end, "\n")
    document = _checked(format.read(text, name, target, **options), name)

    def write() -> str | bytes:
        output = mark + str(document.write()).replace("\n", line_end)
        return output if isinstance(content, str) else output.encode()

    return document._replace(write=write)


def _line_end(text: str) -> str:
    """Return the line end that all lines have. Where they differ, formats see each as it is."""
    if "\n" not in text:
        return "\r" if text.count("\r") > 1 else "\n"
    return "\r\n" if text.count("\r\n") == text.count("\n") else "\n"


def _decoded(content: bytes, encoding: str, name: str) -> str:
    try:
        text = incremental_decoder(encoding).decode(content, True)
        text.encode()  # some codecs can give half of a surrogate pair
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ZhuyiError(f"{name}, line {line}: not {encoding} text. {ENCODING_CURE}") from None
    except ZhuyiError as error:
        raise ZhuyiError(f"{name}: {error}") from None
    if "\0" in text:  # UTF-16 without a byte-order mark is often valid UTF-8
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ZhuyiError(f"{name}, line {line}: a zero byte. {ENCODING_CURE}")
    return text


def _checked(document: Document, name: str) -> Document:
    """Refuse a unit that cannot be translated now, while its file and line are known."""
    for unit in document.units:
        try:
            text, codes = (unit.text, ()) if isinstance(unit.text, str) else unit.text[:2]
            checked_text(text + "".join([code.text for code in codes]))
        except ZhuyiError as error:
            raise ZhuyiError(f"{name}, line {unit.line}: {error}") from None
    return document
