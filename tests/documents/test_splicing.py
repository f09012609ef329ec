"""A document replaces, inserts and removes its units, and leaves all other bytes."""

import io
import json
from itertools import combinations
from zipfile import ZipFile

import pytest
from pretend import word_file

from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.text.coded import CodedText

PAGE = "# Tea\n\nBoil *it*.\n\n[a]: b\n\n- One\n- Two\n\n> Quote\n>\n> More\n"


def opened(format, content):
    document = open_document(content, format_named(format), "de")
    return document, {unit.source.prose().split()[0]: unit for unit in document.units}


def test_a_key_is_the_units_place_in_the_outline():
    assert [unit.key for unit in opened("markdown", PAGE)[0].units] == [
        "Heading[0]",
        "Paragraph[1]",
        "List[2]/Item[0]",
        "List[2]/Item[1]",
        "BlockQuote[3]/Paragraph[0]",
        "BlockQuote[3]/Paragraph[1]",
    ]
    keys = [unit.key for unit in opened("html", "<ul><li>A<li><img alt=B><img alt=C>")[0].units]
    assert keys == ["ul[0]/li[0]", "img/@alt", "img/@alt#2"]


@pytest.mark.parametrize(
    ("word", "gone"),
    [
        ("Tea", "# Tea\n\n"),
        ("Boil", "Boil *it*.\n\n"),
        ("One", "- One\n"),
        ("Two", "- Two\n"),
        ("Quote", "> Quote\n>\n"),
        ("More", ">\n> More\n"),
    ],
)
def test_a_unit_is_removed_with_its_separator(word, gone):
    document, units = opened("markdown", PAGE)
    units[word].block.remove()
    assert document.write() == PAGE.replace(gone, "")


def test_a_link_definition_beside_a_removed_block_stays():
    document, units = opened("markdown", PAGE)
    units["One"].block.parent.remove()
    assert document.write() == PAGE.replace("- One\n- Two\n\n", "")


@pytest.mark.parametrize(
    ("format", "source", "target", "expected"),
    [
        (
            "markdown",
            "## New {#a}\n",
            "Alt\r\n\r\nEnde\r\n",
            "Alt\r\n\r\n## Neu {#a}\r\n\r\nEnde\r\n",
        ),
        ("markdown", "- New\n", "> - Alt\n> - Ende", "> - Alt\n> - Neu\n> - Ende"),
        (
            "html",
            "<li>New</li>",
            "<ul>\n <li>Alt</li>\n</ul>",
            "<ul>\n <li>Alt</li>\n <li>Neu</li>\n</ul>",
        ),
        ("text", "New", "Alt\nEnde", "Alt\nNeu\nEnde"),
    ],
)
def test_a_unit_translated_in_one_document_is_inserted_into_another(
    format, source, target, expected
):
    (original, new), (document, old) = opened(format, source), opened(format, target)
    new["New"].replace(CodedText("Neu"))
    original.write()
    old["Alt"].block.insert(new["New"].block.written())
    assert document.write() == expected


def test_all_three_edits_work_together_and_at_any_depth():
    document, units = opened("markdown", PAGE)
    units["Tea"].block.insert("Intro", before=True)
    units["Tea"].block.remove()
    units["Two"].replace(CodedText("Zwei"))
    units["Two"].block.insert("- Drei")
    units["Boil"].replace(units["Boil"].source._replace(text="Koche \ufdd1es\ufdd2."))
    expected = "Intro\n\nKoche *es*.\n\n[a]: b\n\n- One\n- Zwei\n- Drei\n\n> Quote\n>\n> More\n"
    assert document.write() == document.write() == expected


def test_a_word_file_gains_and_loses_paragraphs():
    paragraph = "<w:p><w:r><w:t>{}</w:t></w:r></w:p>".format
    document, units = opened("docx", word_file(paragraph("Tea") + paragraph("Cup")))
    units["Tea"].block.remove()
    units["Cup"].block.insert(paragraph("Pot"))
    xml = ZipFile(io.BytesIO(document.write())).read("word/document.xml").decode()
    assert f"<w:body>{paragraph('Cup')}{paragraph('Pot')}</w:body>" in xml


MENU = """{
 "menu": {
  "save": "Save",
  "size": 2,
  "tips": ["Drag", "Drop"]
 },
 "q": "Quit"
}"""


def test_the_key_of_a_programs_string_is_its_path():
    keys = [unit.key for unit in opened("json", MENU)[0].units]
    assert keys == ["menu/save", "menu/tips/0", "menu/tips/1", "q"]


def test_json_stays_valid_whichever_members_go():
    words = ["Save", "Drag", "Drop", "Quit"]
    for gone in (chosen for count in range(5) for chosen in combinations(words, count)):
        document, units = opened("json", MENU)
        for word in gone:
            units[word].block.remove()
        text = json.dumps(json.loads(document.write()))
        assert [word for word in words if word not in text] == [*gone]


def test_json_gains_members_at_any_depth():
    document, units = opened("json", MENU)
    units["Save"].block.insert('"new": "New"', before=True)
    units["Drop"].block.insert('"Pin"')
    units["Quit"].block.insert('"help": {"about": "About"}')
    units["Quit"].block.remove()
    expected = MENU.replace('"save"', '"new": "New",\n  "save"').replace('p"]', 'p", "Pin"]')
    assert document.write() == expected.replace('"q": "Quit"', '"help": {"about": "About"}')
