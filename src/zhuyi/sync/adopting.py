"""A translation that the lock does not know is adopted: aligned, and taken as a person's."""

from collections.abc import Sequence
from functools import partial

from zhuyi.pairing.doubts import OUT_OF_DATE, is_untranslated, reason_to_doubt
from zhuyi.pairing.harvest import SURE
from zhuyi.pairing.lexicon import Lexicon
from zhuyi.pairing.sentences import pair_sentences
from zhuyi.store.lock import APPROVED, NOTE, UNSURE, Entry
from zhuyi.sync.matching import FUZZY, entry_for, is_empty, note_for, pair_by_content, with_target
from zhuyi.sync.parts import Part
from zhuyi.sync.revising import coded
from zhuyi.sync.sequences import Matching

MAX_GUESSED = 4  # parts in a row that are paired only because both sides have the same kinds
DIFFERS = "its numbers, code or source differed when it was adopted, so it may be out of date"
COPY = "it was still in the source's language when it was adopted"


def adopt(
    sources: Sequence[Part],
    targets: Sequence[Part],
    keyed: bool,
    languages: tuple[str, str],
    lexicon: Lexicon,
) -> list[Entry]:
    """Return an entry for each source, and a note for each other part of the target."""
    matching = Matching(len(sources), len(targets))
    if keyed:
        matching.equal([part.key for part in sources], [part.key for part in targets])
    else:
        pair_by_content(matching, sources, targets, matching.free(), lexicon)
    sure = {*matching.found}
    if not keyed:
        _pair_by_shape(matching, sources, targets)
    entries = [*map(entry_for, sources)]
    for i, j in matching.found.items():
        source, target = sources[i], targets[j]
        if not is_empty(target, source):
            entries[i] = with_target(entries[i], target)
        if entries[i].state == APPROVED and source.has_words:
            remark = _doubt(source, target, languages)
            is_guess = i not in sure or (remark and target.source)
            entries[i] = entries[i]._replace(remark=remark, pairs=() if is_guess else None)
    for olds, news in () if keyed else matching.gaps():
        if any(targets[j].has_words for j in news):
            for i in (i for i in olds if sources[i].has_words):
                entries[i] = entries[i]._replace(state=UNSURE)
    return with_notes(entries, matching.found, targets)


def _pair_by_shape(matching: Matching, sources: Sequence[Part], targets: Sequence[Part]) -> None:
    """Pair what has no words by its text or its kind, and then short runs of the same kinds."""
    for name in "text", "key":
        old, new = ([None if p.units else getattr(p, name) for p in s] for s in (sources, targets))
        matching.in_gaps(partial(matching.in_sequence, old, new))
    for olds, news in [*matching.gaps()]:
        kinds = [sources[i].key for i in olds], [targets[j].key for j in news]
        if kinds[0] == kinds[1] and (len(olds) <= MAX_GUESSED or "Cell" in kinds[0][0]):
            for i, j in zip(olds, news, strict=True):
                matching.add(i, j)


def with_notes(
    entries: Sequence[Entry], found: dict[int, int], targets: Sequence[Part]
) -> list[Entry]:
    """Return the entries, each followed by notes for the unpaired parts that follow its own."""
    owners, owner = {j: i for i, j in found.items()}, -1
    rows = {-1: list[Entry]()} | {i: [entry] for i, entry in enumerate(entries)}
    for j, target in enumerate(targets):
        if (owner := owners.get(j, owner)) != owners.get(j):
            rows[owner].append(note_for(target))
    return [entry for row in rows.values() for entry in row if entry.state != NOTE or entry.target]


def _doubt(source: Part, target: Part, languages: tuple[str, str]) -> str:
    if target.is_fuzzy:
        return FUZZY
    if target.source:  # a catalog's key is its source, and XLIFF has both
        is_catalog = target.block and target.block.name == "entry"
        return "" if is_catalog or target.source.split() == source.source.split() else DIFFERS
    sides = source.units[0].source, target.units[0].source
    if is_untranslated(*sides, languages):
        return COPY if len(source.text.split()) > 3 else ""  # a short one is likely a name
    return DIFFERS if reason_to_doubt(*sides, languages) == OUT_OF_DATE else ""


def with_pairs(entry: Entry, languages: tuple[str, str], lexicon: Lexicon) -> Entry:
    """Return an entry with its sure pairs of sentences, if people wrote it and it has none yet."""
    if entry.state != APPROVED or not entry.has_words or entry.pairs is not None:
        return entry
    found = pair_sentences(coded(entry.source), coded(entry.target), languages, lexicon)
    is_whole, offsets = len(found.pairs) == 1 and not any(found[1:]), []
    for pair in found.pairs:
        source, target = pair.source.written(), pair.target.written()
        a, c = entry.source.find(source), entry.target.find(target)
        is_sure = (is_whole or pair.chance >= SURE) and min(a, c) >= 0
        if is_sure and not reason_to_doubt(pair.source, pair.target, languages, lexicon.ratio):
            offsets.append([a, a + len(source), c, c + len(target)])
    return entry._replace(pairs=offsets or ())
