"""An archive is a zip file whose text lies in XML parts, as that of an office file or book does."""

import io
import posixpath
import zlib
from collections.abc import Iterable
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from zhuyi.documents.document import Document, joined_parts
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element, declare_utf_8, parse_xml, xml_charset
from zhuyi.errors import ZhuyiError, require

MAX_UNPACKED = 500_000_000  # bytes, with the pictures
MAX_XML = 50_000_000  # bytes of the parts that are parsed

Part = tuple[Editor, Element]  # a part's editor and its root


class Archive:
    """An archive gives a format an editor for each part that it asks for, and copies the others.

    A unit's key begins with its part's path, as in `word/document.xml/p[0]`, or with what `keys`
    has for that path in lower case. Paths ignore case. `kind` names the format in errors, as in
    "Word file", and `cure` ends them.

        for editor, root in archive.edit(["word/document.xml"]):
            editor.add(...)
        return archive.document()
    """

    def __init__(self, content: bytes, name: str, kind: str, cure: str) -> None:
        self.name, self._kind, self._cure, self.keys = name, kind, cure, dict[str, str]()
        self._files, self._editors = self._unpacked(content), dict[ZipInfo, Editor]()
        self._parts, self._parsed = {info.filename.lower(): info for info in self._files}, 0

    def _unpacked(self, content: bytes) -> dict[ZipInfo, bytes]:
        try:
            # Many programs write names in UTF-8 without setting the flag that says so.
            with ZipFile(io.BytesIO(content), metadata_encoding="utf-8") as archive:
                infos = [*{info.filename: info for info in archive.infolist()}.values()]
                # zipfile stops at the declared size, but only for these methods.
                if any(info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for info in infos):
                    raise BadZipFile("it is packed in an unusual way")
                if sum(info.file_size for info in infos) <= MAX_UNPACKED:
                    return {info: archive.open(info).read(info.file_size + 1) for info in infos}
        except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
            raise self.error(f"is no whole {self._kind} ({error})") from None
        raise ZhuyiError(f"{self.name} unpacks to over {MAX_UNPACKED:,} bytes. Split it.")

    def __contains__(self, path: str) -> bool:
        return path.lower() in self._parts

    def error(self, fault: str) -> ZhuyiError:
        return ZhuyiError(f"{self.name} {fault}. {self._cure}")

    def first_of(self, paths: Iterable[str]) -> str:
        """Return the first of these paths that exists. Without one, the file is of another kind."""
        if path := next(filter(self.__contains__, paths), None):
            return path
        raise self.error(f"is a zip archive, but no {self._kind}")

    def read(self, path: str) -> Element:
        """Return the root of a part that the format needs, and does not change."""
        [editor] = self._decoded([self._parts[self.first_of([path]).lower()]])
        return parse_xml(editor)

    def edit(self, paths: Iterable[str]) -> list[Part]:
        """Return each of these parts that exists and has no editor yet, parsed as XML."""
        return [(editor, parse_xml(editor)) for editor in self.editors(paths)]

    def editors(self, paths: Iterable[str]) -> list[Editor]:
        """Return an editor for each of these parts that exists and has none yet."""
        found = dict.fromkeys(self._parts.get(path.lower()) for path in paths)
        parts = [part for part in found if part and part not in self._editors]
        self._editors.update(zip(parts, editors := self._decoded(parts), strict=True))
        return editors

    def _decoded(self, parts: list[ZipInfo]) -> list[Editor]:
        self._parsed += sum(part.file_size for part in parts)
        too_long = f"{self.name} has over {MAX_XML:,} bytes of text and markup. Split it."
        require(self._parsed <= MAX_XML, too_long)
        return [*map(self._editor, parts)]

    def _editor(self, part: ZipInfo) -> Editor:
        try:
            source = self._files[part].decode(xml_charset(self._files[part]) or "utf-8")
            source.encode()  # some codecs can give half of a surrogate pair
        except (UnicodeError, LookupError):
            raise self.error(f"is damaged in {part.filename}") from None
        editor = Editor(source.removeprefix("\ufeff"), f"{self.name}, {part.filename}")
        editor.outline.key = self.keys.get(part.filename.lower(), part.filename)
        editor.origin = part.filename
        declare_utf_8(editor)
        return editor

    def document(self) -> Document:
        """Return the units of all parts, in the order in which the parts were asked for."""
        for editor in self._editors.values():
            path = f"{editor.outline.key}/"
            for unit in editor.units:
                unit.key = path + unit.key.removeprefix(path)
        return joined_parts([editor.document() for editor in self._editors.values()], self._write)

    def _write(self) -> bytes:
        with ZipFile(result := io.BytesIO(), "w") as archive:
            for part, old in self._files.items():
                new = self._editors[part].write().encode() if part in self._editors else old
                archive.writestr(ZipInfo(part.filename, part.date_time), new, part.compress_type)
        return result.getvalue()


def resolved(link: str, part: str) -> str:
    """Return the path that a link in a part leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(link))).lstrip("/")
