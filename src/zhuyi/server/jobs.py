"""Translating what one request brought. This runs in the request's own thread."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any, NamedTuple

from zhuyi.documents.document import Document, Translated
from zhuyi.documents.formats import LINES, Format
from zhuyi.jobs.contents import (
    Translate,
    TranslatedDocument,
    open_document,
    translate_documents,
)
from zhuyi.languages.chinese import conversion
from zhuyi.server.detection import Guess
from zhuyi.server.models import Leg, ServedModels
from zhuyi.text.marked import Kind, MarkedText, Placed, Span
from zhuyi.text.markup import mark_up
from zhuyi.translation.results import Candidate, Translation

AUTO = "auto"


class Result(NamedTuple):
    content: str | bytes
    source: Guess
    alternatives: list[str]
    confidence: float  # of its least sure passage, from 0 to 1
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
        """`options` are for the format's reader."""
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
        """Each in its own language, if that is detected. One in the target's is left as it is."""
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
        if self.source != AUTO:
            return Guess(self.source, 100)
        return self.models.guess_source((each.text for each in document.passages), self.target)

    def translator(self, source: str) -> Translate | None:
        """None if there is nothing to do."""
        if legs := self.models.route(source, self.target):
            return partial(self._stream, legs)
        scripts = conversion(self.target, [source])
        return scripts and partial(map, partial(_converted, scripts.from_model))

    def _stream(
        self, legs: Sequence[Leg], lines: Iterable[str | MarkedText]
    ) -> Iterator[Translation]:
        last = legs[-1].pipeline(self.abandoned, 1 + self.alternatives, self.split)
        if len(legs) == 1:
            return last.stream(lines)
        sources = [line if isinstance(line, MarkedText) else mark_up(line) for line in lines]
        firsts = list(legs[0].pipeline(self.abandoned, split=self.split).stream(sources))
        return map(_composed, firsts, last.stream(map(_marked_like, sources, firsts)))

    def _result(self, document: Document, done: TranslatedDocument, source: Guess) -> Result:
        versions = [done.content]
        for rank in range(1, 1 + self.alternatives):  # of each line, that candidate or its last
            texts = [each.candidates[: rank + 1][-1].text for each in done.translations]
            versions.append(document.rebuild([*map(Translated, texts)]))
        best, *others = dict.fromkeys(versions)
        warnings = [
            {"code": code, "message": message, "line": passage.line}
            for passage, translation in zip(done.passages, done.translations, strict=True)
            for code, message in translation.warnings.items()
        ]
        confidence = min((each.confidence for each in done.translations), default=1.0)
        return Result(best, source, [*map(str, others)], round(confidence, 3), warnings)


def _converted(convert: Callable[[str], str], line: str | MarkedText) -> Translation:
    """From one script of Chinese into the other, which takes no model."""
    source, spans, _ = line if isinstance(line, MarkedText) else mark_up(line)
    text, placed, end = "", [], 0
    for span in spans:
        text += convert(source[end : span.start])
        if span.kind not in (Kind.LETTER, Kind.ACCELERATOR):
            placed.append(Placed(len(text), len(text) + span.end - span.start, span.start))
        text += source[span.start : (end := span.end)]
    return Translation(
        source, [Candidate(text + convert(source[end:]), 0, [], [])], {}, spans=placed
    )


def _marked_like(source: MarkedText, translation: Translation) -> MarkedText:
    """A translation with its source's spans, as the source of the next leg."""
    text, originals = translation.text, {span.start: span for span in source.spans}
    if text == source.text:
        return source
    if not translation.spans:  # it had none, or it comes from a memory
        return mark_up(text, source.syntax)
    starts: dict[int | None, int] = {placed.origin: placed.start for placed in translation.spans}
    spans = []
    for start, end, origin in translation.spans:
        *_, kind, partner = originals.get(origin, Span(start, end, Kind.NAME))
        spans.append(Span(start, end, kind, starts.get(partner)))
    # These are spelled into the prose, so they have no place that could be passed on.
    spelled = {Kind.ACCELERATOR} & {span.kind for span in source.spans}
    for span in mark_up(text, source.syntax).spans if spelled else ():
        if span.kind in spelled and not any(s.start <= span.start < s.end for s in spans):
            spans.append(span)
    return MarkedText(text, sorted(spans, key=lambda span: span.start), source.syntax)


def _composed(first: Translation, second: Translation) -> Translation:
    origins = {placed.start: placed.origin for placed in first.spans}
    if first.text == first.source:
        origins = {placed.origin: placed.origin for placed in second.spans}
    return replace(
        second,
        source=first.source,
        warnings=first.warnings | second.warnings,
        confidence=min(first.confidence, second.confidence),
        spans=[s._replace(origin=origins[s.origin]) for s in second.spans if s.origin in origins],
    )
