"""A changed source keeps the wording of each of its sentences that has not changed."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from zhuyi.pairing.sentences import pair_sentences, split_unit
from zhuyi.store.lock import DRAFT, Entry
from zhuyi.sync.changes import Changes, changed_values, is_typo_fix, with_values
from zhuyi.sync.matching import squeezed
from zhuyi.sync.parts import Part
from zhuyi.text.coded import CLOSE, OPEN, CodedText, joined
from zhuyi.text.markup import find_codes

SURE = 0.7  # the least chance of a pair of sentences
ENOUGH = 0.4  # of the source's change: a smaller edit of the translation has not followed it


class Stretch(NamedTuple):
    """A stretch is some sentences of the new source, with the wording that stays for them."""

    sentences: CodedText
    wording: int | None = None  # its place in the revision's `wordings`. None is to be drafted
    source: str = ""  # that the wording was made for
    changes: Changes | None = None

    def changed(self, wording: str) -> str | None:
        """Return its wording, or a file's own spelling of that, with the new values."""
        return with_values(wording, self.source, self.changes or {})


class Revision(NamedTuple):
    """A revision makes a new translation of stretches of an old one, and of drafts."""

    stretches: list[Stretch]
    wordings: Sequence[CodedText] = ()  # all of the old translation, in pieces

    @property
    def is_whole(self) -> bool:
        """Tell whether all of the translation stays, but for values."""
        return len(self.wordings) == 1 and [each.wording for each in self.stretches] == [0]


class _Group(NamedTuple):
    sources: list[str]
    wording: CodedText


def coded(text: str) -> CodedText:
    return find_codes(text, in_place=True)


def wording_of(target: Part) -> CodedText:
    return coded(target.text) if target.source else target.units[0].source


def unchanged(
    source: Part, target: Part, old: str = "", changes: Changes | None = None
) -> Revision:
    return Revision([Stretch(source.units[0].source, 0, old, changes)], [wording_of(target)])


def revise(
    old: Entry, source: Part, target: Part, edited_from: str | None, languages: tuple[str, str]
) -> Revision | None:
    """Return what can stay of a translation, or None if a person has brought it up to date.

    `edited_from` is the translation that the lock knew, if a person has changed it since.
    """
    changes = changed_values(old.source, source.text, languages)
    if changes is not None and with_values(old.target, old.source, changes) is not None:
        return unchanged(source, target, old.source, changes)
    change = Indel.normalized_distance
    if edited_from and change(edited_from, old.target) < ENOUGH * change(old.source, source.text):
        edited_from = None
    if not (source.is_simple and target.is_simple):
        return None if edited_from is not None else Revision([])
    new, stretches, start = sentences(source.units[0].source, languages[0]), list[Stretch](), 0
    groups = [*_groups(coded(old.source), wording_of(target), languages)]
    left = {number: group for number, group in enumerate(groups) if group.sources}
    while start < len(new):
        stretches.append(stretch := _next(left, new[start:], old.state != DRAFT, languages))
        start += 1 if stretch.wording is None else len(left.pop(stretch.wording).sources)
    if edited_from is not None:
        edited = any(
            squeezed(g.wording.written()) not in squeezed(edited_from) for g in left.values()
        )
        now, before = (len(sentences(coded(t), languages[1])) for t in (old.target, edited_from))
        growth = len(new) - sum(len(group.sources) for group in groups)
        if edited or (growth and now - before == growth):
            return None
    if all(stretch.wording is None for stretch in stretches):
        return Revision([])
    return Revision(stretches, [group.wording for group in groups])


def _next(
    groups: dict[int, _Group], new: list[CodedText], typos: bool, languages: tuple[str, str]
) -> Stretch:
    """Return the first of the new sentences, with any old group that they repeat."""
    for is_exact in True, False:
        for number, (sources, wording) in groups.items():
            if not wording.text.strip() or len(sources) > len(new):
                continue
            own = joined(new[: len(sources)])
            was, now = "".join(sources).strip(), own.written().strip()
            if squeezed(was) == squeezed(now) or (not is_exact and typos and is_typo_fix(was, now)):
                return Stretch(own, number)
            changes = None if is_exact else changed_values(was, now, languages)
            if changes is not None and with_values(wording.written(), was, changes) is not None:
                return Stretch(own, number, was, changes)
    return Stretch(new[0])


def _groups(source: CodedText, target: CodedText, languages: tuple[str, str]) -> Iterator[_Group]:
    """Yield all the old sentences with all their wording, cut wherever their pairing is sure."""
    cuts = [_cuts(source, languages[0]), _cuts(target, languages[1])]
    corners = {(0, 0)}
    for pair in pair_sentences(source, target, languages).pairs:
        if pair.chance >= SURE:
            corners |= {(pair.sources[0], pair.targets[0]), (pair.sources.stop, pair.targets.stop)}
    last = max(cuts[0]), max(cuts[1])
    corners = {(i, j) for i, j in corners if i in cuts[0] and j in cuts[1]} | {last}
    rows = list[_Group]()
    for (i, j), (k, m) in pairwise(sorted(corners)):
        sources = _between(source, [at for number, at in cuts[0].items() if i <= number <= k])
        wording = joined(_between(target, [cuts[1][j], cuts[1][m]]))
        group = _Group([text.written() for text in sources], wording)
        # A sentence that only the translation has goes with the one before it.
        if rows and not (group.sources and rows[-1].sources):
            before = rows.pop()
            group = _Group(before.sources + group.sources, joined([before.wording, wording]))
        rows.append(group)
    yield from rows


def sentences(text: CodedText, language: str) -> list[CodedText]:
    """Return all of a text in sentences, with their blanks. A pair of codes is never cut."""
    return _between(text, [*_cuts(text, language).values()])


def _cuts(text: CodedText, language: str) -> dict[int, int]:
    """Map the number of each sentence before which the text can be cut to that offset."""
    found, cuts, done = split_unit(text, language), {0: 0}, 0
    for number, sentence in enumerate(found):
        start = text.text.find(sentence.whole.text, done)
        is_outside = text.text.count(OPEN, 0, start) == text.text.count(CLOSE, 0, start)
        if number and start > 0 and is_outside:
            cuts[number] = start
        done = max(done, start + len(sentence.whole.text))
    return cuts | {max(1, len(found)): len(text.text)}


def _between(text: CodedText, cuts: Sequence[int]) -> list[CodedText]:
    edges = pairwise([0, *cuts, len(text.text)])
    return [*text.divided(text.text[start:end] for start, end in edges)][1:-1]
