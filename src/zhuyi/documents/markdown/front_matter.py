"""Front matter is the YAML or TOML at the top of a page. A reader sees some of its settings."""

import json
import re
import tomllib
from collections.abc import Iterator

from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text, in_lines
from zhuyi.errors import ZhuyiError
from zhuyi.text.coded import Piece

# Those of Hugo, Docusaurus and Starlight, by path.
KEYS = {"title", "subtitle", "description", "summary", "linkTitle", "linktitle", "sidebar_label"}
KEYS |= {"pagination_label", "sidebar/label", "sidebar/badge/text", "hero/title", "hero/tagline"}

# Without a key at its start, it is a rule and a heading.
_YAML = re.compile(
    r"""---[ \t\r]*\n(?=(?:[ \t\r]*+(?:#.*+)?\n)*+["']?[\w.$@-][\w .-]*+["']?:\s)"""
    r"((?:.*+\n)*?)(?:---|\.\.\.)[ \t\r]*$",
    re.MULTILINE,
)
_TOML = re.compile(r"\+\+\+[ \t\r]*\n((?:.*+\n)*?)\+\+\+[ \t\r]*$", re.MULTILINE)
_STRING = "|".join(
    [r'"{3}(?:[^\\]|\\.)*?"{3,5}', "'{3}.*?'{3,5}", r'"(?:[^"\\]|\\.)*+"', "'[^']*+'"]
)
_TOML_TOKEN = re.compile(
    rf"(?:^[ \t]*+(?P<key>\w++)[ \t]*+=[ \t]*+)?(?P<string>{_STRING})|#[^\n]*",
    re.MULTILINE | re.DOTALL,
)


def read_front_matter(editor: Editor) -> int:
    """Add the settings that are text, and return where the Markdown starts."""
    if found := _YAML.match(editor.source):
        values = _yaml_values(editor, *found.span(1))
    elif found := _TOML.match(editor.source):
        values = _toml_values(editor, *found.span(1))
    else:
        return 0
    for key, start, end, text in values:
        editor.add(start, end, in_lines(text), _quoted, key)
    return found.end()


def _quoted(pieces: list[Piece]) -> str:
    """Write a translation as a JSON string, which is valid YAML and TOML too."""
    quoted = json.dumps(as_text(pieces), ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _yaml_values(editor: Editor, start: int, end: int) -> Iterator[tuple[str, int, int, str]]:
    import yaml

    text, keys, counts = editor.source[start:end], [""], [0]  # of each collection that is open
    try:
        for event in yaml.parse(text, yaml.SafeLoader):
            if isinstance(event, yaml.NodeEvent):  # keys and values, by turns
                value, path = str(getattr(event, "value", "")), "/".join(keys[1:])
                counts[-1] += 1
                plain = value and not event.anchor and not getattr(event, "tag", None)
                if counts[-1] % 2:
                    keys[-1] = value
                elif plain and path in KEYS and value not in ("null", "true", "false"):
                    first, last = event.start_mark.index, event.end_mark.index  # type: ignore[union-attr]
                    last = first + len(text[first:last].rstrip())
                    yield path, start + first, start + last, value
            if isinstance(event, yaml.CollectionStartEvent):
                keys.append("")
                counts.append(0)
            elif isinstance(event, yaml.CollectionEndEvent):
                del keys[-1], counts[-1]
            if len(keys) > MAX_DEPTH + 1:
                raise too_deep(editor.place(start))
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "a character")
        place = editor.place(start + (mark.index if mark else 0))
        raise ZhuyiError(f"{place}: the front matter is not valid YAML ({cause}).") from None


def _toml_values(editor: Editor, start: int, end: int) -> Iterator[tuple[str, int, int, str]]:
    try:
        settings = tomllib.loads(editor.source[start:end])
    except (ValueError, RecursionError) as error:
        raise ZhuyiError(f"{editor.name}: the front matter is not valid TOML ({error}).") from None
    wanted = {key: settings[key] for key in KEYS if isinstance(settings.get(key), str)}
    # The top table comes first, so each key's first place is the right one.
    for token in _TOML_TOKEN.finditer(editor.source, start, end):
        if token["key"] in wanted:
            yield token["key"], *token.span("string"), wanted.pop(token["key"])
