"""In Rails, a file's only top key names its language. That key is no part of a message's path."""

import re
from collections.abc import Sequence

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.strings.members import Member, Message
from zhuyi.errors import require
from zhuyi.languages import base_language, same_language

_TAG = re.compile(r"([a-z]{2,3})(?:[-_](?:[A-Z][a-z]{3}|[A-Za-z]{2}|\d{3})){0,2}")


def top_members(members: Sequence[Member]) -> Sequence[Member]:
    """Return the members inside JSON's outer brackets, or these if there are none."""
    if len(members) == 1 and not members[0].name and not isinstance(members[0].value, Message):
        return members[0].value
    return members


def root_language(roots: Sequence[Member], path: str, target: str = "") -> str | None:
    """Return the language that all top keys name, if any. Several languages are an error."""
    keys = [
        {member.name for member in root.value}
        for root in roots
        if not isinstance(root.value, Message)
        and (_names_a_language(root.name, path) or (target and root.name == target))
    ]
    if not keys or len(keys) < len(roots):
        return None
    names = sorted({root.name for root in roots})
    require(
        len(names) == 1 or not keys[0] & keys[-1],
        f"{path} holds several languages ({', '.join(names[:9])}). "
        "Put the one to translate in a file of its own.",
    )
    return names[0] if len(names) == 1 else None


def without_language(editor: Editor, members: Sequence[Member], target: str) -> Sequence[Member]:
    """Have a root key that names the language become the target's. Return it without its name."""
    roots = top_members(members)
    if not (language := root_language(roots, editor.name, target)):
        return members
    for root in roots if target and not same_language(language, target) else ():
        if (start := editor.source.find(language, root.start, root.end)) >= 0:
            is_false = target == "no" and editor.source[root.start] not in "\"'"  # in YAML
            editor.splice(start, start + len(language), '"no"' if is_false else target)
    return [root._replace(name="") for root in roots]


def _names_a_language(key: str, path: str) -> bool:
    """Tell a locale from a word: `app`, or `hr` in `en/staff.yml`, which is not Croatian."""
    if not _is_locale(key):
        return False
    parts = re.split(r"[./\\]", path)[-3:-1]
    named = {base_language(part) for part in parts if _is_locale(part) and len(part) != 3}
    is_word = len(key) == 3 and key != "fil" and key not in parts
    is_own = not named or base_language(key) in named
    return key == "en" or len(key) > 3 or (not is_word and is_own)


def _is_locale(word: str) -> bool:
    if not (tag := _TAG.fullmatch(word)):
        return False
    from babel.localedata import exists

    return exists(tag[1])
