"""An ICU message gets the target's plural forms as branches: {n, plural, other {# 个文件}}."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from zhuyi.documents.strings.forms import FORMS, Forms, plural_forms, source_forms
from zhuyi.documents.strings.members import Message
from zhuyi.text.coded import Code, Kind, Piece
from zhuyi.text.markup.icu import icu_keywords

# Nested choices multiply. Past this, the forms stay, and ICU takes `other` for a missing one.
MAX_LENGTH = 20_000  # characters

_SELECTOR = re.compile(r"(=\d++|(?<![\w-])[\w-]++)\s*+\{$")

Characters = list[Piece]  # each is one character or a code, so an offset is an index


class _Branch(NamedTuple):
    """The second branch of `{n, plural, one {a} other {b}}` is `} `, `other`, ` {` and `b`."""

    lead: Characters
    name: str
    opening: Characters
    body: Characters


def with_target_branches(message: Message, target: str) -> list[Piece] | None:
    """Return a message with the target's forms in each choice, or None if it has those already."""
    text = message.text
    if len(text) > MAX_LENGTH or not ("plural" in text or "selectordinal" in text):
        return None
    old: Characters = [c for p in message.pieces for c in (p if isinstance(p, str) else [p])]
    choices, done = [[_Branch([], "", [], [])]], 0
    for start, end, keyword in icu_keywords(_shown(old)):
        if keyword.text == "#":
            continue
        choices[-1][-1].body.extend(old[done:start])
        done = end
        if keyword.text[0] == "{":
            choices.append([])
        if selector := _SELECTOR.search(keyword.text):
            first, last = (start + offset for offset in selector.span(1))
            choices[-1].append(_Branch(old[start:first], selector[1], old[last:end], []))
        else:
            branches = choices.pop()
            choices[-1][-1].body.extend([*_choice(branches, target), *old[start:end]])
    if (new := choices[0][0].body + old[done:]) == old:
        return None
    runs = groupby(new, lambda each: isinstance(each, str))
    return [p for is_text, run in runs for p in (["".join(map(str, run))] if is_text else run)]


def _shown(characters: Characters) -> str:
    def one(code: Code) -> str:
        return " " if code.kind is Kind.LAYOUT else "#" if code.text == "#" else "·"

    return "".join(each if isinstance(each, str) else one(each) for each in characters)


def _choice(branches: list[_Branch], target: str) -> Iterator[Piece]:
    """Yield a choice with the target's forms, but for its closing braces."""
    leads = [branch.lead for branch in branches]
    argument, kind = (part.strip() for part in _shown(leads[0])[1:].split(",")[:2])
    forms = plural_forms(target, kind == "selectordinal") if kind != "select" else {}
    is_short = sum(len(branch.body) for branch in branches) <= MAX_LENGTH
    if forms and is_short and any(branch.name == "other" for branch in branches):
        branches = [*_with_forms(branches, forms, argument)]
    for i, branch in enumerate(branches):
        yield from leads[i] if i < len(leads) else leads[-1] if leads[1:] else "} "
        yield from [*branch.name, *branch.opening, *branch.body]


def _with_forms(branches: list[_Branch], forms: Forms, argument: str) -> Iterator[_Branch]:
    own = {branch.name: branch for branch in branches}
    texts = {name: _shown(b.body).replace("#", f"{{{argument}}}") for name, b in own.items()}
    sources = source_forms(texts, forms)
    for branch in branches:
        for form, numbers in forms.items() if branch is own["other"] else ():
            if form not in own and not (numbers and all(f"={n}" in own for n in numbers)):
                body = _with_one(branch.body, argument) if numbers == [1] else branch.body
                yield branch._replace(name=form, body=body)
        if branch.name in forms:
            yield branch._replace(body=own[sources[branch.name]].body)
        elif branch.name not in FORMS or branch.name == "zero":  # which Flutter takes for =0
            yield branch


def _with_one(body: Characters, argument: str) -> Characters:
    """Return a branch with 1 for its number. Only then does a model know to write a singular."""
    text = _shown(body)
    count = not icu_keywords(text) and re.search(rf"#|\{{{re.escape(argument)}\}}", text)
    return [*body[: count.start()], "1", *body[count.end() :]] if count else body
