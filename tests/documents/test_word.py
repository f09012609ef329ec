import io
import re
from collections import Counter
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from lxml import etree
from pretend import backwards, shouting, through, unchanged, unruly, word_file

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


def parts(content):
    with ZipFile(io.BytesIO(content)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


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


def structure(content):
    """By lxml: every element with what it lies in, but for runs, and the styles that text has."""
    found = {}
    for name, part in parts(content).items():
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
            if re.match(r"word/[^/]*\.xml$", name):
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
