"""This is the table of formats. A format's module and library are imported only when used."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from zhuyi.base.files import extension
from zhuyi.documents.document import Document
from zhuyi.errors import ZhuyiError, require

TEXT = "text"  # lines, which need not be held in memory together
MAX_DOCUMENT = 100_000_000  # bytes, or characters of a text: a document is held in memory


class Format(NamedTuple):
    """A format names the function that reads it: `Format(("srt",), "subtitles", "read_srt")`."""

    extensions: tuple[str, ...]
    module: str  # which has `declared_charset` too, if such a file names its own
    reader: str  # a function of the content, the file's name and the target language
    binary: bool = False  # the content is bytes, and not text
    fills_gaps: bool = False  # it only adds to a file, so the output may replace the input

    @property
    def keyed(self) -> bool:
        """Return whether its units' keys are names, which a translation shares, and not places."""
        return self.fills_gaps or self.module.startswith("strings.")

    def _module(self) -> ModuleType:
        return import_module(f"zhuyi.documents.{self.module}")

    def read(self, content: str | bytes, name: str, target: str | None, **options: Any) -> Document:
        return getattr(self._module(), self.reader)(content, name, target, **options)

    def members(self, editor: Any) -> Any:
        """Return the members of a file of keyed strings. A folder job knows its kind by them."""
        return self._module().members(editor)

    def declared_charset(self, content: bytes) -> str | None:
        find: Callable[[bytes], str | None] | None = getattr(
            self._module(), "declared_charset", None
        )
        return find(content) if find else None


FORMATS = {
    "srt": Format(("srt",), "subtitles", "read_srt"),
    "vtt": Format(("vtt",), "subtitles", "read_webvtt"),
    "po": Format(("po", "pot"), "po", "read_catalog", fills_gaps=True),
    "markdown": Format(("md", "markdown", "mdown"), "markdown", "read_markdown"),
    "mdx": Format(("mdx",), "markdown", "read_mdx"),
    "notebook": Format(("ipynb",), "notebook", "read_notebook"),
    "html": Format(("html", "htm", "xhtml"), "html", "read_html"),
    "docx": Format(("docx", "docm", "dotx"), "word", "read_docx", binary=True),
    "pptx": Format(("pptx", "pptm", "ppsx", "potx"), "office.powerpoint", "read_pptx", binary=True),
    "xlsx": Format(("xlsx", "xlsm", "xltx"), "office.excel", "read_xlsx", binary=True),
    "epub": Format(("epub",), "epub", "read_epub", binary=True),
    "xliff": Format(
        ("xlf", "xliff", "sdlxliff", "mqxliff"), "xliff", "read_xliff", fills_gaps=True
    ),
    "json": Format(("json", "jsonc", "arb"), "strings.json", "read_json"),
    "yaml": Format(("yaml", "yml"), "strings.yaml", "read_yaml"),
    "android": Format(("xml",), "strings.android", "read_android"),
}
NAMES = TEXT, *FORMATS
LINES = Format(("txt", "text"), "lines", "read_lines")  # plain text as a document
XML = Format((), "fragments", "read_xml")  # for the server's clients, who say what the tags mean

# Translated line by line, these would be damaged.
_REFUSED = {
    "PDF": "pdf",
    "PowerPoint 97": "ppt pps",
    "a binary Excel file": "xls xlsb",
    "CSV": "csv",
    "an e-mail": "eml emlx mbox msg mht mhtml",
    "a calendar or a contact": "ics vcf",
    "Word 97": "doc",
    "OpenDocument": "odt ods odp",
    "RTF": "rtf",
    "a Kindle book": "mobi azw3",
    "reStructuredText": "rst rest",
    "AsciiDoc": "adoc asciidoc",
    "LaTeX": "tex",
    "TOML": "toml",
    "XML": "resx tmx",
    "a Java properties file": "properties",
    "an Apple strings file": "strings",
    "SubStation Alpha": "ass ssa",
}
_BY_EXTENSION = {
    end: name for name, kind in {TEXT: LINES, **FORMATS}.items() for end in kind.extensions
}


def format_named(name: str) -> Format:
    require(name in NAMES, f"format must be one of {', '.join(NAMES)}, not {name!r}.")
    return FORMATS.get(name, LINES)


def format_of(path: str) -> str | None:
    """Return the format that a file's extension implies, if any."""
    return _BY_EXTENSION.get(extension(Path(path)))


def refused_kind(path: str) -> str | None:
    ending = extension(Path(path))
    return next((kind for kind, endings in _REFUSED.items() if ending in endings.split()), None)


def choose_format(path: str, given: str | None) -> str:
    if given is not None:
        format_named(given)
        return given
    if kind := refused_kind(path):
        raise ZhuyiError(
            f"{path} is {kind}, which Zhuyi cannot translate. Convert it to one of "
            f"{', '.join(FORMATS)}, or add --format text to translate it line by line."
        )
    return format_of(path) or TEXT
