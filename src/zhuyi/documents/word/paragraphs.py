"""A paragraph is one text unit, with a pair of codes around text that is not in its usual style."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import alternating, format_code
from zhuyi.documents.editing.tree import Element, escape
from zhuyi.documents.splicing import Block
from zhuyi.documents.word.items import Item, Part, Xml, items_of, run_xml, xml_of
from zhuyi.text.coded import CLOSE, OPEN, Code, Kind, Piece

# Word splits a run where these change, and a reader sees no difference.
_UNSEEN = {"lang", "noProof", "webHidden", "szCs", "bCs", "iCs", "kern", "snapToGrid"}
_CODE_STYLE = re.compile(r"(?:Source|HTML|Inline)?Code(?:Char|Block)?|Verbatim\w*|HTMLPreformatted")
_CODE_FONT = re.compile(r"Courier|Consolas|Menlo|Monaco|Mono\b")
_BOOKMARK = re.compile("<(bookmark|commentRange)")
_WORD_END = re.compile(r"[^\W\d_]*")

Look = frozenset[Hashable]


class _Markup(NamedTuple):
    xml: Xml
    style: Element | None = None  # of the text after an opening code


def read_paragraph(editor: Editor, paragraph: Element, block: Block) -> None:
    properties, prefix = paragraph.find("pPr"), paragraph.prefix
    content = [element for element in paragraph.elements() if element is not properties]
    if content and not _CODE_STYLE.fullmatch(_value(properties, "pStyle")):
        items = items_of(editor, content, prefix)
        style = _usual_style(items)
        write = partial(_write, editor, prefix, style)
        editor.add(content[0].start, content[-1].end, _pieces(items, style), write, block)


def _value(properties: Element | None, name: str, attribute: str = "val") -> str:
    element = properties and properties.find(name)
    return element.attributes.get(element.prefix + attribute, "") if element else ""


def _look(style: Element | None) -> Look:
    """Return the visible properties of a style, which are equal for runs that look alike."""
    look = set[Hashable]()
    for each in style.elements() if style else []:
        attributes = {k: v for k, v in each.attributes.items() if not k.endswith((":hint", ":cs"))}
        if each.name not in _UNSEEN and (attributes or each.name != "rFonts"):
            look.add((each.name, *sorted(attributes.items())))
    return frozenset(look)


def _usual_style(items: Sequence[Item]) -> Element | None:
    """Return the plainest style that has words. The words that a translation adds get it."""
    letters, styles = Counter[Look](), dict[Look, Element | None]()
    for item in items:
        if item.part is Part.TEXT:
            letters[look := _look(item.style)] += sum(map(str.isalpha, item.text))
            styles.setdefault(look, item.style)
    looks = sorted(letters, key=lambda look: (not letters[look], len(look), -letters[look]))
    return styles[looks[0]] if looks else None


def _joined(items: Sequence[Item]) -> Iterator[Item]:
    """Yield the items, with neighbouring texts that look alike joined into one."""
    for look, group in groupby(items, lambda item: item.part is Part.TEXT and _look(item.style)):
        if look is False:
            yield from group
        else:
            same = [*group]
            yield same[0]._replace(xml=xml_of(same), text="".join(item.text for item in same))


def _pieces(items: Sequence[Item], usual: Element | None) -> list[Piece]:
    """Return the items as prose and codes, with a pair around each stretch of another style."""
    pieces, held = list[Piece](), list[Piece]()  # codes wait to see whether the style goes on
    usual_look = look = _look(usual)
    opening: Code | None = None
    for item in _joined(items):
        own = _look(item.style)
        if item.part is not Part.TEXT:
            held += _codes(item)
            continue
        if own != usual_look and (kind := _kind_of_text(item)):
            shown = f"`{item.text}`" if kind is Kind.CODE else item.text
            held.append(format_code(shown, kind, _Markup(item.xml)))
            continue
        text, is_blank = item.text, not any(map(str.isalnum, item.text))
        if _splits_a_word(pieces, held, text):
            rest = _WORD_END.findall(text)[0]
            pieces.append(rest)
            text = text[len(rest) :]
        changes = own != look and (not is_blank or own == usual_look)
        if opening and (changes or any(isinstance(p, Code) and p.marker == CLOSE for p in held)):
            pieces.append(format_code("</g>", Kind.TAG, _Markup(()), opening))
            opening, look, changes = None, usual_look, not is_blank
        pieces += held
        held.clear()
        if changes and own != usual_look:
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
    font = _value(style, "rFonts", "ascii")
    if _CODE_STYLE.fullmatch(_value(style, "rStyle")) or _CODE_FONT.search(font):
        return Kind.CODE
    if len(text) < 6 and (position := _value(style, "vertAlign")) in ("subscript", "superscript"):
        return Kind.PLACEHOLDER if position == "subscript" else Kind.MARK
    is_symbol = all(unicodedata.category(character) in ("So", "Co") for character in text)
    return Kind.MARK if is_symbol else None  # its font may be the only one that has it


def _codes(item: Item) -> list[Piece]:
    """Return the code of an item that is no text, or a pair around a container's own pieces."""
    if item.part is not Part.CONTAINER:
        name = item.text if item.part is Part.CODE else "field"
        return [format_code(f"<{name}/>", item.kind, _Markup(item.xml))]
    inner = _pieces(item.inner, style := _usual_style(item.inner))
    if not any(isinstance(piece, str) and piece.strip() for piece in inner):
        is_word = any(isinstance(p, Code) and p.kind is Kind.PLACEHOLDER for p in inner)
        return [format_code("<x/>", Kind.PLACEHOLDER if is_word else Kind.MARK, _Markup(item.xml))]
    opening = format_code("<a>", Kind.TAG, _Markup(item.tags[0], style))
    return [opening, *inner, format_code("</a>", Kind.TAG, _Markup(item.tags[1]), opening)]


def _write(editor: Editor, prefix: str, usual: Element | None, pieces: list[Piece]) -> str:
    styles, xml = [usual], list[str | tuple[int, int]]()
    texts, codes = alternating(pieces)
    for text, code in zip(texts, [*codes, None], strict=True):
        if text:
            element = f'<{prefix}t xml:space="preserve">{escape(text)}</{prefix}t>'
            xml += run_xml(prefix, styles[-1], element)
        if code:
            xml += code.data.xml
            if code.marker == OPEN:
                styles.append(code.data.style)
            elif code.marker == CLOSE:
                styles.pop()
    return "".join(part if isinstance(part, str) else editor.written(*part) for part in xml)
