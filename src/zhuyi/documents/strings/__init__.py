"""Keyed strings are a program's messages. A format only has to parse its file into members.

def read_properties(source: str, name: str, target: str) -> Document:
    return read_strings(source, name, target, _members)

def _members(editor: Editor) -> Iterator[Member]:
    for line in re.finditer(r"(?m)^(\\w+) = (.*)", editor.source):
        yield Member(line[1], *line.span(), Message(*line.span(2), [line[2]], as_text))
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor, Write
from zhuyi.documents.splicing import Block
from zhuyi.documents.strings.members import SYNTAX, Member, MemberEditor, Message, outlined
from zhuyi.documents.strings.plurals import FORMS, adapt_plurals
from zhuyi.documents.strings.values import is_setting, reason_to_keep
from zhuyi.errors import require
from zhuyi.languages import same_language
from zhuyi.text.coded import Piece

__all__ = ["Member", "Message", "read_strings"]

Parse = Callable[[Editor], Iterable[Member]]

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_](?:[A-Z][a-z]{3}|[A-Za-z]{2}|\d{3})){0,2}")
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
    line = 1
    for block, member in members.items():
        if lines:
            line = lines.get(block.key, line)
            editor.lines_added += editor.line(block.start) - line
        if member.omitted:
            editor.leave_untranslated(member.start, member.omitted)
        elif isinstance(member.value, Message):
            _add(editor, block, member.value, _key(block, members))
    return editor.document()


def _parsed(
    source: str, name: str, target: str, parse: Parse
) -> tuple[MemberEditor, dict[Block, Member]]:
    editor = MemberEditor(source, name)
    members = _without_language(editor, [*parse(editor)], target)
    return editor, dict(outlined(editor.outline, members))


def _without_language(editor: Editor, roots: Sequence[Member], target: str) -> Sequence[Member]:
    """Make a root key that names the language the target's, and leave it out of the paths."""
    if len(roots) == 1 and not roots[0].name and not isinstance(roots[0].value, Message):
        return [roots[0]._replace(value=_without_language(editor, roots[0].value, target))]
    keys = [
        {member.name for member in root.value}
        for root in roots
        if not isinstance(root.value, Message) and _names_a_language(root.name, editor.name)
    ]
    if len(keys) < len(roots):
        return roots
    if len(names := {root.name for root in roots}) > 1:
        require(
            not keys[0] & keys[-1],
            f"{editor.name} holds several languages ({', '.join(sorted(names))}). "
            "Put the one to translate in a file of its own.",
        )
        return roots
    for root in roots:
        start = editor.source.find(root.name, root.start, root.end)
        if start >= 0 and target and not same_language(root.name, target):
            is_false = target == "no" and editor.source[root.start] not in "\"'"  # in YAML
            editor.splice(start, start + len(root.name), '"no"' if is_false else target)
    return [root._replace(name="") for root in roots]


def _names_a_language(key: str, file: str) -> bool:
    """Tell whether a key is a locale. Most words of three letters are some language's code."""
    tag = _LANGUAGE_TAG.fullmatch(key)
    if not tag or (len(key) == 3 and key != "fil" and key not in re.split(r"[./\\]", file)):
        return False
    from babel.localedata import exists

    return exists(tag[1])


def _key(block: Block, members: dict[Block, Member]) -> str:
    """Return a message's key. The form `other` has its plural's, as Chinese may write only that."""
    parent = block.parent
    is_other = members[block].name == "other" and parent and parent.key
    if parent and is_other and all(members[each].name in FORMS for each in parent.children):
        return parent.key
    return block.key


def _add(editor: Editor, block: Block, message: Message, key: str) -> None:
    if reason := reason_to_keep(key, message.text):
        editor.leave_untranslated(message.start, reason, message.text)
    elif not is_setting(key, message.text):
        write = partial(_with_links_apart, message.write)
        editor.add(message.start, message.end, message.pieces, write, key, SYNTAX).block = block


def _with_links_apart(write: Write, pieces: list[Piece]) -> str | None:
    """Write a blank after vue-i18n's @:key, which would take in Chinese words that follow it."""
    spaced = pieces[:1]
    for piece in pieces[1:]:
        follows_link = isinstance(spaced[-1], str) and _LINK.fullmatch(spaced[-1])
        if follows_link and isinstance(piece, str) and re.match(r"[^\s|(){%@]", piece):
            spaced.append(" ")
        spaced.append(piece)
    return write(spaced)
