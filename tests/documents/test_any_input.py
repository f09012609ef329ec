"""Whatever a file holds, a reader gives a result or a message. benchmarks/documents.py times it."""

import random
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pretend import book_file, sheet_file, slide_file, through, unchanged, word_file

from zhuyi import ZhuyiError
from zhuyi.documents.document import MAX_DEPTH
from zhuyi.documents.formats import XML, format_named
from zhuyi.documents.opening import open_document

COMMON = [
    "Tea",
    "a cup",
    " ",
    "\n",
    "\n\n",
    "\r",
    ".",
    "门",
    "\ufdd0",
    "\\",
    '"',
    "{{",
    "}}",
    "&",
    "%s",
]
TIMES = "\n00:00:01,000 --> 00:00:02,000\n"
CUES = [
    TIMES,
    "\n\n1" + TIMES,
    "- ",
    "<i>",
    "</i>",
    "\\N",
    "<00:01.500>",
    "♪",
    ",",
    "{\\i1}",
    "NOTE",
]
FIELD = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'
# For each format: what stands around the pieces, and pieces of its syntax.
SYNTAX = {
    "srt": (TIMES + "{}", CUES),
    "vtt": (f"WEBVTT\n{TIMES}{{}}", CUES),
    "po": (
        'msgid "Go"\nmsgstr ""\n{}',
        [
            *['\nmsgid "Tea"\nmsgstr ""\n'] * 20,
            '\nmsgid "Tea"',
            '\nmsgstr ""',
            '\nmsgid ""',
            '\nmsgstr[1] ""',
            '\nmsgid_plural "a"',
            '\n"\\777"',
            '\n"\\xe9"',
            "\n#~ ",
            "\n#, fuzzy",
            '\nmsgctxt "a"',
        ],
    ),
    "json": ('["{}"]', ['", "', '", {"a": "b"}, "', "\\n", "\\ud800", "[", "{n, select, a {"]),
    "yaml": (
        "en:\n  a: Go {}",
        ["\n  b: ", "\n  c:\n  - ", "\n  d: >\n   ", "\n  e_one: a\n  e_other: b %s", *"'#&*[|"],
    ),
    "android": (
        "<resources><string name='a'>{}</string></resources>",
        [
            "<b>a</b>",
            "<x:g>%d</x:g>",
            "</string><string name='b'>",
            "</string><plurals name='c'><item quantity='other'>%d cups</item></plurals><string>",
            "<![CDATA[<i>]]>",
            "\\ud83d",
            "<!--a-->",
            "@",
        ],
    ),
    "html": (
        "{}",
        [
            "<b>",
            "</b>",
            "<p>",
            "<a title='",
            "'>",
            "<!--",
            "-->",
            "<![",
            "<",
            "</",
            "<br>",
            "<title>",
            "<html>",
            "&#",
            "<i translate=no>",
            "<u translate>",
            "<option>",
            "<img>",
            "{% a %}",
        ],
    ),
    "markdown": (
        "{}",
        [
            *"*_`[]()<>#|-:$!~\t",
            "](u)",
            "![",
            "[]",
            "\n[Tea]: u\n",
            "\n|-|\n",
            "<b>",
            "</b>",
            "<code>",
            "</code>",
            "\n> ",
            "---\ntitle: ",
            "\n---\n",
            "  \n",
            *['\n!!! a "', "\n    ", "\n:::a ", "\n: ", "\n# ", "\\(", "\\)", "==", "{ .a }"],
            "{% a %}",
        ],
    ),
    "mdx": (
        "{}",
        [
            *["<A>", "</A>", "<>", "</>", "<b title='", "' />", "<A b={", "{", "}", "{/* a */}"],
            *[
                "\n    ",
                "\n- ",
                "\n1.\t",
                "\n> ",
                "\n```",
                "`",
                "\nimport ",
                "\n:::a[",
                "]",
                "\n# ",
            ],
        ],
    ),
    "notebook": (
        '{{"cells": [{{"cell_type": "markdown", "source": ["{}"]}}]}}',
        [
            '", "',
            "Tea",
            "\\n",
            "\\n# ",
            "$",
            "\\ud800",
            '"]}, {"cell_type": "markdown", "source": ["',
        ],
    ),
    "xliff": (
        "<xliff><trans-unit><source>{}</source></trans-unit></xliff>",
        [
            "<g>a</g>",
            "<bx id='1'/>",
            "<ex id='1'/>",
            "<bx id='2'/>",
            "<ex id='2'/>",
            "<!--a-->",
            "<mrk mtype='seg'>a</mrk>",
            "<mrk mtype='seg'/>",
            "<![CDATA[<]]>",
        ],
    ),
    "xml": ("{}", ["<a>", "</a>", "<a>b</a>", "<b/>", "<?a?>", "<![CDATA[]]>", "&lt;"]),
    "pptx": (
        "<a:p>{}</a:p>",
        [
            "<a:r><a:t>Tea </a:t></a:r>",
            '<a:r><a:rPr b="1" baseline="9"/><a:t>cup</a:t></a:r>',
            "<a:br/>",
            "<a:r/>",
            '<p:sp><p:nv><p:cNvPr descr="Tea"/></p:nv></p:sp>',
        ],
    ),
    "xlsx": (
        '<row><c t="inlineStr"><is><t>Tea</t></is></c><c><f>{}</f></c></row>',
        [
            *"()[]{},:!'=$#",
            *["B2", "C:C", "Sheet1!", "SUM(", "OFFSET(", "T[[a]]", "ZZZ9999999"],
            '</f></c></row><row r="x"><c t="s"><v>-1</v></c><c r="A0"><f t="shared" ref="B9:A1">',
            '</f></c><c t="inlineStr"><is><r><t>_xD800_ a\nb</t></r><r/></is></c><c><f>',
        ],
    ),
    "epub": ("{}", ["<p>", "</p>", "<a/>", "<![CDATA[", "]]>", "<ruby>", "<rt>", "</ruby>"]),
    "docx": (
        "<w:p>{}</w:p>",
        [
            "<w:r><w:t>Tea </w:t></w:r>",
            "<w:r><w:rPr><w:b/></w:rPr><w:t>cup</w:t><w:tab/></w:r>",
            *map(FIELD.format, ["begin", "separate", "end"]),
            "<w:r><w:instrText>HYPERLINK</w:instrText></w:r>",
            "<w:ins><w:r><w:t>a</w:t></w:r></w:ins>",
            "<w:sdt/>",
            "<w:bookmarkEnd/>",
        ],
    ),
}


def file_of(name, text):
    text = SYNTAX[name][0].format(text)
    packers = {"docx": word_file, "pptx": slide_file, "xlsx": sheet_file, "epub": book_file}
    return packers.get(name, str.encode)(text)


def format_for(name):
    return XML if name == "xml" else format_named(name)


@pytest.mark.parametrize("name", SYNTAX)
def test_any_mixture_of_its_syntax_gives_a_result_or_a_message(name):
    dice, results = random.Random(name), 0
    for _ in range(150):
        pieces = SYNTAX[name][1] + dice.sample(COMMON, dice.choice([0, 3, len(COMMON)]))
        content = file_of(name, "".join(dice.choices(pieces, k=dice.randint(1, 14))))
        with suppress(ZhuyiError):
            through(format_for(name), content, unchanged)
            results += bool(through(format_for(name), content)[1])
    assert results > 5


@pytest.mark.parametrize("name", SYNTAX)
@given(place=st.integers(0, 999), damage=st.binary(max_size=6))
def test_damaged_bytes_give_a_result_or_a_message(name, place, damage):
    content = file_of(name, "".join(SYNTAX[name][1][:2]))
    place %= len(content)
    with suppress(ZhuyiError):
        output = through(
            format_for(name), content[:place] + damage + content[place + len(damage) :], unchanged
        )[0]
        assert isinstance(output, bytes)


def calls(name, text):
    """Counted, as a time would depend on the machine."""
    count, content = 0, file_of(name, text)

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        with suppress(ZhuyiError):
            units, write, *_ = open_document(content, format_for(name), "de")
            for unit in units:
                unit.replace(unit.source._replace(text=f"{unit.source.text} a"))
            write()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("name", SYNTAX)
def test_work_grows_no_faster_than_the_file(name):
    dice = random.Random(name)
    for _ in range(6):
        unit = "".join(dice.choices(SYNTAX[name][1] + COMMON[:4], k=3))
        calls(name, unit)  # imports and patterns
        assert calls(name, unit * 200) < 5 * calls(name, unit * 50), unit


@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [
        ("html", "<span>a ", "</span>"),
        ("markdown", "> ", ""),
        ("markdown", "![a ", "](b)"),
        ("mdx", "> ", ""),
        ("json", "[", "]"),
        ("yaml", "[", "]"),
        ("yaml", "- ", ""),
        ("android", "<b>a ", "</b>"),
        ("xml", "<a>b ", "</a>"),
        ("xliff", "<g>b ", "</g>"),
        ("docx", "<w:ins>", "</w:ins>"),
        ("epub", "<span>a ", "</span>"),
    ],
)
def test_nesting_is_followed_to_a_limit_and_refused_past_it(name, opening, closing):
    def nested(depth):
        core = {"json": '"Tea"', "docx": "<w:r><w:t>Tea</w:t></w:r>"}.get(name, "Tea")
        text = opening * depth + core + closing * depth
        return text if name in ("json", "yaml") else file_of(name, text)

    assert through(format_for(name), nested(MAX_DEPTH - 9))[1]
    with pytest.raises(ZhuyiError, match=f"nested more than {MAX_DEPTH} deep"):
        through(format_for(name), nested(5000))
