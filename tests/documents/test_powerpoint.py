"""python-pptx makes the decks, and reads their translations."""

import io
import re

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pretend import backwards, hebrew, parts, shouting, slide_file, through, unchanged, unruly

from zhuyi import ZhuyiError
from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document

PLACE = 0, 0, 9000, 9000


def saved(deck):
    deck.save(content := io.BytesIO())
    return content.getvalue()


def deck_and_slide():
    deck = Presentation()
    for layout in [*deck.slide_layouts][2:]:
        deck.slide_layouts.remove(layout)
    return deck, deck.slides.add_slide(deck.slide_layouts[1])


def translated(deck, model=shouting, target="de"):
    return Presentation(io.BytesIO(through("pptx", saved(deck), model, target)[0]))


def add_run(paragraph, text):
    run = paragraph.add_run()
    run.text = text
    return run


def test_styles_and_links_follow_their_words():
    deck, slide = deck_and_slide()
    paragraph = slide.placeholders[1].text_frame.paragraphs[0]
    add_run(paragraph, "Tea").font.bold = True
    add_run(paragraph, " be")
    add_run(paragraph, "ats ").font._element.set("err", "1")  # where the spelling checker split it
    add_run(paragraph, "milk").hyperlink.address = "https://example.org/"
    runs = translated(deck, backwards).slides[0].placeholders[1].text_frame.paragraphs[0].runs
    assert [(run.text, run.font.bold, run.hyperlink.address) for run in runs[:3]] == [
        ("milk", None, "https://example.org/"),
        (" beats ", None, None),
        ("Tea", True, None),
    ]


def test_notes_tables_groups_charts_and_layouts_are_translated(caplog):
    deck, slide = deck_and_slide()
    slide.notes_slide.notes_text_frame.text = "Say\vhello"
    slide.shapes.add_table(1, 1, *PLACE).table.cell(0, 0).text = "A cell"
    slide.shapes.add_group_shape().shapes.add_textbox(*PLACE).text = "In a group"
    cells = CategoryChartData()
    cells.categories = ["North"]
    cells.add_series("Sales", [3])
    chart = slide.shapes.add_chart(XL_CHART_TYPE.PIE, *PLACE, cells).chart
    chart.chart_title.text_frame.text = "A title"
    slide = translated(deck).slides[0]
    table, group, frame = [*slide.shapes][2:]
    assert slide.notes_slide.notes_text_frame.text == "SAY\vHELLO"
    assert (table.table.cell(0, 0).text, group.shapes[0].text) == ("A CELL", "IN A GROUP")
    [plot], title = frame.chart.plots, frame.chart.chart_title.text_frame.text
    assert (title, plot.categories[0], plot.series[0].name) == ("A TITLE", "NORTH", "SALES")
    assert plot.series[0].values == (3,) and "a chart's own workbook" in caplog.text
    assert slide.slide_layout.placeholders[0].text.isupper()


def test_fields_and_code_stay_and_the_language_is_set(caplog):
    code = '<a:r><a:rPr><a:latin typeface="Consolas"/></a:rPr><a:t>git add</a:t></a:r>'
    body = '<a:p><a:r><a:rPr lang="{}"/><a:t>{} </a:t></a:r><a:fld><a:t>May</a:t></a:fld></a:p>'
    body += f"<a:p>{code}</a:p>"
    output, asked = through("pptx", slide_file(body.format("en-US", "In")))
    assert parts(output) == parts(slide_file(body.format("de-DE", "IN"))) and asked == ["In X1"]
    assert "it is in a font for code" in caplog.text


def test_hebrew_is_set_from_the_right_but_for_code():
    deck, slide = deck_and_slide()
    slide.placeholders[1].text = "tea"
    add_run(slide.placeholders[1].text_frame.add_paragraph(), "make()").font.name = "Consolas"
    slide = translated(deck, hebrew, "he").slides[0]
    assert slide.element.xpath(".//a:pPr/@rtl") == ["1", "0"]
    [level] = slide.slide_layout.slide_master.element.xpath(".//p:bodyStyle/a:lvl1pPr")
    assert (level.get("rtl"), level.get("algn")) == ("1", "r")


def test_a_key_names_its_slide_and_shape_wherever_those_lie():
    deck, slide = deck_and_slide()
    slide.notes_slide.notes_text_frame.text = "Smile"
    slide.shapes.title.text, slide.placeholders[1].text = "Tea", "Cup\nPot"

    def keys():
        units = open_document(saved(deck), format_named("pptx"), "de").units
        assert len({unit.key for unit in units}) == len(units)
        return {unit.source.text: unit.key for unit in units[:4]}

    before = keys()
    assert before["Pot"] == "slide256/shape3/p[1]"
    assert before["Smile"] == "slide256/notesSlide1/shape3/p[0]"
    deck = Presentation(io.BytesIO(saved(deck)))  # one that was saved remembers its parts' names
    slide = deck.slides[0]
    deck.slides.add_slide(slide.slide_layout)
    deck.slides._sldIdLst.append(deck.slides._sldIdLst[0])
    deck.part.rename_slide_parts([entry.rId for entry in deck.slides._sldIdLst])  # as Office does
    assert slide.part.partname == "/ppt/slides/slide2.xml"
    slide.shapes._spTree.append(slide.shapes.title.element)
    assert keys() == before


def shapes_of(content):
    slides = Presentation(io.BytesIO(content)).slides
    return [[(s.shape_id, s.name, s.left, s.has_text_frame) for s in e.shapes] for e in slides]


def test_real_files_keep_their_shapes(data):
    paths = sorted((data / "formats/pptx").glob("*.pptx"))
    assert len(paths) > 5
    for path in paths:
        content = path.read_bytes()
        assert parts(through("pptx", content, unchanged, "en")[0]) == parts(content), path
        assert shapes_of(through("pptx", content, unruly(0))[0]) == shapes_of(content), path
        for name, part in parts(through("pptx", content)[0]).items():
            text = " ".join(re.findall("<a:t>([^<]*)</a:t></a:r>", part.decode("latin-1")))
            assert not re.search("[a-z]{3}", re.sub(r"\S+\.\w+", "", text)), (path, name)


def test_another_kind_of_file_is_refused_with_a_cure():
    with pytest.raises(ZhuyiError, match=r"in is a zip archive, but no Excel file\. Open it"):
        through("xlsx", slide_file(""))
    with pytest.raises(ZhuyiError, match=r"no whole PowerPoint file .* without a password"):
        through("pptx", b"\xd0\xcf\x11\xe0 is how an encrypted one begins")
