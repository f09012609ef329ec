"""Markdown is read as CommonMark, with GitHub's extensions, front matter and template tags."""

import re
from collections.abc import Iterator
from itertools import pairwise

from zhuyi.documents.document import MAX_DEPTH, Document, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.html import Page
from zhuyi.documents.html.elements import BLOCKS, VOID
from zhuyi.documents.markdown.events import Event, events
from zhuyi.documents.markdown.front_matter import read_front_matter
from zhuyi.documents.markdown.marks import INLINE
from zhuyi.documents.markdown.runs import Runs
from zhuyi.documents.splicing import Block

_LONE_TAG = re.compile(r"\s*</?([A-Za-z][\w-]*)[^<>\n]*>[ \t\r]*\n")
_WHOLE = BLOCKS | {"pre", "script", "style", "textarea"}  # these begin one anyway


def read_markdown(source: str, name: str, target: str) -> Document:
    editor = Editor(source, name)
    editor.separator = _separator
    _Reader(editor, target).read(read_front_matter(editor))
    return editor.document()


def _separator(block: Block) -> str:
    """Return a line end with the block's indent, after a blank line but for items and rows."""
    source = block.splicer.source
    indent = re.sub(r"[^>\t]", " ", source[source.rfind("\n", 0, block.start) + 1 : block.start])
    return f"\n{indent}" if block.name in ("Item", "TableRow") else f"\n{indent.rstrip()}\n{indent}"


class _Reader:
    def __init__(self, editor: Editor, target: str) -> None:
        self._editor, self._page = editor, Page(editor, target)
        self._runs = Runs(editor, self._page)
        self._kept_until = 0  # the end of an HTML element that stays, with any Markdown in it

    def read(self, start: int) -> None:
        for block, parts in self._leaves(start):
            if parts[0].start < self._kept_until or block.name == "CodeBlock":
                continue
            if block.name == "HtmlBlock":
                self._html(block, parts)
            else:
                self._runs.read(block, parts)

    def _leaves(self, start: int) -> Iterator[tuple[Block, list[Event]]]:
        """Yield each run of inline events with the block that it is in, and build the outline."""
        blocks, parts, depth = [self._editor.outline], list[Event](), 0
        for event in events(self._page.parser.masked[start:], self._editor.name, start):
            if (depth := depth + event.step) > MAX_DEPTH:
                raise too_deep(self._editor.place(event.start))
            if event.name in INLINE:
                parts.append(event)
                continue
            if parts:
                yield blocks[-1], parts
                parts = []
            if event.step > 0:
                end = event.end
                while end > event.start and self._editor.source[end - 1] in " \t\r\n":
                    end -= 1
                blocks.append(blocks[-1].add(event.name, event.start, end))
            elif event.step < 0:
                blocks.pop()

    def _html(self, block: Block, lines: list[Event]) -> None:
        source, start, end = self._editor.source, lines[0].start, lines[-1].end
        if any(source[one.end : other.start].strip() for one, other in pairwise(lines)):
            self._editor.leave_untranslated(start, "it is HTML of several lines in a quotation")
            return
        # A tag such as <a> begins a block of HTML only while it is alone on its line.
        lone = _LONE_TAG.match(self._page.parser.masked, start, end)
        middle = lone.end() if lone and lone[1].lower() not in _WHOLE else start
        for first, last in (start, middle), (middle, end):
            if self._kept_until <= first < last:
                self._keep_what_stays_open(self._page.read(first, last, block))

    def _keep_what_stays_open(self, element: Element) -> None:
        while (inner := element.elements()) and inner[-1].inside_end == element.end:
            element = inner[-1]
            stays = self._page.stays(element) or element.name in ("pre", "code", "script", "style")
            if stays and element.name not in VOID:
                depth, tags = 1, re.compile(rf"<(/?){re.escape(element.name)}\b", re.IGNORECASE)
                for tag in tags.finditer(self._editor.source, element.inside):
                    if not (depth := depth + (-1 if tag[1] else 1)):
                        self._kept_until = tag.start()
                        return
                self._kept_until = len(self._editor.source)
                return
