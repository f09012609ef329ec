"""These functions find the ends of the JavaScript in MDX: statements, expressions and tags."""

import re
from html import unescape
from typing import NamedTuple

from zhuyi.documents.editing.editor import Editor
from zhuyi.errors import ZhuyiError

_TOKEN = re.compile(
    r"""(?<![\w>])'(?:[^'\\\n]|\\.){0,2000}+'|"(?:[^"\\\n]|\\.){0,2000}+"|`(?:[^`\\]|\\.)*+`?
    |/\*.*?(?:\*/|\Z)|(?<![:\\])//[^\n]*+|\\.|(?<=[(,=])[ ]?/(?![*/>])(?:[^/\\\n]|\\.){1,200}+/
    |(?P<opens>[{(\[])|(?P<closes>[})\]])|(?P<blank>\n[ \t\r]*+(?=\n))""",
    re.VERBOSE | re.DOTALL,
)
_NAME = re.compile(r"<(/?)((?:[^\W\d]|\$)[\w$.:-]*+)?(?(2)|(?=>))")
_NEXT = re.compile(
    r"""\s*+(?:(?P<end>/?\s*+>)|(?P<spread>(?=\{))
    |(?P<name>[\w$:-]++)(?:\s*+=\s*+(?:(?P<string>"[^"]*+"|'[^']*+')|(?P<value>(?=\{))))?)""",
    re.VERBOSE,
)


class JsxTag(NamedTuple):
    start: int
    end: int
    name: str  # empty for a fragment
    step: int  # 1 for a start tag, -1 for an end tag, and 0 for one that is both
    strings: dict[str, tuple[int, int]]  # where each attribute's string is, with its quotes
    expressions: list[tuple[int, int]]

    def attributes(self, source: str) -> dict[str, str]:
        """Return the attributes that are strings, under HTML's names."""
        return {
            "class" if name == "className" else name: unescape(source[start + 1 : end - 1])
            for name, (start, end) in self.strings.items()
        }


def expression_end(editor: Editor, start: int) -> int:
    """Return the offset after the brace that closes the one at `start`."""
    depth = 0
    for token in _TOKEN.finditer(editor.source, start):
        if not (depth := depth + (token[0] == "{") - (token[0] == "}")):
            return token.end()
    place = editor.place(start)
    raise ZhuyiError(f"{place}: not valid MDX, as this {{ is never closed. Write \\{{ for a brace.")


def statements_end(editor: Editor, start: int) -> int:
    """Return the end of the imports and exports at `start`: a blank line outside brackets."""
    depth, end = 0, len(editor.source)
    for token in _TOKEN.finditer(editor.source, start):
        depth += bool(token["opens"]) - bool(token["closes"])
        if token["blank"] and depth <= 0:
            end = token.start()
            break
    if depth > 0:
        raise ZhuyiError(f"{editor.place(start)}: not valid MDX, as a bracket is never closed.")
    return start + len(editor.source[start:end].rstrip())


def tag_at(editor: Editor, start: int) -> JsxTag | None:
    if not (name := _NAME.match(editor.source, start)):
        return None
    at = name.end()
    strings: dict[str, tuple[int, int]] = {}
    expressions: list[tuple[int, int]] = []
    while found := _NEXT.match(editor.source, at):
        at = found.end()
        if found["end"]:
            step = -1 if name[1] else int(found["end"] == ">")
            return JsxTag(start, at, name[2] or "", step, strings, expressions)
        if found["string"]:
            strings[found["name"]] = found.span("string")
        elif found.lastgroup in ("spread", "value"):
            expressions.append((at, at := expression_end(editor, at)))
    return None
