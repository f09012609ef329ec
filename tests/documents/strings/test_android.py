import re
import shutil
import subprocess

import pytest
from pretend import through, unchanged, unruly

from zhuyi import ZhuyiError
from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.text.coded import CodedText

FILE = '<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">\n{}\n</resources>'
STRINGS = [
    (r"Don\'t say \"no\" &amp; go", r"DON\'T SAY \"NO\" &amp; GO"),
    ('"It\'s tea "', r'"IT\'S TEA "'),
    ("\n  Tea\n  time\n", "\n  TEA TIME\n"),
    (r"Tea\ntime\u0020", r"TEA\nTIME\u0020"),
    (r"\? or \uD83C\uDF75 tea", r"\? OR 🍵 TEA"),
    ('Buy <a href="x">more <b>tea</b></a> now', 'BUY <a href="x">MORE <b>TEA</b></a> NOW'),
    ('Open <xliff:g id="a">Tea App</xliff:g> now', 'OPEN <xliff:g id="a">Tea App</xliff:g> NOW'),
    ('"Ask <xliff:g>Jo\'s</xliff:g>"', r'"ASK <xliff:g>Jo\'s</xliff:g>"'),
    (r"<![CDATA[It\'s <b>tea</b>]]>", r"<![CDATA[IT\'S <b>TEA</b>]]>"),
    ("&lt;b&gt;%1$s&lt;/b&gt; is 5%% tea", "&lt;b&gt;%1$s&lt;/b&gt; IS 5%% TEA"),
    ("@string/other", "@string/other"),
]


def file_of(*values):
    strings = (f'<string name="s{i:03}">{value}</string>' for i, value in enumerate(values))
    return FILE.format("\n".join(strings))


def opened(text):
    return open_document(text, format_named("android"), "de")


@pytest.mark.parametrize(("source", "expected"), STRINGS)
def test_escapes_and_markup_are_kept(source, expected):
    assert through("android", file_of(source))[0] == file_of(expected)
    assert through("android", file_of(source), unchanged)[0] == file_of(source)


def test_strings_arrays_and_plurals_are_units_under_androids_names():
    text = FILE.format(
        """<string name="a">Tea</string><string name="a" product="tv">Tea</string>
        <string name="b" translatable="false">Tea</string><color name="c">red</color>
        <string-array name="a"><item>@string/a</item><!-- c --><item>Tea</item></string-array>
        <string-array name="d" translatable="false"><item>Tea</item></string-array>
        <plurals name="a"><item quantity="one">A</item><item quantity="other">B</item></plurals>
        <item type="string" name="e">Tea</item>"""
    )
    keys = ["string/a", "string/a/tv", "array/a/1", "plurals/a/one", "plurals/a", "string/e"]
    assert [unit.key for unit in opened(text).units] == keys


def test_a_percent_sign_in_a_translation_cannot_crash_a_format():
    document = opened(file_of("%d percent", "Ten percent"))
    for unit in document.units:
        unit.replace(unit.source._replace(text=unit.source.text.replace("percent", "%")))
    assert document.write() == file_of("%d %%", "Ten %")


def test_other_xml_is_refused():
    with pytest.raises(ZhuyiError, match="in is XML, but no Android strings file"):
        through("android", "<project><name>Tea</name></project>")


def compiled(text, folder):
    """Return each string as Android's own compiler reads it."""
    if not shutil.which("aapt2"):
        pytest.skip("aapt2 is not installed")
    (path := folder / "values/strings.xml").parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    (folder / "m.xml").write_text('<manifest package="a.b"/>')
    for command in (
        "compile values/strings.xml -o .",
        "link values_strings.arsc.flat --manifest m.xml -o a.apk",
        "dump resources a.apk",
    ):
        done = subprocess.run(["aapt2", *command.split()], cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stderr
    values = re.split(r"\n +resource 0x.*\n +\(\) ", done.stdout.decode().rstrip("\n"))[1:]
    return [re.sub(r"\n {6}", "\n", value) for value in values]


def test_aapt2_reads_each_translation_as_it_was_given(tmp_path):
    texts = ["@a", "?a", 'l\'a "b"', "a\\n", "a  b\tc", "<a> & ]]>", "a\u2003b", "门\n门"]
    document = opened(file_of(*["Tea", '"Tea"', "<![CDATA[Tea]]>"] * len(texts)))
    for i, unit in enumerate(document.units):
        unit.replace(CodedText(texts[i // 3]))
    assert compiled(document.write(), tmp_path) == [f'"{t}"' for t in texts for _ in range(3)]


def test_aapt2_compiles_what_an_unruly_model_writes(tmp_path):
    source = file_of(*[source for source, _ in STRINGS[:-1]] * 5)
    assert len(compiled(through("android", source, unruly(1))[0], tmp_path)) == 50
