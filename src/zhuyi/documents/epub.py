"""An EPUB is an archive of XHTML pages, with a package file that lists and describes them."""

import re

from zhuyi.documents.archive import Archive, resolved
from zhuyi.documents.document import Document, changes_direction
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element, escape, set_attribute
from zhuyi.documents.editing.values import add_attribute, add_text
from zhuyi.documents.html import Page, declare_charset, name_drawn_text
from zhuyi.languages import CHINESE, base_language, is_right_to_left, same_language

_CURE = "Export it again as .epub, without copy protection."
_ENCRYPTION = "META-INF/encryption.xml"
_METADATA = "title", "description", "subject"
_VERTICAL = re.compile(r"writing-mode\s*:\s*(vertical-rl|tb-rl)")


def read_epub(content: bytes, name: str, target: str) -> Document:
    archive, target = Archive(content, name, "EPUB file", _CURE), target.replace("_", "-")
    listed = archive.read("META-INF/container.xml").descendants("rootfile")
    paths = [resolved(each.attributes.get("full-path", ""), "") for each in listed]
    archive.first_of(paths)
    for editor, package in archive.edit(path for path in paths if not path.endswith(".pdf")):
        _read_metadata(editor, package, target)
        files = _files(editor, package)
        _require_readable(archive, pages := files.get("application/xhtml+xml", []))
        for ncx, root in archive.edit(files.get("application/x-dtbncx+xml", [])):
            _read_contents(ncx, root, target)
        for page in (editors := archive.editors([*pages, *files.get("text/html", [])])):
            root = Page(page, target, is_xml=True).read_whole()
            declare_charset(page, root)
        for picture, root in archive.edit(files.get("image/svg+xml", [])):
            name_drawn_text(picture, root)
        turns = changes_direction([unit for page in editors for unit in page.units], target)
        for spine in (
            package.elements("spine") if package.attributes.get("version") != "2.0" else ()
        ):
            _set_progression(archive, editor, spine, files.get("text/css", []), turns, target)
    return archive.document()


def _files(editor: Editor, package: Element) -> dict[str, list[str]]:
    """Map each media type to the paths of the book's files, with its pages in reading order."""
    order = {e.attributes.get("idref"): i for i, e in enumerate(package.descendants("itemref"))}
    items = sorted(package.descendants("item"), key=lambda e: order.get(e.attributes.get("id"), -1))
    files = dict[str, list[str]]()
    for item in items:
        kind, link = item.attributes.get("media-type", ""), item.attributes.get("href", "")
        files.setdefault(kind, []).append(resolved(link, editor.outline.key))
        if kind == "application/smil+xml":
            editor.leave_untranslated(item.start, "it is recorded narration", link)
    return files


def _require_readable(archive: Archive, pages: list[str]) -> None:
    """Refuse a book whose pages are encrypted. Fonts often are, which does no harm."""
    if _ENCRYPTION in archive:
        entries = archive.read(_ENCRYPTION).descendants("CipherReference")
        if {resolved(entry.attributes.get("URI", ""), "") for entry in entries} & {*pages}:
            raise archive.error("is protected against copying")


def _read_metadata(editor: Editor, package: Element, target: str) -> None:
    for element in package.descendants(*_METADATA, "meta", "rights", "reference"):
        if element.name == "reference":
            add_attribute(editor, element, "title")
        elif element.name == "rights":
            editor.leave_untranslated(element.start, "it is a statement of rights", element.text())
        elif element.name != "meta" or "belongs-to-collection" in element.attributes.values():
            add_text(editor, element, element.name, flowing=True)
            _set_language(editor, element, target)
    for language in package.descendants("language")[:1]:  # the others are those of quotations
        if (old := language.text().strip()) and not same_language(old, target):
            editor.splice(language.inside, language.inside_end, escape(target))
    _set_language(editor, package, target)


def _read_contents(editor: Editor, root: Element, target: str) -> None:
    """Add the labels of the table of contents that older readers use."""
    _set_language(editor, root, target)
    for entry in root.descendants(
        "docTitle", "navMap", "pageList", "navList", "navPoint", "navTarget"
    ):
        for label in [entry, *entry.elements("navLabel", "navInfo")]:
            for text in label.elements("text"):
                add_text(editor, text, entry.attributes.get("id", entry.name), flowing=True)


def _set_language(editor: Editor, element: Element, target: str) -> None:
    if not same_language(element.attributes.get("xml:lang") or target, target):
        set_attribute(editor, element, "xml:lang", target)


def _set_progression(
    archive: Archive, editor: Editor, spine: Element, styles: list[str], turns: bool, target: str
) -> None:
    """Have pages turn the target's way. Those of a book in vertical Chinese turn leftwards too."""
    name, right_to_left = "page-progression-direction", is_right_to_left(target)
    may_be_vertical = base_language(target) in CHINESE | {"ja"}
    was_vertical = spine.attributes.get(name) == "rtl" and not may_be_vertical
    if turns or was_vertical:
        set_attribute(editor, spine, name, "rtl" if right_to_left else "ltr")
    for sheet in archive.editors(styles if was_vertical else []):
        for mode in _VERTICAL.finditer(sheet.source):
            sheet.splice(*mode.span(1), "horizontal-tb")
