"""Word must be told the target's language and direction, by which it picks fonts and lays out."""

import re

from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.editing.tree import Element, add_child, escape, set_attribute
from zhuyi.documents.office.package import with_region
from zhuyi.documents.office.runs import Style, Xml, run_xml
from zhuyi.documents.word.items import CODE_STYLE, value
from zhuyi.languages import CHINESE, base_language, is_right_to_left, same_language

_JAPANESE_OR_KOREAN = re.compile(r"Mincho|MS P?Gothic|ＭＳ|Meiryo|Yu Goth|メイリオ|游|Malgun|맑은")
_LATIN = re.compile("([A-Za-z\xc0-\u024f](?:[ -\u024f]*[0-9A-Za-z\xc0-\u024f])?)")
# Word refuses properties that are out of order. Here is each one that says right to left, by its
# parent, with all that must come before it.
_FLAGS = {
    "p": (
        "bidi",
        """pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers
        pBdr shd tabs suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE
        autoSpaceDN""",
    ),
    "tbl": ("bidiVisual", "tblStyle tblpPr tblOverlap"),
    "sect": (
        "bidi",
        """headerReference footerReference footnotePr endnotePr type pgSz pgMar paperSrc pgBorders
        lnNumType pgNumType cols formProt vAlign noEndnote titlePg textDirection""",
    ),
}
_AFTER_RTL = {"cs", "em", "lang", "eastAsianLayout", "specVanish", "oMath", "rPrChange"}


def set_language(editor: Editor, root: Element, target: str) -> None:
    """Set the language by which Word checks spelling and chooses a font for Han."""
    base, prefix = base_language(target), root.prefix
    slot = "bidi" if is_right_to_left(target) else "val"
    slot = "eastAsia" if base in CHINESE | {"ja", "ko"} else slot
    has_defaults = root.name in ("styles", "settings")
    for element in root.descendants("lang", "themeFontLang"):
        old = element.attributes.get(prefix + slot)
        is_wrong = not same_language(old, target) if old else has_defaults and slot != "val"
        if element.prefix == prefix and is_wrong:
            set_attribute(editor, element, prefix + slot, with_region(target))
    for fonts in root.descendants("rFonts") if has_defaults and base in CHINESE else ():
        if _JAPANESE_OR_KOREAN.search(fonts.attributes.get(prefix + slot, "")):
            font = "SimSun" if same_language(target, "zh-Hans") else "PMingLiU"
            set_attribute(editor, fonts, prefix + slot, font)


def turn(editor: Editor, root: Element, right_to_left: bool) -> None:
    """Reverse the direction of a part's paragraphs, tables and sections."""
    prefix = root.prefix
    if not right_to_left:
        in_styles = ["rtl"] if root.name == "styles" else []  # `write_run` sees to the others
        for each in root.descendants("bidi", "bidiVisual", *in_styles):
            editor.splice(each.start, each.end, "")
        return
    for element in root.descendants("p", "tbl", "sectPr"):
        name = element.name.removesuffix("Pr")
        properties = element if name == "sect" else element.find(f"{name}Pr")
        flag, before = _FLAGS[name]
        if element.prefix != prefix or CODE_STYLE.fullmatch(value(properties, "pStyle")):
            continue
        if properties is None:
            add_child(editor, element, f"<{prefix}{name}Pr><{prefix}{flag}/></{prefix}{name}Pr>")
        elif old := properties.find(flag):
            editor.splice(old.start, old.end, f"<{prefix}{flag}/>")
        else:
            add_child(editor, properties, f"<{prefix}{flag}/>", after=before.split())


def write_run(prefix: str, right_to_left: bool, style: Style, text: str) -> Xml:
    """Return the runs for some text. In a right-to-left one, Latin words need their own."""
    xml: Xml = ()
    for i, stretch in enumerate(_LATIN.split(text) if right_to_left else [text]):
        content = f'<{prefix}t xml:space="preserve">{escape(stretch)}</{prefix}t>'
        is_rtl = right_to_left and i % 2 == 0
        if stretch and (is_rtl or (style.element and style.element.find("rtl"))):
            properties = _directed(prefix, style.element, is_rtl)
            xml += f"<{prefix}r><{prefix}rPr>", *properties, f"</{prefix}rPr>{content}</{prefix}r>"
        elif stretch:
            xml += run_xml(prefix, style, content)
    return xml


def _directed(prefix: str, properties: Element | None, right_to_left: bool) -> Xml:
    """Return a run's properties for a direction. Each has its own bold, italics and size."""
    children = properties.elements() if properties else []
    names, xml = {child.name for child in children}, list[str | tuple[int, int]]()
    flag = [f"<{prefix}rtl/>"] if right_to_left else []
    for child in children:
        if child.name in _AFTER_RTL or child.prefix != prefix:
            xml, flag = [*xml, *flag], []
        xml += [] if child.name == "rtl" else [(child.start, child.end)]
        if right_to_left and child.name in ("b", "i", "sz") and f"{child.name}Cs" not in names:
            size = escape(child.attributes.get(f"{prefix}val", "1")).replace('"', "")
            xml.append(f'<{prefix}{child.name}Cs {prefix}val="{size}"/>')
    return *xml, *flag
