"""A file's plan, and what came of it, become its record in the lock."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from zhuyi.pairing.lexicon import Lexicon
from zhuyi.store.lock import APPROVED, DRAFT, REMOVED, UNSURE, Entry, Record, digest
from zhuyi.sync.adopting import with_notes, with_pairs
from zhuyi.sync.files import File
from zhuyi.sync.matching import entry_for
from zhuyi.sync.parts import Part, Reading
from zhuyi.sync.planning import Action, Step

LEFT = "its source was deleted, but it is not clear which text was its translation"


class Plan(NamedTuple):
    """A plan has a file's two readings, and the steps that bring the target in step."""

    file: File
    source: Reading
    target: Reading | None
    steps: list[Step]
    is_approved: bool

    @property
    def is_change(self) -> bool:
        return not self.target or any(step.is_change for step in self.steps)

    @property
    def languages(self) -> tuple[str, str]:
        return self.file.project.source, self.file.language


def entries_before(plan: Plan, lexicon: Lexicon) -> Iterator[Entry]:
    """Yield the entries as they were true before the steps, with their sentences paired."""
    yield from _earlier_removals(plan)
    for step in plan.steps:
        is_same = step.old == step.entry
        if step.old:
            step.old = with_pairs(step.old, plan.languages, lexicon)
            step.entry = step.old if is_same else step.entry
            yield step.old


def record_of(
    plan: Plan,
    new: Reading | None,
    found: Mapping[Step, Part] | None,
    lexicon: Lexicon | None = None,
) -> Record:
    """Return what is true of a file, whose target is now `new`.

    `found` has each step's part, if the target was written. With no lexicon, no sentence is paired.
    """
    file, old, parts = plan.file, plan.file.record, new.parts if new else []
    places, entries, paired = {part: j for j, part in enumerate(parts)}, [], dict[int, int]()
    for i, (step, source) in enumerate((s, s.source) for s in plan.steps if s.source):
        entry, part = step.entry, step.target if found is None else found.get(step)
        if entry.is_translated and part and (entry.target or found is not None):
            entry = entry._replace(target=part.text, labels=part.labels)
        elif entry.is_translated:
            entry = entry_for(source)
        entries.append(with_pairs(entry, plan.languages, lexicon) if lexicon else entry)
        paired |= {i: places[part]} if part else {}
    entries = [*with_notes(entries, paired, parts), *_earlier_removals(plan), *_removals(plan)]
    was_untouched = bool(old and old.is_untouched and old.digests[1] == file.digests[1])
    is_untouched = (was_untouched or not plan.target) and all(e.state != APPROVED for e in entries)
    digests = file.digests[0], digest(new.content if new else b"")
    return Record(file.name, plan.languages, file.target_name, digests, is_untouched, entries)


def _earlier_removals(plan: Plan) -> list[Entry]:
    entries = plan.file.record.entries if plan.file.record and not plan.is_approved else []
    return [entry for entry in entries if entry.state == REMOVED]


def _removals(plan: Plan) -> Iterator[Entry]:
    """Yield what the report must keep of the parts that go."""
    for step in (step for step in plan.steps if step.action is Action.REMOVE):
        old, target = step.entry, step.target
        if old.state == UNSURE:
            yield Entry(REMOVED, old.key, old.source, "", remark=LEFT)
        elif not (target and old.is_translated) or old.state == DRAFT:
            continue
        elif old.has_words:
            previous = old.previous or ((old.source, target.raw) if target.labels else ())
            pairs = old.pairs if old.state == APPROVED else None
            yield Entry(REMOVED, *old[1:4], previous=previous, pairs=pairs)
        elif not plan.source.format.binary:  # an archive's markup changes with any saving
            yield Entry(REMOVED, old.key, "", target.raw, has_words=False)
