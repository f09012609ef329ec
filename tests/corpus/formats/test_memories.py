"""TMX, XLIFF and PO."""

import gzip
import re
from collections import Counter

import pytest
from support import kept_pairs

from zhuyi import ZhuyiError
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import read_pairs


def tmx(*units, prolog=""):
    variants = (
        "".join(f'<tuv xml:lang="{k}"><seg>{v}</seg></tuv>' for k, v in u.items()) for u in units
    )
    return (
        f"{prolog}<tmx><header/><body>\n"
        + "".join(f"<tu>{v}</tu>\n" for v in variants)
        + "</body></tmx>"
    )


XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-US" target-language="de"><body><group>
<trans-unit><source>A <g id="1">red</g> door<x ctype="lb"/>here</source><target>Eine <bpt>&lt;b></bpt>rote<ept>&lt;/b></ept> Tür hier</target>
<alt-trans><target>other</target></alt-trans></trans-unit></group>
<trans-unit><source>b</source><target state="needs-review-translation">c</target></trans-unit>
<trans-unit><source>d</source><target state="needs-translation">d</target></trans-unit>
<trans-unit><source>e</source><alt-trans><target>f</target></alt-trans></trans-unit>
</body></file></xliff>"""  # noqa: E501
XLIFF_2 = """<xliff version="2.0" srcLang="en" trgLang="de" xmlns="urn:oasis:names:tc:xliff:document:2.0">
<file><unit><segment><source>A <pc id="1">red</pc> door<ph id="2"/> here</source>
<target><![CDATA[Eine rote]]> Tür hier</target></segment>
<ignorable><source>-</source><target>-</target></ignorable>
<segment state="initial"><source>b</source><target>c</target></segment>
<segment><source>d</source></segment></unit>
<unit translate="no"><segment><source>e</source><target>e</target></segment></unit>
</file></xliff>"""  # noqa: E501
PO = r"""msgid ""
msgstr "Language: de_DE\nPlural-Forms: nplurals=2; plural=n != 1;\n"

msgctxt "menu"
msgid "A \"red\" "
"door"
msgstr "Eine rote Tür"

msgid "cup"
msgid_plural "cups"
msgstr[0] "Tasse"
msgstr[1] "Tassen"

#, fuzzy
msgid "b"
msgstr "c"

msgid "d"
msgstr ""

#~ msgid "e"
#~ msgstr "f"
"""


@pytest.fixture
def save(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return save


def skips(path, source="en", target="de"):
    return Counter(pair.skip for pair in read_pairs(path, CorpusOptions(source, target)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_code_that_only_one_side_has_is_dropped(save, encoding):
    marked = 'A <bpt>&lt;a title="<sub>tip</sub>"></bpt><hi>red</hi><ept>&lt;/a></ept> door<ph>&lt;br/></ph>&amp; <!-- x -->more'  # noqa: E501
    path = save(
        "a.tmx", tmx({"DE-de": "Eine rote Tür", "EN-US": marked}, {"en-US": "alone"}), encoding
    )
    assert kept_pairs(path) == [("A red door & more", "Eine rote Tür")]
    assert skips(path) == {None: 1, "without both languages": 1}


@pytest.mark.parametrize("code", ["zh", "zh-CN", "zh-Hans", "ZH_hans"])
def test_spellings_of_a_language_are_one_and_traditional_is_another(save, code):
    assert kept_pairs(
        save("a.tmx", tmx({"EN-US": "door", "zh-TW": "門", "zh-CN": "门"})), code
    ) == [("door", "门")]
    with pytest.raises(ZhuyiError, match="It has: en-us, zh-tw"):
        kept_pairs(save("b.tmx", tmx({"EN-US": "door", "zh-TW": "門"})), code)


def test_of_two_regions_the_same_one_is_read_throughout(save, caplog):
    units = (
        {"en-US": "color", "en-GB": "colour", "de": "Farbe"},
        {"en-GB": "grey", "en-US": "gray", "de": "grau"},
    )
    assert kept_pairs(save("a.tmx", tmx(*units))) == [("color", "Farbe"), ("gray", "grau")]
    assert "en-us, en-gb for 'en'" in caplog.text


@pytest.mark.parametrize("text", [XLIFF_1, XLIFF_2], ids=["1.2", "2.0"])
def test_xliff(save, text):
    path = save("a.xlf", text)
    assert kept_pairs(path) == [("A red door here", "Eine rote Tür hier")]
    assert kept_pairs(path, "en", "de") == [("Eine rote Tür hier", "A red door here")]
    assert skips(path) == {None: 1, "fuzzy": 1, "untranslated": 2}
    with pytest.raises(ZhuyiError, match=r"It has: en\S*, de"):
        kept_pairs(path, "fr")


def test_po(save):
    path = save("a.po", PO.replace("rote Tür", "rote\u2028Tür"))
    expected = [('A "red" door', "Eine rote Tür"), ("cup", "Tasse"), ("cups", "Tassen")]
    assert kept_pairs(path) == expected
    assert kept_pairs(path, "en", "de") == [pair[::-1] for pair in expected]
    assert skips(path) == {None: 3, "fuzzy": 1, "untranslated": 1, "obsolete": 1}
    with pytest.raises(ZhuyiError, match="It has: en, de_DE"):
        kept_pairs(path, "fr")


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.tmx", tmx({"en": "a", "de": "b"}, {"en": "c", "de": "d"})[:-30], 3),
        ("a.tmx", tmx({"en": "a & b", "de": "b"}), 2),
        ("a.tmx", "", 1),
        ("a.xlf", XLIFF_1[:-8], 8),
        ("a.po", PO[: PO.index("Tassen")], 12),
        ("a.po", PO[: PO.index('msgstr "c"')], 15),
        ("a.po", PO.replace('msgid "b"\n', ""), 15),
    ],
    ids=range(7),
)
def test_a_truncated_or_malformed_file_is_refused_with_its_line(save, name, text, line):
    with pytest.raises(ZhuyiError, match=f"{name}, line {line}:"):
        kept_pairs(save(name, text))


@pytest.mark.parametrize(
    "doctype",
    ['[<!ENTITY s SYSTEM "{secret}">]', 'SYSTEM "{dtd}"', '[<!ENTITY % d SYSTEM "{dtd}"> %d;]'],
)
def test_outside_entities_are_never_read(save, doctype):
    secret, dtd = save("secret.txt", "secret"), save("outside.dtd", '<!ENTITY s "secret">')
    prolog = f"<!DOCTYPE tmx {doctype.format(secret=secret.as_uri(), dtd=dtd.as_uri())}>"
    with pytest.raises(ZhuyiError, match=r"a\.tmx, line"):
        kept_pairs(save("a.tmx", tmx({"en": "a &s;", "de": "b"}, prolog=prolog)))


def test_a_unit_far_down_has_its_own_line(save):
    text = tmx({"en": "a", "de": "b"}).replace("<tu>", "\n" * 70_000 + "<tu>\n")
    [pair] = read_pairs(save("a.tmx", text), CorpusOptions("en", "de"))
    assert pair.line == text[: text.index("<tu>")].count("\n") + 1


def test_deep_nesting_is_refused(save):
    text = tmx({"en": "<hi>" * 5000 + "a" + "</hi>" * 5000, "de": "b"})
    with pytest.raises(ZhuyiError, match="nested more than"):
        list(read_pairs(save("a.tmx", text), CorpusOptions("en", "de")))


def test_entities_cannot_multiply_without_bound(save):
    entities = '<!ENTITY e0 "ha">' + "".join(
        f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)
    )
    with pytest.raises(ZhuyiError, match="valid XML"):
        kept_pairs(
            save("a.tmx", tmx({"en": "&e9;", "de": "b"}, prolog=f"<!DOCTYPE tmx [{entities}]>"))
        )


def test_a_folder_of_mixed_files(save, tmp_path, caplog):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/a.TMX.gz").write_bytes(
        gzip.compress(tmx({"en": "one", "de": "eins"}).encode())
    )
    for name, text in {
        "b.en": "two",
        "b.de": "zwei",
        "c.tsv": "three\tdrei",
        "notes.md": "",
        "~$d.xlsx": "",
    }.items():
        save(name, text)
    save("french.tmx", tmx({"en": "four", "fr": "quatre"}))
    assert kept_pairs(tmp_path) == [("two", "zwei"), ("three", "drei"), ("one", "eins")]
    assert "notes.md" in caplog.text and "french.tmx has nothing" in caplog.text


@pytest.mark.parametrize(
    ("name", "target", "count"),
    [
        ("tmx/ImportTest1A.tmx", "fr", 2),
        ("tmx/ImportTest1C.tmx", "ja", 3),
        ("tmx/ImportTest2A.tmx", "fr", 7),
        ("tmx/test-SMP.tmx", "be", 1),
        ("tmx/test-level2.tmx", "be", 4),
        ("tmx/tico19.en-zh.tmx", "zh", 3071),
        ("xliff/sample1.xlf", "de", 1),
        ("xliff/toSegmentAndOrder.xlf", "fr", 3),
        ("xliff/withCDataSections.xlf", "fr", 1),
        ("xliff/validators.zh_CN.xlf", "zh", 101),
    ],
)
def test_real_files(data, name, target, count):
    pairs = [
        p for p in read_pairs(data / "formats" / name, CorpusOptions("en", target)) if not p.skip
    ]
    assert len(pairs) == count
    plain = [pair.without_codes() for pair in pairs]
    assert not any(re.search("</?[a-z]+>|<img", pair.source + pair.target) for pair in plain)


TBX_2 = """<martif type="TBX" xml:lang="en"><text><body>
<termEntry><langSet xml:lang="en-US"><tig><term>hard disk</term></tig>
<ntig><termGrp><term>hard drive</term></termGrp></ntig></langSet>
<langSet xml:lang="de-DE">
<tig><term>Harddisk</term>
<termNote type="administrativeStatus">admittedTerm-admn-sts</termNote></tig>
<tig><term>Festplatte</term>
<termNote type="normativeAuthorization">preferredTerm</termNote></tig>
</langSet></termEntry>
<termEntry><langSet xml:lang="en-US"><tig><term>floppy</term></tig></langSet>
<langSet xml:lang="de-DE">
<tig><term>Schlappscheibe</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
</langSet></termEntry>
<termEntry><langSet xml:lang="en-US"><tig><term>alone</term></tig></langSet></termEntry>
</body></text></martif>"""
TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min">
<text><body>
<conceptEntry><langSec xml:lang="de">
<termSec><term>Harddisk</term>
<min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec>
<termSec><term>Festplatte</term><note>Preferred to the obsolete one.</note></termSec></langSec>
<langSec xml:lang="en"><termSec><term>hard <hi>disk</hi></term></termSec>
<termSec><term>hard drive</term></termSec>
</langSec></conceptEntry></body></text></tbx>"""


@pytest.mark.parametrize("text", [TBX_2, TBX_3], ids=["2", "3"])
def test_tbx_gives_each_source_term_the_best_target_term(tmp_path, text):
    (tmp_path / "a.tbx").write_text(text)
    assert kept_pairs(tmp_path / "a.tbx") == [
        ("hard disk", "Festplatte"),
        ("hard drive", "Festplatte"),
    ]
