"""Whatever a file holds, its reader gives pairs or a ZhuyiError."""

import csv
import gzip
import io
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhuyi import ZhuyiError
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import READERS, read_pairs
from zhuyi.corpus.survey import Survey

SAMPLES = {
    "tsv": 'Title\nid\ten\tde\n1\t"a\nb"\t"c ""d"""\n2\te\t#N/A\n',
    "csv": 'location,source,target,fuzzy\na.c:1,"a, b","c\nd",False\n,e,f,True\n',
    "jsonl": '{"en": "a", "de": "b", "fuzzy": false}\n{"translation": {"en": 1}}\n["c", "d"]\n',
    "tbx": '<martif><termEntry><langSet xml:lang="en"><tig><term>a</term></tig></langSet><langSet '
    'xml:lang="de"><tig><term>b</term><termNote type="x">c</termNote></tig></langSet></termEntry>'
    "</martif>",
    "tmx": '<?xml version="1.0" encoding="UTF-8"?><tmx><body><tu><tuv xml:lang="en"><seg>a<ph>'
    'b</ph></seg></tuv><tuv xml:lang="de"><seg><hi>c</hi>&#xE9;</seg></tuv></tu></body></tmx>',
    "xlf": '<xliff srcLang="en"><file><unit><segment><source>a</source><target>b</target></segment>'
    '</unit><trans-unit><source>c</source><seg-source><mrk mtype="seg" mid="1">c</mrk></seg-source>'
    '<target><mrk mtype="seg" mid="1">d</mrk></target></trans-unit></file></xliff>',
    "po": 'msgid ""\nmsgstr "Language: de\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"\n\n'
    '#, fuzzy\nmsgid "a"\nmsgstr "b"\n\nmsgid "c"\nmsgid_plural "d"\nmsgstr[0] "e"\n'
    'msgstr[1] "f"\n\n#~ msgid "g"\n#~ msgstr "h"\n',
}
SYNTAX = [
    *"\t\n\r\"',;|\\<>&[]{}#0 \x0b\x00\ufeff门",
    "en",
    "de",
    "null",
    "&#xB;",
    "\\ud800",
    "#~",
    "#|",
]
SYNTAX += [
    "<tu/>",
    "<tu><tu/></tu>",
    "<unit/>",
    "<?a?>",
    "msgstr[x]",
    "msgid",
    "1e999",
    "²",
    "9" * 5000,
]
COLUMNS = st.sampled_from([None, None, None, "2,1", "en,de", "1,9"])


@st.composite
def damaged(draw, sample):
    """Parts of it are cut out, or replaced by syntax, by bytes or by other parts of it."""
    for _ in range(draw(st.integers(1, 4))):
        place, other = (draw(st.integers(0, len(sample))) for _ in range(2))
        parts = st.sampled_from([sample[other : other + 30], *map(str.encode, SYNTAX)])
        rest = sample[place + draw(st.sampled_from([0, 0, 1, 5, 30, len(sample)])) :]
        sample = sample[:place] + draw(parts | st.binary(max_size=3)) + rest
    return sample


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ["en", "de"], ["a", "b"], [1.5, True]:
        book.active.append(row)
    book.save(file)
    with zipfile.ZipFile(file) as saved:  # without the date of saving, so that examples repeat
        return {name: saved.read(name) for name in saved.namelist()} | {
            "docProps/core.xml": b"<a/>"
        }


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


WORKBOOK = workbook()
FILES = {kind: text.encode() for kind, text in SAMPLES.items()} | {"xlsx": zipped(WORKBOOK)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


def read_or_refuse(corpus, columns=None):
    reading = CorpusOptions("en", "de", columns=columns)
    with suppress(ZhuyiError):
        for pair in clean(read_pairs(corpus, reading), Report("Corpus")):
            assert pair.source.encode() and pair.target.encode() and pair.line >= 0
            assert not {"\t", "\n"} & {*pair.source, *pair.target}


def test_every_reader_has_a_sample_that_it_reads(folder):
    assert {READERS[kind] for kind in FILES} == set(READERS.values())
    for kind, content in FILES.items():
        (folder / f"a.{kind}").write_bytes(content)
        assert any(
            not pair.skip for pair in read_pairs(folder / f"a.{kind}", CorpusOptions("en", "de"))
        )


@pytest.mark.parametrize("kind", FILES)
@given(st.data(), COLUMNS)
def test_a_damaged_file(folder, kind, drawn, columns):
    (folder / f"a.{kind}").write_bytes(drawn.draw(damaged(FILES[kind])))
    read_or_refuse(folder / f"a.{kind}", columns)


@pytest.mark.parametrize("kind", FILES)
@given(st.data())
def test_a_damaged_gzip_file(folder, kind, drawn):
    (folder / f"a.{kind}.gz").write_bytes(drawn.draw(damaged(gzip.compress(FILES[kind], mtime=0))))
    read_or_refuse(folder / f"a.{kind}.gz")


@given(st.data(), st.sampled_from(sorted(WORKBOOK)))
def test_a_workbook_with_a_damaged_part(folder, drawn, part):
    (folder / "a.xlsx").write_bytes(zipped(WORKBOOK | {part: drawn.draw(damaged(WORKBOOK[part]))}))
    read_or_refuse(folder / "a.xlsx")


@given(damaged(b"one\ntwo\n\n"), damaged(b"eins\nzwei\n"))
def test_damaged_aligned_files(folder, english, german):
    (folder / "b.en").write_bytes(english)
    (folder / "b.de").write_bytes(german)
    read_or_refuse(folder / "b")


CELLS = st.text('ab ",\n', max_size=6).map("x{}".format) | st.just('"x')


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6))
def test_what_a_spreadsheet_writes_as_tsv_is_read_back(folder, rows):
    with (folder / "c.tsv").open("w", newline="") as file:
        csv.writer(file, "excel-tab").writerows([("en", "de"), *rows])
    assert [pair[:2] for pair in read_pairs(folder / "c.tsv", CorpusOptions("en", "de"))] == rows


@given(st.lists(st.tuples(st.text(), st.text()), max_size=30))
def test_any_text_can_be_surveyed(rows):
    survey, report = Survey(CorpusOptions("en", "zh")), Report("Corpus")
    for pair in clean(survey.watching(Pair(*row, "a", 1) for row in [("a", "b"), *rows]), report):
        survey.add(pair)
    assert "too few" in str([*survey.warnings()])
