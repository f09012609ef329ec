"""An archive is a zip file whose text lies in XML parts, as that of an office file does."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from zhuyi.documents.document import Document, joined_parts
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element, declare_utf_8, parse_xml, xml_charset
from zhuyi.errors import ZhuyiError, require

MAX_UNPACKED = 500_000_000  # bytes, with the pictures
MAX_XML = 50_000_000  # bytes of the parts that are edited


class Archive:
    """An archive gives a format an editor for each part that it asks for, and copies the others.

    A unit's key begins with its part's path, as in `word/document.xml/p[0]`. Paths ignore case.
    `kind` names the format in errors, as in "Word file", and `cure` ends them.

        for editor, root in archive.edit(["word/document.xml"]):
            editor.add(...)
        return archive.document()
    """

    def __init__(self, content: bytes, name: str, kind: str, cure: str) -> None:
        self.name, self._kind, self._cure = name, kind, cure
        self._files, self._editors = self._unpacked(content), dict[ZipInfo, Editor]()
        self._parts = {info.filename.lower(): info for info in self._files}

    def _unpacked(self, content: bytes) -> dict[ZipInfo, bytes]:
        try:
            with ZipFile(io.BytesIO(content)) as archive:
                infos = [*{info.filename: info for info in archive.infolist()}.values()]
                # zipfile stops at the declared size, but only for these methods.
                if any(info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for info in infos):
                    raise BadZipFile("it is packed in an unusual way")
                if sum(info.file_size for info in infos) <= MAX_UNPACKED:
                    return {info: archive.open(info).read(info.file_size + 1) for info in infos}
        except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
            raise self._error(f"is no whole {self._kind} ({error})") from None
        raise ZhuyiError(f"{self.name} unpacks to over {MAX_UNPACKED:,} bytes. Split it.")

    def _error(self, fault: str) -> ZhuyiError:
        return ZhuyiError(f"{self.name} {fault}. {self._cure}")

    def _find(self, paths: Iterable[str]) -> list[ZipInfo]:
        parts = [*dict.fromkeys(filter(None, (self._parts.get(path.lower()) for path in paths)))]
        if not parts:
            raise self._error(f"is a zip archive, but no {self._kind}")
        fits = sum(part.file_size for part in {*parts, *self._editors}) <= MAX_XML
        require(fits, f"{self.name} has over {MAX_XML:,} bytes of text and markup. Split it.")
        return parts

    def _editor(self, part: ZipInfo) -> Editor:
        try:
            source = self._files[part].decode(xml_charset(self._files[part]) or "utf-8")
        except (UnicodeError, LookupError):
            raise self._error(f"is damaged in {part.filename}") from None
        return Editor(source.removeprefix("\ufeff"), f"{self.name}, {part.filename}")

    def read(self, path: str) -> Element:
        """Return the root of a part that the format cannot do without, and does not change."""
        return parse_xml(self._editor(*self._find([path])))

    def edit(self, paths: Iterable[str]) -> Iterator[tuple[Editor, Element]]:
        """Yield the editor and the root of each of these parts that exists. One must."""
        for part in self._find(paths):
            editor = self._editors[part] = self._editor(part)
            editor.outline.key = part.filename
            declare_utf_8(editor)
            yield editor, parse_xml(editor)

    def paths_of_type(self, pattern: str) -> Iterator[str]:
        """Yield the path of each part of an office file whose content type matches a pattern."""
        for entry in self.read("[Content_Types].xml").elements("Override"):
            if re.search(pattern, entry.attributes.get("ContentType", "")[:200]):
                yield entry.attributes.get("PartName", "").lstrip("/")

    def document(self) -> Document:
        return joined_parts([editor.document() for editor in self._editors.values()], self._write)

    def _write(self) -> bytes:
        with ZipFile(result := io.BytesIO(), "w") as archive:
            for part, old in self._files.items():
                new = self._editors[part].write().encode() if part in self._editors else old
                archive.writestr(ZipInfo(part.filename, part.date_time), new, part.compress_type)
        return result.getvalue()
