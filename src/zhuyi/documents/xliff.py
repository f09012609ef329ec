"""Filling in the empty targets of XLIFF 1.2 and 2."""

import re
from collections.abc import Callable, Iterator

from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text, format_code, in_lines
from zhuyi.documents.editing.tree import (
    Element,
    Text,
    declare_utf_8,
    escape,
    parse_xml,
    set_attribute,
)
from zhuyi.documents.editing.tree import xml_charset as declared_charset
from zhuyi.errors import require
from zhuyi.languages import same_language
from zhuyi.text.coded import MESSAGE, Code, Kind, Piece

__all__ = ["declared_charset", "read_xliff"]

FOR_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
FOR_REVIEW_2 = {"state": "initial", "subState": "zhuyi:needs-review"}

_FINISHED = {"final", "signed-off", "reviewed"}  # such a target is empty on purpose
_STARTS, _ENDS = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
_ANGULAR = re.compile(r"(START|CLOSE)_(.*?)(?:_\d+)?")  # the ids that it gives to tags
_INDENT = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]++")

Content = Callable[[], str]


def read_xliff(source: str, name: str, target: str) -> Document:
    editor = Editor(source, name)
    root = parse_xml(editor)
    require(root.name == "xliff", f"{name} is <{root.name}>, not <xliff>. Rename it.")
    declare_utf_8(editor)
    filler = _Filler(editor, target)
    if root.attributes.get("version", "1").startswith("1"):
        for file in root.elements("file"):
            filler.set_language(file, "target-language")
    else:
        filler.set_language(root, "trgLang")
    filler.read(root, wanted=True, preserved=False)
    return editor.document()


class _Filler:
    def __init__(self, editor: Editor, language: str) -> None:
        self._editor, self._language = editor, language.replace("_", "-")

    def set_language(self, element: Element, attribute: str) -> None:
        if not (declared := element.attributes.get(attribute)):
            set_attribute(self._editor, element, attribute, self._language)
        require(
            not declared or same_language(declared, self._language),
            f"{self._editor.name} is to be translated into {declared}, and the model writes "
            f"{self._language}. Use a model for that language, or change its {attribute}.",
        )

    def read(self, element: Element, wanted: bool, preserved: bool) -> None:
        attributes = element.attributes
        wanted = attributes.get("translate", "yes" if wanted else "no") != "no"
        preserved = _is_preserved(element, preserved)
        if element.name not in ("trans-unit", "segment"):
            for child in element.elements("file", "body", "group", "trans-unit", "unit", "segment"):
                self.read(child, wanted, preserved)
        elif wanted and attributes.get("approved") != "yes" and (source := element.find("source")):
            self._fill(element, element.find("seg-source") or source, preserved)

    def _fill(self, unit: Element, source: Element, preserved: bool) -> None:
        editor, target, is_old = self._editor, unit.find("target"), unit.name == "trans-unit"
        marked = target if is_old else unit
        if _is_empty(source) or (marked and marked.attributes.get("state") in _FINISHED):
            return
        preserved = _is_preserved(source, preserved)
        if target is None:
            self._add_target(source, self._content(source, preserved), is_old)
        elif _is_empty(target):
            self._put_inside(target, self._content(source, preserved))
        elif not self._fill_segments(source, target, preserved):
            return
        if marked:
            for name, value in (FOR_REVIEW_1 if is_old else FOR_REVIEW_2).items():
                set_attribute(editor, marked, name, value)

    def _add_target(self, source: Element, content: Content, is_old: bool) -> None:
        [indent] = re.findall(
            r"\s*\Z", self._editor.source[max(0, source.start - 200) : source.start]
        )[:1]
        attributes = dict(FOR_REVIEW_1) if is_old else {}
        attributes |= {"xml:space": "preserve"} if _is_preserved(source, False) else {}
        tag, rest = f"{source.prefix}target", "".join(f' {k}="{v}"' for k, v in attributes.items())
        self._editor.splice(
            source.end, source.end, lambda: f"{indent}<{tag}{rest}>{content()}</{tag}>"
        )

    def _put_inside(self, element: Element, content: Content) -> None:
        if element.inside < element.end:
            self._editor.splice(element.inside, element.inside_end, content)
        else:
            end_tag = f"</{element.prefix}{element.name}>"
            self._editor.splice(element.end - 2, element.end, lambda: f">{content()}{end_tag}")

    def _fill_segments(self, source: Element, target: Element, preserved: bool) -> bool:
        """Trados marks off a target's segments before they are translated."""
        sources = {mark.attributes.get("mid"): mark for mark in _segments(source)}
        gaps = [m for m in _segments(target) if _is_empty(m) and m.attributes.get("mid") in sources]
        for mark in gaps:
            self._put_inside(mark, self._content(sources[mark.attributes.get("mid")], preserved))
        return bool(gaps)

    def _content(self, source: Element, preserved: bool) -> Content:
        """What stands between the tags of its target."""
        text, parts, end = self._editor.source, [], source.inside
        for segment in _segments(source) or [source]:
            pieces = self._pieces(segment, preserved)
            _, answer = self._editor.add_unplaced(segment.start, pieces, "unit", MESSAGE)
            own = text[segment.inside : segment.inside_end]
            parts.append((text[end : segment.inside], answer, own))
            end = segment.inside_end

        def content() -> str:
            filled = (before + _write(answer(), own) for before, answer, own in parts)
            return "".join(filled) + text[end : source.inside_end]

        return content

    def _pieces(self, parent: Element, preserved: bool) -> Iterator[Piece]:
        text, partners = self._editor.source, _partners(parent)
        openings: dict[Element, Code] = {}
        for node in parent.children:
            if isinstance(node, Text):
                yield from in_lines(node.text if preserved else _INDENT.sub(" ", node.text))
            elif node.name in ("g", "pc", "mrk") and node.children and not _is_protected(node):
                yield (opening := _code(text[node.start : node.inside], Kind.TAG))
                yield from self._pieces(node, preserved)
                yield _code(text[node.inside_end : node.end], Kind.TAG, opening)
            elif node in partners:
                openings[node] = _code(
                    text[node.start : node.end], Kind.TAG, openings.get(partners[node])
                )
                yield openings[node]
            else:
                yield _code(text[node.start : node.end], _kind(node))


def _code(text: str, kind: Kind, opening: Code | None = None) -> Code:
    return format_code(text, kind, text, opening)


def _write(pieces: list[Piece] | None, otherwise: str) -> str:
    return otherwise if pieces is None else as_text(pieces, escape)


def _is_empty(element: Element) -> bool:
    return not element.elements() and not element.text().strip()


def _is_preserved(element: Element, inherited: bool) -> bool:
    return element.attributes.get("xml:space", "preserve" if inherited else "") == "preserve"


def _is_protected(mark: Element) -> bool:
    return mark.attributes.get("translate") == "no" or mark.attributes.get("mtype") == "protected"


def _segments(parent: Element) -> list[Element]:
    """The outermost marks of that kind."""
    found = list[Element]()
    for child in parent.elements():
        is_segment = child.name == "mrk" and child.attributes.get("mtype") == "seg"
        found += [child] if is_segment else _segments(child)
    return found


def _half(code: Element) -> tuple[bool, str | None] | None:
    """For a code that starts or ends something: whether it starts it, and its name."""
    get = code.attributes.get
    if code.name in _STARTS | _ENDS:
        return code.name in _STARTS, get("startRef") or get("rid") or get("id")
    angular = _ANGULAR.fullmatch(get("id", "")[:200])
    return (angular[1] == "START", angular[2]) if angular else None


def _partners(parent: Element) -> dict[Element, Element]:
    """Of the codes that start and end something, those that nest as tags do."""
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
