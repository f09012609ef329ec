"""Streaming the XML that translators' tools write, and the text of its segments."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from zhuyi.base.files import open_bytes
from zhuyi.errors import ZhuyiError, require

Element = Any

# These hold the original document's markup. Other inline elements, such as hi, g and pc, hold text.
CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "cp"}
LINE_BREAK = re.compile(r"<br\b|\blb\b|\\n|\\line|\\par\b|\btab\b", re.IGNORECASE)

# Tools write characters that XML forbids, such as Word's vertical tab. The parser gets this
# reference, which no text has, in their place.
FORBIDDEN = "&#xFDD0;"
_CONTROL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f]")
_REFERENCE = re.compile("&#(?:x([0-9A-Fa-f]{1,8})|([0-9]{1,8}));")
_UNFINISHED_REFERENCE = re.compile(r"&(#x?[0-9A-Fa-f]{0,8})?\Z")
# By a file's first bytes (XML 1.0, appendix F), a codec that shows its ASCII and gives its bytes
# back. ISO 2022 is written with control characters, so it is left alone.
_VIEWS = [
    (rb"\0\0|..\0\0|[^>]*(?i:ISO-2022)", None),
    (rb"\xff\xfe|<\0", "utf-16-le"),
    (rb"\xfe\xff|\0<", "utf-16-be"),
    (rb"", "latin-1"),
]


class _Permitted:
    """A file, with FORBIDDEN for each character that XML forbids."""

    def __init__(self, file: io.BufferedIOBase, codec: str) -> None:
        self._file, self._codec, self._rest = file, codec, ""
        self._decoder = codecs.getincrementaldecoder(codec)("surrogatepass")

    def read(self, size: int) -> bytes:
        chunk = self._file.read(size)
        text = self._rest + self._decoder.decode(chunk, not chunk)
        unfinished = _UNFINISHED_REFERENCE.search(text[-12:]) if chunk else None
        self._rest = unfinished[0] if unfinished else ""
        text = _REFERENCE.sub(_permitted, text.removesuffix(self._rest))
        if chunk and not text:  # no bytes would mean the end
            return self.read(size)
        return _CONTROL.sub(FORBIDDEN, text).encode(self._codec, "surrogatepass")


def _permitted(reference: re.Match[str]) -> str:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    allowed = code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE
    return reference[0] if allowed or 0x10000 <= code < 0x110000 else FORBIDDEN


def has_forbidden(text: str) -> bool:
    """In a CDATA section the reference stays as it is written."""
    return "\ufdd0" in text or FORBIDDEN in text


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def units(path: Path, roots: Sequence[str], *tags: str) -> Iterator[Element]:
    """Each element with one of `tags`, which is freed once it has been used."""
    try:
        with open_bytes(path) as file:
            start = file.read(200)
            codec = next(codec for opening, codec in _VIEWS if re.match(opening, start))
            file.seek(0)
            parser = etree.iterparse(
                _Permitted(file, codec) if codec else file,
                tag=[f"{{*}}{tag}" for tag in tags],
                resolve_entities="internal",
                no_network=True,
                load_dtd=False,
                remove_comments=True,
                remove_pis=True,
            )
            for _, element in parser:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        cause = re.sub(r", line \d+, column \d+.*", "", " ".join(error.msg.split()))
        message = (
            f"{path}, line {max(error.lineno, 1)}: not whole, valid XML ({cause}). Export it again."
        )
        raise ZhuyiError(message) from error
    except UnicodeDecodeError as error:
        raise ZhuyiError(f"{path} ends in the middle of a character. Export it again.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ZhuyiError(f"{path} is not a whole gzip file: {error}.") from error
    found = tag_of(parser.root)
    require(found in roots, f"{path} is <{found}>, not <{roots[0]}>. Rename it.")


def text_of(element: Element | None) -> str:
    """Without markup, and with tracked changes accepted."""
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        if tag_of(child) not in CODES:
            parts.append("" if _is_deleted(child) else text_of(child))
        elif tag_of(child) == "cp" or LINE_BREAK.search(
            " ".join([child.text or "", *child.attrib.values()])
        ):
            parts.append(" ")
        parts.append(child.tail or "")
    return "".join(parts)


def _is_deleted(element: Element) -> bool:
    """As Trados and memoQ track it."""
    return (
        element.get("mtype") in ("x-sdl-deleted", "x-sdl-feedback-deleted")
        or element.get("{MQXliff}tctype") == "del"
    )
