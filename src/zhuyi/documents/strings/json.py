"""JSON holds a program's strings, and may have comments. Only values that are strings change."""

import json
import re
from functools import partial

from zhuyi.documents.document import MAX_DEPTH, Document, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text, in_lines
from zhuyi.documents.splicing import blanks_before
from zhuyi.documents.strings import Member, Message, read_strings
from zhuyi.errors import ZhuyiError
from zhuyi.languages import same_language
from zhuyi.text.coded import Piece

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_TOKEN = re.compile(rf"{_STRING}|[][{{}}]|[\w.+-]++")
_COMMENT = re.compile(rf"{_STRING}|(//.*+|/\*(?s:.*?)\*/)|/\*(?s:.*+)")
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])")
_METADATA = re.compile(r"@@.*|@(?:context|type|id)|\$(?:schema|comment|ref|id|type|meta)")


def read_json(source: str, name: str, target: str) -> Document:
    return read_strings(source, name, target, partial(members, target=target))


def members(editor: Editor, target: str = "") -> list[Member]:
    """Return the file's one value, as a member without a name."""
    editor.separator = lambda block: f",{blanks_before(block)}"
    source = _checked(editor)
    tokens, is_extension = _TOKEN.finditer(source), '"message"' in source and '"content"' in source

    def member(key: str, start: int, first: re.Match[str], depth: int) -> Member:
        """Return the member whose value begins with the token `first`, and take its tokens."""
        inside, last = list[Member](), first
        if first[0] in "[{":
            if depth >= MAX_DEPTH:
                raise too_deep(editor.place(start))
            while (last := next(tokens))[0] not in "]}":
                inner = json.loads(last[0]) if first[0] == "{" else str(len(inside))
                value = next(tokens) if first[0] == "{" else last
                inside.append(member(inner, last.start(), value, depth + 1))
        text = json.loads(first[0]) if first[0][0] == '"' else None
        if key == "@@locale" and text is not None and target and not same_language(text, target):
            editor.splice(*first.span(), json.dumps(target.replace("-", "_")))
        # Flutter's @title, a $schema, and a browser extension's placeholders are no text.
        is_note = _METADATA.fullmatch(key) or (key.startswith("@") and first[0] == "{")
        if is_note or (is_extension and (key, depth) == ("placeholders", 2)):
            return Member(key, start, last.end())
        if key.startswith(("@", "$")) and " " not in key and (text or inside):
            return Member(key, start, last.end(), omitted=f"its key begins with {key[0]}")
        if text is None:
            return Member(key, start, last.end(), inside)
        return Member(key, start, last.end(), Message(*first.span(), in_lines(text), _write))

    first = next(tokens)
    return [member("", first.start(), first, 0)]


def _checked(editor: Editor) -> str:
    """Return the source as valid JSON of the same length, with blanks for its comments."""

    def blanked(token: re.Match[str]) -> str:
        return re.sub(".", " ", token[1]) if token[1] else token[0]

    source = _COMMENT.sub(blanked, editor.source) if "/" in editor.source else editor.source
    if source != editor.source or editor.name.endswith(".jsonc"):  # which allows a last comma
        source = _LAST_COMMA.sub(blanked, source)
    try:
        json.loads(source, parse_int=str)
    except json.JSONDecodeError as error:
        raise ZhuyiError(f"{editor.place(error.pos)}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        pass  # `members` names the line
    return source


def _write(pieces: list[Piece]) -> str:
    written = json.dumps(as_text(pieces), ensure_ascii=False)
    return written.encode(errors="backslashreplace").decode()  # half of a surrogate pair
