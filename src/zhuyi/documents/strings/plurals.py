"""A plural gets the target language's forms, by CLDR: Chinese has one, and Russian has four."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.splicing import Block
from zhuyi.documents.strings.members import SYNTAX, Member, Message
from zhuyi.languages import base_language, ordinary_code
from zhuyi.text.coded import FILLED_IN, Code, Kind, Piece
from zhuyi.text.markup import find_codes
from zhuyi.text.markup.icu import icu_keywords

FORMS = "zero", "one", "two", "few", "many", "other"
MAX_ICU = 20_000  # characters of a message whose choices are changed; nested ones multiply

_FORM_NAME = re.compile(rf"(|.+_)({'|'.join(FORMS)})", re.DOTALL)  # i18next's is key_one
_NOTES = {"description", "id", "hash"}  # go-i18n has them beside the forms
_COUNT = re.compile(r"(?i:%?\{\{?\s*\.?(?:plural)?count\s*\}\}?)|%(?:1\$)?d")
_SELECTOR = re.compile(r"(=\d+|[\w-]+)\s*\{$")


@cache
def plural_forms(language: str, ordinal: bool = False) -> dict[str, list[int]]:
    """Return a language's forms with the numbers below 200 that each serves, or {} if unknown."""
    from babel import Locale, UnknownLocaleError

    for code in (ordinary_code(language), base_language(language)) if language else ():
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(code.replace("-", "_"))
            rule = locale.ordinal_form if ordinal else locale.plural_form
            forms = [form for form in FORMS if form in rule.tags or form == "other"]
            return {form: [n for n in range(200) if rule(n) == form] for form in forms}
    return {}


def _sources(texts: Mapping[str, str], forms: Mapping[str, list[int]]) -> dict[str, str]:
    """Map each of the target's forms to the source's form that it is translated from.

    `One file` cannot serve a form that is also for 0 or 21, as in French and Russian.
    """
    needed = _placeholders(texts["other"])
    return {
        form: form
        if form in texts and (len(numbers) == 1 or needed <= _placeholders(texts[form]))
        else "other"
        for form, numbers in forms.items()
    }


def _placeholders(text: str) -> set[str]:
    found = {code.text for code in find_codes(text, SYNTAX).codes if code.kind in FILLED_IN}
    return found | {"#"}.intersection(text)


def adapt_plurals(editor: Editor, members: Mapping[Block, Member], target: str) -> None:
    """Have the editor add and remove forms, both members and the branches of ICU messages."""
    groups = defaultdict[tuple[Block | None, str], dict[str, Block]](dict)
    for block, member in members.items():
        if named := _FORM_NAME.fullmatch(member.name):
            groups[block.parent, named[1]][named[2]] = block
        message = member.value
        if isinstance(message, Message) and (pieces := _with_icu_forms(message, target)):
            editor.splice(message.start, message.end, lambda m=message, p=pieces: m.write(p))  # type: ignore[misc]
    for (parent, prefix), blocks in groups.items():
        siblings = (members[each].name for each in parent.children) if parent and not prefix else ()
        if "other" in blocks and all(name in FORMS or name in _NOTES for name in siblings):
            own = {form: members[block] for form, block in blocks.items()}
            if _is_plural(own) and (forms := plural_forms(target, prefix.endswith("_ordinal_"))):
                _adapt_members(editor, blocks, own, forms)


def _texts(own: Mapping[str, Member]) -> dict[str, str]:
    return {form: m.value.text for form, m in own.items() if isinstance(m.value, Message)}


def _is_plural(own: Mapping[str, Member]) -> bool:
    """Tell the forms of one message from choices that are named `one`, `two` and `other`."""
    texts, declared = _texts(own), {member.is_form for member in own.values()}
    if len(texts) < len(own) or declared != {None}:
        return len(texts) == len(own) and False not in declared
    if len(texts) == 1:
        return bool(_COUNT.search(texts["other"]))
    singular, plural = texts.get("one", "").lower()[:99], texts["other"].lower()[:99]
    is_alike = "two" not in texts and SequenceMatcher(None, singular, plural).ratio() >= 0.5
    return is_alike or bool(_placeholders(texts["other"]))


def _adapt_members(
    editor: Editor,
    blocks: Mapping[str, Block],
    own: Mapping[str, Member],
    forms: Mapping[str, list[int]],
) -> None:
    other, sources = own["other"], _sources(_texts(own), forms)
    for form, source in reversed(sources.items()):
        if form not in blocks:
            blocks["other"].insert(_copy(editor.source, other, form, forms[form]), before=True)
        elif source != form:
            copy = _copy(editor.source, other, form, forms[form])
            editor.splice(own[form].start, own[form].end, copy)
    for form, block in blocks.items():
        # Rails and i18next use `zero` for 0 in every language. Android does not.
        if form not in forms and (form != "zero" or own[form].is_form):
            block.remove()


def _copy(source: str, other: Member, form: str, numbers: list[int]) -> str:
    """Return the member `other` as it is written, but named for another form."""
    message = other.value
    assert isinstance(message, Message)
    head, value = source[other.start : message.start], source[message.start : message.end]
    end = head.index(other.name) + len(other.name) if other.name in head else None
    before, _, after = head[:end].rpartition("other")
    # Only a model that sees the 1 knows to write `file`. But printf counts its arguments.
    if numbers == [1] and len(re.findall(r"%(?!\{)", message.text)) <= 1:
        value = message.write([*map(_with_one, message.pieces)]) or value
    return before + form + after + head[len(head[:end]) :] + value + source[message.end : other.end]


def _with_one(piece: Piece) -> Piece:
    if isinstance(piece, str):
        return _COUNT.sub("1", piece)
    return "1" if _COUNT.fullmatch(piece.text) else piece


def _with_icu_forms(message: Message, target: str) -> list[Piece] | None:
    """Return a message with the target's forms in each choice, or None if it has those already."""
    text = message.text
    if len(text) > MAX_ICU or not ("plural" in text or "selectordinal" in text):
        return None
    # With one character or code in each place, offsets into the text are offsets into this list.
    old = [each for p in message.pieces for each in (p if isinstance(p, str) else [p])]
    choices, done = [[_Branch([], "", [])]], 0
    for start, end, code in icu_keywords(_shown(old)):
        if code.text == "#":
            continue
        choices[-1][-1].body.extend(old[done:start])
        done = end
        if code.text[0] == "{":
            choices.append([])
        if selector := _SELECTOR.search(code.text):
            choices[-1].append(_Branch(old[start : start + selector.start()], selector[1], []))
            choices[-1][-1].keyword = old[start + selector.start() : end]
        else:
            branches = choices.pop()
            choices[-1][-1].body += [*_choice(branches, target), *old[start:end]]
    new = choices[0][0].body + old[done:]
    if new == old:
        return None
    runs = groupby(new, lambda each: isinstance(each, str))
    return [p for is_text, run in runs for p in (["".join(map(str, run))] if is_text else run)]


class _Branch:
    """In `{n, plural, one {a} other {b}}`, the second has the lead `} `, `other {` and `b`."""

    def __init__(self, lead: list[Piece], name: str, body: list[Piece]) -> None:
        self.lead, self.name, self.body = lead, name, body
        self.keyword: list[Piece] = []


def _shown(places: list[Piece]) -> str:
    def one(code: Code) -> str:
        return " " if code.kind is Kind.LAYOUT else "#" if code.text == "#" else "·"

    return "".join(each if isinstance(each, str) else one(each) for each in places)


def _choice(branches: list[_Branch], target: str) -> Iterator[Piece]:
    """Yield a choice with the target's forms, but for its closing braces."""
    argument, kind = (part.strip() for part in _shown(branches[0].lead)[1:].split(",")[:2])
    own = {branch.name: branch for branch in branches}
    forms = plural_forms(target, kind == "selectordinal") if kind != "select" else {}
    chosen = [(branch.keyword, branch.body) for branch in branches]
    if forms and "other" in own and sum(len(branch.body) for branch in branches) <= MAX_ICU:
        other = own["other"]
        # Either of these stands for the number.
        texts = {n: _shown(b.body).replace(f"{{{argument}}}", "#") for n, b in own.items()}
        sources, chosen = _sources(texts, forms), []
        for branch in branches:
            for form in [form for form in forms if form not in own] if branch is other else []:
                if not forms[form] or any(f"={n}" not in own for n in forms[form]):
                    body = (
                        _one_for_count(other.body, argument) if forms[form] == [1] else other.body
                    )
                    chosen.append(([*form, *other.keyword[len("other") :]], body))
            if branch.name in forms or branch.name not in FORMS[1:]:  # Flutter's zero is =0
                chosen.append((branch.keyword, own[sources.get(branch.name, branch.name)].body))
    leads = [branch.lead for branch in branches]
    for i, (keyword, body) in enumerate(chosen):
        yield from leads[i] if i < len(leads) else leads[-1] if leads[1:] else "} "
        yield from keyword + body


def _one_for_count(body: list[Piece], argument: str) -> list[Piece]:
    text = _shown(body)
    count = not icu_keywords(text) and re.search(rf"#|\{{{re.escape(argument)}\}}", text)
    return [*body[: count.start()], "1", *body[count.end() :]] if count else body
