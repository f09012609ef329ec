"""The table of formats. A format's module, and so its library, is imported only when it is used."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from zhuyi.base.files import extension
from zhuyi.documents.document import Document
from zhuyi.errors import require

TEXT = "text"  # lines, which need not be held in memory together


class Format(NamedTuple):
    extensions: tuple[str, ...]
    module: str
    reader: str  # a function of the lines, the file's name and the target language

    def read(self, lines: Sequence[str], name: str, target: str) -> Document:
        module = import_module(f"zhuyi.documents.{self.module}")
        return getattr(module, self.reader)(lines, name, target)


FORMATS = {
    "srt": Format(("srt",), "subtitles", "read_srt"),
    "vtt": Format(("vtt",), "subtitles", "read_webvtt"),
    "po": Format(("po", "pot"), "catalogs", "read_catalog"),
}
NAMES = TEXT, *FORMATS


def choose_format(path: str, given: str | None) -> str:
    if given is not None:
        require(given in NAMES, f"format must be one of {', '.join(NAMES)}, not {given!r}.")
        return given
    ending = extension(Path(path))
    return next((name for name, kind in FORMATS.items() if ending in kind.extensions), TEXT)
