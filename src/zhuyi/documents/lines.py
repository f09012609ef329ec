"""Plain text as a document, for when it is in memory anyway."""

from collections.abc import Sequence

from zhuyi.base.lines import split_lines
from zhuyi.documents.document import Document, Passage, Translated
from zhuyi.text.markup import mark_up


def read_lines(source: str, name: str, target: str) -> Document:
    lines = split_lines(source)

    def rebuild(outputs: Sequence[Translated]) -> str:
        return "".join(output.text + end for output, (_, end) in zip(outputs, lines, strict=True))

    return Document([Passage(n, mark_up(line)) for n, (line, _) in enumerate(lines, 1)], rebuild)
