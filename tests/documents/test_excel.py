"""XlsxWriter makes the workbooks, and openpyxl reads their translations."""

import io

import openpyxl
import pytest
from pretend import archive_of, hebrew, parts, sheet_file, shouting, through, unchanged, unruly
from xlsxwriter import Workbook

from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.text.coded import CodedText

WORDS = [["ant", "bee", "cat"], ["dog", "elk", "fox"], ["gnu", "hen", "imp"]]  # A1:C3
OTHER = ["jay", "kid"]  # 'Bob''s'!A1:B1
ALL = "ant bee cat dog elk fox gnu hen imp"


def workbook(fill):
    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        fill(book, book.add_worksheet())
    return content.getvalue()


def opened(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def translated(fill, model=shouting, target="de", **options):
    return opened(through("xlsx", workbook(fill), model, target)[0], **options).active


def with_words(more):
    def fill(book, sheet):
        for row, words in enumerate(WORDS):
            sheet.write_row(row, 0, words)
        book.add_worksheet("Bob's").write_row("A1", OTHER)
        book.define_name("Pets", "=Sheet1!$A$2:$B$2")
        book.define_name("Alias", "=Pets")
        more(sheet)

    return workbook(fill)


def kept(content):
    asked = through("xlsx", content)[1]
    return " ".join(word for word in [*ALL.split(), *OTHER] if word not in asked)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("SUM(A1:C3)+COUNTA(A:A,Pets)+ROWS(1:2)+_xlfn.STDEV.S(A1:A3)", ""),
        ('IF(A1="",0,1)+IF(B1<>"",1,0)+IF(C1>2,1,0)', ""),
        ('"A1"&"(B1, ""C1"""', ""),
        ('IF(A1="ant",1,0)', "ant"),
        ('IF(A1=""&B1,1,0)', "ant bee"),
        ("$B$2", "elk"),
        ('SUMIF(A:A,"dog",B:B)', "ant dog gnu"),
        ("SUMIFS(A1:A3,B1:B3,C1)", "bee cat elk hen"),
        ("SUMIF({1,2,3},B1,C1)", "bee"),
        ('SUMPRODUCT((A1:A2="a")*LEN(C3),B1:B2)', "ant dog imp"),
        ("VLOOKUP(C3,'Bob''s'!A:B,2,FALSE)", "imp jay kid"),
        ("CONCAT('Sheet1:Bob''s'!A1)", "ant jay"),
        ("LEN([1]Sheet1!A1)", ""),
        ('COUNTIF(alias,"*o*")', "dog elk"),
        ("MyMacro(3:3)", "gnu hen imp"),
        ("SUM(OFFSET(A1,1,1),E1:INDEX(E:E,2))", ""),
        ("LEN(OFFSET('Bob''s'!A1,0,1))", "jay kid"),
        ("CONCAT(A1:INDEX(E:E,2))", ALL),
        ('SUM(INDIRECT(A1&"!B1"))', "ant"),
        ('LEN(INDIRECT("B1"))', f"{ALL} jay kid"),
    ],
)
def test_only_text_that_a_formula_reads_stays(formula, words):
    assert kept(with_words(lambda sheet: sheet.write_formula("F9", formula))) == words


@pytest.mark.parametrize(
    ("method", "cells", "rule", "words"),
    [
        ("data_validation", "A1:A2", {"validate": "list", "source": ["a", "b"]}, "ant dog"),
        ("data_validation", "F1", {"validate": "list", "source": "='Bob''s'!$A$1"}, "jay"),
        ("data_validation", "F1", {"validate": "list", "source": "=INDIRECT(A1)"}, "ant dog elk"),
        ("data_validation", "A1", {"validate": "integer", "criteria": ">", "value": 1}, ""),
        ("conditional_format", "A1:C2", {"type": "formula", "criteria": '=$B1="a"'}, "bee elk"),
        ("conditional_format", "C1", {"type": "cell", "criteria": "==", "value": '"a"'}, "cat"),
        ("conditional_format", "C1:C999", {"type": "cell", "criteria": ">", "value": 5}, ""),
        ("conditional_format", "A1:C3", {"type": "blanks"}, ""),
    ],
)
def test_text_that_a_rule_reads_stays(method, cells, rule, words):
    assert kept(with_words(lambda sheet: getattr(sheet, method)(cells, rule))) == words


def test_text_that_a_filter_or_a_pivot_table_reads_stays():
    def filtered(sheet):
        sheet.autofilter("A1:C3")
        sheet.filter_column("B", "x == elk")

    assert kept(with_words(filtered)) == "elk hen"
    files = parts(with_words(lambda _: None))
    override = b'<Override PartName="/p.xml" ContentType="spreadsheetml.pivotCacheDefinition+xml"/>'
    types = files["[Content_Types].xml"].replace(b"</Types>", override + b"</Types>")
    cache = '<cache><worksheetSource ref="A1:A3" sheet="Sheet1"/></cache>'
    assert kept(archive_of(files | {"[Content_Types].xml": types, "p.xml": cache})) == "ant dog gnu"


def test_a_shared_formula_reads_each_row_and_its_text_stays_in_every_cell(caplog):
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    first = '<c t="str"><f t="shared" ref="B1:B2" si="0">A1&amp;"kg"</f><v>antkg</v></c>'
    rows = [
        cell("ant") + first,
        cell("bee"),
        cell("cat") + cell("bee") + '<c t="str"><v>dog</v></c>',
    ]
    content = sheet_file("".join(f"<row>{row}</row>" for row in rows))
    output, asked = through("xlsx", content)
    assert asked == ["cat", "dog"] and b"<v>DOG</v>" in parts(output)["xl/s.xml"]
    assert "reads it (Sheet1!A2)" in caplog.text and "it is in a formula (kg)" in caplog.text


def with_table(book, sheet):
    columns = [{"header": "Item", "total_string": "Sum"}, {"header": "Unit price"}]
    columns.append({"header": "Tax", "formula": "=[@[Unit price]]*2", "total_function": "sum"})
    table = {"name": "Sales", "columns": columns, "total_row": True, "data": [["tea", 3]]}
    sheet.add_table("A1:C3", table)
    sheet.write("E1", '=SUM(Sales[[Unit price]:[tax]],Sales[[#This Row],Tax])&"Sales[Tax]"')
    book.define_name("Taxes", "=Sales[Tax]")


def test_a_table_and_references_to_it_follow_its_headers():
    sheet = translated(with_table, lambda text: "It's #1" if text == "Tax" else text.upper())
    columns, tax = sheet.tables["Sales"].tableColumns, "[It''s '#1]"
    assert [each.name for each in columns] == [cell.value for cell in sheet[1][:3]]
    assert [each.name for each in columns] == ["ITEM", "UNIT PRICE", "It's #1"]
    assert columns[0].totalsRowLabel == sheet["A3"].value == "SUM"
    own = "[[#This Row],[UNIT PRICE]]*2"
    assert (sheet["C2"].value, columns[2].calculatedColumnFormula.text) == (f"={own}", own)
    assert sheet["C3"].value == f"=SUBTOTAL(109,[{tax}])"
    expected = f'=SUM(Sales[[UNIT PRICE]:{tax}],Sales[[#This Row],{tax}])&"Sales[Tax]"'
    assert sheet["E1"].value == expected
    assert sheet.parent.defined_names["Taxes"].value == f"Sales[{tax}]"


def test_headers_that_would_be_equal_stay_apart(caplog):
    sheet = translated(with_table, lambda text: "tax" if text == "Item" else "Same")
    assert sheet.tables["Sales"].column_names == [cell.value for cell in sheet[1][:3]]
    assert sheet.tables["Sales"].column_names == ["Item", "Same", "Tax"]
    assert caplog.text.count("another column") == 2


@pytest.mark.parametrize(
    ("formula", "headers", "item"),
    [
        ('COUNTIF(Sales[Item],"tea")', ["ITEM", "UNIT PRICE", "TAX"], "tea"),
        ("LEN(Sales[[#Headers],[Tax]])", ["ITEM", "UNIT PRICE", "Tax"], "TEA"),
        ('SUM(INDIRECT("Sales[Tax]"))', ["Item", "Unit price", "Tax"], "TEA"),
    ],
)
def test_what_a_formula_reads_of_a_table_stays(formula, headers, item):
    sheet = translated(lambda book, s: (with_table(book, s), s.write_formula("E2", formula)))
    assert (sheet.tables["Sales"].column_names, sheet["A2"].value) == (headers, item)


@pytest.mark.parametrize("answer", ["=one", "+one", "@one"])
def test_no_text_becomes_a_formula(answer):
    content = workbook(lambda _, sheet: sheet.write("A1", "Tea"))
    document = open_document(content, format_named("xlsx"), "de")
    document.units[0].replace(CodedText(answer))
    assert opened(document.write()).active["A1"].value == "Tea"
    assert "would become a formula" in document.omissions()[0].reason


def test_rich_text_comments_prompts_shapes_and_charts_are_translated(caplog):
    def fill(book, sheet):
        sheet.write_rich_string("A1", "Save ", book.add_format({"bold": 1}), "the file", " now\nor")
        sheet.write_column("A2", ["one\r\ntwo _x0041_", 12.5, "North"])
        sheet.write_comment("A1", "Check it")
        sheet.data_validation(
            "B1", {"validate": "any", "input_title": "t" * 30, "input_message": "Go"}
        )
        sheet.insert_textbox("D1", "A box")
        sheet.insert_button("D5", {"caption": "Cut & send"})
        sheet.set_header("&CPage &P")
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"categories": "=Sheet1!$A$4:$A$4", "values": "=Sheet1!$A$3:$A$3"})
        sheet.insert_chart("D9", chart)
        book.add_worksheet("Costs")

    def model(text):
        return text.upper().replace("X0", "x0") + "TOO" * (len(text) == 30)

    output, asked = through("xlsx", workbook(fill), model)
    sheet, files = opened(output, rich_text=True).active, parts(output)
    assert "Save B1 the file E1 now" in asked and asked.count("North") == 1
    assert [str(run) for run in sheet["A1"].value if run.font.b] == ["THE FILE"]
    assert (str(sheet["A1"].value), sheet["A3"].value) == ("SAVE THE FILE NOW\nOR", 12.5)
    assert b"ONE_x000d_\nTWO _x005f_x0041_" in files["xl/sharedStrings.xml"]
    [rule] = sheet.data_validations.dataValidation
    assert (sheet["A1"].comment.text, rule.prompt, rule.promptTitle) == ("CHECK IT", "GO", "t" * 30)
    assert b">A BOX<" in files["xl/drawings/drawing1.xml"]
    assert b">CUT &amp; SEND<" in files["xl/drawings/vmlDrawing1.vml"]
    assert b">NORTH<" in files["xl/charts/chart1.xml"]
    for reason in "over 32 characters", "a sheet's name (Costs)", "header or footer":
        assert reason in caplog.text


def test_a_hebrew_sheet_begins_at_the_right():
    assert translated(
        lambda _, sheet: sheet.write("A1", "tea"), hebrew, "he"
    ).sheet_view.rightToLeft
    bare = sheet_file('<row><c t="str"><v>tea</v></c></row>')
    assert b'rightToLeft="1"' in parts(through("xlsx", bare, hebrew, "he")[0])["xl/s.xml"]


def test_a_key_is_the_first_cell_that_has_the_text_also_in_the_translation():
    def fill(_, sheet):
        sheet.write("AB7", "Cup")
        sheet.write_column("B2", ["Tea", "Tea"])
        sheet.write_comment("C1", "Pot")

    for content in workbook(fill), through("xlsx", workbook(fill), lambda _: "Same")[0]:
        keys = [unit.key for unit in open_document(content, format_named("xlsx"), "de").units]
        assert keys == ["sheet1/B2", "sheet1/AB7", "sheet1/comments1/C1"]


def test_real_files_keep_their_numbers_and_formulas(data):
    def cells(content):
        found = [cell for row in opened(content).active.iter_rows() for cell in row]
        return [(cell.coordinate, cell.data_type == "s" or cell.value) for cell in found]

    paths = sorted((data / "formats/xlsx").glob("*.xlsx"))
    assert len(paths) > 5
    for path in paths:
        content = path.read_bytes()
        assert parts(through("xlsx", content, unchanged, "en")[0]) == parts(content), path
        assert cells(through("xlsx", content, unruly(0))[0]) == cells(content), path
