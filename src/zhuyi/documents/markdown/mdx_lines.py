"""The lines of MDX are scanned for lists, fences and JavaScript, as its compiler would."""

import re

from zhuyi.documents.document import MAX_DEPTH, too_deep
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.templates import IN_PARAGRAPH, Tag
from zhuyi.documents.markdown.events import end_of
from zhuyi.documents.markdown.extensions import IMPORT, Directive
from zhuyi.documents.markdown.jsx import JsxTag, expression_end, statements_end, tag_at
from zhuyi.text.coded import Kind

JSX, CODE = "Jsx", "CodeBlock"

_BLANKS, _REST = re.compile(r"[ \t]*+"), re.compile(".*")
_ITEM = re.compile(r"(?!([-*])(?: *+\1){2,}+\s*$)(?:[-*+]|(\d{1,9})[.)])(?:[ \t]{1,4}+|\r?$)", re.M)
_QUOTES = re.compile(r"(?:>[ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?)*+")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}+|\$\$(?!.*\$)")
_LINE = re.compile(r"\n([ \t]*+)((?:>[ \t]*+)*+)(.*+)")
_LINE_END = re.compile(r"[ \t\r]*+(?:\n|\Z)")
_CALLOUT = re.compile(r"(:{3,}+) *+(\w?)")
_ONE_LINE = re.compile(r"#{1,6}\s|:::")
_INLINE = re.compile(
    rf"""\\.|(`++|\$\$)(?:[^\n]|{IN_PARAGRAPH}){{1,2000}}?(?<!`)\1(?!`)|`++
    |\$[^\s$`][^$`\n]{{0,300}}+(?<!\s)\$(?!\d)|\]\((?:<[^<>\n]*+>|[^()\s]{{0,2000}}+)
    |\{{(?:\#[^\s{{}}]++|/\*[ ]?\#[^\s{{}}*]++[ ]?\*/)\}}(?=[ \t\r]*+$)
    |(?P<script>[<{{])|(?P<end>\n|\Z)""",
    re.VERBOSE | re.MULTILINE,
)
SILENT = re.compile(r"""\{\s*+(?:/\*|(["'])\s*+\1\s*+\})""")  # a comment, or a blank


class Scan:
    """A scan goes through the lines once, and notes what is to be masked and to be unindented."""

    def __init__(self, editor: Editor, start: int) -> None:
        self._editor, self._source = editor, editor.source
        self.masks: list[tuple[int, str]] = []
        self.indents: list[tuple[int, int, int]] = []  # a range of blanks, and its new width
        self.directives: dict[int, Directive] = {}
        self.rows: dict[int, list[tuple[int, int]]] = {}  # the tags and expressions of each
        self.tags: dict[int, JsxTag] = {}
        self.expressions: list[Tag] = []  # in paragraphs
        self._items = [(0, 0)]  # the column of each open item's content, before and after
        self._colons: list[int] = []  # how many began each callout that is open
        self._in_paragraph = False
        while start < len(self._source):
            start = self._line(start)

    def _line(self, start: int) -> int:
        """Scan a line, with any others that its last token takes. Return the next one's start."""
        source = self._source
        if blank := _LINE_END.match(source, start):
            self._in_paragraph = False
            return blank.end()
        marker = end_of(_BLANKS, source, start)
        column, depth = len(source[start:marker].expandtabs(4)), len(self._items)
        while self._items[depth - 1][0] > column:
            depth -= 1
        self.indents.append((start, marker, width := self._items[depth - 1][1]))
        at = marker
        opened: list[tuple[int, int]] = []
        while item := _ITEM.match(source, at):
            goes_on = self._in_paragraph and depth == len(self._items) and not opened
            if goes_on and item[2] not in (None, "1"):
                break
            at = item.end()
            size = max(2, len(source[start:at].expandtabs(4)) - column)
            opened.append((column + size, width + max(2, at - marker)))
            if depth + len(opened) > MAX_DEPTH:
                raise too_deep(self._editor.place(start))
            if "\t" in item[0]:  # its width would depend on the indent
                self.masks.append((item.start(), item[0].replace("\t", " ")))
        text = end_of(_QUOTES, source, at)
        outer, self._items = self._items, self._items[:depth] + opened
        if directive := self._directive(text, text == start, text > at):
            self.directives[text], self._in_paragraph = directive, False
            self.masks.append((text, directive.mask()))
            return end_of(_LINE_END, source, directive.end)
        if callout := _CALLOUT.match(source, text):
            if callout[2]:
                self._colons.append(len(callout[1]))
            else:
                del self._colons[-1:]
        is_alone = bool(_ONE_LINE.match(source, text))
        if self._in_paragraph and not (opened or is_alone or text > at):
            self._items = outer  # a paragraph may go on with any indent
        self._in_paragraph = not is_alone
        return self._inline(text)

    def _directive(self, start: int, at_margin: bool, quoted: bool) -> Directive | None:
        source = self._source
        if fence := _FENCE.match(source, start):
            return Directive(CODE, start, self._fence_end(fence, quoted))
        may_be_script = at_margin and not self._in_paragraph
        if may_be_script and source.startswith(("import ", "export "), start):
            return Directive(IMPORT, start, statements_end(self._editor, start))
        if not source.startswith(("<", "{"), start):
            return None
        row, tags, at = list[tuple[int, int]](), list[JsxTag](), start
        while end := self._script_end(at, tags):
            row.append((at, end))
            if _LINE_END.match(source, at := end_of(_BLANKS, source, end)):
                self.rows[start] = row
                self.tags |= {tag.start: tag for tag in tags}
                return Directive(JSX, start, end)
        return None

    def _script_end(self, start: int, tags: list[JsxTag]) -> int:
        """Return the end of the expression or the tag at `start`, or 0. A tag joins `tags`."""
        if self._source.startswith("{", start):
            return expression_end(self._editor, start)
        if self._source.startswith("<!--", start):  # Docusaurus allows these
            end = self._source.find("-->", start)
            return end + 3 if end >= 0 else len(self._source)
        if tag := tag_at(self._editor, start):
            tags.append(tag)
        return tag.end if tag else 0

    def _fence_end(self, fence: re.Match[str], quoted: bool) -> int:
        end = end_of(_REST, self._source, fence.end())
        for line in _LINE.finditer(self._source, end):
            text = line[3].rstrip()
            is_outside = (text or line[2]) and len(line[1].expandtabs(4)) < self._items[-1][0]
            ends_callout = self._colons and len(text) >= self._colons[-1] and not text.strip(":")
            if is_outside or ends_callout or (quoted and not line[2]):
                break
            end = line.start(3) + len(text) if text else end
            if text.startswith(fence[0]) and not text.strip(text[0]) and (quoted or not line[2]):
                break
        return end

    def _inline(self, at: int) -> int:
        source, is_directive = self._source, self._source.startswith("::", at)
        while (found := _INLINE.search(source, at)) and found.lastgroup != "end":
            start, at, tags = found.start(), found.end(), list[JsxTag]()
            if is_directive or not found.lastgroup or not (end := self._script_end(start, tags)):
                continue
            at = end
            if tags and tags[0].name:
                self.tags[start], lead = tags[0], "</" if tags[0].step < 0 else "<"
                self.masks.append((start, lead.ljust(end - start - 1, "x") + ">"))
            else:
                is_silent = source[start] == "<" or SILENT.match(source, start)
                kind = Kind.LAYOUT if tags else Kind.MARK if is_silent else Kind.PLACEHOLDER
                self.expressions.append((start, end, kind))
                self.masks.append((start, "x" * (end - start)))
        return found.end() if found else len(source)
