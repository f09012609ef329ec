"""The lock's entries are found again among the parts of a source, and of its translation."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from zhuyi.documents.document import TextUnit
from zhuyi.pairing.lexicon import Lexicon
from zhuyi.pairing.units import pair_units
from zhuyi.store.lock import APPROVED, DRAFT, MISSING, NOTE, UNSURE, Entry
from zhuyi.sync.parts import Part
from zhuyi.sync.sequences import ALIKE, MOVED_ALIKE, Gap, Matching

SURE = 0.8  # the least chance of a pair of paragraphs
FUZZY = "its file marks it as a draft"


class Link(NamedTuple):
    """A link is an entry that is true of the target as it is now, with the target's part."""

    entry: Entry
    target: Part | None
    edited_from: str | None = None  # the lock's text, if a person has changed it since


def squeezed(text: str) -> str:
    """Return a text without blanks. A formatter that wraps a draft's lines has not reviewed it."""
    return "".join(text.split())


def entry_for(source: Part, state: str = MISSING) -> Entry:
    return Entry(state, source.key, source.text, "", source.has_words, source.markup)


def note_for(target: Part) -> Entry:
    return Entry(NOTE, target.key, "", target.text, target.has_words, labels=target.labels)


def with_target(entry: Entry, target: Part) -> Entry:
    """Return an entry whose translation is a person's, unless it is a plain copy of code."""
    is_copy = not entry.has_words and entry.source == target.text
    state = DRAFT if is_copy else APPROVED
    return Entry(state, *entry[1:3], target.text, *entry[4:6], target.labels)


def pair_by_content(
    matching: Matching,
    sources: Sequence[Part | Entry | None],
    targets: Sequence[Part | None],
    gap: Gap,
    lexicon: Lexicon = Lexicon(),  # noqa: B008
) -> None:
    """Match the sources in a gap with the targets there that look like their translations."""
    sides = [
        {_as_unit(item): place for place in places if (item := items[place]) and item.has_words}
        for items, places in zip((sources, targets), gap, strict=True)
    ]
    if all(sides):
        for source, target, chance, _ in pair_units([*sides[0]], [*sides[1]], False, lexicon).pairs:
            if chance >= SURE:
                matching.add(sides[0][source], sides[1][target])


def _as_unit(item: Part | Entry) -> TextUnit:
    return TextUnit(item.key, 0, item.source if isinstance(item, Entry) else item.units[0].text)


def find_targets(entries: Sequence[Entry], targets: Sequence[Part], keyed: bool) -> list[Link]:
    """Return a link for each entry, with what people have done since. New parts get none."""
    matching = Matching(len(entries), len(targets))
    if keyed:
        matching.equal([entry.key for entry in entries], [part.key for part in targets])
    else:
        old = [squeezed(e.target) if e.is_translated or e.state == NOTE else None for e in entries]
        new = [squeezed(part.text) for part in targets]
        matching.in_sequence(old, new, matching.free())
        matching.equal(old, new)
        _match_edits(matching, [*map(_item, entries, old)], [*map(_item, targets, new)])
        lost = [entry if entry.is_translated else None for entry in entries]
        matching.in_gaps(partial(pair_by_content, matching, lost, targets))
    gaps = () if keyed else matching.gaps()
    unsure = {i for olds, news in gaps if any(targets[j].has_words for j in news) for i in olds}
    links = []
    for i, entry in enumerate(entries):
        target = targets[matching.found[i]] if i in matching.found else None
        if entry.state == NOTE:
            links += [Link(note_for(target), target)] if target else []
        elif target and entry.is_translated and _is_same(entry, target):
            is_passed = target.source and not target.is_fuzzy and not entry.is_stale
            is_passed = is_passed and (entry.state != APPROVED or entry.remark == FUZZY)
            links.append(Link(with_target(entry, target) if is_passed else entry, target))
        elif target and not is_empty(target, entry):
            links.append(Link(with_target(entry, target), target, entry.target))
        elif entry.is_translated:
            state = UNSURE if i in unsure and entry.has_words else MISSING
            links.append(Link(Entry(state, *entry[1:3], "", *entry[4:6]), target))
        else:
            links.append(Link(entry, target))
    return links


def is_empty(target: Part, source: Part | Entry) -> bool:
    """Tell whether a message's key is there, but has no text."""
    return source.has_words and not (target.has_words and target.text)


def _is_same(entry: Entry, target: Part) -> bool:
    return (squeezed(entry.target), entry.labels) == (squeezed(target.text), target.labels)


def find_sources(
    entries: Sequence[Entry], sources: Sequence[Part], keyed: bool, bilingual: bool
) -> Matching:
    """Match each entry with the source's part that it has become, if any."""
    matching = Matching(len(entries), len(sources))
    keys = [None if e.state == NOTE else e.key for e in entries], [part.key for part in sources]
    texts = [e.source or None for e in entries], [part.text for part in sources]
    old, new = [*zip(keys[0], texts[0], strict=True)], [*zip(keys[1], texts[1], strict=True)]
    if not keyed:
        matching.in_sequence(old, new, matching.free())
    matching.equal(old, new)
    matching.equal(*texts)  # under another key, or as another kind of block
    if keyed:
        matching.equal(*keys)
    if bilingual or not keyed:  # a catalog's key is its text
        _match_edits(matching, [*map(_item, entries, texts[0])], [*map(_item, sources, texts[1])])
    return matching


Item = tuple[str, bool, str | None]  # a kind, whether it has words, and its text if it is to match


def _item(part: Part | Entry, text: str | None) -> Item:
    return part.key, part.has_words, text


def _match_edits(matching: Matching, old: Sequence[Item], new: Sequence[Item]) -> None:
    """Match what was edited: by its likeness, or else by being alone of its kind in its place."""
    texts = [[text if words and text else "" for _, words, text in side] for side in (old, new)]
    matching.in_gaps(lambda gap: matching.alike(texts[0], texts[1], gap, MOVED_ALIKE))
    matching.alike(texts[0], texts[1], matching.free(), MOVED_ALIKE)
    matching.in_gaps(lambda gap: matching.alike(texts[0], texts[1], gap, ALIKE))
    matching.by_place(*([item[:2] if item[2] else None for item in side] for side in (old, new)))
