"""Files as translators' tools and spreadsheets really write them."""

import datetime
import gzip
import json

import openpyxl
import pytest
from support import kept_pairs

from zhuyi import ZhuyiError
from zhuyi.corpus.formats.columns import language_of
from zhuyi.corpus.pairs import CONTROL, FUZZY, NO_TEXT, UNTRANSLATED, CorpusOptions
from zhuyi.corpus.readers import read_pairs
from zhuyi.languages import same_language

ROWS = "{0}\tGood night.\tGute Nacht.\n{1}\tThank you.\tVielen Dank.\n{2}\tSit down.\tSetz dich.\n"
PAIRS = [
    ("Good night.", "Gute Nacht."),
    ("Thank you.", "Vielen Dank."),
    ("Sit down.", "Setz dich."),
]


@pytest.fixture
def read(tmp_path):
    def read(name, content, target="de"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [p.skip or p[:2] for p in read_pairs(tmp_path / name, CorpusOptions("en", target))]

    return read


def xliff(units):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff" '
        'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">'
        f'<file source-language="en" target-language="de"><body>{units}</body></file></xliff>'
    )


def segments(**texts):
    return " ".join(f'<mrk mtype="seg" mid="{key}">{text}</mrk>' for key, text in texts.items())


def tmx(*sources):
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>上</seg></tuv></tu>'
    return f"<tmx><body>{''.join(map(unit.format, sources))}</body></tmx>"


@pytest.mark.parametrize(
    ("state", "result"),
    [
        ('conf="Translated"', ("two", "zwei")),
        ('conf="ApprovedSignOff"', ("two", "zwei")),
        ('conf="Draft"', FUZZY),
        ('conf="RejectedTranslation"', FUZZY),
        ("", UNTRANSLATED),
    ],
)
def test_each_trados_segment_has_its_own_state(read, state, result):
    unit = f"""<trans-unit><source>one two three</source>
    <seg-source><g id="1">{segments(a="one", b_x0020_a="two", c="three")}</g></seg-source>
    <target>{segments(b_x0020_a="zwei", a="eins", c="")}</target>
    <sdl:seg-defs><sdl:seg id="a" conf="Translated"/><sdl:seg id="b a" {state}/></sdl:seg-defs>
    </trans-unit>"""
    assert read("a.sdlxliff", xliff(unit)) == [("one", "eins"), result, UNTRANSLATED]


def test_segments_in_plain_xliff_and_a_target_that_has_none(read):
    source = f"<source>one two</source><seg-source>{segments(a='one', b='two')}</seg-source>"
    units = "".join(
        f"<trans-unit>{source}<target>{target}</target></trans-unit>"
        for target in (segments(b="zwei"), "eins zwei")
    )
    assert read("a.xlf", xliff(units)) == [UNTRANSLATED, ("two", "zwei"), ("one two", "eins zwei")]


@pytest.mark.parametrize(
    ("unit", "target", "result"),
    [
        ('mq:status="ManuallyConfirmed"', "", ("red", "rot")),
        ('mq:status="PartiallyEdited"', "", FUZZY),
        ('mq:status="NotStarted"', "", UNTRANSLATED),
        ("", 'state-qualifier="mt-suggestion"', FUZZY),
        ("", 'state="final" state-qualifier="mt-suggestion"', ("red", "rot")),
    ],
)
def test_other_tools_states_and_tracked_changes(read, unit, target, result):
    changes = """<mrk mtype="x-sdl-deleted">blau</mrk><mrk mtype="x-sdl-added">r</mrk>o<mrk
    mtype="x-mq-tc" mq:tctype="del">s<g>a</g></mrk><mrk mtype="x-mq-tc" mq:tctype="ins">t</mrk>"""
    text = (
        f"<trans-unit {unit}><source>red</source><target {target}>{changes}</target></trans-unit>"
    )
    assert read("a.mqxliff", xliff(text)) == [result]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize(
    "bad", ["&#xB;", "&#11;", "&#x001f;", "\x0b", "&#0;", "&#xD83D;", "<![CDATA[\x01]]>"]
)
def test_a_character_that_xml_forbids_costs_only_its_unit(read, encoding, bad):
    text = f'<?xml version="1.0" encoding="{encoding.removesuffix("-be")}"?>'
    text += tmx("a&#9;&#x1F600;&#233;", f"b{bad}c", f"d<ph>{bad}</ph>&amp;#xB;")
    assert read("a.tmx", text.encode(encoding)) == [("a\t😀é", "上"), CONTROL, ("d&#xB;", "上")]


def test_forbidden_characters_in_xliff_in_gzip_and_across_the_parsers_reads(read):
    unit = "<trans-unit><source>a</source><target>b&#xC;</target></trans-unit>"
    assert read("a.xlf", xliff(unit)) == [CONTROL]
    text = tmx("&#xB;" * 40_000, "a")
    assert read("a.tmx.gz", gzip.compress(text.encode())) == [CONTROL, ("a", "上")]


def test_an_encoding_that_is_made_of_control_characters_is_left_alone(read):
    text = '<?xml version="1.0" encoding="ISO-2022-JP"?>' + tmx("a")
    assert read("a.tmx", text.encode("iso-2022-jp")) == [("a", "上")]


@pytest.mark.parametrize(
    "heading",
    [
        *["zh-CHT", "CHT", "zh_TC", "zh-Hant-HK", "Traditional Chinese", "Chinese (Macao SAR)"],
        *["Chinese (Traditional, Taiwan)", "中文（台灣）", "中文(繁體)", "繁中"],
    ],
)
def test_every_name_of_traditional_chinese(heading):
    code = language_of(heading, CorpusOptions("en", "zh"))
    assert same_language(code, "zh-TW") and not same_language(code, "zh")


@pytest.mark.parametrize("heading", ["zh-CHS", "CHS", "Chinese (Simplified, Hong Kong)", "简体"])
def test_every_name_of_simplified_chinese(heading):
    assert same_language(language_of(heading, CorpusOptions("en", "zh")), "zh-CN")


@pytest.mark.parametrize(
    "header",
    [
        "Source string\tTranslated string",
        "sourceText\ttargetText",
        "src_text\ttgt_text",
        "msgid\tmsgstr",
    ],
)
def test_headings_that_give_a_role_in_other_words(read, header):
    assert read("a.tsv", f"Key\t{header}\tTranslated\n" + ROWS.format(*"abc")) == PAIRS


@pytest.mark.parametrize("header", ["", "Clé\tAvant\tAprès\n"])
@pytest.mark.parametrize(
    "keys",
    ["menu.night a.b c.d", "GOOD_NIGHT A_B OK_1", "goodNight msg2 a.c:1", "night thanks sit"],
)
def test_keys_are_not_taken_for_the_source(read, header, keys):
    with pytest.raises(ZhuyiError, match=r"Column 1 .* holds keys.*--columns"):
        read("a.tsv", header + ROWS.format(*keys.split()))


def test_a_header_that_names_one_side_in_another_place_is_refused(read):
    with pytest.raises(ZhuyiError, match=r"Column 2 .* headed 'English'.*--columns"):
        read("a.tsv", "Note\tEnglish\tMine\n" + ROWS.format("at night", "to be kind", "an order"))


def test_terms_and_names_are_no_keys(read):
    terms = [("cat", "Katze"), ("e-mail", "E-Mail"), ("iPhone", "iPhone")]
    assert read("a.tsv", "".join(f"{a}\t{b}\tA note on it.\n" for a, b in terms)) == terms
    names = [("Node.js", "Node.js"), ("iPhone", "iPhone"), ("MP3", "MP3")]
    assert read("a.tsv", "".join(f"{a}\t{b}\n" for a, b in names)) == names


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        (
            '"Say ""no""."\t"Sag ""nein""."\n"A, b"\tc\n',
            [('Say "no".', 'Sag "nein".'), ("A, b", "c")],
        ),
        (
            '"A, b"\tc\n' + "d\te\n" * 99 + '"f""g"\th',
            [("A, b", "c"), *[("d", "e")] * 99, ('f"g', "h")],
        ),
        ('"Yes, I do."\tJa.\nNo.\t"Nein, nie."\n', [("Yes, I do.", "Ja."), ("No.", "Nein, nie.")]),
        ('"a\r\n\r\nb"\t"c\r\nd"\r\ne\tf\r\n', [("a\n\nb", "c\nd"), ("e", "f")]),
        ('n\ten\tde\n1\t"a\nb"\tc\n', [("a\nb", "c")]),
        ('"a\tb"\t"c ""d"""\n', [("a\tb", 'c "d"')]),
        ('a\t"b\nc"\nsay "d"\te\n', [("a", "b\nc"), ('say "d"', "e")]),  # pasted from a sheet
        ('"n"\t"en"\t"de"\n1\t"a"\t"b"\n', [("a", "b")]),
        ('a\tb\n"c\td"\te\n', [("a", "b"), ("c\td", "e")]),
    ],
    ids=range(9),
)
def test_a_spreadsheets_quotes_are_not_text(read, text, pairs):
    assert read("a.tsv", text) == pairs


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Go."', '"Geh."'), ("Now.", "Jetzt.")],
        [('"Go, now."', '"Geh, sofort."'), ("Yes, I do.", "Ja.")],
        [('"Go.', '"Geh.'), ("Now.", "Jetzt."), ('Please."', 'Bitte."')],
        [("Go.", '"Geh.'), ('Please."', "Bitte.")],
        [('"""doc"""', '"""Doku"""'), ('Say "no".', "Sag nein.")],
        [("Go.", '"Geh.')],
        [("Now.", "Jetzt."), ('"Go.', 'Geh."')],
    ],
)
def test_other_quotes_are_text(read, pairs):
    assert read("a.tsv", "".join(f"{a}\t{b}\n" for a, b in pairs)) == pairs


def test_rows_that_end_as_on_old_macs_are_refused_even_with_line_breaks_in_cells(read):
    with pytest.raises(ZhuyiError, match="as old Macs did"):
        read("a.tsv", 'en\tde\ra\t"b\nc"\rd\te\r')


def test_lines_are_counted_through_a_cell_of_several(tmp_path):
    (tmp_path / "a.tsv").write_text('"a\nb"\t"c\nd"\ne\tf\n')
    assert [pair.line for pair in read_pairs(tmp_path / "a.tsv", CorpusOptions("en", "de"))] == [
        1,
        4,
    ]


def test_a_workbooks_escapes_errors_and_dates_are_not_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["en", "de"])
    book.active.append(["one_x000D_\ntwo", "eins_x000B_zwei_x0020_"])
    for cell in "#N/A", "#DIV/0!", datetime.date(2024, 5, 5):
        book.active.append([cell, "5. Mai"])
    book.save(tmp_path / "a.xlsx")
    pairs = [p.skip or p[:2] for p in read_pairs(tmp_path / "a.xlsx", CorpusOptions("en", "de"))]
    assert pairs == [("one\r\ntwo", "eins zwei_x0020_"), *[NO_TEXT] * 3]


def test_errors_in_a_sheet_that_was_saved_as_text(read):
    assert read("a.csv", "en;de\na;#NV\n#REF!;b\n#1;#1\n") == [NO_TEXT, NO_TEXT, ("#1", "#1")]


@pytest.mark.parametrize(
    ("heading", "done", "draft"),
    [("fuzzy", False, True), ("Needs editing", "", "yes"), ("Status", "final", "needs-review")],
)
def test_rows_and_records_that_are_marked_unfinished(read, heading, done, draft):
    table = f"source,target,{heading}\na,b,{done}\nc,d,{draft}\n"
    records = (json.dumps({"en": "a", "de": "b", heading: mark}) for mark in (done, draft))
    assert read("a.csv", table) == read("a.jsonl", "\n".join(records)) == [("a", "b"), FUZZY]


def test_weblates_guard_against_formulas_is_not_text(read):
    row = "'%d a\\|b','%d c'"
    assert read("a.csv", f"source,target,location,fuzzy\n{row},,\n") == [("%d a|b", "%d c")]
    assert read("a.csv", f"source,target\n{row}\n") == [tuple(row.split(","))]


@pytest.mark.parametrize(
    ("name", "target", "pairs"),
    [
        ("half.sdlxliff", "de", ["Ich bin müde.", "Das Auto ist grün."]),
        ("unknown-header.csv", "de", ["Gute Nacht.", "Danke."]),
        ("excel.tsv", "de", ['Er sagte "nein".', "Ich bin müde. Gute Nacht."]),
        ("crlf-cell.xlsx", "de", ["Ich bin müde. Gute Nacht.", "Wahr"]),
        ("weblate.csv", "de", ["Gute Nacht."]),
        ("control.tmx", "de", ["Gute Nacht.", "Danke."]),
        ("cht.csv", "zh", ["请开门。"]),
        ("cht.csv", "zh-TW", ["請開門。"]),
        ("cht.tmx", "zh-TW", ["請開門。"]),
    ],
)
def test_files_that_were_once_misread(data, name, target, pairs):
    assert [pair[1] for pair in kept_pairs(data / "faults" / name, target)] == pairs
