"""The parser's inline events become marks: the ranges of the source that are no prose."""

import re
from collections.abc import Callable
from html import unescape
from typing import NamedTuple

from zhuyi.documents.editing.flow import KINDS, Role
from zhuyi.documents.editing.pieces import as_text, format_code
from zhuyi.documents.editing.tree import COMMENT, Element, Text
from zhuyi.documents.html.elements import VOID
from zhuyi.documents.markdown.events import Event, end_of
from zhuyi.documents.markdown.markup import Markup
from zhuyi.text.coded import Code, Kind, Piece

MAX_UNCLOSED = 16  # an end tag looks this far back for its start

_WHOLE = {"Code": Kind.CODE, "InlineMath": Kind.CODE, "DisplayMath": Kind.LAYOUT}
_WHOLE |= {"FootnoteReference": Kind.MARK, "HardBreak": Kind.LAYOUT}
_EMPHASIS = {"Emphasis", "Strong", "Strikethrough"}
INLINE = {*_WHOLE, *_EMPHASIS, "Link", "Image", "InlineHtml", "Html", "Text", "SoftBreak"}

_PREFIX = re.compile(r"[ \t>]*")  # of a line in a list or a quotation
# A list of attributes, in kramdown and MkDocs. It belongs to what it touches.
ATTRIBUTES = r"\{(?=:| ?[.#][^\W\d]| ?[\w-]++=)[^{}\n]{1,300}+\}"
_ATTRIBUTES = re.compile(ATTRIBUTES)
_AFTER_LINK = re.compile(rf"{ATTRIBUTES}|\{{ [^{{}}\n]{{1,300}}+\}}")
_END_TAG = re.compile(r"</([\w.:-]+)")
_TITLE = re.compile(r"""\s(["'])(?!:)((?:(?!\1)[^\\{]|\\.){1,999}+)\1\s*+\)$""")


class Mark(NamedTuple):
    """A mark is a range that is no prose. It has no code if it is a soft line break."""

    start: int
    end: int
    code: Code | None


class _Open(NamedTuple):
    place: int  # of its mark
    element: Element | None = None  # if it is a tag of HTML


class Picture(NamedTuple):
    """A picture's description is a text unit of its own."""

    start: int  # of the description
    close: int
    end: int
    marks: list[Mark]
    ending: str | None  # what must follow another description, if not what follows this one


class Scanner:
    def __init__(self, markup: Markup, found: Callable[[Picture], None]) -> None:
        self._markup, self._editor, self._found = markup, markup.editor, found
        self._source, self._masked = markup.editor.source, markup.inline
        self.marks: list[Mark] = []
        self._open: list[_Open] = []

    def start_of(self, event: Event) -> int:
        """Return an event's start, with the backslash of an escape, which the parser leaves out."""
        is_escaped = event.name == "Text" and self._source[event.start - 1 : event.start] == "\\"
        return event.start - is_escaped

    def scan(self, events: list[Event]) -> int:
        """Add the events' marks, and return where the last one ends."""
        end, i = 0, 0
        while i < len(events):
            event, i = events[i], i + 1
            name, step, start, stop, _ = event
            if name == "Text":
                end = max(end, stop)
                continue
            if name in ("SoftBreak", "HardBreak"):
                later = (self.start_of(e) for e in events[i : i + 9] if e.step >= 0)
                stop = end_of(_PREFIX, self._source, stop, next(later, len(self._source)))
            if name == "SoftBreak":
                self.marks.append(Mark(start, stop, None))
            elif name in _WHOLE:
                self._whole(start, stop := self._with_attributes(stop, name), _WHOLE[name])
            elif name == "InlineHtml":
                self._html(start, stop)
            elif name in _EMPHASIS:
                width = 2 if name == "Strong" else 1
                width += name == "Strikethrough" and self._masked[start + 1] == "~"
                if step > 0:
                    self._begin(start, stop := start + width, Kind.EMPHASIS)
                else:
                    self._finish(stop - width, stop := self._with_attributes(stop), Kind.EMPHASIS)
            elif name in ("Link", "Image"):
                after = _after_end(events, i)
                stop, i = self._link(event, events[i : after - 1]), after
            end = max(end, stop)
        return end

    def _with_attributes(self, end: int, name: str = "") -> int:
        return end if name == "HardBreak" else end_of(_ATTRIBUTES, self._masked, end)

    def _link(self, link: Event, inner: list[Event]) -> int:
        kind, start = link.details["link_type"], link.start
        if kind in ("Autolink", "Email"):
            self._whole(start, link.end, Kind.ADDRESS)
            return link.end
        collapsed = kind == "Collapsed" and not self._source.endswith("[]", 0, link.end)
        bare_end = link.end + 2 * collapsed
        end = end_of(_AFTER_LINK, self._masked, bare_end)
        inside = self._source.index("[", start) + 1
        is_picture = link.name == "Image"
        scanner = Scanner(self._markup, self._found) if is_picture else self
        if not is_picture:
            self._begin(start, inside, Kind.LINK)
        close = self._masked.index("]", max(scanner.scan(inner), inside))
        ending = None
        if link.details["title"]:
            self._title(close, bare_end)
        if kind in ("Shortcut", "Collapsed"):  # its text was its label, and will be another
            label = " ".join(re.sub(r"\n[ \t>]*", " ", self._source[inside:close]).split())
            ending = f"][{label}]{self._source[bare_end:end]}"
        if is_picture:
            self._found(Picture(inside, close, end, scanner.marks, ending))
            self._whole(start, end, Kind.MARK)
        else:
            self._finish(close, end, Kind.LINK, ending)
        return end

    def _title(self, start: int, end: int) -> None:
        if found := _TITLE.search(self._source, start, end):
            text = unescape(re.sub(r"\\(\W)|\n[ \t>]*", lambda m: m[1] or " ", found[2]))
            self._editor.add(*found.span(2), [text], _as_title, "a/@title", flowing=True)
        elif self._source[end - 1] != ")":
            self._editor.leave_untranslated(start, "it is the title in a link's definition")

    def _html(self, start: int, end: int) -> None:
        closing = _END_TAG.match(self._source, start, end)
        if not closing:
            element = self._markup.element(start, end)
            role = self._markup.role(element) if element else Role.MARK
            is_empty = self._source.endswith("/>", start, end)
            if element and not is_empty and element.name not in VOID and element.name != COMMENT:
                self._open.append(_Open(len(self.marks), element))
            self._whole(start, end, KINDS[role] if role in (Role.MARK, Role.HINT) else Kind.LAYOUT)
            return
        self._whole(start, end, Kind.LAYOUT)
        for depth in range(len(self._open))[:-MAX_UNCLOSED:-1]:
            place, element = self._open[depth]
            if element is None:
                break
            if element.name.lower() == closing[1].lower():
                del self._open[depth:]
                self._pair_tags(place, element, start, end)
                break

    def _pair_tags(self, place: int, element: Element, start: int, end: int) -> None:
        inside = self._source[element.inside : min(start, element.inside + 99)]
        element.inside_end, element.end = start, end
        element.children = [Text(element.inside, start, inside)]
        role = self._markup.role(element)
        if role in (Role.FORMATTING, Role.LOOSE):
            opening = self._code(element.start, element.inside, Kind.TAG)
            self.marks[place] = Mark(element.start, element.inside, opening)
            self.marks[-1] = Mark(start, end, self._code(start, end, Kind.TAG, opening))
        elif role is not Role.BLOCK:
            del self.marks[place:]
            self._whole(element.start, end, KINDS.get(role, Kind.LAYOUT))

    def _code(self, start: int, end: int, kind: Kind, opening: Code | None = None) -> Code:
        return format_code(self._source[start : min(end, start + 999)], kind, (start, end), opening)

    def _whole(self, start: int, end: int, kind: Kind) -> None:
        self.marks.append(Mark(start, end, self._code(start, end, kind)))

    def _begin(self, start: int, end: int, kind: Kind) -> None:
        self._open.append(_Open(len(self.marks)))
        self._whole(start, end, kind)

    def _finish(self, start: int, end: int, kind: Kind, written: str | None = None) -> None:
        while (opened := self._open.pop()).element:
            pass  # a tag that is not closed in here has no partner
        first, inside, opening = self.marks[opened.place]
        last = self.marks[-1]
        around_mark = last[:2] == (inside, start) and last.code and last.code.kind is Kind.MARK
        if kind is Kind.LINK and (inside == start or around_mark):  # such as a badge
            del self.marks[opened.place :]
            self._whole(first, end, Kind.MARK)
        else:
            code = format_code(self._source[start:end], kind, written or (start, end), opening)
            self.marks.append(Mark(start, end, code))


def _as_title(pieces: list[Piece]) -> str:
    return re.sub(r"""["'\\|{<`]|&(?=#?\w+;)""", lambda m: f"&#{ord(m[0])};", as_text(pieces))


def _after_end(events: list[Event], i: int) -> int:
    """Return the index after the end of what began just before `i`."""
    depth = 1
    while depth:
        depth, i = depth + events[i].step, i + 1
    return i
