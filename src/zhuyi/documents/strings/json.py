"""JSON holds a program's strings. Only the values that are strings change."""

import json
import re

from zhuyi.documents.document import MAX_DEPTH, Document, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text, in_lines
from zhuyi.documents.splicing import blanks_before
from zhuyi.documents.strings import Member, Message, strings_document
from zhuyi.errors import ZhuyiError
from zhuyi.text.coded import Piece

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[][{}]|[\w.+-]++')


def read_json(source: str, name: str, target: str) -> Document:
    editor = Editor(source, name)
    editor.separator = lambda block: f",{blanks_before(block)}"
    try:
        json.loads(source, parse_int=str)
    except json.JSONDecodeError as error:
        raise ZhuyiError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        pass  # `member` names the line
    tokens, is_extension = _TOKEN.finditer(source), '"message"' in source and '"content"' in source

    def member(key: str, start: int, first: re.Match[str], depth: int) -> Member:
        """Return the member whose value begins with the token `first`, and take its tokens."""
        members, last = list[Member](), first
        if first[0] in "[{":
            if depth >= MAX_DEPTH:
                raise too_deep(editor.place(start))
            while (last := next(tokens))[0] not in "]}":
                inner = json.loads(last[0]) if first[0] == "{" else str(len(members))
                value = next(tokens) if first[0] == "{" else last
                members.append(member(inner, last.start(), value, depth + 1))
        # Flutter's @title, a $schema, and a browser extension's placeholders are no text.
        if key.startswith(("@", "$")) or (is_extension and (key, depth) == ("placeholders", 2)):
            return Member(key, start, last.end())
        text = first[0][0] == '"' and Message(*first.span(), in_lines(json.loads(first[0])), _write)
        return Member(key, start, last.end(), text or members)

    first = next(tokens)
    return strings_document(editor, [member("", first.start(), first, 0)])


def _write(pieces: list[Piece]) -> str:
    return json.dumps(as_text(pieces), ensure_ascii=False)
