"""XLIFF 1.2 and 2 have a text unit for each segment. A segment without a target gets one."""

import logging
from collections.abc import Callable

from zhuyi.documents.document import Document, State, TextUnit
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text
from zhuyi.documents.editing.tree import Element, declare_utf_8, escape, parse_xml, set_attribute
from zhuyi.documents.editing.tree import xml_charset as declared_charset
from zhuyi.documents.splicing import Block, blanks_before
from zhuyi.documents.xliff.inline import (
    extension,
    group_annotations,
    has_remarks,
    has_text,
    inline_pieces,
    inline_text,
)
from zhuyi.errors import require
from zhuyi.languages import same_language
from zhuyi.text.coded import MESSAGE

__all__ = ["declared_charset", "read_xliff"]

FOR_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
FOR_REVIEW_2 = {"state": "initial", "subState": "zhuyi:needs-review"}

# The states of XLIFF itself, of Trados and of memoQ.
_FINISHED = {"final", "signed-off", "reviewed"}  # such a target is empty on purpose
_NOT_BEGUN = {"new", "needs-translation", "Unspecified", "NotStarted"}
_DRAFTS = {"initial", "Draft", "RejectedTranslation", "RejectedSignOff"}
_DRAFTS |= {"PartiallyEdited", "Edited", "PreTranslated", "MachineTranslated", "Rejected"}
_DRAFTS |= {"AssembledFromFragments", "fuzzy-match", "mt-suggestion", "leveraged-mt"}

_KEYED = "file", "unit", "trans-unit", "segment"  # their ids make up a key

Content = Callable[[], str]  # returns what stands between a target's tags
Inherited = dict[str, str]  # an element's attributes, over those of the elements around it


def read_xliff(source: str, name: str, target: str | None) -> Document:
    """Return the segments, keyed `file/unit/segment`. With no `target` language, none is filled."""
    editor = Editor(source, name)
    root = parse_xml(editor)
    require(root.name == "xliff", f"{name} is <{root.name}>, not <xliff>. Rename it.")
    declare_utf_8(editor)
    if target and root.attributes.get("version", "1").startswith("1"):
        for file in root.elements("file"):
            _set_language(editor, file, "target-language", target)
    elif target:
        _set_language(editor, root, "trgLang", target)

    left = list[TextUnit]()

    def read(element: Element, block: Block, inherited: Inherited) -> None:
        inherited = inherited | element.attributes
        if element.name in _KEYED:
            key = element.attributes.get("id") or element.attributes.get("original")
            block = block.add(element.name, element.start, element.end, key)
        if element.name == "unit":
            _group_exceptions(element, "yes" if inherited.get("translate") == "no" else "no")
        if element.name not in ("trans-unit", "segment"):
            for child in element.elements("body", "group", "bin-unit", *_KEYED):
                read(child, block, inherited)
        elif original := element.find("source"):
            left.extend(_Entry(editor, element, original, block, inherited).read(bool(target)))

    read(root, editor.outline, {})
    if target and left:
        logging.getLogger("zhuyi").warning(
            "%s, line %d: an untranslated segment was left as it is (%d in all), since its target "
            "holds something else or has no place for it. Empty the target to have it filled",
            *(name, left[0].line, len(left)),
        )
    return editor.document()


def _group_exceptions(unit: Element, translate: str) -> None:
    """Make a `mrk` of each span whose `translate` has this value, which is not the unit's own."""
    for side in ("source", "target") if unit.descendants("sm") else ():
        opened = set[str | None]()
        for part in unit.elements("segment", "ignorable"):
            for content in part.elements(side):
                group_annotations(content, translate, opened)


def _set_language(editor: Editor, element: Element, attribute: str, language: str) -> None:
    declared, language = element.attributes.get(attribute), language.replace("_", "-")
    if not declared:
        set_attribute(editor, element, attribute, language)
    require(
        not declared or same_language(declared, language),
        f"{editor.name} is to be translated into {declared}, and the model writes "
        f"{language}. Use a model for that language, or change its {attribute}.",
    )


class _Entry:
    """An entry is a `segment` of XLIFF 2, or a `trans-unit` of 1.2, which may mark off several."""

    def __init__(
        self, editor: Editor, element: Element, source: Element, block: Block, inherited: Inherited
    ) -> None:
        self._editor, self._element, self._block = editor, element, block
        self._target, self._is_old = element.find("target"), element.name == "trans-unit"
        self._stated = self._target if self._is_old else element  # the one that has the state
        stated = self._stated.attributes if self._stated else {}
        self._label = (
            extension(element, "status") or stated.get("state") or stated.get("state-qualifier")
        )
        self._finished = stated.get("state") in _FINISHED
        self._finished |= element.attributes.get("approved") == "yes"
        self._source, target = element.find("seg-source") or source, self._target
        self._is_new = not target or (
            not _segments(target) and _is_gap(self._source, target, self._label)
        )
        if target and not self._is_new and not _segments(target):
            self._source = source  # the target translates it as a whole
        get = (inherited | self._source.attributes).get
        self._wanted, self._preserved = get("translate") != "no", get("xml:space") == "preserve"
        self._languages = (
            get("source-language") or get("srcLang"),
            get("target-language") or get("trgLang"),
        )

    def read(self, filling: bool) -> list[TextUnit]:
        """List a unit for each segment, and return those that lack a translation and get none."""
        source, target, is_new = self._source, self._target, self._is_new
        marks, targets = _segments(source), _segments(target) if target else {}
        # In a unit that is not to be translated, a part may be marked as an exception.
        exceptions = _marks(source, "translate", "yes") if is_new and not self._wanted else {}
        is_open = bool(self._wanted or exceptions) and not (self._finished or _is_empty(source))
        if exceptions or not (marks and (is_new or targets)):
            marks, targets = exceptions or {"": source}, {"": target} if target else {}
        labels, contents, left = _trados_labels(self._element), dict[Element, Content](), []
        for key, mark in marks.items():
            own, label = targets.get(key), labels.get(key, self._label)
            is_gap = is_open and (is_new or (own is not None and _is_gap(mark, own, label)))
            if is_gap and filling:
                unit, contents[mark] = self._to_fill(key, mark)
                if own and not is_new:  # Trados marks off a target's segments beforehand
                    self._put_inside(own, contents[mark])
            else:
                unit = self._as_it_is(key, mark, own)
                unit.state = State.UNTRANSLATED if is_gap else self._state(own, label)
                left += [unit] if is_open and unit.state is State.IGNORED and has_text(mark) else []
            unit.block, unit.languages = self._block, self._languages
        self._finish(contents)
        return left

    def _finish(self, contents: dict[Element, Content]) -> None:
        """Write the target if it is new, and mark an entry that got a translation for review."""
        if contents and self._is_new:
            self._write_target(contents)
        if contents and self._stated:
            for name, value in (FOR_REVIEW_1 if self._is_old else FOR_REVIEW_2).items():
                set_attribute(self._editor, self._stated, name, value)

    def _key(self, mark: str) -> str:
        return f"{self._block.key}/{mark}" if mark else self._block.key

    def _as_it_is(self, key: str, source: Element, target: Element | None) -> TextUnit:
        editor = self._editor
        text = inline_text(editor.source, source, self._preserved)
        unit = editor.list_unit(TextUnit(self._key(key), editor.line(source.start), text))
        if target and not _is_empty(target):
            unit.target = inline_text(editor.source, target, self._preserved)
        return unit

    def _state(self, target: Element | None, label: str | None) -> State:
        if not (self._wanted and target and has_text(target)) or label in _NOT_BEGUN:
            return State.IGNORED
        is_draft = label in _DRAFTS or (label or "").startswith(("needs-", "rejected-"))
        return State.DRAFT if is_draft else State.APPROVED

    def _to_fill(self, key: str, source: Element) -> tuple[TextUnit, Content]:
        editor, own = self._editor, self._editor.source[source.inside : source.inside_end]
        pieces = inline_pieces(editor.source, source, self._preserved)
        unit, translation = editor.add_unplaced(source.start, pieces, self._key(key), MESSAGE)
        if editor.units[-1:] != [unit]:  # it has no words, so its target is a copy
            editor.list_unit(unit).state = State.IGNORED
        return unit, lambda: own if (new := translation()) is None else as_text(new, escape)

    def _write_target(self, contents: dict[Element, Content]) -> None:
        """Write a whole target: the source, with each segment's translation in its place."""
        source, text = self._source, self._editor.source

        def content() -> str:
            parts, done = list[str](), source.inside
            for mark, translation in contents.items():
                parts += text[done : mark.inside], translation()
                done = mark.inside_end
            return "".join(parts) + text[done : source.inside_end]

        if self._target:
            return self._put_inside(self._target, content)
        attributes = dict(FOR_REVIEW_1) if self._is_old else {}
        if source.attributes.get("xml:space") == "preserve":
            attributes["xml:space"] = "preserve"
        tag, rest = f"{source.prefix}target", "".join(f' {k}="{v}"' for k, v in attributes.items())
        indent = blanks_before(Block(self._editor, None, "", "", source.start, source.end))
        self._editor.splice(
            source.end, source.end, lambda: f"{indent}<{tag}{rest}>{content()}</{tag}>"
        )

    def _put_inside(self, element: Element, content: Content) -> None:
        if element.inside < element.end:
            self._editor.splice(element.inside, element.inside_end, content)
        else:
            end_tag = f"</{element.prefix}{element.name}>"
            self._editor.splice(element.end - 2, element.end, lambda: f">{content()}{end_tag}")


def _is_empty(element: Element) -> bool:
    return not element.elements() and not element.text().strip()


def _is_gap(source: Element, target: Element, label: str | None) -> bool:
    """Tell whether a target is empty, has only codes, or is a copy that awaits its translator."""
    if _is_empty(target) or has_remarks(target) or not has_text(source):
        return _is_empty(target)
    is_copy = target.text().split() == source.text().split()
    return not has_text(target) or (is_copy and label in {*_NOT_BEGUN, "initial"})


def _segments(side: Element) -> dict[str, Element]:
    return _marks(side, "mtype", "seg")


def _marks(side: Element, attribute: str, value: str) -> dict[str, Element]:
    """Return the outermost marks with this attribute by their ids, or else by their places."""
    found, end = dict[str, Element](), 0
    for mark in side.descendants("mrk"):
        if mark.attributes.get(attribute) == value and mark.start >= end:
            # Trados calls the halves of a split segment "1 a" and "1 b", and escapes that here.
            key = mark.attributes.get("mid", "").replace("_x0020_", " ")
            found[key if key and key not in found else f"#{len(found)}"], end = mark, mark.end
    return found


def _trados_labels(unit: Element) -> dict[str, str]:
    """Return the state that Trados gives each segment of a unit, by the segment's id."""
    each = (seg.attributes for seg in unit.descendants("seg"))
    return {
        seg.get("id", "").replace("_x0020_", " "): seg.get("conf", "Unspecified") for seg in each
    }
