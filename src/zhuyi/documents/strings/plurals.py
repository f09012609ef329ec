"""The members that are one message's plural forms become the target language's."""

import re
from collections import defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import partial

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.splicing import Block
from zhuyi.documents.strings.choices import with_target_branches
from zhuyi.documents.strings.forms import FORMS, Forms, placeholders, plural_forms, source_forms
from zhuyi.documents.strings.members import Member, Message
from zhuyi.text.coded import Piece

_FORM_NAME = re.compile(rf"(|.+_)({'|'.join(FORMS)})", re.DOTALL)  # i18next's is key_one
_NOTES = {"description", "id", "hash"}  # go-i18n has them beside the forms
_COUNT = re.compile(r"(?i:%?\{\{?\s*\.?(?:plural)?count\s*\}\}?)|%(?:1\$)?d")


def adapt_plurals(editor: Editor, members: Mapping[Block, Member], target: str) -> None:
    """Have the editor add and remove forms, both members and the branches of ICU messages."""
    groups = defaultdict[tuple[Block | None, str], dict[str, Block]](dict)
    for block, member in members.items():
        if named := _FORM_NAME.fullmatch(member.name):
            groups[block.parent, named[1]][named[2]] = block
        message = member.value
        if isinstance(message, Message) and (pieces := with_target_branches(message, target)):
            editor.splice(message.start, message.end, partial(message.write, pieces))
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
    return is_alike or bool(placeholders(texts["other"]))


def _adapt_members(
    editor: Editor, blocks: Mapping[str, Block], own: Mapping[str, Member], forms: Forms
) -> None:
    other, sources = own["other"], source_forms(_texts(own), forms)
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
