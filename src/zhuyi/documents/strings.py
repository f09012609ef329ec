"""JSON holds a program's strings. Only the values that are strings change."""

import json
import re
from collections.abc import Iterator

from zhuyi.documents.document import MAX_DEPTH, Document, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text, in_lines
from zhuyi.errors import ZhuyiError
from zhuyi.text.coded import MESSAGE, Piece

_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+"?)(\s*+:)?|[][{}]', re.DOTALL)


def read_json(source: str, name: str, target: str) -> Document:
    editor = Editor(source, name)
    values = [*_values(editor)]  # first, as json.loads would recurse without a limit
    try:
        json.loads(source, parse_int=str)
    except json.JSONDecodeError as error:
        raise ZhuyiError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    for start, end in values:
        editor.add(start, end, in_lines(json.loads(source[start:end])), _write, "value", MESSAGE)
    return editor.document()


def _values(editor: Editor) -> Iterator[tuple[int, int]]:
    kept = [False]  # for each object or array that is open, whether it is for programs
    key, is_extension = "", '"message"' in editor.source and '"content"' in editor.source
    for token in _TOKEN.finditer(editor.source):
        if token[2]:
            key = token[1]
            continue
        # Flutter's @title, a $schema, and a browser extension's placeholders are no text.
        stays = kept[-1] or key.startswith(('"@', '"$'))
        stays |= is_extension and key == '"placeholders"' and len(kept) == 3
        if token[1] and not stays:
            yield token.span()
        elif token[0] in "[{":
            kept.append(stays)
            if len(kept) > MAX_DEPTH + 1:
                raise too_deep(editor.place(token.start()))
        elif token[0] in "]}" and len(kept) > 1:
            kept.pop()
        key = ""


def _write(pieces: list[Piece]) -> str:
    return json.dumps(as_text(pieces), ensure_ascii=False)
