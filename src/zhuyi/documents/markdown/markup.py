"""A page's markup is what it holds besides CommonMark: HTML, templates' tags and directives."""

import re
from collections.abc import Iterator

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.flow import Role
from zhuyi.documents.editing.pieces import as_text
from zhuyi.documents.editing.templates import divided, masked, merged
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.html import Page
from zhuyi.documents.markdown.events import Event, events
from zhuyi.documents.markdown.extensions import (
    LINE,
    Directive,
    inline_tags,
    mask_delimiters,
    mask_lines,
)
from zhuyi.text.coded import Piece

_SHORTCODE = re.compile(r"\{\{[<%](?!/\*)(?:[^}]|\}(?!\}))*+")
_SHOWN_ARGUMENT = re.compile(
    r'\s(title|subtitle|caption|alt|alt-text|summary|description)="((?:[^"\\{]|\\")*+)"'
)


class Markup:
    """A markup tells the reader what CommonMark cannot. `masked` is as long as the source.

    `Hi {{ name }}` has one of `templates`, and is masked as `Hi xxxxxxxxxx`.
    """

    def __init__(self, editor: Editor, target: str, start: int, any_dollars: bool = False) -> None:
        self.editor, self.page, self.start = editor, Page(editor, target), start
        self.directives: dict[int, Directive] = {}  # by start. Some may lie in code blocks.
        self.templates, self.masked = self.page.parser.templates, self.page.parser.masked
        self._mask(any_dollars)

    def _mask(self, any_dollars: bool) -> None:
        parser = self.page.parser
        self.templates = merged(self.templates, inline_tags(self.masked, any_dollars))
        parser.templates, parser.masked = self.templates, masked(self.editor.source, self.templates)
        self._mask_extensions(parser.masked)

    def _mask_extensions(self, text: str) -> None:
        self.inline = mask_delimiters(text)  # in which the titles of directives can be read
        self.masked, directives = mask_lines(self.inline, self.start)
        self.directives |= {directive.start: directive for directive in directives}

    def events(self) -> Iterator[Event]:
        return events(self.masked[self.start :], self.editor.name, self.start)

    def element(self, start: int, end: int) -> Element | None:
        """Return what a start tag in a paragraph begins, and add its attributes that are text."""
        root = self.page.parser.parse(start, end)
        self.page.read_attributes(root)
        return next(iter(root.elements()), None)

    def role(self, element: Element) -> Role:
        return self.page.role(element)

    def read_directive(self, directive: Directive) -> int:
        """Add a directive's arguments that are text, and return the end of all that stays."""
        if directive.name == LINE and not directive.title:
            self._read_arguments(directive.start, directive.end)
        return directive.end

    def read_templates(self, start: int, end: int) -> None:
        """Add the arguments that Hugo's shortcodes in a range show, as a figure's caption."""
        for first, last, kind in divided(self.templates, start, end):
            if kind and (found := _SHORTCODE.match(self.editor.source, first, last)):
                self._read_arguments(*found.span())

    def _read_arguments(self, start: int, end: int) -> None:
        for found in _SHOWN_ARGUMENT.finditer(self.editor.source, start, end):
            text, key = found[2].replace('\\"', '"'), f"@{found[1]}"
            self.editor.add(*found.span(2), [text], _as_argument, key, flowing=True)


def _as_argument(pieces: list[Piece]) -> str:
    return as_text(pieces).rstrip("\\").replace('"', '\\"')
