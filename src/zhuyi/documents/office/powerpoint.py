"""A presentation's slides, notes and layouts are all drawings."""

from zhuyi.documents.document import Document, changes_direction
from zhuyi.documents.editing.values import add_attribute, add_text
from zhuyi.documents.office.drawings import read_drawing, read_drawings, read_labels, turn_drawing
from zhuyi.documents.office.package import Package
from zhuyi.languages import is_right_to_left

_MAIN = r"(presentationml|ms-powerpoint)\.[\w.]*\.main\+"
_ON_SLIDES = r"(presentationml|ms-powerpoint)\.(slide|notesSlide|comments)\+"
_TEMPLATES = r"presentationml\.(slideLayout|\w+Master)\+"


def read_pptx(content: bytes, name: str, target: str) -> Document:
    package = Package(content, name, "PowerPoint", ".pptx")
    main = package.first_of([*package.of_type(_MAIN), "ppt/presentation.xml"])
    parts = [(editor, root)] = package.edit([main])
    for section in root.descendants("section"):
        add_attribute(editor, section, "name")
    slides = [slide for listing in root.elements("sldIdLst") for slide in listing.elements()]
    shown = package.name_by_id(main, "slide", slides, "id")
    parts += package.edit([*shown, *package.of_type(_ON_SLIDES), *package.of_type(_TEMPLATES)])
    for editor, root in parts:
        read_drawing(editor, root, target)
        for comment in root.elements("cm"):
            for text in comment.elements("text"):  # newer comments have paragraphs
                add_text(editor, text, "comment")
    read_labels(drawings := read_drawings(package, target))
    package.add_properties()
    if changes_direction((document := package.document()).units, target):
        for editor, root in parts + drawings:
            turn_drawing(editor, root, is_right_to_left(target))
    return document
