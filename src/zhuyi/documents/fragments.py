"""The server's clients send XML whose tags mean nothing to Zhuyi, and say what they mean."""

from collections.abc import Collection

from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.flow import Flow, Role
from zhuyi.documents.editing.tree import Element, escape, parse_xml


def read_xml(
    source: str,
    name: str,
    target: str,
    *,
    ignored: Collection[str] = (),
    splitting: Collection[str] = (),
    non_splitting: Collection[str] = (),
) -> Document:
    """Read an element with text beside it as part of that sentence, and any other as a block.

    What the `ignored` tags hold stays. The `splitting` ones always end a sentence, and the
    `non_splitting` ones never do.
    """

    def role(element: Element) -> Role:
        tag = element.prefix + element.name
        if tag in ignored or element.attributes.get("translate") == "no":
            return Role.VALUE
        if tag in splitting:
            return Role.BLOCK
        if not element.children:
            return Role.MARK
        return Role.FORMATTING if tag in non_splitting else Role.LOOSE

    editor = Editor(source, name)
    Flow(editor, role, escape).read([parse_xml(editor, fragment=True)], editor.outline)
    return editor.document()
