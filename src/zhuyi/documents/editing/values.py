"""These add a unit for a value in XML that has no markup: an element's text, or an attribute."""

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.pieces import as_text, in_lines
from zhuyi.documents.editing.tree import Element, attribute_values, escape, quoted
from zhuyi.text.coded import Piece


def add_text(editor: Editor, element: Element, key: str, flowing: bool = False) -> None:
    """Add a unit for an element's text. Its line breaks are meant, unless it is `flowing`."""
    pieces = [element.text()] if flowing else in_lines(element.text())
    editor.add(element.inside, element.inside_end, pieces, escaped, key, flowing=flowing)


def escaped(pieces: list[Piece]) -> str:
    return escape(as_text(pieces))


def add_attribute(editor: Editor, element: Element, name: str, limit: int | None = None) -> None:
    """Add a unit for an attribute, if it is there. Its translation may have `limit` characters."""
    if not (value := element.attributes.get(name)):
        return
    start, end = attribute_values(editor.source, element)[name.lower()]

    def write(pieces: list[Piece]) -> str | None:
        if limit is None or len(as_text(pieces)) <= limit:
            return quoted(as_text(pieces))
        editor.leave_untranslated(start, f"its translation has over {limit} characters")
        return None

    editor.add(start, end, in_lines(value), write, f"{element.name}/@{name}")
