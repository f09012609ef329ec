"""Keyed strings are a program's messages. A format only has to parse its file into members.

Its module has these two functions. A folder job calls `members` too, to tell settings from text.

def read_properties(source: str, name: str, target: str) -> Document:
    return read_strings(source, name, target, members)

def members(editor: Editor) -> Iterator[Member]:
    for line in re.finditer(r"(?m)^(\\w+) = (.*)", editor.source):
        yield Member(line[1], *line.span(), Message(*line.span(2), [line[2]], as_text))
"""

import re
from collections.abc import Callable, Iterable
from functools import partial

from zhuyi.documents.document import Document, State
from zhuyi.documents.editing.editor import Editor, Write
from zhuyi.documents.splicing import Block
from zhuyi.documents.strings.calendar import calendar_names
from zhuyi.documents.strings.forms import FORMS
from zhuyi.documents.strings.members import Member, MemberEditor, Message, outlined
from zhuyi.documents.strings.plurals import adapt_plurals
from zhuyi.documents.strings.roots import without_language
from zhuyi.documents.strings.values import is_setting, reason_to_keep
from zhuyi.text.coded import CodedText, Piece

__all__ = ["Member", "Message", "read_strings"]

Parse = Callable[[Editor], Iterable[Member]]

_LINK = re.compile(r"@(?:\.\w+)?:[\w./-]+")


def read_strings(source: str, name: str, target: str, parse: Parse) -> Document:
    """Return a document with a unit for each message, whose key is its path, as `menu/save`.

    The file first gets the target's name and plural forms, so that each form is a unit like any
    other. With an empty target, it is read as it is.
    """
    editor, members = _parsed(source, name, target, parse)
    adapt_plurals(editor, members, target)
    lines = dict[str, int]()
    if (adapted := editor.write()) != source:
        lines = {block.key: editor.line(block.start) for block in members}
        editor, members = _parsed(adapted, name, target, parse)
    line, names = 1, dict[Block | None, dict[str, str]]()
    for block, member in members.items():
        if lines:
            line = lines.get(block.key, line)
            editor.lines_added += editor.line(block.start) - line
        if member.omitted:
            editor.leave_untranslated(member.start, member.omitted)
        elif isinstance(member.value, Message):
            known = names.get(block.parent, {}).get(member.value.text)
            _add(editor, block, member.value, _key(block, members), known)
        else:
            names[block] = calendar_names(member.value, target)
    return editor.document()


def _parsed(
    source: str, name: str, target: str, parse: Parse
) -> tuple[MemberEditor, dict[Block, Member]]:
    editor = MemberEditor(source, name)
    members = without_language(editor, [*parse(editor)], target)
    return editor, dict(outlined(editor.outline, members))


def _key(block: Block, members: dict[Block, Member]) -> str:
    """Return a message's key. The form `other` has its plural's, as Chinese may write only that."""
    parent = block.parent
    if parent and parent.key and members[block].name == "other":
        siblings = parent.children[: len(FORMS) + 1]
        return parent.key if all(members[each].name in FORMS for each in siblings) else block.key
    return block.key


def _add(editor: Editor, block: Block, message: Message, key: str, known: str | None) -> None:
    if reason := reason_to_keep(key, text := message.text):
        editor.leave_untranslated(message.start, reason, text)
    elif not is_setting(key, text):
        write = partial(_with_links_apart, message.write)
        unit = editor.add(message.start, message.end, message.pieces, write, key, message.syntax)
        unit.block = block
        if known:
            unit.state, unit.translation = State.APPROVED, CodedText(known)


def _with_links_apart(write: Write, pieces: list[Piece]) -> str | None:
    """Write a blank after vue-i18n's @:key, which would take in Chinese words that follow it."""
    spaced = pieces[:1]
    for piece in pieces[1:]:
        follows_link = isinstance(spaced[-1], str) and _LINK.fullmatch(spaced[-1])
        if follows_link and isinstance(piece, str) and re.match(r"[^\s|(){%@]", piece):
            spaced.append(" ")
        spaced.append(piece)
    return write(spaced)
