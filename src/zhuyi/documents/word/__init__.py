"""Word's files: a zip archive, in which the parts that hold text are XML."""

import io
import re
import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from zhuyi.documents.document import Document
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import (
    Element,
    declare_utf_8,
    parse_xml,
    set_attribute,
    xml_charset,
)
from zhuyi.documents.splicing import Block
from zhuyi.documents.word.paragraphs import read_paragraph
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import CHINESE, base_language, same_language

MAX_UNPACKED = 500_000_000  # bytes, with the pictures
MAX_XML = 50_000_000  # bytes of the parts that are parsed

_TYPES = "[Content_Types].xml"
_WITH_TEXT = re.compile(
    r"(?:wordprocessingml|ms-word)\.(?:[\w.]*\.main|header|footer|footnotes|endnotes|comments|styles)\+xml$"
)
_CURE = "Open it in Word, and save it as .docx without a password."


def read_docx(content: bytes, name: str, target: str) -> Document:
    files = _unpacked(content, name)
    by_name = {info.filename.lower(): info for info in files}
    require(_TYPES.lower() in by_name, f"{name} is a zip archive, but no Word file. {_CURE}")
    types = parse_xml(_editor(files[by_name[_TYPES.lower()]], f"{name}, {_TYPES}"))
    paths = [
        override.attributes.get("PartName", "").lstrip("/").lower()
        for override in types.elements("Override")
        if _WITH_TEXT.search(override.attributes.get("ContentType", "")[:200])
    ]
    # Some programs give the main part no entry of its own.
    parts = [by_name[p] for p in dict.fromkeys(["word/document.xml", *paths]) if p in by_name]
    require(parts, f"{name} holds no Word document. {_CURE}")
    size = sum(part.file_size for part in parts)
    require(size <= MAX_XML, f"{name} has over {MAX_XML:,} bytes of text and markup. Split it.")
    documents = {part: _read_part(files[part], name, part.filename, target) for part in parts}

    def write() -> bytes:
        result = io.BytesIO()
        new = {part: str(document.write()).encode() for part, document in documents.items()}
        with ZipFile(result, "w") as archive:
            for info, old in files.items():
                entry = ZipInfo(info.filename, info.date_time)
                archive.writestr(entry, new.get(info, old), info.compress_type)
        return result.getvalue()

    units = [unit for document in documents.values() for unit in document.units]
    for number, unit in enumerate(units, 1):  # the XML is all on one line
        unit.line = number
    return Document(units, write)


def _unpacked(content: bytes, name: str) -> dict[ZipInfo, bytes]:
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            infos = [*{info.filename: info for info in archive.infolist()}.values()]
            # zipfile stops at the declared size, but only for these methods.
            if any(info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for info in infos):
                raise BadZipFile("it is packed in a way that Word does not use")
            if sum(info.file_size for info in infos) <= MAX_UNPACKED:
                return {info: archive.open(info).read(info.file_size + 1) for info in infos}
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise ZhuyiError(f"{name} is no whole Word file ({error}). {_CURE}") from None
    raise ZhuyiError(f"{name} unpacks to over {MAX_UNPACKED:,} bytes. Split it.")


def _editor(content: bytes, name: str) -> Editor:
    require(len(content) <= MAX_XML, f"{name} has over {MAX_XML:,} bytes. {_CURE}")
    try:
        return Editor(content.decode(xml_charset(content) or "utf-8").removeprefix("\ufeff"), name)
    except (UnicodeError, LookupError):
        raise ZhuyiError(f"{name} is damaged. {_CURE}") from None


def _read_part(content: bytes, name: str, part: str, target: str) -> Document:
    editor = _editor(content, f"{name}, {part}")
    editor.outline.key = part
    root = parse_xml(editor)
    declare_utf_8(editor)
    _read_children(editor, root, editor.outline, root.prefix)
    for language in root.descendants("lang"):
        if language.prefix == root.prefix:
            _set_language(editor, language, target)
    return editor.document()


def _read_children(editor: Editor, element: Element, block: Block, prefix: str) -> None:
    for child in element.elements():
        # Drawings and formulas have elements of the same names, with other prefixes.
        is_block = child.prefix == prefix and child.name in ("p", "tbl", "tr", "tc")
        own = block.add(child.name, child.start, child.end) if is_block else block
        if is_block and child.name == "p":
            read_paragraph(editor, child, own)
        _read_children(editor, child, own, prefix)


def _set_language(editor: Editor, language: Element, target: str) -> None:
    """Or the spelling checker would underline every word. It also chooses the font for Han."""
    is_east_asian = base_language(target) in CHINESE | {"ja", "ko"}
    attribute = language.prefix + ("eastAsia" if is_east_asian else "val")
    if (old := language.attributes.get(attribute)) and not same_language(old, target):
        set_attribute(editor, language, attribute, _with_region(target))


def _with_region(code: str) -> str:
    """Word knows de-DE, and not de."""
    from babel.core import get_global

    code, likely = code.replace("-", "_"), get_global("likely_subtags")
    parts = (
        likely.get(code) or (code if "_" in code else likely.get(base_language(code), code))
    ).split("_")
    return "-".join([parts[0], *parts[1:][-1:]])
