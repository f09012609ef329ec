"""The text of one paragraph, heading or cell, as passages. Its prose stays as it is written."""

import re
from collections.abc import Iterator
from functools import partial

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.inline import Code, Inline, Piece
from zhuyi.documents.editing.templates import divided
from zhuyi.documents.html import Page
from zhuyi.documents.markdown.events import Event
from zhuyi.documents.markdown.marks import Mark, Picture, Scanner
from zhuyi.documents.markdown.writing import LABEL, ONE_LINE, Writer
from zhuyi.text.marked import Kind

_WIKI_LINK_OR_EMOJI = re.compile(
    r"(\[\[[^\[\]\n]{1,300}\]\]|(?<![\w:]):[a-z][a-z0-9_+-]{1,40}:(?![\w:]))"
)
# To CommonMark these lines are part of a paragraph. Site generators need them as they are.
_DIRECTIVE = re.compile(
    r"""\[![A-Za-z]+\]\s*$|\[TOC\]\s*$|:::|!!!\s|\?\?\?\+?\s|===\s"|\{[:.#].*\}\s*$"""
)
_OWN_LINE = re.compile(r": +|(?=\|)|\[![A-Za-z]+\] +")  # a definition, a row, a callout's title


Stretch = tuple[int, int, list[Mark]]


class Runs:
    def __init__(self, editor: Editor, page: Page) -> None:
        self._editor, self._page, self._source = editor, page, editor.source
        self._writer = Writer(editor)

    def read(self, block: str, events: list[Event]) -> None:
        scanner = Scanner(self._editor, self._page, self._picture)
        start, end = scanner.start_of(events[0]), scanner.scan(events)
        self._writer.note_labels(events)
        whole = start, end, scanner.marks
        for first, last, marks in [whole] if block in ONE_LINE else self._passages(*whole):
            inline = Inline(self._pieces(first, last, marks), flowing=True)
            write = partial(self._writer.write, first, block, inline)
            self._editor.translate(first, last, inline, write)

    def _picture(self, picture: Picture) -> None:
        start, close, end, marks, ending = picture
        inline = Inline(self._pieces(start, close, marks), flowing=True)

        def write(pieces: list[Piece]) -> str | None:
            description = self._writer.write(start, LABEL, inline, pieces)
            return description and description + ending

        self._editor.translate(start, end, inline, write)

    def _passages(self, start: int, end: int, all_marks: list[Mark]) -> Iterator[Stretch]:
        """All the lines together, but for those that a site generator reads."""
        lines, first, marks = [*_lines(start, end, all_marks)], start, list[Mark]()
        for i, (start, stop, own) in enumerate(lines):
            before = self._source[lines[i - 1][1] - 1] if first < start else "."
            after = self._source[lines[i + 1][0]] if i + 1 < len(lines) else ""
            in_sentence = before.isalnum() or before == "," or after.islower()
            is_directive = self._is_directive(start, stop, in_sentence)
            lead = _OWN_LINE.match(self._source, start, stop)
            if is_directive or lead:
                if first < start:
                    yield first, lines[i - 1][1], marks[:-1]
                first, marks = lead.end() if lead else start, []
            marks += own
            if is_directive:
                first, marks = lines[i + 1][0] if i + 1 < len(lines) else end, []
        if first < end:
            yield first, end, marks

    def _is_directive(self, start: int, end: int, in_sentence: bool) -> bool:
        if _DIRECTIVE.match(self._source, start, end):
            return True
        parts = [*divided(self._page.parser.templates, start, end)]
        kinds = [kind for first, last, kind in parts if kind or self._source[first:last].strip()]
        return len(parts) > 1 and None not in kinds and (Kind.LAYOUT in kinds or not in_sentence)

    def _pieces(self, start: int, end: int, marks: list[Mark]) -> Iterator[Piece]:
        for mark in marks:
            if start <= mark.start:
                yield from self._prose(start, mark.start)
                yield mark.code or "\n"
                start = mark.end
        yield from self._prose(start, end)

    def _prose(self, start: int, end: int) -> Iterator[Piece]:
        for first, last, kind in divided(self._page.parser.templates, start, end):
            if kind:
                yield Code(self._source[first:last], kind, (first, last))
            else:
                for i, part in enumerate(_WIKI_LINK_OR_EMOJI.split(self._source[first:last])):
                    yield Code(part, Kind.PLACEHOLDER, part) if i % 2 else part


def _lines(start: int, end: int, all_marks: list[Mark]) -> Iterator[Stretch]:
    """Divided at the soft breaks that lie in no pair. Each but the last ends with its break."""
    openings = {mark.code.opening for mark in all_marks if mark.code}
    marks, depth = list[Mark](), 0
    for mark in all_marks:
        marks.append(mark)
        if mark.code:
            depth += (mark.code in openings) - bool(mark.code.opening)
        elif not depth:
            yield start, mark.start, marks
            start, marks = mark.end, []
    yield start, end, marks
