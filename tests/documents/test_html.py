from collections import Counter

import html5lib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from pretend import backwards, hebrew, through, unchanged, unruly
from support import SOURCES

from zhuyi import Translator, ZhuyiError
from zhuyi.documents.formats import XML
from zhuyi.documents.html import read_html

PROSE = {"alt", "title", "placeholder", "aria-label", "lang"}


def structure(page):
    """By html5lib: each element with its ancestors and attributes, and the text of code."""

    def walk(element, path):
        attributes = sorted((k, k in PROSE or v) for k, v in element.attrib.items())
        if element.tag == "option":  # what it sends
            attributes = [element.get("value", (element.text or "").strip())]
        is_code = element.tag in ("script", "style", "code", "pre") or callable(element.tag)
        path = (*path, (element.tag, *attributes, is_code and "".join(element.text or "")))
        yield path
        for child in element:
            yield from walk(child, path)

    return Counter(walk(html5lib.parse(page, namespaceHTMLElements=False), ()))


@pytest.mark.parametrize(
    ("source", "asked", "output"),
    [
        (
            '<p>\n  Save the <a href="/a?b&c">new\n  <b>file</b></a> now.\n</p>',
            ["Save the B1 new B2 file E2 E1 now."],
            '<p>\n  SAVE THE <a href="/a?b&c">NEW <b>FILE</b></a> NOW.\n</p>',
        ),
        (
            "Run <code>ls &amp; go</code> or <span translate=no>Acme Go</span> now.",
            ["Run X1 or X2 now."],
            "RUN <code>ls &amp; go</code> OR <span translate=no>Acme Go</span> NOW.",
        ),
        (
            "Click <img src=a.png alt=save title='a &quot;tip&quot;'> once.",
            ["Click X1 once.", "save", 'a "tip"'],
            'CLICK <img src=a.png alt="SAVE" title="A &quot;TIP&quot;"> ONCE.',
        ),
        (
            "<ul><li>Tea<li><p>Caf&eacute; &amp; milk<br>\nCake</ul>",
            ["Tea", "Café & milk", "Cake"],
            "<ul><li>TEA<li><p>CAFÉ &amp; MILK<br>\nCAKE</ul>",
        ),
        ("<a>Home</a> <a>About us</a>", ["Home", "About us"], "<a>HOME</a> <a>ABOUT US</a>"),
        (
            "<b>Save </b>the <a>file</a>s.",
            ["B1 Save E1 the B2 files E2."],
            "<b>SAVE</b> THE <a>FILES</a>.",
        ),
        (
            "A note<sup>1</sup> on H<sub>2</sub>O.",
            ["A note X1 on X2."],
            "A NOTE<sup>1</sup> ON H<sub>2</sub>O.",
        ),
        (
            "<div class=notranslate title=no><p translate=yes>yes</p></div><pre><b>no</b></pre>",
            ["yes"],
            "<div class=notranslate title=no><p translate=yes>YES</p></div><pre><b>no</b></pre>",
        ),
        (
            "<title>a <b> c</title><script>a = '<p>no'</script><style>p {}</style>",
            ["a X1 c"],
            "<title>A &lt;b&gt; C</title><script>a = '<p>no'</script><style>p {}</style>",
        ),
        (
            '{% if a > b %}Hi, {{ a && b }}, <a href="{% url "x" %}">go</a>.{% endif %}',
            ["Hi, X1, B1 go E1."],
            '{% if a > b %}HI, {{ a && b }}, <a href="{% url "x" %}">GO</a>.{% endif %}',
        ),
        (
            '<select><option> Large\n "cup"<option value=s>Small'
            "<option>12<option>{{ n }} cups</select>",
            ['Large "cup"', "Small", "X1 cups"],
            '<select><option value="Large &quot;cup&quot;"> LARGE "CUP"<option value=s>SMALL'
            '<option>12<option value="{{ n }} cups">{{ n }} CUPS</select>',
        ),
        (
            '<p><i class="material-icons" title=Bin>delete</i> Delete <mat-icon>home</mat-icon> it'
            '<p><span class="nav-icon">menu</span><p><span class="icon-label">menu</span>',
            ["Delete X1 it", "menu", "Bin"],
            '<p><i class="material-icons" title="BIN">delete</i> DELETE <mat-icon>home</mat-icon>'
            ' IT<p><span class="nav-icon">menu</span><p><span class="icon-label">MENU</span>',
        ),
        (
            "<p>我<ruby>喜<rt>xǐ</rt></ruby><ruby><rb>欢</rb><rp>(<rt>huān<rp>)</ruby>它<h1>"
            "<ruby>\n 学<rt>xué</rt>\n 校<rt>xiào</rt></ruby></h1>",
            ["我喜欢它", "学校"],
            "<p>我喜欢它 TOO<h1>学校 TOO</h1>",
        ),
        (
            "See <a><img alt=cup> here</a> or <b>there <input></b>, but<a><img> not</a> here.",
            ["See B1 here E1 or B2 there E2, but B3 X1 not E3 here.", "cup"],
            'SEE <a><img alt="CUP"> HERE</a> OR <b>THERE <input></b>, BUT <a><img> NOT</a> HERE.',
        ),
        (
            "<b>one <i>two</b> three</i> <a",
            ["one", "two", "three"],
            "<b>ONE <i>TWO</b> THREE</i> <a",
        ),
    ],
)
def test_sentences_go_whole_and_only_prose_changes(source, asked, output):
    assert through("html", source) == (output, asked)


def test_tags_follow_their_words():
    source = '<a href="1">Tea</a> beats <a href="2">coffee</a>.'
    assert (
        through("html", source, backwards)[0] == '<a href="2">coffee</a> beats <a href="1">Tea</a>.'
    )


def test_a_translation_that_leaves_only_a_picture_in_a_pair_is_not_used():
    def model(text):
        return "NOW B1 X1 E1" if "B1" in text else text.upper()

    assert through("html", "Now <b>it <img> is done</b>", model)[0] == "NOW <b>IT <img> IS DONE</b>"


def test_words_in_an_svg_picture_are_named(caplog):
    through("html", "<p>Tea <svg><path/></svg>\n<svg><text>Cup</text></svg>")
    assert caplog.text.count("SVG") == 1 and "line 2" in caplog.text


def test_a_page_takes_the_direction_of_its_target():
    page = (
        "<html lang={0}><meta charset=utf-8><p dir={1}>{2} <code{3}>f()</code><p lang=fr dir=ltr>A"
    )
    there = through("html", page.format('"en"', "ltr", "abc", ""), hebrew, "he")[0]
    expected = page.format('"he"', '"rtl"', "אבג", ' dir="ltr"')
    assert there == expected.replace("<html", '<html dir="rtl"')
    back = through("html", there, lambda text: text.replace("אבג", "abc"), "en")[0]
    assert "rtl" not in back and back.startswith('<html dir="ltr" lang="en">')
    assert through("html", "<!doctype html><p>a", hebrew, "ar")[0].count('<html dir="rtl">') == 1
    quotation = '<p>This is a quotation. <q dir="rtl">אב</q>'
    assert 'dir="rtl"' in through("html", quotation)[0]


def test_a_page_that_gains_a_charset_keeps_its_keys():
    page = "<html><head><title>Tea</title></head><body><p>Cup"
    output = through("html", page, lambda _: "茶", "zh")[0]
    keys = [[unit.key for unit in read_html(each, "a", "zh").units] for each in (page, output)]
    assert "charset" in output and keys[0] == keys[1]


def test_xhtml_stays_xml():
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><p>é&#160;a <![CDATA[> b]]></p></html>'
    assert "".join(etree.fromstring(through("html", page)[0]).itertext()).startswith("É")


def test_what_the_model_writes_is_escaped():
    output = through("html", '<p title="Hi">Hi</p>', lambda _: 'a < b & "c"')[0]
    assert output == '<p title="a &lt; b &amp; &quot;c&quot;">a &lt; b &amp; "c"</p>'


@pytest.mark.parametrize(
    ("head", "encoding", "declared"),
    [
        ("<meta charset=ISO-8859-1>", "cp1252", '<meta charset="utf-8">'),
        ("", "utf-8", '<meta charset="utf-8">'),
        ("<meta charset='utf-16'>", "utf-16", '<meta charset="utf-8">'),
        (
            '<meta http-equiv=Content-Type content="text/html; charset=gb2312">',
            "gb18030",
            '<meta http-equiv=Content-Type content="text/html; charset=utf-8">',
        ),
    ],
)
def test_the_charset_is_read_as_declared_and_declared_as_written(head, encoding, declared):
    output = through("html", f"<html><head>{head}</head>“café”".encode(encoding))[0]
    assert output.decode() == f'<html lang="de"><head>{declared}</head>“CAFÉ”'


def test_lang_is_set_and_a_quotation_in_another_language_stays():
    source = "<html lang=en-US><p lang='en'>Say <i lang=fr>oui</i> now"
    assert through("html", source)[0] == '<html lang="de"><p lang="de">SAY <i lang=fr>oui</i> NOW'


@pytest.mark.parametrize("name", ["full-example", "letter", "planets-data"])
def test_real_pages_keep_their_structure(data, name):
    page = (data / f"formats/html/{name}.html").read_bytes()
    assert through("html", page, unchanged, "en")[0] == page
    for output in (
        through("html", page, unruly(1))[0],
        Translator("en-zh").translate(page.decode(), format="html"),
    ):
        assert structure(output) == structure(page) and len(output) != len(page)


_LEAVES = "the cook", " sold. ", "&lt;", "\n", "<br>", "<!--c-->", "<img alt=cup>", "<code>a</code>"
_TREES = st.recursive(
    st.sampled_from(_LEAVES),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag}>",
        st.sampled_from(["b", "span", "my-tag", "sup", "div"]),
        st.lists(inner, max_size=4),
    ),
)


@given(st.lists(_TREES, max_size=5).map("".join), st.integers())
def test_no_model_changes_the_structure(page, seed):
    page = f"<body>{page}"
    assert structure(through("html", page, unruly(seed))[0]) == structure(page)


def test_python_translates_fragments_with_a_memory(trained, translator):
    texts = [f"<p>{SOURCES[0]}</p>", "<hr>", "", f"<i>{SOURCES[1]}</i>"]
    first, second = translator.translate(SOURCES[:2])
    assert translator.translate(texts, format="html") == [
        f"<p>{first}</p>",
        "<hr>",
        "",
        f"<i>{second}</i>",
    ]
    remembering = Translator(trained, memory=[("Save the <b>cup</b>.", "<b>杯子</b>要<保存>。")])
    assert (
        remembering.translate("Save the <b>cup</b>.", format="html")
        == "<b>杯子</b>要&lt;保存&gt;。"
    )


def test_a_memory_that_lacks_the_tags_only_guides_the_model(trained):
    remembering = Translator(trained, memory=[(f"<b>{SOURCES[0]}</b> Yes.", "好。")])
    page = f"<b>{SOURCES[0]}</b> Yes."
    output = remembering.translate(page, format="html")
    assert SOURCES[0] not in output
    assert structure(output) == structure(page)


def test_xml_tags_are_inline_where_text_stands_beside_them():
    source = "<a><t>Tea</t><t>Cake</t><p>Eat <x:g n='>'>it</x:g> &amp; <k>no</k><br/> go.</p></a>"
    output, asked = through(XML, source, ignored=["k"])
    assert asked == ["Tea", "Cake", "Eat B1 it E1 & X1 X2 go."]
    assert (
        output
        == "<a><t>TEA</t><t>CAKE</t><p>EAT <x:g n='>'>IT</x:g> &amp; <k>no</k><br/> GO.</p></a>"
    )
    assert through(XML, "<t>Good</t> <t>tea</t>", non_splitting=["t"])[1] == [
        "B1 Good E1 B2 tea E2"
    ]
    assert through(XML, "Thé <![CDATA[<]]> <t>tea</t>", splitting=["t"])[0] == "THÉ &lt; <t>TEA</t>"
    assert etree.fromstring(f"<r>{through(XML, 'Tea <b>now</b>', unruly(3))[0]}</r>").find("b").text
    with pytest.raises(ZhuyiError, match="line 2: not whole, valid XML"):
        through(XML, "Tea\n<b>now")
