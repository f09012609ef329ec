"""These tables say what each of HTML's elements and attributes is to a translation."""

import re

from zhuyi.documents.editing.flow import READINGS, Role
from zhuyi.documents.editing.tree import COMMENT, Element

VALUE, STATEMENT, STRAY = "#value", "#statement", "#stray"  # a template's tags; a lone end tag

_VOID = "area base br col embed hr img input link meta param source track wbr"
_BLOCKS = """address article aside blockquote body caption center colgroup datalist dd details
    dialog dir div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup
    hr html legend li main menu nav noscript ol optgroup option p section select summary table tbody
    td template tfoot th thead title tr ul"""
VOID, BLOCKS = set(_VOID.split()), set(_BLOCKS.split())
_NAMES = {
    Role.FORMATTING: """abbr b bdi bdo big cite del dfn em font i ins mark q s small span strike
        strong u""",
    Role.KEPT: f"base iframe link meta noembed noframes pre script style textarea xmp {STRAY}",
    Role.BREAK: f"br {STATEMENT}",
    Role.CODE: "code kbd samp tt var",
    Role.VALUE: f"math {VALUE}",
    Role.MARK: f"embed img input rp rt rtc source svg track {COMMENT}",
    Role.HINT: "wbr",
}
_ROLES = dict.fromkeys(BLOCKS, Role.BLOCK)
_ROLES |= {name: role for role, names in _NAMES.items() for name in names.split()}
_SMALL = {"sub": Role.VALUE, "sup": Role.MARK}  # H₂O, or a note's number

# In these fonts a name is drawn as a picture.
_ICON_FONT = re.compile(r"(material|google)[- ](icons|symbols)|^(mat|md|v)-icon ", re.IGNORECASE)
_ICON = re.compile(r"(^|[ _-])(icons?|symbols?) ")
_ICON_NAME = re.compile(r"\s*+[a-z0-9_]++\s*+")
_MARKS = {"pagebreak", "noteref", "doc-pagebreak", "doc-noteref"}  # in a book: a page's number

_ATTRIBUTES = "alt", "title", "placeholder", "aria-label", "aria-description"
_SUMMARIES = {"description", "og:title", "og:description", "twitter:title", "twitter:description"}


def role_of(element: Element) -> Role:
    role = _ROLES.get(element.name, Role.LOOSE)
    if role in (Role.LOOSE, Role.FORMATTING) and element.inside_end == element.end:
        return Role.BLOCK if element.children else Role.MARK  # it has no end tag to move
    if element.name == "meta" and "charset" in element.attributes:
        return Role.MARK  # a translation may gain one, which must not shift the keys after it
    if _is_icon(element) or _is_number_of_page_or_note(element):
        return Role.MARK
    if element.name == "ruby" and element.descendants(*READINGS) and "id" not in element.attributes:
        return Role.RUBY
    if element.name in _SMALL:
        return _SMALL[element.name] if len(element.text()) < 6 else Role.FORMATTING
    return role


def _is_icon(element: Element) -> bool:
    """Tell whether an element's text is an icon's name, as in `<i class="icon">delete</i>`."""
    attributes, name = element.attributes, element.name
    if len(element.children) != 1 or element.elements():
        return False
    names = f"{name} {attributes.get('class', '')} {attributes.get('style', '')} "
    may_be_icon = (name in ("i", "span") or "-" in name) and _ICON.search(names)
    return bool((may_be_icon or _ICON_FONT.search(names)) and _ICON_NAME.fullmatch(element.text()))


def _is_number_of_page_or_note(element: Element) -> bool:
    kinds = f"{element.attributes.get('epub:type', '')} {element.attributes.get('role', '')}"
    return not _MARKS.isdisjoint(kinds.split()) and len(element.text()) < 10


def is_kept(element: Element) -> bool:
    attributes = element.attributes
    classes = attributes.get("class", "").split()
    return attributes.get("translate", "").lower() == "no" or "notranslate" in classes


def translated_attributes(element: Element) -> list[str]:
    name, attributes = element.name, element.attributes
    if name == "meta":
        kind = attributes.get("name") or attributes.get("property", "")
        return ["content"] if kind.lower() in _SUMMARIES else []
    if name in ("link", "style"):  # their title names a set of styles
        return []
    names = [attribute for attribute in _ATTRIBUTES if attribute in attributes]
    if name in ("option", "optgroup", "track"):
        names.append("label")
    # A button that has a name sends its value to a program.
    is_button = attributes.get("type", "").lower() in ("button", "submit", "reset")
    if name == "input" and is_button and "name" not in attributes:
        names.append("value")
    return names
