"""The XML that translators' tools write is read in a stream, as it can have gigabytes."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from zhuyi.base.files import open_bytes
from zhuyi.base.lines import CHUNK, incremental_decoder
from zhuyi.documents.editing import tree
from zhuyi.documents.xliff.inline import NOT_TEXT, inline_text
from zhuyi.errors import ZhuyiError, require
from zhuyi.text.coded import MARKER, CodedText

Element = Any  # of lxml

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
            charset = next(wide, None) or tree.xml_charset(chunk) or "utf-8"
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
    """Yield each element with one of `tags`, and free it once it has been used."""
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{tag}" for tag in tags],
        encoding="utf-8",
        resolve_entities="internal",
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for text in xml_text(path):
            parser.feed(text.encode(errors="surrogatepass"))
            for _, element in parser.read_events():
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        found = _name(parser.close())
    except etree.XMLSyntaxError as error:
        cause = re.sub(r", line \d+, column \d+.*", "", " ".join(error.msg.split()))
        place = f"{path}, line {max(error.lineno, 1)}"
        raise ZhuyiError(f"{place}: not whole, valid XML ({cause}). Export it again.") from error
    require(found in roots, f"{path} is <{found}>, not <{roots[0]}>. Rename it.")


def text_of(element: Element | None) -> CodedText | str:
    """Return the content of a segment or a term: coded text if it has inline elements."""
    if element is None or not len(element):
        return "" if element is None else MARKER.sub(NOT_TEXT, element.text or "")
    return inline_text("", _as_tree(element), preserved=True)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _as_tree(element: Element) -> tree.Element:
    """Return lxml's element as one of a document's, without places, since it is never written."""
    attributes = {name.replace("}", ":"): value for name, value in element.attrib.items()}
    node = tree.Element(_name(element), attributes, 0, 0, 0, 0)
    node.children += [tree.Text(0, 0, element.text)] if element.text else []
    for child in element:
        node.children += _as_tree(child), tree.Text(0, 0, child.tail or "")
    return node
