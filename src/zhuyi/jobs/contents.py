"""A document in memory, from its text or bytes to its translation's.

    document = open_document("<p>Hello</p>", format_named("html"), "zh")
    [done] = translate_documents([document], pipeline.stream)

`translate_document` does both steps. Between them, the passages can be counted.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from zhuyi.base.lines import ENCODING_CURE, checked_text, incremental_decoder
from zhuyi.documents.document import Document, TextUnit
from zhuyi.documents.formats import MAX_DOCUMENT, Format
from zhuyi.errors import ZhuyiError, require
from zhuyi.text.coded import CodedText
from zhuyi.translation.results import Translation

WORTH_SHOWING = 0.5  # the closeness of a match; a reviewer can do nothing with one further off
MARK = "\ufeff"

Translate = Callable[[Iterable[str | CodedText]], Iterator[Translation]]


class TranslatedDocument(NamedTuple):
    content: str | bytes  # whichever it was given as
    translations: list[tuple[TextUnit, Translation]]


def translate_document(
    content: str | bytes, format: Format, translate: Translate, target: str, **options: Any
) -> TranslatedDocument:
    """Takes the options of `open_document`."""
    [done] = translate_documents([open_document(content, format, target, **options)], translate)
    return done


def open_document(
    content: str | bytes,
    format: Format,
    target: str,
    name: str = "The text",
    encoding: str | None = None,
    **options: Any,
) -> Document:
    """Bytes are in `encoding`, or the charset that they declare, or UTF-8. They become UTF-8.

    `options` are for the format's reader.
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
    """The one that all lines have. Where they differ, the formats see each as it is."""
    if "\n" not in text:
        return "\r" if "\r" in text else "\n"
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
    """So that a fault shows with its place, and not amid the passages of other documents."""
    for unit in document.units:
        try:
            checked_text(unit.text if isinstance(unit.text, str) else unit.text.written())
        except ZhuyiError as error:
            raise ZhuyiError(f"{name}, line {unit.line}: {error}") from None
    return document


def translate_documents(
    documents: Iterable[Document], translate: Translate
) -> Iterator[TranslatedDocument]:
    """In order. They share batches, and are taken only as `translate` reads ahead."""
    waiting = deque[Document]()

    def texts() -> Iterator[str | CodedText]:
        for document in documents:
            waiting.append(document)
            yield from (unit.text for unit in document.untranslated)

    translations, early = translate(texts()), list[Translation]()
    # Asking for a translation is what makes `translate` take more documents.
    while waiting or (early := [*islice(translations, 1)]) or waiting:
        document = waiting.popleft()
        units = document.untranslated
        own, early = (early, []) if units else ([], early)
        own += islice(translations, len(units) - len(own))
        done = [*zip(units, own, strict=True)]
        for unit, translation in done:
            close = [str(m) for m in translation.matches if m.closeness >= WORTH_SHOWING]
            unit.replace(translation.coded, [*translation.warnings.values(), *close])
        yield TranslatedDocument(document.write(), done)
