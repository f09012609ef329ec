"""MDX is Markdown with JavaScript, and without indented code. It is turned into CommonMark here.

Tags and expressions are masked. Each line loses the indent that no list item around it needs, so
the parser's offsets are mapped back.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from html import escape

from zhuyi.documents.editing.flow import Role
from zhuyi.documents.editing.pieces import as_text
from zhuyi.documents.editing.templates import divided
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.html.elements import is_kept, translated_attributes
from zhuyi.documents.markdown.events import Event, events, new_event
from zhuyi.documents.markdown.extensions import IMPORT, Directive, overwritten
from zhuyi.documents.markdown.jsx import JsxTag
from zhuyi.documents.markdown.markup import Markup
from zhuyi.documents.markdown.mdx_lines import SILENT, Scan
from zhuyi.text.coded import Kind, Piece

# The attributes of a component that are plainly text.
_SHOWN = """title subtitle label description alt caption summary heading text tagline tooltip tip
    placeholder aria-label""".split()  # noqa: SIM905
_HOLD_CODE = {"pre", "code", "kbd", "script", "style", "svg", "math", "codeblock", "mermaid"}

_PROSE_IN_SCRIPT = re.compile(
    r"""(?<![=-])>\s*+(\w[^<>{}=;]{0,40}? [^\W\d]{2}[^<>{}=;]*+)</"""
    r"""|\b(?:label|title|description)(?:: *+|=\{?)["']([^\W\d]++ [^"'\n]++)"""
)


class Mdx(Markup):
    def _mask(self, any_dollars: bool) -> None:
        scan = self._scan = Scan(self.editor, self.start)
        self.templates, self.directives = scan.expressions, scan.directives
        self._mask_extensions(overwritten(self.editor.source, scan.masks))
        self._kept_until = self._kept_elements()

    def events(self) -> Iterator[Event]:
        parts, starts, shifts, done, length = list[str](), [0], [self.start], self.start, 0
        for start, end, width in self._scan.indents:
            if self.masked[start:end] == " " * width:
                continue
            parts += self.masked[done:start], " " * width
            starts.append(length := length + start - done + width)
            shifts.append((done := end) - length)
        text = "".join(parts) + self.masked[done:]
        for name, step, start, end, details in events(text, self.editor.name):
            first = last = bisect_right(starts, start) - 1
            if first + 1 < len(starts) and starts[first + 1] < end:
                last = bisect_right(starts, end - 1) - 1
            if name == "CodeBlock" and step > 0:  # the fences are masked
                self.editor.leave_untranslated(start + shifts[first], "it is indented like code")
            yield new_event((name, step, start + shifts[first], end + shifts[last], details))

    def element(self, start: int, end: int) -> Element | None:
        if not (tag := self._scan.tags.get(start)):
            return None
        element = self._element(tag)
        is_component = not tag.name.islower()
        names = _SHOWN if is_component else translated_attributes(element)
        for name, (first, last) in tag.strings.items():
            if name in names and not is_kept(element):
                text, write = element.attributes[name], partial(_quoted, self.editor.source[first])
                self.editor.add(first, last, [text], write, f"{tag.name}/@{name}", flowing=True)
        for first, last in tag.expressions:
            self._name_prose(first, last)
        return element

    def _element(self, tag: JsxTag) -> Element:
        attributes = tag.attributes(self.editor.source)
        return Element(tag.name, attributes, tag.start, tag.end, tag.end, tag.end)

    def role(self, element: Element) -> Role:
        is_code = element.name.lower() in _HOLD_CODE and not element.name.islower()
        return Role.CODE if is_code else super().role(element)

    def read_directive(self, directive: Directive) -> int:
        until = directive.end
        if directive.name == IMPORT:
            self._name_prose(directive.start, directive.end)
        for start, end in self._scan.rows.get(directive.start, []):
            if not self.element(start, end):
                self._name_prose(start, end)
            until = max(until, self._kept_until.get(start, 0))
        return max(until, super().read_directive(directive))

    def read_templates(self, start: int, end: int) -> None:
        for first, last, kind in divided(self.templates, start, end):
            if kind is Kind.PLACEHOLDER:
                self._name_prose(first, last)

    def _name_prose(self, start: int, end: int) -> None:
        source = self.editor.source
        if not SILENT.match(source, start) and "`" not in source[start : start + 2]:
            for found in _PROSE_IN_SCRIPT.finditer(source, start, end):
                text = " ".join((found[1] or found[2]).split())
                self.editor.leave_untranslated(found.start(), "it is inside JavaScript", text)

    def _kept_elements(self) -> dict[int, int]:
        """Map the start of each element whose content stays to the start of its end tag."""
        ends, opened = dict[int, int](), dict[str, list[JsxTag]]()
        for tag in self._scan.tags.values():
            alike = opened.setdefault(tag.name, [])
            if tag.step > 0:
                alike.append(tag)
            elif tag.step < 0 and alike:
                first = alike.pop()
                if tag.name.lower() in _HOLD_CODE or is_kept(self._element(first)):
                    ends[first.start] = tag.start
        return ends


def _quoted(quote: str, pieces: list[Piece]) -> str:
    text = escape(as_text(pieces), quote=False).replace(quote, f"&#{ord(quote)};")
    return f"{quote}{text}{quote}"
