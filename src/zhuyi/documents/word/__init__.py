"""A Word file is an archive. Each paragraph of its body, headers, notes and comments is a unit."""

from functools import partial

from zhuyi.documents.document import Document, changes_direction
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element
from zhuyi.documents.editing.values import add_attribute, add_text
from zhuyi.documents.office.drawings import read_drawings, read_labels, read_objects, turn_drawing
from zhuyi.documents.office.package import Package
from zhuyi.documents.office.runs import Paragraph
from zhuyi.documents.splicing import Block
from zhuyi.documents.word.items import CODE_STYLE, items_of, value
from zhuyi.documents.word.scripts import set_language, turn, write_run
from zhuyi.languages import is_right_to_left
from zhuyi.text.sentences import has_words

_MAIN = r"(wordprocessingml|ms-word)\.[\w.]*\.main\+"
_OTHERS = r"wordprocessingml\.(header|footer|\w+notes|comments|styles|settings)\+"
# These attributes are text: a watermark, a choice in a list, and the tip of a link.
_ATTRIBUTES = {"textpath": "string", "listItem": "displayText", "hyperlink": "tooltip"}


def read_docx(content: bytes, name: str, target: str) -> Document:
    package = Package(content, name, "Word", ".docx")
    # Some programs give the main part no content type of its own.
    main = package.first_of([*package.of_type(_MAIN), "word/document.xml"])
    right_to_left = is_right_to_left(target)
    for editor, root in (parts := package.edit([main, *package.of_type(_OTHERS)])):
        _Reader(editor, root.prefix, right_to_left).read_children(root, editor.outline)
        read_objects(editor, root)
        set_language(editor, root, target)
    read_labels(drawings := read_drawings(package, target))
    package.add_properties()
    if changes_direction((document := package.document()).units, target):
        for editor, root in parts:
            turn(editor, root, right_to_left)
        for editor, root in drawings:
            turn_drawing(editor, root, right_to_left)
    return document


class _Reader:
    def __init__(self, editor: Editor, prefix: str, right_to_left: bool) -> None:
        self._editor, self._prefix = editor, prefix
        self._write_run = partial(write_run, prefix, right_to_left)

    def read_children(self, element: Element, block: Block) -> None:
        for child in element.elements():
            # Drawings and formulas have elements of the same names, with other prefixes.
            is_block = child.prefix == self._prefix and child.name in ("p", "tbl", "tr", "tc")
            own = block.add(child.name, child.start, child.end) if is_block else block
            if is_block and child.name == "p":
                self._read_runs(child, own)
            elif child.name == "p" and has_words(child.text()):
                self._editor.leave_untranslated(
                    child.start, "it is in a locked drawing", child.text()
                )
            elif child.name == "AlternateContent":
                self._read_versions(child, f"{block.key}/version")
            elif child.name in _ATTRIBUTES:
                prefix = child.prefix if child.prefix == self._prefix else ""
                add_attribute(self._editor, child, prefix + _ATTRIBUTES[child.name])
            self.read_children(child, own)

    def _read_runs(self, parent: Element, where: Block | str) -> None:
        properties = parent.find("pPr")
        content = [element for element in parent.elements() if element is not properties]
        if content and not CODE_STYLE.fullmatch(value(properties, "pStyle")):
            items = items_of(self._editor, content, self._prefix)
            Paragraph(items, self._write_run).add_to(self._editor, content, where)

    def _read_versions(self, versions: Element, key: str) -> None:
        """Add the text that stands in a file twice, for newer and for older programs."""
        for version in versions.elements("Choice", "Fallback"):
            for text in version.elements("t"):
                add_text(self._editor, text, key)
            is_in_sentence = version is versions.find("Choice")  # `items_of` has taken it
            if not is_in_sentence and not version.elements("t", "p", "tbl", "drawing", "pict"):
                self._read_runs(version, key)
