"""A page is put together from parts: the target's own where they stay, and else the source's."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from zhuyi.errors import require
from zhuyi.store.lock import NOTE
from zhuyi.sync.parts import Part, Reading, markup_changes, read_parts
from zhuyi.sync.planning import Action, Step
from zhuyi.sync.sequences import Matching
from zhuyi.sync.writers.folding import folded, marked
from zhuyi.text.coded import CodedText, joined
from zhuyi.text.masking.spacing import writes_spaces

# A format writes this between sentences, so that its text for each can be told apart. It is
# punctuation, as a letter would change what Markdown's stars mean.
CUT = "\u2e3d"


class Text(NamedTuple):
    """A text is a part as a file writes it."""

    gap: str
    head: str
    body: str
    tail: str


def write(
    steps: Sequence[Step], source: Reading, target: Reading | None, name: str, language: str
) -> tuple[Reading, dict[Step, Part]]:
    bodies = _revised_bodies(steps, source, target, language) if target else {}
    for step in steps:  # a heading is given its source's id only if it has a translation
        for unit in step.source.units if step.source and "Heading" in step.source.key else ():
            if step.is_change and not unit.translation:
                unit.replace(joined([CodedText("译"), unit.source]))
    files = [source.document.write(), target.document.write() if target else b""]
    order = _in_order(steps, target.parts if target else [])
    texts = [*_in_own_style(order, [_merged(step, bodies.get(step)) for step in order])]
    gaps = [*_gaps(order, source.parts, target.parts if target else [])]
    written = (marked(s, t._replace(gap=gap)) for s, t, gap in zip(order, texts, gaps, strict=True))
    content = folded("".join(written), target or source, *files)
    new = read_parts(content, source.format, name, language, is_source=False)
    return new, _found_again(order, texts, new.parts)


def _text_of(part: Part) -> Text:
    if not (place := part.place):
        return Text("", "", "", "")
    written = place.splicer.written
    whole, body = written(place.head, place.end), written(place.body, place.tail)
    start = whole.find(body, min(place.body - place.head, len(written(place.head, place.body))))
    start = start if start >= 0 else whole.find(body)
    require(start >= 0, f"line {part.line} cannot be written by itself")
    gap = place.splicer.source[place.gap : place.head]
    return Text(gap, whole[:start], body, whole[start + len(body) :])


def _merged(step: Step, revised: str | None) -> Text:
    """Return the target's text for a part, with whatever of it the source has changed."""
    if not step.target:
        assert step.source
        return _text_of(step.source)
    own = _text_of(step.target)
    if not (step.source and step.old and step.is_change):
        return own
    new, (_, head, tail) = _text_of(step.source), markup_changes(step.old.markup, step.entry.markup)
    is_other = step.action is Action.WRITE and step.source.has_words != step.target.has_words
    tail |= "Heading" in step.entry.key and step.old.source != step.entry.source
    body = own.body if step.action is Action.KEEP else new.body if revised is None else revised
    head, tail = head or is_other, tail or is_other
    return Text(own.gap, new.head if head else own.head, body, new.tail if tail else own.tail)


def _in_own_style(order: Sequence[Step], texts: Sequence[Text]) -> Iterator[Text]:
    """Give each new item of a list the target's bullet, as another would begin a new list."""
    items = [
        (s, s.source.top) for s in order if s.source and s.source.top and "Item" in s.source.key
    ]
    bullets = {
        (top, _text_of(step.source).head): _text_of(step.target).head
        for step, top in items
        if step.source and step.target and not step.is_change
    }
    for step, text in zip(order, texts, strict=True):
        own = bullets.get((step.source.top, text.head)) if step.source and step.source.top else None
        is_bullet = own and step.is_change and own.strip() in ("-", "*", "+")
        yield text._replace(head=own) if own and is_bullet else text


def _revised_bodies(
    steps: Sequence[Step], source: Reading, target: Reading, language: str
) -> dict[Step, str]:
    """Return each revision as the format writes it. One that cannot be written is given up."""
    revised = [
        (s, s.source, s.target) for s in steps if s.revision.stretches and s.source and s.target
    ]
    cut = [each for each in revised if not each[0].revision.is_whole]
    drafts = {ours.units[0]: ours.units[0].translation for _, ours, _ in cut}
    for step, ours, theirs in cut:
        new = (step.drafts.get(i, each.sentences) for i, each in enumerate(step.revision.stretches))
        ours.units[0].translation = _with_cuts([*new])
        theirs.units[0].translation = _with_cuts(step.revision.wordings)
    for reading in source, target:
        reading.document.write()
    bodies = {}
    for step, ours, theirs in revised:
        if (body := _revised(step, _text_of(ours).body, _text_of(theirs).body, language)) is None:
            step.revision = step.revision._replace(stretches=[])
        else:
            bodies[step] = body
    for _, ours, theirs in cut:
        ours.units[0].translation, theirs.units[0].translation = drafts[ours.units[0]], None
    return bodies


def _with_cuts(pieces: Sequence[CodedText]) -> CodedText:
    bare = (piece._replace(text=f"{CUT}{piece.text.strip(' ')}") for piece in pieces)
    return joined([*bare, CodedText(CUT)])


def _revised(step: Step, new: str, old: str, language: str) -> str | None:
    stretches, wordings = step.revision
    if step.revision.is_whole:
        return stretches[0].changed(old)
    ours, theirs, texts = new.split(CUT), old.split(CUT), []
    if (len(ours), len(theirs)) != (len(stretches) + 2, len(wordings) + 2):
        return None
    for drafted, stretch in zip(ours[1:], stretches, strict=False):
        kept = stretch.wording
        if (text := drafted if kept is None else stretch.changed(theirs[kept + 1])) is None:
            return None
        had_blank = kept is not None and wordings[kept].text.endswith(" ")
        ends_line = text.rstrip(" \t>").endswith("\n")
        texts += [text, " " if (had_blank or writes_spaces(language)) and not ends_line else ""]
    return theirs[0] + "".join(texts[:-1]) + theirs[-1]


def _in_order(steps: Sequence[Step], targets: Sequence[Part]) -> list[Step]:
    """Return the new page's steps: in the target's order, with new and moved ones put in."""
    by_target = {step.target: step for step in steps if step.target}
    rows: dict[Step | None, list[Step]] = {(owner := None): []}  # each with the notes that follow
    for step in map(by_target.__getitem__, targets):
        if step.entry.state == NOTE:
            rows[owner].append(step)
        elif step.action is not Action.REMOVE:
            rows[(owner := step)] = [step]
    # A moved part takes a person's remarks along. Their other notes stay behind.
    carried, last = dict[Step, list[Step]](), None
    for owner, row in [*rows.items()]:
        if owner and owner.moved:
            carried[owner] = [owner, *takewhile(lambda note: note.entry.has_words, row[1:])]
            rows[last] += rows.pop(owner)[len(carried[owner]) :]
        else:
            last = owner
    owner, at = None, None
    for step in (step for step in steps if step.source):
        if step in rows:
            owner, at = step, None
        elif step.moved or step.action is Action.WRITE:
            at = _place_in(rows[owner], step, owner) if at is None else at
            rows[owner][at:at] = new = carried.get(step, [step])
            at += len(new)
    return [step for row in rows.values() for step in row]


def _place_in(row: Sequence[Step], new: Step, owner: Step | None) -> int:
    """Return where a new part goes: after a person's notes, unless it goes on a list or a table."""
    assert new.source
    at = int(owner is not None)
    if new.source.place and _text_of(new.source).gap.count("\n") > 1 and row:
        splicer = _splicer_of(row[0])
        at += len([*takewhile(lambda note: _splicer_of(note) is splicer, row[at:])])
    return at


def _splicer_of(step: Step) -> object:
    return step.target and step.target.place and step.target.place.splicer


def _gaps(order: Sequence[Step], sources: Sequence[Part], targets: Sequence[Part]) -> Iterator[str]:
    """Yield what goes before each part. That depends on the part before it, too."""
    following = [dict(pairwise([None, *parts])) for parts in (sources, targets)]
    for before, step in pairwise([None, *order]):
        assert step
        ours, theirs = (
            each.get(getattr(before, side)) if before and getattr(before, side) else None
            for each, side in zip(following, ("source", "target"), strict=True)
        )
        if not before:
            ours, theirs = (each.get(None) for each in following)
        is_new = step.old and step.source and markup_changes(step.old.markup, step.entry.markup)[0]
        if step.target and step.target is theirs and not (is_new and step.source is ours):
            yield _text_of(step.target).gap
        elif step.source and step.source is ours:
            yield _text_of(step.source).gap
        else:
            own = step.target if step.target and not (is_new or step.moved) else step.source
            gaps = [_text_of(part).gap for part in (own or step.target, theirs or ours) if part]
            is_end = step.entry.key in ("", "\0") and not step.entry.has_words
            widest = gaps[0] if is_end else max(gaps, key=lambda gap: gap.count("\n"))
            yield widest if before else ""


def _found_again(
    order: Sequence[Step], texts: Sequence[Text], parts: Sequence[Part]
) -> dict[Step, Part]:
    """Return each step's part in the new page, and raise if a text does not read as it should."""
    matching, found = Matching(len(order), len(parts)), [*map(_as_read, parts)]
    names = [(step.target or step.source or parts[0]).member for step in order]
    for view in (lambda text: "".join(text[1:])), (lambda text: text.body):
        planned = [(name, view(text)) for name, text in zip(names, texts, strict=True)]
        read = [(part.member, view(text)) for part, text in zip(parts, found, strict=True)]
        matching.in_sequence(planned, read, matching.free())
        matching.equal(planned, read)
    matching.by_place([step.entry.has_words for step in order], [p.has_words for p in parts])
    for i, step in enumerate(order):
        part, old = parts[matching.found[i]] if i in matching.found else None, step.target
        if step.entry.has_words and (step.action is Action.WRITE or (old and old.has_words)):
            is_right = part and part.has_words
            if part and old and step.action is Action.KEEP and old.is_simple and part.is_simple:
                is_right = old.text.split() == part.text.split()
            line = (old or step.source or parts[0]).line
            require(is_right, f"the text of line {line} would be read in another way")
    return {order[i]: parts[j] for i, j in matching.found.items()}


def _as_read(part: Part) -> Text:
    if not (place := part.place):
        return Text("", "", "", "")
    return Text(*(place.splicer.source[start:end] for start, end in pairwise(place[1:])))
