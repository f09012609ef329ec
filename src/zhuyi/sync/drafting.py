"""The steps of one language get their drafts, with what people wrote in it as the memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from zhuyi.documents.document import State, TextUnit
from zhuyi.store.lock import APPROVED, DRAFT, REMOVED, REVISED, Entry
from zhuyi.sync.parts import Part
from zhuyi.sync.planning import Action, Step
from zhuyi.sync.project import Project
from zhuyi.text.coded import CodedText
from zhuyi.text.sentences import has_words
from zhuyi.translation.results import Translation

REWRITTEN = "its source has changed, so Zhuyi has rewritten a person's translation"


class Drafts:
    """Drafts are what the model made of the steps' units, and of their revisions' sentences."""

    def __init__(self) -> None:
        self._whole: dict[TextUnit, Translation] = {}
        self._sentences: dict[Step, list[Translation]] = {}

    def make(
        self,
        steps: Sequence[Step],
        known: Iterable[Entry],
        project: Project,
        language: str,
        engine: Mapping[str, Any],
    ) -> None:
        """Give each unit a translation. A revision has one too, in case it cannot be written."""
        steps = [step for step in steps if step.action is Action.WRITE]
        parts = (step.source for step in steps if step.source)
        units = [*dict.fromkeys(u for p in parts for u in p.units if u.state is State.UNTRANSLATED)]
        stretches = [
            (step, i, stretch.sentences._replace(text=stretch.sentences.text.strip(" ")))
            for step in steps
            for i, stretch in enumerate(step.revision.stretches)
            if stretch.wording is None
        ]
        if not units:
            return
        from zhuyi.translator import Translator  # a run with nothing to draft starts without it

        memory = [*project.memory, *_memory(known, {step.entry.source for step in steps})]
        words = {"protect": project.protect, "glossary": project.glossary, "memory": memory}
        translator = Translator(project.models[language], **words, **engine)  # type: ignore[arg-type]
        texts = [*(unit.text for unit in units), *(text for _, _, text in stretches)]
        results = translator.stream(texts, source=project.source, to=language)
        for unit, result in zip(units, results, strict=False):
            self._whole[unit] = result
            unit.replace(_or_source(result, unit.source), [*result.warnings.values()])
        for (step, i, text), result in zip(stretches, results, strict=True):
            self._sentences.setdefault(step, []).append(result)
            step.drafts[i] = _or_source(result, text)

    def used_by(self, step: Step) -> list[Translation]:
        """Return the drafts that are in a step's text, once that is written."""
        if step.revision.stretches:
            return self._sentences.get(step, [])
        units = step.source.units if step.source else []
        return [self._whole[unit] for unit in units if unit in self._whole]

    def entry(self, step: Step, target: Part) -> Entry:
        """Return the entry of a step that was written, and has become `target`."""
        entry, old, drafts = step.entry, step.old, self.used_by(step)
        had_text = old and old.is_translated and step.target
        if old and had_text and step.revision.is_whole:  # only values changed
            entry = old._replace(
                key=entry.key, source=entry.source, markup=entry.markup, pairs=None
            )
            return entry._replace(target=target.text, labels=target.labels)
        kept = [old] if old and step.revision.stretches and old.state != APPROVED else []
        judged: list[Translation | Entry] = [*drafts, *kept]
        confidences = [each.confidence for each in judged]
        warnings = sorted({name for each in judged for name in each.warnings})
        entry = entry._replace(target=target.text, labels=target.labels, warnings=tuple(warnings))
        entry = entry._replace(confidence=round(min(confidences, default=1.0), 2))
        if old and had_text and step.target and old.state != DRAFT:
            previous = old.previous if old.state == REVISED else (old.source, step.target.raw)
            entry = entry._replace(state=REVISED, remark=REWRITTEN, previous=previous)
        return entry


def _or_source(result: Translation, source: CodedText) -> CodedText:
    """Return a draft, unless it has no word. The next run would not find it as a text unit."""
    return result.coded if has_words(result.coded.prose()) else source


def _memory(entries: Iterable[Entry], wanted: set[str]) -> Iterator[tuple[str, str]]:
    """Yield people's sentences, and then their whole translations of the `wanted` texts."""
    pairs, wholes = dict[tuple[str, str], None](), dict[tuple[str, str], None]()
    for entry in entries:
        pairs.update(dict.fromkeys(entry.sentence_pairs()))
        is_own = entry.state == APPROVED or (entry.state == REMOVED and entry.pairs is not None)
        if is_own and entry.source in wanted and entry.has_words and not entry.remark:
            wholes[entry.source, entry.target] = None
    yield from pairs
    yield from wholes
