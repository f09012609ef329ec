"""The reader walks a page's blocks, builds its outline, and hands each leaf to what reads it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.html.elements import BLOCKS, VOID
from zhuyi.documents.markdown.anchors import ONLY_ANCHORS, Anchors
from zhuyi.documents.markdown.events import Event
from zhuyi.documents.markdown.extensions import ADMONITION, LINE, START_TAG, Directive
from zhuyi.documents.markdown.marks import INLINE
from zhuyi.documents.markdown.markup import Markup
from zhuyi.documents.markdown.runs import Runs
from zhuyi.documents.markdown.writing import Writer
from zhuyi.documents.splicing import Block
from zhuyi.text.sentences import has_words

_LONE_TAG = re.compile(r"\s*</?([A-Za-z][\w-]*)[^<>\n]*>[ \t\r]*\n")
_NOT_TRANSLATED = re.compile(r"""\.notranslate\b|\btranslate=["']?no\b""")  # as an attribute
_TAGS = re.compile(r"<!--.*?(?:-->|\Z)|<[^<>]*+>", re.DOTALL)
_WHOLE = BLOCKS | {"pre", "script", "style", "textarea"}  # these begin one anyway
# MyST and Docusaurus have fences that hold prose.
_PROSE_FENCE = re.compile(
    r"[`~]{3,}+ ?(?:mdx-code-block|\{(?:admonition|note|tip|hint|important|warning|caution)\})"
)


def _separator(block: Block) -> str:
    """Return a line end with the block's indent, after a blank line but for items and rows."""
    source = block.splicer.source
    indent = re.sub(r"[^>\t]", " ", source[source.rfind("\n", 0, block.start) + 1 : block.start])
    return f"\n{indent}" if block.name in ("Item", "TableRow") else f"\n{indent.rstrip()}\n{indent}"


class Reader:
    def __init__(self, markup: Markup, anchors: Anchors) -> None:
        self._markup, self._editor, self._page = markup, markup.editor, markup.page
        self._anchors, self._runs = anchors, Runs(markup, Writer(markup))
        self._kept_until = 0  # the end of an HTML element that stays, with any Markdown in it
        self._editor.separator = _separator

    def read(self) -> None:
        for block, parts in self._leaves():
            if block.name == "HtmlBlock":
                self._html(block, parts)
            elif block.name == "Heading":
                self._heading(block, parts)
            elif block.name != "CodeBlock":
                self._runs.read(block, parts)

    def _leaves(self) -> Iterator[tuple[Block, list[Event]]]:
        """Yield each run of inline events with the block that it is in, and build the outline."""
        blocks, parts, depth = [self._editor.outline], list[Event](), 0
        for event in self._markup.events():
            if (depth := depth + event.step) > MAX_DEPTH:
                raise too_deep(self._editor.place(event.start))
            if event.name in INLINE:
                parts.append(event)
                continue
            if parts and parts[0].start >= self._kept_until:
                yield blocks[-1], parts
            parts = []
            if event.step > 0:
                blocks.append(self._block(blocks[-1], event))
            elif event.step < 0:
                blocks.pop()

    def _block(self, parent: Block, event: Event) -> Block:
        """Return the block that an event begins. A directive is read at once."""
        name, source, start, end = event.name, self._editor.source, event.start, event.end
        while end > start and source[end - 1] in " \t\r\n":
            end -= 1
        while name in ("List", "Item") and start < end and source[start] in " \t\r\n":
            start += 1
        directive = self._markup.directives.get(start)
        if directive and directive.name == ADMONITION and name in ("List", "Item"):
            return parent if name == "List" else parent.add(ADMONITION, start, end)
        if parent.name == ADMONITION and not parent.children:
            directive = self._markup.directives[parent.start]._replace(name=LINE)
        if name == "Paragraph" and self._anchors.follow_title(parent, start, end):
            self._kept_until = max(self._kept_until, end)
            return parent
        directive = directive if name == "Heading" else None
        block = parent.add(directive.name if directive else name, start, end)
        if start >= self._kept_until:
            if directive:
                self._directive(block, directive)
            if block.name == "CodeBlock" and _PROSE_FENCE.match(source, start):
                self._editor.leave_untranslated(start, "it is in a fence, like code")
        return block

    def _directive(self, block: Block, directive: Directive) -> None:
        if directive.name == START_TAG:
            self._keep_what_stays_open(self._page.read(directive.start, directive.end, block))
        self._runs.read_title(directive, block)
        self._kept_until = max(self._kept_until, self._markup.read_directive(directive))

    def _heading(self, block: Block, parts: list[Event]) -> None:
        source, count = self._editor.source, len(self._editor.units)
        if _NOT_TRANSLATED.search(source, parts[-1].end, block.end):
            self._anchors.add(block, parts, parts[-1].end, None)
            return
        text = [*parts]
        while text[2:] and ONLY_ANCHORS.fullmatch(source, text[-2].start, text[-1].end):
            del text[-2:]
        end = max(self._runs.read(block, text), parts[-1].end)
        unit = next((unit for unit in self._editor.units[count:] if unit.block is block), None)
        self._anchors.add(block, parts, end, unit)

    def _html(self, block: Block, lines: list[Event]) -> None:
        source, start, end = self._editor.source, lines[0].start, lines[-1].end
        if any(source[one.end : other.start].strip() for one, other in pairwise(lines)):
            if has_words(_TAGS.sub("", source[start:end])):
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
