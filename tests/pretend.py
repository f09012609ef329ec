"""Models that are functions of text, for tests of documents. The real pipeline runs around them."""

import io
import random
import re
from zipfile import ZipFile

from support import Scripted

from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.jobs.contents import translate_documents
from zhuyi.text.markup import find_codes
from zhuyi.translation.results import Translation
from zhuyi.translation.review import reviewing

SYNTAX = [*"<>&\"'*_`[]|#\\~!-=$", "</p>", "&lt;", "]]>", "-->", "1.", "{{", "}}", "门", "（", "。"]


def unchanged(texts):
    coded = (find_codes(text) if isinstance(text, str) else text for text in texts)
    return (Translation.given(text.written(), text) for text in coded)


def shouting(text):
    """It changes every word, and keeps the stand-ins where they are."""
    return text.upper() if text != text.upper() else f"{text} TOO"


def hebrew(text):
    """It writes each small letter as a Hebrew one, so capitals stay Latin."""
    return re.sub("[a-z]", lambda letter: chr(ord(letter[0]) - 97 + 0x5D0), text)


def backwards(text):
    """Pairs change places and stay whole, if none lies inside another."""
    return " ".join(reversed(re.findall(r"B\d.*?E\d|X\d|[^\s.]+", text))) + "."


def unruly(seed):
    """It shuffles words and writes every format's syntax."""
    dice = random.Random(seed)

    def model(text):
        words = backwards(text).split() if dice.random() < 0.5 else shouting(text).split()
        for _ in range(dice.choice([0, 1, 3])):
            words.insert(dice.randint(0, len(words)), dice.choice(SYNTAX))
        return dice.choice([" ", " ", ""]).join(words)

    return model


def through(format, content, model=shouting, target="de", **options):
    """The translated content, and the sentences that the model was asked about."""
    scripted, kind = (
        Scripted(model, target),
        format_named(format) if isinstance(format, str) else format,
    )
    translate = unchanged if model is unchanged else scripted.stream
    [done] = translate_documents([open_document(content, kind, target, "in", **options)], translate)
    with reviewing() as review:  # so that `caplog` has the warnings
        for unit, translation in done.translations:
            review.note("in", unit.line, translation)
    return done.content, scripted.asked


def archive_of(files):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def parts(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def slide_file(body):
    """The least that Zhuyi takes for a presentation."""
    override = '<Override PartName="/s.xml" ContentType="presentationml.slide+xml"/>'
    types, slide = f"<Types>{override}</Types>", f"<p:sld>{body}</p:sld>"
    return archive_of(
        {"[Content_Types].xml": types, "ppt/presentation.xml": "<p/>", "s.xml": slide}
    )


def sheet_file(rows, after=""):
    """The least that Zhuyi takes for a workbook."""
    return archive_of(
        {
            "[Content_Types].xml": "<Types/>",
            "xl/workbook.xml": '<workbook><sheet name="Sheet1" r:id="a"/></workbook>',
            "xl/_rels/workbook.xml.rels": '<R><Relationship Id="a" Target="s.xml"/></R>',
            "xl/s.xml": f"<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>",
        }
    )


def book_file(body, spine="", files=None):
    """A book of one chapter, with any more `files` by their paths."""
    package = f"""<package version="3.0"><metadata><dc:language>en</dc:language></metadata>
        <manifest><item id="a" href="%E4%B8%80.xhtml" media-type="application/xhtml+xml"/>
        <item href="a.css" media-type="text/css"/><item href="a.svg" media-type="image/svg+xml"/>
        </manifest><spine{spine}><itemref idref="a"/></spine></package>"""
    container = '<container><rootfile full-path="b/a.opf"/></container>'
    page = f'<html xml:lang="en" lang="en"><body>{body}</body></html>'
    own = {"META-INF/container.xml": container, "b/a.opf": package, "b/一.xhtml": page}
    return archive_of({"mimetype": "application/epub+zip"} | own | (files or {}))


def word_file(body, **others):
    """The least that Word's format allows."""
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    xml = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="wordprocessingml.{name}+xml"/>'
        for name in others
    )
    files = {f"word/{name}.xml": text for name, text in {"document": xml, **others}.items()}
    return archive_of({"[Content_Types].xml": f"<Types>{types}</Types>"} | files)


def chinese(text):
    """Each word becomes two Han characters of its own, and the stand-ins stay."""
    text = re.sub(r"(?![BEX]\d)[A-Za-z]+", lambda m: chr(0x4E00 + sum(m[0].encode())) * 2, text)
    return text.replace(", ", "，").replace(".", "。")


def assert_only_the_marked_text_changes(format, page):
    """What stands «so» in the page is translated, but for `code`. Line ends make no difference."""

    def shout(found):
        return "`".join(p if i % 2 else p.upper() for i, p in enumerate(found[1].split("`")))

    source, expected = re.sub("[«»]", "", page), re.sub("«(.*?)»", shout, page, flags=re.DOTALL)
    assert through(format, source)[0] == expected
    assert through(format, source, unchanged)[0] == source
    source, expected = (f"\n{text}".replace("\n", "\r\n") + "\n" for text in (source, expected))
    assert through(format, source)[0] == expected
