import csv
import io
import json

import openpyxl
import pytest
from support import kept_pairs

from zhuyi import ZhuyiError

PAIRS = [
    ("Yes, it is.", "Ja; so ist es."),
    ('"Go", he said.', "„Geh“, sagte er."),
    ("A cat", "Eine Katze"),
]


def csv_text(rows, delimiter=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(rows)
    return text.getvalue()


def save(path, rows, **options):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        text = (
            csv_text(rows, **options)
            if path.suffix == ".csv"
            else "".join("\t".join(r) + "\n" for r in rows)
        )
        path.write_bytes(text.encode("utf-8-sig"))
    return path


@pytest.fixture(params=["tsv", "csv", "xlsx"])
def table(request, tmp_path):
    return lambda rows: save(tmp_path / f"table.{request.param}", rows)


@pytest.mark.parametrize(
    "header",
    [
        ("en", "de"),
        ("EN-US", " de_DE "),
        ("ENGLISH", "Deutsch"),
        ("英文", "德语"),
        ("text_en", "text_de"),
        ("Source (English)", "Target (German)"),
        ("English (United States)", "German (Germany)"),
        ("Source", "Translation"),
    ],
)
def test_a_header_finds_the_columns_below_a_title(table, header):
    rows = [["Glossary, spring"], [], ["id", header[1], header[0]]]
    rows += [[str(n), de, en] for n, (en, de) in enumerate(PAIRS)] + [[], ["", "", ""]]
    assert kept_pairs(table(rows)) == PAIRS


def test_without_a_header_the_first_two_columns_are_read(table):
    assert kept_pairs(table([[*pair, "credit"] for pair in PAIRS])) == PAIRS


def test_sentences_about_languages_are_no_header(table):
    rows = [
        ("English is hard.", "Deutsch ist schwer."),
        ("German", "Deutsch"),
        ("no", "nein"),
        *PAIRS,
    ]
    assert kept_pairs(table(rows)) == rows


def test_columns_by_name_or_number(table):
    path = table(
        [["n", "Antwort", "Frage"], *([str(n), de, en] for n, (en, de) in enumerate(PAIRS))]
    )
    assert kept_pairs(path, columns="frage,Antwort") == PAIRS
    assert kept_pairs(path, columns="3,2") == [("Frage", "Antwort"), *PAIRS]
    for columns, message in (
        (None, "Column 1 .* no sentences"),
        ("a,b", "It has: n, Antwort"),
        ("0,1", "from 1"),
        ("2,9", "Column 9"),
    ):
        with pytest.raises(ZhuyiError, match=message):
            kept_pairs(path, columns=columns)


def test_a_missing_language_lists_the_ones_there_are(table):
    with pytest.raises(ZhuyiError, match="It has: English, fr"):
        kept_pairs(table([["English", "fr"], *PAIRS]))


def test_traditional_chinese_is_not_taken_for_simplified(table):
    path = table([["en", "zh-TW", "Chinese (Simplified)"], ["door", "門", "门"]])
    assert kept_pairs(path, "zh") == [("door", "门")]
    assert kept_pairs(path, "zh-Hant") == [("door", "門")]


def test_two_columns_for_one_language_must_be_chosen_between(table):
    with pytest.raises(ZhuyiError, match="columns 2 and 3"):
        kept_pairs(table([["en", "de", "DE"], ["a", "b", "c"]]))


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("header", [[], [("en", "de")]])
def test_csv_as_spreadsheets_save_it(tmp_path, delimiter, header):
    path = save(
        tmp_path / "a.csv",
        [*header, *PAIRS, ("two\nlines", "zwei")],
        delimiter=delimiter,
        end="\r\n",
    )
    assert kept_pairs(path) == [*PAIRS, ("two lines", "zwei")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", 'en,de\na,b\n"cut, short', "a.csv, line 3: .*quote"),
        ("a.csv", "en,de\na,b\nYes, it is,Ja\n", "line 3: 3 cells"),
        ("a.csv", "a, b;c\nd;e, f\n", "could be separated by"),
        ("a.tsv", "en;de\na;b\n", "not a file of pairs"),
        ("a.xlsx", "en,de\n", "not a whole xlsx"),
        ("a.xls", "", "Save it as xlsx"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": "a", "d', "a.jsonl, line 2"),
        ("a.jsonl", '{"en": "a", "de": ["b"]}', "line 1: not a record of text"),
        ("a.jsonl", '{"en": "a", "de": "\\ud800"}', "line 1: not a record of text"),
        ("a.jsonl", '{"en": "a", "fr": "b"}', "It has: en, fr"),
    ],
)
def test_what_is_malformed_or_ambiguous_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ZhuyiError, match=message):
        kept_pairs(tmp_path / name)


def test_every_sheet_with_a_header_is_read_and_the_others_are_named(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "for translators"])
    for rows in [("en", "de"), *PAIRS[:2]], [("de", "en"), PAIRS[2][::-1], (1984, 1984)]:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert kept_pairs(tmp_path / "a.xlsx") == [*PAIRS, ("1984", "1984")]
    assert "[Sheet] was not read" in caplog.text


def test_json_lines_flat_and_nested(tmp_path):
    (a, b), (c, d), (e, f) = PAIRS
    records = [
        {"id": 1, "de": b, "en": a},
        {"translation": {"EN": c, "fr": "", "de": d}},
        {"en": "alone"},
        [e, f],
    ]
    (tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    assert kept_pairs(tmp_path / "a.jsonl") == PAIRS
