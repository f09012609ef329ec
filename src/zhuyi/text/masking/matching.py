"""Finding a source's spans in a translation that was written without stand-ins."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable

from zhuyi.text.marked import Kind
from zhuyi.text.masking.skeleton import CLOSE, OPEN, WORD, Hidden, Skeleton
from zhuyi.text.masking.stand_ins import Names


def match_spans(names: Names, target: Skeleton) -> tuple[Skeleton, list[str]]:
    """The target with only the source's spans in slots, and the stand-in for each slot.

    Markup that the source lacks is taken off. Translators add backticks and emphasis, and a model
    that learned from them would too.
    """
    found = _matched(names, target)
    target = target.unwrapped([place not in found for place in range(len(target.hidden))])
    order = [found[place] for place in sorted(found)]
    missing = [name for name in names if name[0] == "X" and name not in order]
    # What is code in the source may be a plain word in the target.
    for name in sorted(missing, key=lambda name: -len(names[name].core)):
        core = names[name].core
        if core.strip() and (start := _find_word(target.text, core)) is not None:
            head, tail = target.divided([target.text[:start], target.text[start + len(core) :]])
            order.insert(len(head.hidden), name)
            text = head.text + names[name].slot + tail.text
            target = Skeleton(text, [*head.hidden, names[name], *tail.hidden])
    return target, order


def _find_word(text: str, word: str) -> int | None:
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        end = start + len(word)
        edges = text[max(0, start - 1) : start] + word[0], word[-1] + text[end : end + 1]
        if not any(re.fullmatch("[A-Za-z0-9]{2}", edge) for edge in edges):
            return start
    return None


def _matched(names: Names, target: Skeleton) -> dict[int, str]:
    """The stand-in for each of the target's slots that has one."""
    hidden, found = target.hidden, dict[int, str]()
    closings = {each.pair: place for place, each in enumerate(hidden) if each.slot == CLOSE}

    def match(letter: str, key: Callable[[Hidden, Hidden], Hashable], exact: bool) -> None:
        """Those with equal keys, in order. Unless `exact`, only where the counts leave no doubt."""
        if len(found) == min(len(names), len(hidden)):
            return
        wanted, offered = defaultdict(list), defaultdict(list)
        for name, span in names.items():
            if name[0] == letter and name not in found.values():
                wanted[key(span, names[f"E{name[1:]}"] if letter == "B" else span)].append(name)
        for place, span in enumerate(hidden):
            paired = span.slot == OPEN and span.pair in closings
            if place not in found and span.slot != CLOSE and paired == (letter == "B"):
                offered[key(span, hidden[closings[span.pair]] if paired else span)].append(place)
        for value, group in wanted.items():
            if value is not None and (exact or len(group) == len(offered[value])):
                for name, place in zip(group, offered[value], strict=False):
                    found[place] = name
                    if letter == "B":
                        found[closings[hidden[place].pair]] = f"E{name[1:]}"

    if names and hidden:
        match("X", lambda span, _: span.core, exact=True)
        match("X", lambda span, _: span.core.removesuffix("s"), exact=True)  # two StatefulSets
        match("B", lambda opening, closing: (opening.text, closing.text), exact=False)
        # A translated page links to translated pages.
        match("B", lambda opening, _: opening.kind, exact=False)
        match("X", _address, exact=False)
    return found


def _address(span: Hidden, _: Hidden) -> Kind | None:
    return span.kind if span.kind is Kind.ADDRESS and span.slot == WORD else None
