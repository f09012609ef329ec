"""A paragraph, heading or cell becomes text units, whose prose keeps Markdown's escapes."""

import re
from collections.abc import Iterator

from zhuyi.documents.editing.pieces import format_code
from zhuyi.documents.editing.templates import divided
from zhuyi.documents.markdown.events import Event, events
from zhuyi.documents.markdown.extensions import Directive
from zhuyi.documents.markdown.marks import ATTRIBUTES, INLINE, Mark, Picture, Scanner
from zhuyi.documents.markdown.markup import Markup
from zhuyi.documents.markdown.writing import LABEL, ONE_LINE, Writer
from zhuyi.documents.splicing import Block
from zhuyi.text.coded import CLOSE, OPEN, Kind, Piece

_IN_PROSE = re.compile(
    rf"(?P<word>\[\[[^\[\]\n]{{1,300}}\]\]|(?<![\w:]):[a-z][a-z0-9_+-]{{1,60}}:(?:{ATTRIBUTES})?(?![\w:]))"
    rf"|(?<!\S){ATTRIBUTES}(?=\s*+$)"
    r"|\{(?:\+\+|--|~~|==|>>)|(?:\+\+|--|~~|==|<<)\}"  # CriticMarkup
)
# Whatever _IN_PROSE finds has one of these signs, and so has each of a page's templates.
_MAY_HOLD_CODE = re.compile(r"[\[:{}$\\+<]")
_OWN_LINE = re.compile(r": +|(?=\|)")  # a definition, or a row
_HASHES = re.compile(r"[ \t]*#{1,6}(?:\s|$)")

Run = tuple[int, int, list[Mark]]


class Runs:
    def __init__(self, markup: Markup, writer: Writer) -> None:
        self._markup, self._writer = markup, writer
        self._editor, self._source = markup.editor, markup.editor.source

    def read(self, block: Block, events: list[Event]) -> int:
        """Add the units of a block's inline events, and return where the last one ends."""
        whole = self._scan(events)
        # The text of an underlined heading follows a paragraph's rules.
        underlined = block.name == "Heading" and not _HASHES.match(self._source, block.start)
        rules = "Paragraph" if underlined else block.name
        is_whole = rules in ONE_LINE or self._is_one_run(*whole[:2])
        for start, end, marks in [whole] if is_whole else self._runs(*whole):
            own = block if (start, end) == whole[:2] else block.add("text", start, end)
            self._add(start, end, self._pieces(start, end, marks), rules, own)
        return whole[1]

    def read_title(self, directive: Directive, where: Block | str) -> None:
        if not directive.title:
            return
        (start, end), lead = directive.title, "# "
        found = events(lead + self._markup.inline[start:end], self._editor.name, start - len(lead))
        if inline := [event for event in found if event.name in INLINE]:
            start, end, marks = self._scan(inline)
            rules = LABEL if self._source[start - 1] == "[" else "Heading"
            self._add(start, end, self._pieces(start, end, marks), rules, where)

    def _scan(self, events: list[Event]) -> Run:
        scanner = Scanner(self._markup, self._picture)
        self._writer.note_labels(events)
        for event in events if self._markup.templates else ():
            if event.name == "Text":
                self._markup.read_templates(event.start, event.end)
        return scanner.start_of(events[0]), scanner.scan(events), scanner.marks

    def _picture(self, picture: Picture) -> None:
        start, close, end, marks, ending = picture
        pieces = self._pieces(start, close, marks)
        self._add(start, end if ending else close, pieces, LABEL, "img/@alt", ending or "")

    def _add(
        self,
        start: int,
        end: int,
        pieces: list[Piece],
        rules: str,
        where: Block | str,
        ending: str = "",
    ) -> None:
        def write(translation: list[Piece]) -> str | None:
            text = self._writer.write(start, rules, unit.source, translation)
            return text and text + ending

        unit = self._editor.add(start, end, pieces, write, where, flowing=True)

    def _is_one_run(self, start: int, end: int) -> bool:
        """Tell quickly whether a paragraph is one line of prose, as most are."""
        is_prose = (
            start < end and self._source[start].isalnum() and start not in self._markup.directives
        )
        return is_prose and self._source.find("\n", start, end) < 0

    def _runs(self, start: int, end: int, all_marks: list[Mark]) -> Iterator[Run]:
        """Yield all the lines together, but for those that a site generator reads."""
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
        if directive := self._markup.directives.get(start):  # indented too far to be a block
            self.read_title(directive, "title")
            return True
        parts = [*divided(self._markup.templates, start, end)]
        kinds = [kind for first, last, kind in parts if kind or self._source[first:last].strip()]
        return len(parts) > 1 and None not in kinds and (Kind.LAYOUT in kinds or not in_sentence)

    def _pieces(self, start: int, end: int, marks: list[Mark]) -> list[Piece]:
        pieces: list[Piece] = []
        for mark in marks:
            if start <= mark.start:
                self._add_prose(pieces, start, mark.start)
                pieces.append(mark.code or "\n")
                start = mark.end
        self._add_prose(pieces, start, end)
        return pieces

    def _add_prose(self, pieces: list[Piece], start: int, end: int) -> None:
        source = self._source
        if not _MAY_HOLD_CODE.search(source, start, end):
            pieces.append(source[start:end])
            return
        for first, last, kind in divided(self._markup.templates, start, end):
            if kind:
                pieces.append(format_code(source[first:last], kind, (first, last)))
                continue
            for found in _IN_PROSE.finditer(source, first, last):
                kind = Kind.PLACEHOLDER if found["word"] else Kind.LAYOUT
                pieces += source[first : found.start()], format_code(found[0], kind, found[0])
                first = found.end()
            pieces.append(source[first:last])


def _lines(start: int, end: int, all_marks: list[Mark]) -> Iterator[Run]:
    """Divide a run at the soft breaks outside pairs. Each line but the last ends with its break."""
    marks, depth = list[Mark](), 0
    for mark in all_marks:
        marks.append(mark)
        if mark.code:
            depth += (mark.code.marker == OPEN) - (mark.code.marker == CLOSE)
        elif not depth:
            yield start, mark.start, marks
            start, marks = mark.end, []
    yield start, end, marks
