"""The inline elements of XLIFF, and of TMX, which has the same kinds, become inline codes."""

import re
from collections.abc import Iterator

from zhuyi.documents.editing.pieces import alternating, fit_pairs_to_words, format_code, in_lines
from zhuyi.documents.editing.tree import COMMENT, Element, Text
from zhuyi.text.coded import MARKER, Code, CodedText, Kind, Piece

NOT_TEXT = "\ufdef"  # a noncharacter that is no marker; it stands for one that cannot be kept

# These hold the original document's markup. Other inline elements, such as hi, g and pc, hold text.
NATIVE = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "cp"}
_STARTS, _ENDS = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
_ANGULAR = re.compile(r"(START|CLOSE)_(.*?)(?:_\d+)?")  # the ids that it gives to tags
_INDENT = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]++")


class Markup(str):
    """Markup is the data of a code: its XML as the file has it, and the element that it is of."""

    element: Element


def inline_pieces(source: str, parent: Element, preserved: bool) -> Iterator[Piece]:
    """Yield the prose and the codes inside an element, with tracked deletions accepted."""

    def code(start: int, end: int, node: Element, kind: Kind, opening: Code | None = None) -> Code:
        markup = Markup(source[start:end])
        markup.element = node
        return format_code(markup, kind, markup, opening)

    partners, halves = _partners(parent), dict[Element, Code]()
    for node in parent.children:
        if isinstance(node, Text):
            yield from in_lines(node.text if preserved else _INDENT.sub(" ", node.text))
        elif _is_deleted(node):
            continue
        elif node.name in ("g", "pc", "mrk", "hi") and node.children and not _is_protected(node):
            yield (opening := code(node.start, node.inside, node, Kind.TAG))
            yield from inline_pieces(source, node, preserved)
            yield code(node.inside_end, node.end, node, Kind.TAG, opening)
        elif node in partners:
            halves[node] = code(node.start, node.end, node, Kind.TAG, halves.get(partners[node]))
            yield halves[node]
        else:
            yield code(node.start, node.end, node, _kind(node))


def inline_text(source: str, parent: Element, preserved: bool) -> CodedText:
    """Return an element's content for reading only: its prose is not searched for more codes."""
    texts, codes = alternating(inline_pieces(source, parent, preserved))
    fit_pairs_to_words(texts, codes)
    ends = [*(code.marker for code in codes), ""]
    parts = (MARKER.sub(NOT_TEXT, text) + end for text, end in zip(texts, ends, strict=True))
    return CodedText("".join(parts), codes)


def has_text(node: Element | Text) -> bool:
    """Tell whether there is more in it than blanks, codes and tracked deletions."""
    if isinstance(node, Text):
        return bool(node.text.strip())
    return node.name not in NATIVE and not _is_deleted(node) and any(map(has_text, node.children))


def has_remarks(element: Element) -> bool:
    """Tell whether it holds a comment or a tracked deletion, which writing over it would lose."""
    inner = (node for node in element.walk() if isinstance(node, Element))
    return any(node.name == COMMENT or _is_deleted(node) for node in inner)


def group_annotations(parent: Element, translate: str, opened: set[str | None]) -> None:
    """Put what lies between an `sm` with this value of `translate` and its `em` into one `mrk`.

    Such a span may cross other codes and segments, so `opened` carries the ids of those that have
    not ended.
    """
    children, group = list[Element | Text](), None
    for node in parent.children:
        if isinstance(node, Element) and node.name == "sm":
            get = node.attributes.get
            opened |= {get("id")} if get("translate") == translate else set()
        inside = bool(opened)
        if isinstance(node, Element) and node.descendants("sm", "em"):
            group_annotations(node, translate, opened)
            inside = False
        elif isinstance(node, Element) and node.name == "em":
            opened.discard(node.attributes.get("startRef"))
        if inside and not group:
            start = node.start
            children.append(group := Element("mrk", {"translate": translate}, start, start, 0, 0))
        if inside and group:
            group.children.append(node)
            group.inside_end = group.end = node.end
        else:
            children.append(node)
        group = group if inside and opened else None
    parent.children = children


def extension(element: Element, name: str) -> str | None:
    """Return an attribute that a tool added, such as memoQ's `mq:status`, whatever its prefix."""
    return next((v for k, v in element.attributes.items() if k.endswith(f":{name}")), None)


def _is_deleted(mark: Element) -> bool:
    trados = mark.attributes.get("mtype") in ("x-sdl-deleted", "x-sdl-feedback-deleted")
    return trados or extension(mark, "tctype") == "del"


def _is_protected(mark: Element) -> bool:
    return mark.attributes.get("translate") == "no" or mark.attributes.get("mtype") == "protected"


def _half(code: Element) -> tuple[bool, str | None] | None:
    """Return whether a code starts its pair, and the pair's name, or None if it stands alone."""
    get = code.attributes.get
    if code.name in _STARTS | _ENDS:
        return code.name in _STARTS, get("startRef") or get("rid") or get("id") or get("i")
    angular = _ANGULAR.fullmatch(get("id", "")[:200])
    return (angular[1] == "START", angular[2]) if angular else None


def _partners(parent: Element) -> dict[Element, Element]:
    """Map each half of a pair to the other, for those pairs that nest as tags do."""
    partners, opened = dict[Element, Element](), list[tuple[str | None, Element]]()
    for code in parent.elements():
        match _half(code):
            case True, name:
                opened.append((name, code))
            case False, name if opened and opened[-1][0] == name:
                partners[code], partners[opened[-1][1]] = opened[-1][1], code
                opened.pop()
            case False, _:  # those that are open cross it, and must all keep their order
                opened.clear()
    return partners


def _kind(code: Element) -> Kind:
    get = code.attributes.get
    if get("ctype") == "lb" or get("subType") == "xlf:lb" or get("id") == "LINE_BREAK":
        return Kind.LAYOUT
    if _half(code) or code.name not in ("ph", "x", "mrk"):
        return Kind.MARK
    in_order = get("canReorder", "yes") != "yes" or re.fullmatch(r"%[a-z@]|\{\}", code.text())
    return Kind.POSITIONAL if in_order else Kind.PLACEHOLDER
