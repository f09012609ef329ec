"""A workbook is made anew from its source, unless a person has changed more than its text."""

from collections.abc import Sequence

from zhuyi.errors import require
from zhuyi.store.lock import DRAFT
from zhuyi.sync.parts import Part, Reading, read_parts
from zhuyi.sync.planning import Action, Step
from zhuyi.sync.writers.wordings import carried, put_revision


def write(
    steps: Sequence[Step], source: Reading, target: Reading | None, name: str, language: str
) -> tuple[Reading, dict[Step, Part]]:
    is_own = any(
        s.target and (s.old or s.entry).state != DRAFT for s in steps if not s.entry.has_words
    )
    is_own |= any(step.action is Action.KEEP and not step.source for step in steps)
    base, owners = target if target and is_own else source, dict[str, Step]()
    for step in steps:
        ours, theirs = step.source, step.target
        put_revision(step, language)
        if base is target and step.is_change:
            is_text = step.action is Action.WRITE and ours and theirs and step.entry.has_words
            require(is_text and not step.moved, "it has changes of its own, beyond its text")
        if part := theirs if base is target else ours:
            owners[part.units[0].key if part.units else part.key] = step
        if ours and theirs and ours.units and theirs.units and part:
            draft = ours.units[0].translation
            if base is source and step.action is Action.KEEP:
                part.units[0].translation = carried(theirs.text, part.units[0])
            elif base is target and draft:
                part.units[0].translation = carried(draft.written(), part.units[0])
            is_lost = (base is source or draft) and not part.units[0].translation
            require(not is_lost, f"the formatting of {part.units[0].key} differs")
    content = base.document.write()
    assert isinstance(content, bytes)
    new = read_parts(content, source.format, name, language, is_source=False)
    keys = {part.units[0].key if part.units else part.key: part for part in new.parts}
    return new, {step: keys[key] for key, step in owners.items() if key in keys}
