"""A job translates what one request brought. It runs in the request's own thread."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any, NamedTuple

from zhuyi.documents.document import Document
from zhuyi.documents.formats import LINES, Format
from zhuyi.documents.opening import open_document
from zhuyi.jobs.contents import Translate, TranslatedDocument, translate_documents
from zhuyi.languages import base_language
from zhuyi.languages.chinese import TRADITIONAL, conversion, is_traditional
from zhuyi.server.detection import Guess
from zhuyi.server.models import Leg, ServedModels
from zhuyi.text.coded import CodedText, Kind
from zhuyi.text.markup import find_codes, find_more_codes
from zhuyi.translation.results import Translation

AUTO = "auto"


class Result(NamedTuple):
    content: str | bytes
    source: Guess
    alternatives: list[str]
    confidence: float  # of its least sure text unit, from 0 to 1
    warnings: list[dict[str, Any]]


@dataclass(frozen=True)
class Job:
    models: ServedModels
    source: str  # or AUTO
    target: str
    abandoned: Event
    alternatives: int = 0  # for plain text alone
    split: bool = True

    def texts(self, texts: Sequence[str], format: Format = LINES, **options: Any) -> list[Result]:
        """Translate texts of one format. `options` are for the format's reader."""
        job = self if format is LINES else replace(self, alternatives=0)
        names = ["The text"] if len(texts) == 1 else [f"Text {i + 1}" for i in range(len(texts))]
        documents = [
            open_document(text, format, self.target, name, **options)
            for text, name in zip(texts, names, strict=True)
        ]
        return job.documents(texts, documents)

    def documents(
        self, contents: Sequence[str | bytes], documents: Sequence[Document]
    ) -> list[Result]:
        """Translate each from its own language. One that is in the target's is left as it is."""
        if self.source != AUTO:
            self.models.route(self.source, self.target)  # an unknown pair shows even with no text
        guesses, places = [*map(self.source_of, documents)], defaultdict(list)
        for place, guess in enumerate(guesses):
            places[guess.language].append(place)
        results = [Result(*given, [], 1.0, []) for given in zip(contents, guesses, strict=True)]
        for source, group in places.items():
            if translate := self.translator(source):
                finished = translate_documents([documents[place] for place in group], translate)
                for place, done in zip(group, finished, strict=True):
                    results[place] = self._result(documents[place], done, guesses[place])
        return results

    def source_of(self, document: Document) -> Guess:
        texts = (unit.source for unit in document.untranslated)
        if self.source == AUTO:
            return self.models.guess_source(texts, self.target)
        # Plain zh covers both scripts. With no model on the way, nothing else would notice.
        within_chinese = self.source == base_language(self.target) == "zh"
        if within_chinese and is_traditional("".join(text.prose() for text in texts)):
            return Guess(TRADITIONAL, 100)
        return Guess(self.source, 100)

    def translator(self, source: str) -> Translate | None:
        """Return what translates from `source`, or None if there is nothing to do."""
        if legs := self.models.route(source, self.target):
            return partial(self._stream, legs)
        scripts = conversion(self.target, [source])
        return scripts and partial(map, partial(_converted, scripts.from_model))

    def _stream(
        self, legs: Sequence[Leg], lines: Iterable[str | CodedText]
    ) -> Iterator[Translation]:
        last = legs[-1].pipeline(self.abandoned, 1 + self.alternatives, self.split)
        if len(legs) == 1:
            return last.stream(lines)
        sources = [*map(_coded, lines)]
        firsts = list(legs[0].pipeline(self.abandoned, split=self.split).stream(sources))
        return map(_composed, firsts, last.stream(map(_next_source, sources, firsts)))

    def _result(self, document: Document, done: TranslatedDocument, source: Guess) -> Result:
        versions = [done.content]
        for rank in range(1, 1 + self.alternatives):  # of each line, that candidate or its last
            for unit, translation in done.translations:
                unit.replace(CodedText(translation.candidates[: rank + 1][-1].text))
            versions.append(document.write())
        best, *others = dict.fromkeys(versions)
        warnings = [
            {"code": code, "message": message, "line": unit.line}
            for unit, translation in done.translations
            for code, message in translation.warnings.items()
        ]
        confidence = min((each.confidence for _, each in done.translations), default=1.0)
        return Result(best, source, [*map(str, others)], round(confidence, 3), warnings)


def _coded(text: str | CodedText) -> CodedText:
    return find_codes(text) if isinstance(text, str) else text


def _converted(convert: Callable[[str], str], text: str | CodedText) -> Translation:
    """Convert a text from one script of Chinese into the other, which takes no model."""
    source = _coded(text)
    return Translation.given(source.written(), source._replace(text=convert(source.text)))


def _next_source(source: CodedText, translation: Translation) -> CodedText:
    """Return a translation as the next leg's source, with what it spelled into its prose."""
    has_key = any(code.kind is Kind.ACCELERATOR for code in source.codes)
    syntax = source.syntax._replace(interface=source.syntax.interface or has_key)
    if translation.text == translation.source:
        return source
    return find_more_codes(translation.coded._replace(syntax=syntax))


def _composed(first: Translation, second: Translation) -> Translation:
    warnings = first.warnings | second.warnings
    confidence = min(first.confidence, second.confidence)
    return replace(second, source=first.source, warnings=warnings, confidence=confidence)
