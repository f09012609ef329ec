"""The planner decides what becomes of each part, from the lock and the two files as they are."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from itertools import groupby
from typing import NamedTuple

from zhuyi.documents.splicing import Block
from zhuyi.store.lock import APPROVED, DRAFT, MISSING, NOTE, REMOVED, UNSURE, Entry
from zhuyi.sync.changes import is_typo_fix
from zhuyi.sync.matching import (
    Link,
    entry_for,
    find_sources,
    find_targets,
    is_empty,
    note_for,
    pair_by_content,
    with_target,
)
from zhuyi.sync.parts import Part, in_lines
from zhuyi.sync.revising import Revision, revise, unchanged
from zhuyi.sync.sequences import Matching, in_order
from zhuyi.text.coded import CodedText

TYPO = "a typing mistake was fixed in the source, and the translation was kept"
BOTH = "the source and its translation were both edited, so the translation was kept"
TAKEN = "new text in the target was taken for the translation of new text in the source"
OWN_CODE = "its source has changed, and the target has a version of its own"
UNPLACED = "its source has changed, but it is not clear which text is its translation"

# A link's label, or what a page of MDX imports.
_DEFINITION = re.compile(r"\s*(?:(\[[^]]+\]):|import\s([\w\s{},]+?)\sfrom\s)")


class Action(Enum):
    KEEP = auto()  # the target's part stays, if it has one
    WRITE = auto()  # it gets a draft, a revision, or a copy of a part without words
    REMOVE = auto()


@dataclass(eq=False)
class Step:
    """A step is what becomes of one part. A note has no source, and a removal no longer has."""

    action: Action
    entry: Entry  # for the lock. Writing fills in its target
    source: Part | None = None
    target: Part | None = None
    old: Entry | None = None  # as it was true of the target before
    moved: bool = False
    revision: Revision = field(default_factory=lambda: Revision([]))  # what a WRITE keeps
    drafts: dict[int, CodedText] = field(default_factory=dict)  # for the revision's stretches

    @property
    def is_change(self) -> bool:
        """Tell whether the target is behind the source."""
        if self.action is Action.WRITE:
            return True
        if not (self.target and self.old and self.old.is_translated):
            return False
        old, new = self.old, self.entry
        is_heading = "Heading" in new.key and old.source != new.source  # its id changes
        return self.action is Action.REMOVE or self.moved or old.markup != new.markup or is_heading


class Options(NamedTuple):
    languages: tuple[str, str]
    keyed: bool = False
    bilingual: bool = False
    is_archive: bool = False
    is_merged: bool = False
    fill: bool = False
    redraft: bool = False
    approve: bool = False


def plan(
    entries: Sequence[Entry], sources: Sequence[Part], targets: Sequence[Part], options: Options
) -> list[Step]:
    """Return a step for each source in order, and then for each other entry or target."""
    links = find_targets([e for e in entries if e.state != REMOVED], targets, options.keyed)
    if options.is_merged:  # of two branches' entries for a part, the target has one
        links.sort(key=lambda link: not link.target)
    if options.approve:
        links = [link._replace(entry=_approved(link.entry)) for link in links]
    old = [link.entry for link in links]
    found = _sources_of(old, links, sources, options)
    stayed, origins = in_order(found), {j: i for i, j in found.items()}
    steps = [
        _step(links[origins[j]], source, origins[j] not in stayed, options)
        if j in origins
        else Step(Action.WRITE, entry_for(source, DRAFT), source)
        for j, source in enumerate(sources)
    ]
    others = [
        Step(Action.KEEP if entry.state == NOTE else Action.REMOVE, entry, None, target, entry)
        for i, (entry, target, _) in enumerate(links)
        if i not in found and (target or not options.is_merged)
    ]
    known = {link.target for link in links}
    others += [Step(Action.KEEP, note_for(t), None, t) for t in targets if t not in known]
    taken = _take_translations(steps, others, targets, options.keyed)
    if not options.keyed:
        _leave_out_with_neighbours(steps)
        _keep_shared_lines(others, targets)
        _keep_what_is_referred_to([*steps, *others])
    return steps + [step for step in others if step not in taken]


def _sources_of(
    old: list[Entry], links: list[Link], sources: Sequence[Part], options: Options
) -> dict[int, int]:
    find = partial(find_sources, keyed=options.keyed, bilingual=options.bilingual)
    if not options.is_merged:
        return find(old, sources).found
    found = find(old[: sum(bool(link.target) for link in links)], sources).found
    free = {part.text: j for j, part in enumerate(sources) if j not in {*found.values()}}
    absent = ((i, link.entry.source) for i, link in enumerate(links) if not link.target)
    return found | {i: free.pop(text) for i, text in absent if text in free}


def _approved(entry: Entry) -> Entry:
    if entry.is_translated and entry.has_words:
        return Entry(APPROVED, *entry[1:7], pairs=entry.pairs or None)
    return entry._replace(is_stale=False, remark="")


def _step(link: Link, source: Part, moved: bool, options: Options) -> Step:
    old, target, edited_from = link
    entry = old._replace(key=source.key, source=source.text, markup=source.markup)
    step = Step(Action.KEEP, entry, source, target, old, moved and old.is_translated)
    is_changed, is_renamed = old.source != source.text, options.keyed and old.key != source.key
    write = partial(Step, Action.WRITE, entry_for(source, DRAFT), source, target, old, step.moved)
    if old.state == MISSING:
        # A missing key is a fault. A paragraph, an empty value or a setting may be meant.
        is_gap = options.keyed and source.has_words and (options.bilingual or not target)
        return write() if is_gap or (options.fill and (source.has_words or not target)) else step
    if not (target and old.is_translated):
        step.entry = entry._replace(is_stale=True, remark=UNPLACED) if is_changed else entry
    elif old.state == DRAFT and options.redraft and source.has_words:
        return write()
    elif not (is_changed or is_renamed):
        pass
    elif not (source.has_words and target.has_words):
        if target.text == source.text:
            step.entry = with_target(entry, target)
        elif old.state == DRAFT or source.has_words or old.has_words or is_renamed:
            return write()
        elif not options.is_archive:  # there, any saving changes all that has no words
            step.entry = entry._replace(is_stale=edited_from is None, remark=OWN_CODE)
    elif not is_changed:
        return write(unchanged(source, target))
    elif old.state != DRAFT and not is_renamed and is_typo_fix(old.source, source.text):
        step.entry = entry._replace(remark=TYPO, previous=old.previous or old[2:4], pairs=None)
    elif revision := revise(old, source, target, edited_from, options.languages):
        return write(revision)
    elif is_renamed:
        return write(unchanged(source, target))
    else:
        step.entry = entry._replace(remark=BOTH, previous=(old.source, edited_from or ""))
    return step


def _take_translations(
    steps: list[Step], others: list[Step], targets: Sequence[Part], keyed: bool
) -> set[Step]:
    """Give sources without a translation the new text that people put in their places.

    Return the steps of the notes that were so taken.
    """
    notes = {step.target: step for step in others if step.entry.state == NOTE}
    matching, taken = Matching(len(steps), len(targets)), set[Step]()
    if keyed:  # a key that is there already keeps its value, even if the source's is a renamed one
        wanting = [step.source if step.action is Action.WRITE else None for step in steps]
        keys = [part.key if part in notes else "\0" for part in targets]
        matching.equal([part and part.key for part in wanting], keys)
    else:
        wanting = [None if step.target else step.source for step in steps]
        places = {target: j for j, target in enumerate(targets)}
        for i, step in enumerate(steps):
            if step.target:
                matching.add(i, places[step.target])
        new = [part if part in notes and not notes[part].old else None for part in targets]
        matching.in_gaps(partial(pair_by_content, matching, wanting, new))
        texts = ([p.text if p and not p.units else None for p in side] for side in (wanting, new))
        matching.by_place(*texts)
    for i, j in matching.found.items():
        step, target = steps[i], targets[j]
        if not (source := wanting[i]):
            continue
        if step.target and step.old:
            others.append(Step(Action.REMOVE, step.old, None, step.target, step.old))
        taken.add(notes[target])
        is_guess, step.target = source.has_words and not (keyed or step.old), target
        if not is_empty(target, source):
            entry = with_target(entry_for(source), target)
            steps[i] = Step(Action.KEEP, entry._replace(remark=TAKEN * is_guess), source, target)
    return taken


def _leave_out_with_neighbours(steps: Sequence[Step]) -> None:
    """Write no row of a table that the target lacks, and no code without the text beside it."""
    by_source = {step.source: step for step in steps if step.source}
    tops = defaultdict[Block, list[Step]](list)
    for source, step in by_source.items():
        if source.top:
            tops[source.top].append(step)

    def leave_out(group: Sequence[Step], only_old: bool) -> None:
        for step in group:
            is_added = step.action is Action.WRITE and not step.target
            if is_added and step.source and (step.old or not only_old):
                step.action, step.entry = Action.KEEP, entry_for(step.source)

    for group in tops.values():
        known = [step for step in group if step.old]
        if known and not any(step.target or step.action is Action.WRITE for step in known):
            leave_out(group, only_old=False)
    for line in in_lines([*by_source]):  # a row that is there may have fewer cells on purpose
        group = [by_source[part] for part in line]
        if any(step.target or step.entry.state == UNSURE for step in group):
            leave_out(group, only_old=True)
    for _, run in groupby(steps, lambda step: step.action is Action.WRITE and not step.target):
        group = [*run]
        if not any(step.entry.has_words for step in group):
            leave_out(group, only_old=True)


def _keep_shared_lines(others: Sequence[Step], targets: Sequence[Part]) -> None:
    """Remove no cell from a row that has other text of a person's, which would break the row."""
    by_target = {step.target: step for step in others}
    for line in in_lines(targets):
        group = [by_target[part] for part in line if part in by_target]
        if len(group) == len(line) and any(step.entry.state == NOTE for step in group):
            for step in group:
                assert step.target
                step.action, step.entry, step.old = Action.KEEP, note_for(step.target), None


def _keep_what_is_referred_to(steps: Sequence[Step]) -> None:
    """Have the page define each link and component that its text will use, if the source can."""
    shown = (
        s.source if s.action is Action.WRITE else s.target
        for s in steps
        if s.action is not Action.REMOVE
    )
    texts, defined = list[str](), set[str]()
    for part in filter(None, shown):
        names = _names_defined_by(part)
        defined.update(names)
        texts += [] if names else [part.raw.casefold()]
    page = "\n".join(texts)
    for step in steps:
        is_missing = step.entry.state == MISSING and not step.target
        left = step.source if is_missing else step.target if step.action is Action.REMOVE else None
        if not (left and any(n not in defined and n in page for n in _names_defined_by(left))):
            continue
        if is_missing:
            step.action, step.entry = Action.WRITE, entry_for(left, DRAFT)
        else:
            step.action, step.entry, step.old = Action.KEEP, note_for(left), None


def _names_defined_by(part: Part) -> list[str]:
    if part.has_words or not (found := _DEFINITION.match(part.raw.casefold())):
        return []
    return [found[1]] if found[1] else [f"<{name}" for name in re.findall(r"\w+", found[2])]
