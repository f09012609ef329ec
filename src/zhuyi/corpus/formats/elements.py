"""The XML that translators' tools write is read in a stream, as it can have gigabytes."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from zhuyi.base.files import open_bytes
from zhuyi.base.lines import CHUNK, incremental_decoder
from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.tree import Element, Text, xml_charset
from zhuyi.documents.xliff.inline import NOT_TEXT, inline_text
from zhuyi.errors import ZhuyiError, require
from zhuyi.text.coded import MARKER, CodedText

PART = 8192  # characters parsed at a time, so that few elements are alive at once

# Tools write characters that XML forbids, such as Word's vertical tab, bare or as references.
_CONTROL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f]")
_REFERENCE = re.compile("&#(?:x([0-9A-Fa-f]{1,8})|([0-9]{1,8}));")
# The first bytes show these encodings, in which a declaration is not ASCII (XML 1.0, appendix F).
_WIDE = "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"


def xml_text(path: Path) -> Iterator[str]:
    """Yield a file's text in parts, with NOT_TEXT for each character that XML forbids."""
    line, rest = 1, ""
    try:
        with open_bytes(path) as file:
            chunk = file.read(CHUNK)
            wide = (c for c in _WIDE if chunk.startswith(("<".encode(c), "\ufeff".encode(c))))
            charset = next(wide, None) or xml_charset(chunk) or "utf-8"
            decoder = incremental_decoder(charset)
            while chunk:
                following = file.read(CHUNK)
                text = (rest + decoder.decode(chunk, not following)).removeprefix("\ufeff")
                cut = text.rfind("&", -12) if following else -1  # a reference must stay whole
                text, rest = (text, "") if cut < 0 else (text[:cut], text[cut:])
                yield _CONTROL.sub(NOT_TEXT, _REFERENCE.sub(_permitted, text))
                line, chunk = line + text.count("\n"), following
    except UnicodeError as error:
        line += chunk.count(b"\n", 0, getattr(error, "start", 0))
        raise ZhuyiError(f"{path}, line {line}: not {charset} text. Export it again.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ZhuyiError(f"{path} is not a whole gzip file: {error}.") from error
    except ZhuyiError as error:
        raise ZhuyiError(f"{path}: {error}") from None


def _permitted(reference: re.Match[str]) -> str:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    allowed = code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE
    return reference[0] if allowed or 0x10000 <= code < 0x110000 else NOT_TEXT


def units(path: Path, roots: Sequence[str], *tags: str) -> Iterator[Element]:
    """Yield each element with one of `tags`. It is never written, so its `start` is its line."""
    builder = _Builder(path, tags)
    try:
        parts = (text[i : i + PART] for text in xml_text(path) for i in range(0, len(text), PART))
        for part in chain(parts, [""]):
            builder.parser.Parse(part.encode(errors="surrogatepass"), not part)
            yield from builder.done
            builder.done.clear()
    except expat.ExpatError as error:
        builder.refuse(expat.ErrorString(error.code))
    require(builder.root in roots, f"{path} is <{builder.root}>, not <{roots[0]}>. Rename it.")


def text_of(element: Element | None) -> CodedText | str:
    """Return the content of a segment or a term: coded text if it has inline elements."""
    if element is None:
        return ""
    texts = [child.text for child in element.children if isinstance(child, Text)]
    if len(texts) < len(element.children):
        return inline_text("", element, preserved=True)
    return MARKER.sub(NOT_TEXT, "".join(texts))


class _Builder:
    """A builder makes the elements that have one of `tags`, and keeps nothing outside them."""

    def __init__(self, path: Path, tags: Sequence[str]) -> None:
        self._path, self._tags = path, tags
        self.root, self.done = "", list[Element]()
        self._open: list[Element | None] = [None]
        parser = self.parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.SkippedEntityHandler = lambda name, _: self.refuse(f"&{name}; is not defined")
        parser.ExternalEntityRefHandler = lambda *_: self.refuse("an entity is in another file")

    def refuse(self, cause: str) -> NoReturn:
        raise ZhuyiError(f"{self._place()}: not whole, valid XML ({cause}). Export it again.")

    def _place(self) -> str:
        return f"{self._path}, line {self.parser.CurrentLineNumber}"

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > MAX_DEPTH:
            raise too_deep(self._place())
        name, parent, element = name.rpartition(":")[2], self._open[-1], None
        if parent or name in self._tags:
            element = Element(name, attributes, self.parser.CurrentLineNumber, 0, 0, 0)
            if parent:
                parent.children.append(element)
        self.root = self.root or name
        self._open.append(element)

    def _end(self, _: str) -> None:
        if (element := self._open.pop()) and not self._open[-1]:
            self.done.append(element)

    def _text(self, text: str) -> None:
        if parent := self._open[-1]:
            parent.children.append(Text(0, 0, text))
