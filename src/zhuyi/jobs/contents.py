"""Every document is translated here: for the command, for `Translator` and for the server.

document = open_document("<p>Hello</p>", format_named("html"), "zh")
[done] = translate_documents([document], pipeline.stream)
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from zhuyi.documents.document import Document, Omission, TextUnit
from zhuyi.text.coded import CodedText
from zhuyi.translation.results import Translation, warning

WORTH_SHOWING = 0.5  # the closeness of a match; a reviewer can do nothing with one further off

Translate = Callable[[Iterable[str | CodedText]], Iterator[Translation]]


class TranslatedDocument(NamedTuple):
    content: str | bytes  # whichever it was given as
    translations: list[tuple[TextUnit, Translation]]


def translate_documents(
    documents: Iterable[Document], translate: Translate
) -> Iterator[TranslatedDocument]:
    """Yield each in order. They share batches, and are taken only as `translate` reads ahead."""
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
        content = document.write()
        yield TranslatedDocument(content, _with_omissions(done, document.omissions()))


def _with_omissions(
    done: list[tuple[TextUnit, Translation]], omissions: list[Omission]
) -> list[tuple[TextUnit, Translation]]:
    """Return the translations by line, with a warning for each text that the format left as is."""
    if not omissions:
        return done
    translations = dict(done)
    for unit, reason, _ in omissions:
        copied = Translation.given(unit.source.written(), unit.source)
        translations[unit] = replace(copied, warnings=warning("skipped", reason))
    return sorted(translations.items(), key=lambda pair: pair[0].line)
