import io
import re
from collections import Counter
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from lxml import etree
from pretend import backwards, hebrew, parts, shouting, through, unchanged, unruly, word_file

from zhuyi import Translator, ZhuyiError
from zhuyi.documents import archive

BOLD = "<w:b/>"


def run(text, style=""):
    content = text if text.startswith("<") else f'<w:t xml:space="preserve">{text}</w:t>'
    return f"<w:r>{style and f'<w:rPr>{style}</w:rPr>'}{content}</w:r>"


def field(instruction, result):
    begin, separate, end = (
        run(f'<w:fldChar w:fldCharType="{t}"/>') for t in ("begin", "separate", "end")
    )
    return begin + run(f"<w:instrText>{instruction}</w:instrText>") + separate + run(result) + end


def paragraph(xml, model=shouting, target="de"):
    output, asked = through("docx", word_file(f"<w:p>{xml}</w:p>"), model, target)
    return re.findall("<w:p>(.*)</w:p>", parts(output)["word/document.xml"].decode())[0], asked


def test_runs_that_word_split_are_one_sentence():
    mark = '<w:bookmarkStart w:id="0"/><w:bookmarkEnd w:id="0"/>'
    xml = run("Sa") + "<w:proofErr/>" + run("ve t", "<w:noProof/>") + mark + run("he ")
    xml += run("f") + run("i", BOLD) + run("le ", BOLD) + run("&amp; go.")
    output = run("SAVE THE") + mark + run(" ") + run("FILE", BOLD) + run(" &amp; GO.")
    assert paragraph(xml) == (output, ["Save the X1 X2 B1 file E1 & go."])


def test_styles_and_links_follow_their_words():
    link = f'<w:hyperlink w:anchor="a">{run("milk", "<w:u/>")}</w:hyperlink>'
    output = paragraph(run("Tea", BOLD) + run(" beats ") + link + run("."), backwards)[0]
    assert output == link + run(" beats ") + run("Tea", BOLD) + run(".")


def test_fields_notes_and_deletions_stay():
    page, note = field(" PAGEREF a ", "four"), run('<w:footnoteReference w:id="1"/>', "<w:i/>")
    gone, tab = f"<w:del>{run('<w:delText>old</w:delText>')}</w:del>", run("<w:tab/>")
    link, new_link = (field('HYPERLINK "a"', text) for text in ("the site", "THE SITE"))
    xml = run("See page ") + page + run(" or ") + link + run(" now") + note + run(".") + tab + gone
    output = run("SEE PAGE ") + page + run(" OR ") + new_link + run(" NOW") + note + run(".")
    assert paragraph(xml) == (output + tab + gone, ["See page X1 or B1 the site E1 now X2."])


def test_a_text_box_is_translated_inside_its_paragraph():
    box = "<w:pict><w:txbxContent><w:p>{}</w:p></w:txbxContent></w:pict>"
    output, asked = paragraph(run("Look") + run(box.format(run("Boxed"))))
    assert (output, asked) == (run("LOOK") + run(box.format(run("BOXED"))), ["Look", "Boxed"])


def test_code_stays_and_the_language_is_set():
    code, language = run("git add", '<w:rFonts w:ascii="Consolas"/>'), '<w:lang w:val="{}"/>'
    output = paragraph(run("Run ", language.format("en-GB")) + code)[0]
    assert output == run("RUN ", language.format("de-DE")) + code


def test_text_for_newer_and_older_programs_is_translated_in_both():
    versions = '<mc:AlternateContent><mc:Choice Requires="a">{}</mc:Choice><mc:Fallback>{}'
    versions += "</mc:Fallback></mc:AlternateContent>"
    output, asked = paragraph(run("Use ") + versions.format(run("new tea"), run("old tea")))
    assert output == run("USE ") + versions.format(run("NEW TEA"), run("OLD TEA"))
    assert asked == ["Use B1 new tea E1", "old tea"]
    within = run(versions.format("<w:t>Tea</w:t>", "<w:t>Cup</w:t>"))
    assert paragraph(within)[0] == within.replace("Tea", "TEA").replace("Cup", "CUP")


def test_a_word_with_a_reading_is_part_of_its_sentence():
    ruby = f"<w:ruby><w:rt>{run('xǐ')}</w:rt><w:rubyBase>{run('喜')}</w:rubyBase></w:ruby>"
    assert paragraph(run("我") + run(ruby) + run("欢"), lambda _: "Gut") == (run("Gut"), ["我喜欢"])


def test_alt_text_and_watermarks_are_translated_and_an_embedded_file_is_named(caplog):
    xml = run('<w:drawing><wp:docPr name="a" descr="{}"/></w:drawing>')
    xml += run('<w:pict><v:textpath string="{}"/><o:OLEObject/></w:pict>')
    assert paragraph(xml.format("A &quot;cup", "Draft"))[0] == xml.format("A &quot;CUP", "DRAFT")
    assert "it is an embedded file" in caplog.text


@pytest.mark.parametrize("old", ["", ' w:eastAsia="ja-JP"'])
@pytest.mark.parametrize(("target", "font"), [("zh-CN", "SimSun"), ("zh-TW", "PMingLiU")])
def test_chinese_gets_no_japanese_font(old, target, font):
    settings = f'<w:settings><w:themeFontLang w:val="en-US"{old}/></w:settings>'
    styles = f'<w:styles><w:rFonts w:eastAsia="ＭＳ 明朝"/><w:lang w:val="en-US"{old}/></w:styles>'
    content = word_file("", settings=settings, styles=styles)
    output = parts(through("docx", content, target=target)[0])
    for name in "settings", "styles":
        assert output[f"word/{name}.xml"].decode().count(f'w:eastAsia="{target}"') == 1
    assert f'w:eastAsia="{font}"' in output["word/styles.xml"].decode()


def test_hebrew_runs_right_to_left_and_english_turns_back():
    style = '<w:pStyle w:val="a"/>{}<w:jc w:val="left"/>'
    body = f"<w:p><w:pPr>{style.format('')}</w:pPr>{run('ab X ab', BOLD + '<w:lang/>')}</w:p>"
    body += f"<w:tbl><w:tblPr/><w:tr><w:tc><w:p>{run('ab')}</w:p></w:tc></w:tr></w:tbl>"
    body += "<w:sectPr><w:cols/><w:docGrid/></w:sectPr>"
    content = through("docx", word_file(body), hebrew, "he")[0]
    xml, bold = parts(content)["word/document.xml"].decode(), f'{BOLD}<w:bCs w:val="1"/><w:rtl/>'
    words = [run("אב ", bold + "<w:lang/>"), run("X", BOLD + "<w:lang/>")]
    assert f"{style.format('<w:bidi/>')}</w:pPr>{''.join(words)}" in xml
    assert f"<w:p><w:pPr><w:bidi/></w:pPr>{run('אב', '<w:rtl/>')}</w:p>" in xml
    assert "<w:tblPr><w:bidiVisual/></w:tblPr>" in xml and "<w:cols/><w:bidi/><w:docGrid/>" in xml
    back = parts(through("docx", content, lambda _: "Tea", "en")[0])["word/document.xml"]
    assert back.count(b">Tea<") == 2 and not re.search(b"bidi|rtl", back)


def structure(content):
    """By lxml: every element with what it lies in, but for runs, and the styles that text has."""
    found = {}
    for name, part in parts(content).items():
        if re.match(r"word/(settings|(charts|diagrams)/\w+)\.xml$|docProps/core", name):
            found[name] = [element.tag for element in etree.fromstring(part).iter()]
            continue
        if not re.match(r"word/(document|foot|end|header|comments|styles)\w*\.xml$", name):
            found[name] = part
            continue
        root, elements = etree.fromstring(part), Counter()
        looks = {
            frozenset(etree.QName(e).localname for e in t.getparent().iterfind("{*}rPr/*"))
            - {"lang"}
            for t in root.iter("{*}t")
            if re.search(r"\w", t.text or "")
        }
        etree.strip_elements(root, "{*}t", "{*}rPr", "{*}proofErr", "{*}lastRenderedPageBreak")
        etree.strip_tags(root, "{*}r")
        for element in root.iter():
            path = tuple(each.tag for each in element.iterancestors())
            elements[path, element.tag, str(element.attrib), (element.text or "").strip()] += 1
        found[name] = elements, looks
    return found


def test_real_files_keep_their_structure(data, tmp_path):
    paths, real = sorted((data / "formats/docx").glob("*.docx")), Translator("en-zh")
    assert len(paths) > 10
    for path in paths:
        content = path.read_bytes()
        assert parts(through("docx", content, unchanged, "en")[0]) == parts(content), path
        real.translate_file(path, tmp_path / "out.docx", beam=1)
        assert structure((tmp_path / "out.docx").read_bytes()) == structure(content), path
        loud = through("docx", content)[0]
        assert structure(loud) == structure(content), path
        assert structure(through("docx", content, unruly(0))[0]) == structure(content), path
        for name, part in parts(loud).items():
            if re.match(r"word/.*\.xml$", name):
                text = "".join(t.text or "" for t in etree.fromstring(part).iter("{*}t"))
                assert not re.search("[a-z]{3}", re.sub(r"\S+\.\w+", "", text)), (path, text)


def test_what_is_no_word_file_or_is_too_large_is_refused(monkeypatch):
    with pytest.raises(ZhuyiError, match="in is no whole Word file"):
        through("docx", word_file("")[:-30])
    content = io.BytesIO(word_file(""))
    with ZipFile(content, "a", ZIP_DEFLATED) as packed:
        packed.writestr("word/media/a.bmp", bytes(20_000))
    monkeypatch.setattr(archive, "MAX_UNPACKED", 10_000)
    with pytest.raises(ZhuyiError, match="unpacks to over 10,000 bytes"):
        through("docx", content.getvalue())
