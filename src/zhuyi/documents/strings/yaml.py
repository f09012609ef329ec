"""YAML holds the strings of Rails, Hugo and Symfony. Comments, anchors and quoting stay."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import yaml

from zhuyi.documents.document import MAX_DEPTH, Document, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text, in_lines
from zhuyi.documents.splicing import Block
from zhuyi.documents.strings import Member, Message, read_strings
from zhuyi.errors import ZhuyiError
from zhuyi.text.coded import Piece

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STRING = "tag:yaml.org,2002:str"
_PROPERTIES = re.compile(r"(?:[&!]\S*+|\s++|#.*+)*+")  # the anchor and the tag before a value
_COMMENT = re.compile(r"(?:[ \t]++#.*+)?")
_NEEDS_ESCAPE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_PLAIN = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|:\s|\s#|\t|[:\s]$|^[-+.\d][!-~]*$""")
# Unquoted, these are true and false in YAML 1.1, and words in YAML 1.2.
_SWITCHES = "yes", "no", "on", "off"


def read_yaml(source: str, name: str, target: str) -> Document:
    return read_strings(source, name, target, members)


def members(editor: Editor) -> Iterator[Member]:
    return _Parser(editor).members()


class _Parser:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._source = editor, editor.source
        self._events: Iterator[Any] = yaml.parse(editor.source, _LOADER)
        self._in_brackets = set[int]()  # where the members of [lists] and {mappings} start
        editor.separator = self._separator

    def _separator(self, block: Block) -> str:
        if block.start in self._in_brackets:
            return ", "
        return "\n" + " " * (block.start - self._source.rfind("\n", 0, block.start) - 1)

    def members(self) -> Iterator[Member]:
        """Yield the members at the top of each of the file's documents."""
        try:
            for event in self._events:
                if isinstance(event, yaml.NodeEvent):
                    root = self._member("", event.start_mark.index, event, 0, False)  # type: ignore[union-attr]
                    yield from [root] if isinstance(root.value, Message) else root.value
        except yaml.MarkedYAMLError as error:
            place = self._editor.place(error.problem_mark.index if error.problem_mark else 0)
            if "nesting depth" in str(error.problem):  # LibYAML looks ahead
                raise too_deep(place) from None
            raise ZhuyiError(f"{place}: not valid YAML ({error.problem}).") from None
        except yaml.reader.ReaderError as error:
            place = self._editor.place(max(0, self._source.find(chr(error.character))))
            raise ZhuyiError(f"{place}: not valid YAML ({error.reason}).") from None

    def _member(self, name: str, start: int, event: Any, depth: int, flow: bool) -> Member:
        """Return the member whose value begins with `event`, and take its other events."""
        if flow:
            self._in_brackets.add(start)
        if isinstance(event, yaml.CollectionStartEvent):
            member = self._collection(name, start, event, depth)
        elif isinstance(event, yaml.ScalarEvent):
            member = self._scalar(name, start, event, flow)
        else:
            member = Member(name, start, event.end_mark.index)
        # A comment at the end of its line comes and goes with it. One with an anchor must stay.
        end = member.end if flow else self._after(_COMMENT, member.end)
        return Member(
            name, start, end, member.value, False if event.anchor else None, member.omitted
        )

    def _after(self, pattern: re.Pattern[str], start: int) -> int:
        return found.end() if (found := pattern.match(self._source, start)) else start

    def _collection(self, name: str, start: int, opening: Any, depth: int) -> Member:
        if depth >= MAX_DEPTH:
            raise too_deep(self._editor.place(start))
        members, flow, end = list[Member](), bool(opening.flow_style), opening.start_mark.index
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            first, key = event.start_mark.index, str(len(members))
            if isinstance(opening, yaml.MappingStartEvent):
                key = self._key(first, event, depth + 1, flow)
                first -= 2 * self._source.endswith("? ", 0, first)
                event = next(self._events)
            elif not flow:
                first = self._after(_PROPERTIES, end)  # its dash
            members.append(self._member(key, first, event, depth + 1, flow))
            end = members[-1].end
        return Member(name, start, event.end_mark.index if flow else end, members)  # type: ignore[union-attr]

    def _key(self, start: int, event: Any, depth: int, flow: bool) -> str:
        """Return the key that begins with `event`, and take its other events."""
        if isinstance(event, yaml.ScalarEvent) and not flow:
            return event.value
        end = self._member("", start, event, depth, flow).end
        return getattr(event, "value", self._source[start:end])

    def _scalar(self, name: str, start: int, event: Any, flow: bool) -> Member:
        text, style, end = event.value, event.style, event.end_mark.index
        first = min(self._after(_PROPERTIES, event.start_mark.index), end)
        write = partial(_write, style, flow)
        if style in ("|", ">"):
            header, _, body = self._source[first:end].rstrip(" \t\r\n").partition("\n")
            end = first + len(header) + (len(body) + 1 if body else 0)
            first = end - len(body.lstrip(" \t\r\n"))
            # Blanks that begin the text are no part of the block's indent.
            lead = text[: len(text) - len(text.lstrip(" \t\n"))].rpartition("\n")[2]
            indent = first - self._source.rfind("\n", 0, first) - 1 - len(lead)
            text, write = text.strip(" \t\n"), partial(_write_block, style, " " * indent, lead)
        if not style and not event.tag and text in _SWITCHES:
            return Member(name, start, end, omitted="it may mean true or false. Quote it if not")
        is_word = style or event.tag or _is_string(text) or text in map(str.title, _SWITCHES)
        if not (is_word and text and event.tag in (None, "!", _STRING)):
            return Member(name, start, end)
        return Member(name, start, end, Message(first, end, in_lines(text), write))


def _is_string(plain: str) -> bool:
    """Tell whether a value without quotes is text, and no number, date, null or switch."""
    resolvers = yaml.SafeLoader.yaml_implicit_resolvers.get(plain[:1], [])
    return not any(pattern.match(plain) for _, pattern in resolvers)


def _write(style: str | None, flow: bool, pieces: list[Piece]) -> str:
    """Write a translation in its source's quotes, or in double ones if it cannot do without."""
    text = as_text(pieces)
    if style == "'" and not _NEEDS_ESCAPE.search(text):
        return "'{}'".format(text.replace("'", "''"))
    is_unsafe = _NOT_PLAIN.search(text) or (flow and re.search(r"[,:?\[\]{}]", text))
    if not (style or is_unsafe or _NEEDS_ESCAPE.search(text)) and _is_string(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _write_block(style: str, indent: str, lead: str, pieces: list[Piece]) -> str:
    text = lead + as_text(pieces).strip(" \t\n")
    if style == ">":  # folding takes one line break from between lines that are not indented
        text = re.sub(r"(?m)^[^ \t\n].*+(?=\n++[^ \t])", "\\g<0>\n", text)
    return re.sub("[\n\u2028\u2029](?!\n)", f"\\g<0>{indent}", text)[len(lead) :]
