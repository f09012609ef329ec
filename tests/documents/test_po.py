import gettext
import io
import shutil
import subprocess

import polib
import pytest
from pretend import through
from support import FIXTURES, kept_pairs

from zhuyi import ZhuyiError
from zhuyi.base.lines import read_lines
from zhuyi.documents.document import State
from zhuyi.documents.po import read_catalog
from zhuyi.text.coded import CodedText

TEMPLATE = r"""# A comment on the file.
msgid ""
msgstr ""
"Project-Id-Version: kitchen 1\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. For the cook.
#: kitchen.c:12
#, c-format
msgctxt "menu"
msgid "  Serve %s\n\nnow: \n"
msgstr ""

#, c-format
msgid "one cup"
msgid_plural "%d cups"
msgstr[0] ""
msgstr[1] ""

msgid "done"
msgstr "fertig"

#, fuzzy
#| msgid "old"
msgid "unsure"
msgstr "unsicher"

#~ msgid "gone"
#~ msgstr ""
"""

needs_gettext = pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs GNU gettext")


def run(lines, target="de", model=lambda text: f"«{text}»" if text else text):
    document = read_catalog("".join(f"{line}\n" for line in lines), "in.po", target)
    for unit in document.untranslated:
        unit.replace(CodedText(model(unit.source.written())))
    return document.write()


def test_new_translations_are_fuzzy_and_the_rest_stays():
    catalog = polib.pofile(run(TEMPLATE.splitlines()))
    assert [(entry.msgstr, entry.flags) for entry in catalog] == [
        ("  «Serve %s»\n\n«now:» \n", ["fuzzy", "c-format"]),
        ("", ["fuzzy", "c-format"]),
        ("fertig", []),
        ("unsicher", ["fuzzy"]),
        ("", []),
    ]
    assert (catalog[0].comment, catalog[0].msgctxt, catalog[3].previous_msgid) == (
        "For the cook.",
        "menu",
        "old",
    )
    assert catalog.metadata["Language"] == "de" and catalog.header == "A comment on the file."


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", ["«one cup»", "«%d cups»"]),
        ("zh-CN", ["«%d cups»"]),
        *((code, ["«%d cups»"] * 3) for code in ("fr", "pt", "pt-BR")),  # 0 is singular too
        *((code, ["«one cup»", "«%d cups»", "«%d cups»"]) for code in ("pt-PT", "pt_AO")),
        ("de-XX", ["«one cup»", "«%d cups»"]),
        ("ru", ["«%d cups»"] * 3),
        ("pl", ["«one cup»", "«%d cups»", "«%d cups»"]),
    ],
)
def test_plural_forms_follow_the_target_language(target, forms):
    catalog = polib.pofile(run(TEMPLATE.splitlines(), target))
    assert list(catalog[1].msgstr_plural.values()) == forms
    assert f"nplurals={len(forms)};" in catalog.metadata["Plural-Forms"]


def test_a_catalog_without_a_rule_gets_that_of_its_own_region():
    text = run(TEMPLATE.replace("Language: ", "Language: pt_PT").splitlines(), "pt")
    rule = polib.pofile(text).metadata["Plural-Forms"].partition("plural=")[2].rstrip(";")
    assert [*map(gettext.c2py(rule), (0, 1, 2))] == [2, 0, 2]


@needs_gettext
@pytest.mark.parametrize("target", ["de", "zh", "ru", "fr", "pt-PT"])
def test_msgfmt_accepts_the_result_even_with_its_fuzzy_entries(target):
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
    result = subprocess.run(
        command, input=run(TEMPLATE.splitlines(), target).encode(), capture_output=True
    )
    assert result.returncode == 0, result.stderr


@needs_gettext
def test_a_warning_becomes_a_comment_on_its_entry():
    document = read_catalog(TEMPLATE, "in.po", "de")
    for unit in document.untranslated:
        unit.replace(unit.source, ["a\ndoubt"] if "cups" in unit.source.text else [])
    text = document.write()
    assert [entry.tcomment for entry in polib.pofile(text)] == ["", "zhuyi: a doubt", "", "", ""]
    subprocess.run(["msgfmt", "-o", "-", "-"], input=text.encode(), capture_output=True, check=True)


def test_every_message_is_listed_with_its_key_target_and_state():
    document = read_catalog(TEMPLATE, "in.po", "de")
    serve = "menu\x04  Serve %s\n\nnow: \n"
    assert [(unit.key, unit.target, unit.state) for unit in document.units] == [
        *((key, None, State.UNTRANSLATED) for key in (serve, f"{serve}#2")),
        *((key, None, State.UNTRANSLATED) for key in ("one cup[0]", "one cup[1]")),
        ("done", "fertig", State.APPROVED),
        ("unsure", "unsicher", State.DRAFT),
        ("gone", None, State.OBSOLETE),
    ]
    document.units[0].block.remove()
    document.units[-2].block.insert('msgid "new"\nmsgstr "neu"')
    catalog = polib.pofile(document.write())
    assert [entry.msgid for entry in catalog] == ["one cup", "done", "unsure", "new", "gone"]
    assert (catalog[0].flags, catalog[0].comment) == (["fuzzy", "c-format"], "")


def test_other_lines_stay_letter_for_letter():
    text = run(TEMPLATE.splitlines())
    assert run(text.splitlines()) == text
    assert text.endswith(TEMPLATE[TEMPLATE.index('msgid "done"') :])


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("late-header.po", 'msgid "Thanks."\nmsgstr "Danke."\n'),
        ("late-header2.po", '#, fuzzy\nmsgid "Good night."\nmsgstr "«Good night.»"\n'),
    ],
)
def test_a_header_may_stand_anywhere(name, entry):
    text = run(list(read_lines(FIXTURES / "faults" / name)))
    assert text.startswith(f'{entry}\nmsgid ""\nmsgstr ""\n"Language: de\\n"\n')


def as_gettext_reads(content):
    compiled = subprocess.run(
        ["msgfmt", "--use-fuzzy", "-o", "-", "-"], input=content, capture_output=True, check=True
    )
    return gettext.GNUTranslations(io.BytesIO(compiled.stdout)).gettext


@needs_gettext
def test_escapes_and_the_charset_are_read_as_gettext_reads_them():
    output, asked = through("po", (FIXTURES / "faults/escapes.po").read_bytes())
    assert asked == ["Good night.", "Name", "Age", "City"]
    lookup = as_gettext_reads(output)
    assert lookup("Good night.\a") == "GOOD NIGHT.\a"
    assert lookup("\033[1mGood night.\033[0m") == "\033[1mGOOD NIGHT.\033[0m"
    assert lookup("The coffee is good.") == "Der Kaffee ist schön."
    more = b'\nmsgid "Door"\nmsgstr "T\\374r"\n\nmsgid "Caf\\xe9."\nmsgstr ""\n'
    lookup = as_gettext_reads(through("po", (FIXTURES / "faults/latin1.po").read_bytes() + more)[0])
    assert [*map(lookup, ["Nice.", "Door", "Café."])] == ["Schön.", "Tür", "CAFÉ."]


def test_a_corpus_is_read_in_its_declared_charset_too():
    assert kept_pairs(FIXTURES / "faults/latin1.po") == [("Nice.", "Schön.")]


def test_a_catalog_for_another_language_is_refused():
    with pytest.raises(ZhuyiError, match="catalog for fr"):
        run(TEMPLATE.replace("Language: ", "Language: fr").splitlines())


@needs_gettext
def test_a_real_catalog_keeps_its_structure_in_gettexts_eyes(data):
    path = data / "formats/po/de.po"

    def entries(content):
        command = ["msgattrib", "--no-wrap", "--clear-fuzzy", "-"]
        text = subprocess.run(
            command, input=content, capture_output=True, check=True
        ).stdout.decode()
        return [entry.partition("\nmsgstr ") for entry in text.rstrip().split("\n\n")[1:]]

    before, after = (
        entries(path.read_bytes()),
        entries(run(list(read_lines(path)), model=str).encode()),
    )
    assert len(before) > 2000
    for (head, _, old), (new_head, _, new) in zip(before, after, strict=True):
        assert new_head == head and new == (head.partition("msgid ")[2] if old == '""' else old)
