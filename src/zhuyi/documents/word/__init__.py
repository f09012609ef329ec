"""A Word file is an archive. Each paragraph of its body, headers, notes and comments is a unit."""

from zhuyi.documents.archive import Archive
from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element, set_attribute
from zhuyi.documents.splicing import Block
from zhuyi.documents.word.paragraphs import read_paragraph
from zhuyi.languages import CHINESE, base_language, same_language

_WITH_TEXT = r"(wordprocessingml|ms-word)\.([\w.]*\.main|header|footer|\w+notes|comments|styles)\+"
_CURE = "Open it in Word, and save it as .docx without a password."


def read_docx(content: bytes, name: str, target: str) -> Document:
    archive = Archive(content, name, "Word file", _CURE)
    # Some programs give the main part no content type of its own.
    for editor, root in archive.edit(["word/document.xml", *archive.paths_of_type(_WITH_TEXT)]):
        _read_children(editor, root, editor.outline, root.prefix)
        for language in root.descendants("lang"):
            if language.prefix == root.prefix:
                _set_language(editor, language, target)
    return archive.document()


def _read_children(editor: Editor, element: Element, block: Block, prefix: str) -> None:
    for child in element.elements():
        # Drawings and formulas have elements of the same names, with other prefixes.
        is_block = child.prefix == prefix and child.name in ("p", "tbl", "tr", "tc")
        own = block.add(child.name, child.start, child.end) if is_block else block
        if is_block and child.name == "p":
            read_paragraph(editor, child, own)
        _read_children(editor, child, own, prefix)


def _set_language(editor: Editor, language: Element, target: str) -> None:
    """Set the proofing language, by which Word checks spelling and chooses a font for Han."""
    is_east_asian = base_language(target) in CHINESE | {"ja", "ko"}
    attribute = language.prefix + ("eastAsia" if is_east_asian else "val")
    if (old := language.attributes.get(attribute)) and not same_language(old, target):
        set_attribute(editor, language, attribute, _with_region(target))


def _with_region(code: str) -> str:
    """Return a language code with its likely region, as Word knows de-DE and not de."""
    from babel.core import get_global

    code, likely = code.replace("-", "_"), get_global("likely_subtags")
    full = likely.get(code) or (code if "_" in code else likely.get(base_language(code), code))
    language, *rest = full.split("_")
    return "-".join([language, *rest[-1:]])
