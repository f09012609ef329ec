import io
import re
from zipfile import ZIP_STORED, ZipFile

import pytest
from lxml import etree
from pretend import book_file, hebrew, parts, through, unchanged

from zhuyi import ZhuyiError
from zhuyi.documents import archive
from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document

PAGE = "b/一.xhtml"


def test_the_numbers_of_pages_and_notes_are_no_words_of_a_sentence():
    page, note = '<span epub:type="pagebreak">iv</span>', '<a role="doc-noteref">1</a>'
    output, asked = through("epub", book_file(f"<p>A long {page} road{note} ends.</p>"))
    assert asked == ["A long X1 road X2 ends."]
    assert f"A LONG {page} ROAD{note} ENDS." in parts(output)[PAGE].decode()


def test_a_chapter_stays_xml_whatever_the_model_writes():
    output = through("epub", book_file('<p title="Tea">Tea<a id="b"/></p>'), lambda _: "a\xa0< b")[
        0
    ]
    page = etree.fromstring(parts(output)[PAGE])
    assert (page.get("lang"), page[0][0].text, page[0][0].get("title")) == ("de", *["a\xa0< b"] * 2)


def test_pages_turn_the_way_of_the_target():
    files = parts(through("epub", book_file("<p>tea</p>"), hebrew, "he")[0])
    assert b'page-progression-direction="rtl"' in files["b/a.opf"] and b'dir="rtl"' in files[PAGE]
    style = {"b/a.css": "html { -epub-writing-mode: vertical-rl }"}
    vertical = book_file("<p>茶</p>", ' page-progression-direction="rtl"', style)
    for target, direction, mode in (
        ("en", b'"ltr"', b"horizontal-tb"),
        ("ja", b'"rtl"', b"vertical"),
    ):
        files = parts(through("epub", vertical, target=target)[0])
        assert direction in files["b/a.opf"] and mode in files["b/a.css"]


def test_words_in_a_picture_are_named(caplog):
    through("epub", book_file("<p>Tea</p>", files={"b/a.svg": "<svg><text>Cup</text></svg>"}))
    assert "SVG picture" in caplog.text


def test_a_name_in_utf_8_is_found_without_the_flag_that_says_so():
    content = re.sub(rb"(?s)(PK\x03\x04...|PK\x01\x02.....)\x08", b"\\1\0", book_file("<p>Tea</p>"))
    assert PAGE not in parts(content) and b"TEA" in parts(through("epub", content)[0])[PAGE]


def test_a_protected_or_an_overlong_book_is_refused(monkeypatch):
    def encrypted(path):
        listing = f'<encryption><CipherReference URI="{path}"/></encryption>'
        return book_file("<p>Tea</p>", files={"META-INF/encryption.xml": listing})

    assert through("epub", encrypted("b/font.otf"))[1] == ["Tea"]
    with pytest.raises(ZhuyiError, match="in is protected against copying"):
        through("epub", encrypted(PAGE))
    monkeypatch.setattr(archive, "MAX_XML", 2000)
    with pytest.raises(ZhuyiError, match="over 2,000 bytes of text and markup"):
        through("epub", book_file("<p>Tea</p>" * 200))


def test_a_real_book_keeps_its_ids_and_links(data):
    def addresses(part):
        found = etree.fromstring(part).xpath("//@id | //@href | //@src | //@idref")
        return sorted(found)

    content = (data / "formats/epub/childrens-literature.epub").read_bytes()
    old = parts(content)
    assert parts(through("epub", content, unchanged, "en")[0]) == old
    document = open_document(content, format_named("epub"), "de")
    assert len({unit.key for unit in document.units}) == len(document.units)
    for unit in document.units:
        unit.replace(unit.source._replace(text=f"<&]]> {unit.source.text.upper()}"))
    output = document.write()
    first, new = ZipFile(io.BytesIO(output)).infolist()[0], parts(output)
    assert (first.filename, first.compress_type) == ("mimetype", ZIP_STORED)
    for name in old:
        if name.endswith((".xhtml", ".ncx", ".opf")):
            assert new[name] != old[name] and addresses(new[name]) == addresses(old[name]), name
    package = new["EPUB/package.opf"]
    assert b">de</dc:language>" in package and b"Children's Literature" not in package
    assert b">Charles Madison Curry<" in package and b"25545</dc:identifier>" in package
