"""Office writes a paragraph as runs, each a stretch of text with its style.

A paragraph is one text unit, with a pair of codes around text that is not in its usual style. Word,
drawings and cells spell runs differently, so each takes its own apart into `Item`s.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import alternating, format_code
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.splicing import Block
from zhuyi.text.coded import CLOSE, OPEN, Code, Kind, Piece

CODE_FONT = re.compile(r"Courier|Consolas|Menlo|Monaco|Mono\b")
_BOOKMARK = re.compile("<(bookmark|commentRange)")
_WORD_END = re.compile(r"[^\W\d_]*")

# XML is strings and ranges of the source. A range is written with any text box in it translated.
Xml = tuple[str | tuple[int, int], ...]
Look = frozenset[tuple[str, Hashable]]  # names of properties, with their values


class Style(NamedTuple):
    element: Element | None = None  # a run's properties
    look: Look = frozenset()  # those of them that a reader sees
    is_code: bool = False
    position: str = ""  # "subscript" or "superscript"


class Item(NamedTuple):
    """An item is one thing in a paragraph: some text, a code, or a container such as a link.

    `<w:r><w:t>Tea</w:t><w:tab/></w:r>` has the text `Tea` and a code with the name `tab`.
    """

    xml: Xml  # that writes it as it was
    text: str = ""
    style: Style = Style()
    name: str = ""  # of a code or a container
    kind: Kind = Kind.LAYOUT  # of a code
    inner: Sequence["Item"] = ()  # a container's items
    tags: tuple[Xml, Xml] | None = None  # that stand before and after those


WriteRun = Callable[[Style, str], Xml]


class _Markup(NamedTuple):
    xml: Xml
    style: Style = Style()  # of the text after an opening code


def look_of(properties: Element | None, unseen: Collection[str]) -> Look:
    """Return a style's attributes and children but the `unseen`, by which Office splits runs."""
    if properties is None:
        return frozenset()
    own = [pair for pair in properties.attributes.items() if pair[0].split(":")[-1] not in unseen]
    children = [child for child in properties.elements() if child.name not in unseen]
    looks = [(child, look_of(child, unseen)) for child in children]
    return frozenset([*own, *((c.name, look) for c, look in looks if look or not c.attributes)])


def xml_of(items: Sequence[Item]) -> Xml:
    return tuple(piece for item in items for piece in item.xml)


def run_xml(prefix: str, style: Style, content: str | tuple[int, int]) -> Xml:
    properties = (style.element.start, style.element.end) if style.element else ""
    return f"<{prefix}r>", properties, content, f"</{prefix}r>"


class Paragraph:
    """A paragraph turns items into a unit's pieces, and a translation's pieces into new runs."""

    def __init__(self, items: Sequence[Item], write_run: WriteRun) -> None:
        self._usual, self._write_run = _usual_style(items), write_run
        self.pieces = _pieces(items, self._usual)

    def xml(self, pieces: list[Piece]) -> Xml:
        styles, xml = [self._usual], list[str | tuple[int, int]]()
        texts, codes = alternating(pieces)
        for text, code in zip(texts, [*codes, None], strict=True):
            xml += self._write_run(styles[-1], text) if text else ()
            if code:
                xml += code.data.xml
                if code.marker == OPEN:
                    styles.append(code.data.style)
                elif code.marker == CLOSE:
                    styles.pop()
        return tuple(xml)

    def add_to(self, editor: Editor, content: Sequence[Element], where: Block | str) -> None:
        """Add its unit, whose translation replaces the elements that its items came from."""

        def write(pieces: list[Piece]) -> str:
            return "".join(
                p if isinstance(p, str) else editor.written(*p) for p in self.xml(pieces)
            )

        editor.add(content[0].start, content[-1].end, self.pieces, write, where)


def _usual_style(items: Sequence[Item]) -> Style:
    """Return the plainest style that has words. The words that a translation adds get it."""
    letters, styles = Counter[Look](), dict[Look, Style]()
    for item in items:
        if not item.name:
            letters[item.style.look] += sum(map(str.isalpha, item.text))
            styles.setdefault(item.style.look, item.style)
    looks = sorted(letters, key=lambda look: (not letters[look], len(look), -letters[look]))
    return styles[looks[0]] if looks else Style()


def _joined(items: Sequence[Item]) -> Iterator[Item]:
    """Yield the items, with neighbouring texts that look alike joined into one."""
    for look, group in groupby(items, lambda item: None if item.name else item.style.look):
        if look is None:
            yield from group
        else:
            same = [*group]
            yield same[0]._replace(xml=xml_of(same), text="".join(item.text for item in same))


def _pieces(items: Sequence[Item], usual: Style) -> list[Piece]:
    """Return the items as prose and codes, with a pair around each stretch of another style."""
    pieces, held = list[Piece](), list[Piece]()  # codes wait to see whether the style goes on
    look = usual.look
    opening: Code | None = None
    for item in _joined(items):
        own = item.style.look
        if item.name:
            held += _codes(item)
            continue
        if own != usual.look and (kind := _kind_of_text(item)):
            shown = f"`{item.text}`" if kind is Kind.CODE else item.text
            held.append(format_code(shown, kind, _Markup(item.xml)))
            continue
        text, is_blank = item.text, not any(map(str.isalnum, item.text))
        if _splits_a_word(pieces, held, text):
            rest = _WORD_END.findall(text)[0]
            pieces.append(rest)
            text = text[len(rest) :]
        changes = own != look and (not is_blank or own == usual.look)
        if opening and (changes or any(isinstance(p, Code) and p.marker == CLOSE for p in held)):
            pieces.append(format_code("</g>", Kind.TAG, _Markup(()), opening))
            opening, look, changes = None, usual.look, not is_blank
        pieces += held
        held.clear()
        if changes and own != usual.look:
            pieces.append(opening := format_code("<g>", Kind.TAG, _Markup((), item.style)))
            look = own
        pieces.append(text)
    closing = [format_code("</g>", Kind.TAG, _Markup(()), opening)] if opening else []
    return [*pieces, *closing, *held]


def _splits_a_word(before: list[Piece], codes: list[Piece], after: str) -> bool:
    """Tell whether bookmarks lie inside a word, as Word leaves one wherever the cursor was."""
    last = before[-1] if before and codes and isinstance(before[-1], str) else ""
    unseen = all(isinstance(code, Code) and _BOOKMARK.match(code.text) for code in codes)
    return unseen and last[-1:].isalpha() and after[:1].islower()


def _kind_of_text(item: Item) -> Kind | None:
    """Return the kind of code for styled text that is no prose, such as a note's number."""
    style, text = item.style, item.text.strip()
    if not text or text != item.text.strip(" "):
        return None
    if style.is_code:
        return Kind.CODE
    if len(text) < 6 and style.position in ("subscript", "superscript"):
        return Kind.PLACEHOLDER if style.position == "subscript" else Kind.MARK
    is_symbol = all(unicodedata.category(character) in ("So", "Co") for character in text)
    return Kind.MARK if is_symbol else None  # its font may be the only one that has it


def _codes(item: Item) -> list[Piece]:
    """Return the code of an item that is no text, or a pair around a container's own pieces."""
    if item.tags is None:
        return [format_code(f"<{item.name}/>", item.kind, _Markup(item.xml))]
    inner = _pieces(item.inner, style := _usual_style(item.inner))
    if not any(isinstance(piece, str) and piece.strip() for piece in inner):
        is_word = any(isinstance(p, Code) and p.kind is Kind.PLACEHOLDER for p in inner)
        return [format_code("<x/>", Kind.PLACEHOLDER if is_word else Kind.MARK, _Markup(item.xml))]
    opening = format_code("<a>", Kind.TAG, _Markup(item.tags[0], style))
    return [opening, *inner, format_code("</a>", Kind.TAG, _Markup(item.tags[1]), opening)]
