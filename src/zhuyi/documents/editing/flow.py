"""The text units of an HTML or XML tree are its runs of text and inline elements."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import groupby

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import format_code
from zhuyi.documents.editing.tree import Element, Text
from zhuyi.documents.splicing import Block
from zhuyi.languages import UNSPACED
from zhuyi.text.coded import Code, Kind, Piece
from zhuyi.text.sentences import has_words

Node = Element | Text


class Role(Enum):
    """A role says how an element takes part in the sentences around it."""

    BLOCK = auto()  # no sentence runs across its tags
    FORMATTING = auto()  # it is part of the sentence around it
    LOOSE = auto()  # likewise if there is one, but links side by side are a menu
    RUBY = auto()  # its words are plain text, and a translation drops its tags and its readings
    # Nothing inside these is translated.
    KEPT = auto()  # a block
    BREAK = auto()
    CODE = auto()  # a word of its sentence
    VALUE = auto()  # likewise, and letters may cling to it
    MARK = auto()  # no word, such as a picture or a comment
    HINT = auto()  # a place where its word may be broken, which a translation drops


KINDS = {Role.BREAK: Kind.LAYOUT, Role.CODE: Kind.CODE, Role.VALUE: Kind.PLACEHOLDER}
KINDS |= {Role.MARK: Kind.MARK, Role.HINT: Kind.LETTER}
_OPEN = Role.BLOCK, Role.FORMATTING, Role.LOOSE, Role.RUBY
_BLANKS = " \t\r\n"
READINGS = "rt", "rp", "rtc"


class Flow:
    """A flow finds text units by the `role` of each element, and writes prose with `escape`."""

    def __init__(
        self, editor: Editor, role: Callable[[Element], Role], escape: Callable[[str], str]
    ) -> None:
        self._editor, self._role, self._escape = editor, cache(role), escape
        self._inline: dict[Element, bool] = {}

    def read(self, nodes: Sequence[Node], parent: Block, is_whole: bool = False) -> None:
        """Add the units among and inside these siblings. `is_whole` if `parent` has no others."""
        runs = [(in_run, [*group]) for in_run, group in groupby(nodes, self._may_be_in_run)]
        for in_run, run in runs:
            if in_run and self._is_unit(run := self._trimmed(run)):
                start, end = run[0].start, run[-1].end
                block = parent if is_whole and len(runs) == 1 else parent.add("text", start, end)
                self._editor.add(start, end, self.pieces(run), self.write, block, flowing=True)
                continue
            for node in run:
                if isinstance(node, Element):
                    block = parent.add(node.name, node.start, node.end)
                    if self._role(node) in _OPEN:
                        self.read(node.children, block, is_whole=True)

    def write(self, pieces: list[Piece], escape: Callable[[str], str] | None = None) -> str:
        written, escape = self._editor.written, escape or self._escape
        return "".join(escape(p) if isinstance(p, str) else written(*p.data) for p in pieces)

    def _may_be_in_run(self, node: Node) -> bool:
        return isinstance(node, Text) or (self._role(node) != Role.BREAK and self._is_inline(node))

    def _is_inline(self, element: Element) -> bool:
        if element not in self._inline:
            role = self._role(element)
            self._inline[element] = role not in (Role.BLOCK, Role.KEPT) and (
                role not in _OPEN or all(map(self._is_inline, element.elements()))
            )
        return self._inline[element]

    def _trimmed(self, run: list[Node]) -> list[Node]:
        """Return a run without the blanks and marks at its ends, which keep their places."""
        filled = [
            i
            for i, node in enumerate(run)
            if (node.text.strip() if isinstance(node, Text) else self._role(node) != Role.MARK)
        ]
        return run[filled[0] : filled[-1] + 1] if filled else []

    def _is_unit(self, run: list[Node]) -> bool:
        return any(
            has_words(node.text)
            if isinstance(node, Text)
            else (role := self._role(node)) == Role.RUBY
            or (len(run) > 1 and role == Role.FORMATTING)
            for node in run
        )

    def pieces(self, run: Sequence[Node]) -> Iterator[Piece]:
        for node in run:
            if isinstance(node, Text):
                yield node.text
            elif (role := self._role(node)) in KINDS:
                yield self._whole(node, KINDS[role])
            elif role is Role.RUBY:
                yield from self.pieces([*_base_of(node)])
            elif self._is_ornament(node):
                yield self._whole(node, Kind.MARK)
            else:
                yield from self._paired(node)

    def _paired(self, element: Element) -> list[Piece]:
        """Return an element's content between a pair of codes.

        A picture at either end is part of the tag, as models lose words beside two codes in a row.
        """
        nodes, source = element.children, self._editor.source
        words = self._trimmed(nodes) or nodes
        first, last = nodes.index(words[0]), nodes.index(words[-1]) + 1
        if not _sets_apart(nodes[:first], source[element.start - 1 : element.start]):
            first = 0
        if not _sets_apart(nodes[last:], source[element.end : element.end + 1]):
            last = len(nodes)
        inner = [*self.pieces(nodes[first:last])]
        start, end = nodes[first].start, nodes[last - 1].end
        if first and isinstance(inner[0], str):  # so is the blank between it and the words
            start, inner[0] = end - len(source[start:end].lstrip(_BLANKS)), inner[0].lstrip(_BLANKS)
        if last < len(nodes) and isinstance(inner[-1], str):
            end = start + len(source[start:end].rstrip(_BLANKS))
            inner[-1] = inner[-1].rstrip(_BLANKS)
        opening = self._tag(element.start, start)
        return [opening, *inner, self._tag(end, element.end, opening)]

    def _is_ornament(self, element: Element) -> bool:
        """Tell whether an element has no word, like an icon or the star of a required field."""
        return not any(
            any(map(str.isalnum, node.text))
            if isinstance(node, Text)
            else self._role(node) in (Role.CODE, Role.VALUE)
            for node in element.walk()
        )

    def _whole(self, element: Element, kind: Kind) -> Code:
        place = element.start, element.end
        # Models have seen code between backticks.
        shown = f"`{element.text()}`" if kind is Kind.CODE else self._editor.source[slice(*place)]
        return format_code(shown, kind, place)

    def _tag(self, start: int, end: int, opening: Code | None = None) -> Code:
        return format_code(self._editor.source[start:end], Kind.TAG, (start, end), opening)


def _sets_apart(edge: Sequence[Node], outside: str) -> bool:
    """Tell whether an element's edge has a picture, and no word outside needs it as a boundary."""
    is_boundary = outside.isalpha() and not UNSPACED.match(outside)
    return not is_boundary and any(isinstance(node, Element) for node in edge)


def _base_of(ruby: Element) -> Iterator[Node]:
    """Yield the words that a `ruby` annotates. Its readings are of those, and fit no others."""
    for node in ruby.children:
        if isinstance(node, Text):
            yield node._replace(text=node.text.strip())
        elif node.name == "rb":
            yield from _base_of(node)
        elif node.name not in READINGS:
            yield node
