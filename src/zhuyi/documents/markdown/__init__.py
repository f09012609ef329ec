"""Markdown is read as CommonMark, with what GitHub, MkDocs, Docusaurus and Hugo add to it."""

from contextlib import suppress

from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.markdown.anchors import Anchors
from zhuyi.documents.markdown.dialects import Dialect, dialect_of
from zhuyi.documents.markdown.front_matter import read_front_matter
from zhuyi.documents.markdown.markup import Markup
from zhuyi.documents.markdown.mdx import Mdx
from zhuyi.documents.markdown.reader import Reader
from zhuyi.errors import ZhuyiError


def read_markdown(
    source: str, name: str, target: str, is_mdx: bool = False, dialect: Dialect | None = None
) -> Document:
    editor = Editor(source, name)
    markup = (Mdx if is_mdx else Markup)(editor, target, read_front_matter(editor))
    dialect = dialect or dialect_of(markup, is_mdx)
    if dialect.is_mdx and not is_mdx:
        with suppress(ZhuyiError):  # then its imports are only examples that lack a fence
            return read_markdown(source, name, target, is_mdx=True, dialect=dialect)
    anchors = Anchors(dialect, source)
    Reader(markup, anchors).read()
    return anchors.keep_in(editor.document())


def read_mdx(source: str, name: str, target: str) -> Document:
    return read_markdown(source, name, target, is_mdx=True)
