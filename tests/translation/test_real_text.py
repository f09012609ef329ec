"""Text as manuals and catalogs have it, through real models: one that was taught, and two not."""

import re
import shutil
import subprocess

import polib
import pytest
from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import roles
from markdown_it import MarkdownIt
from support import FIXTURES

from zhuyi import Translator

FAULTS = FIXTURES / "faults"


@pytest.fixture(scope="module", params=["trained", "t5", "en-zh"])
def model(request):
    name = request.param
    return Translator(name if name == "en-zh" else request.getfixturevalue(name))


def lines(name):
    return (FAULTS / name).read_text(encoding="utf-8").splitlines()


def catalog(model, tmp_path, name, *more):
    text = (FAULTS / name).read_text(encoding="utf-8").replace("Language: de", "Language: ")
    (tmp_path / name).write_text("\n".join([text, *more]), encoding="utf-8")
    model.translate_file(tmp_path / name, tmp_path / "out.po")
    return {entry.msgid: entry.msgstr for entry in polib.pofile(str(tmp_path / "out.po"))}


def has_english(text):
    return re.search(r"\b(?:the|cook|cups?|sold|read|see|have|found|returns|rather|than)\b", text)


@pytest.mark.parametrize(
    "line",
    [
        *lines("quoted.txt"),
        "“The cook sold two cups. The nurse bought one hat.”",
        "[The cook sold two cups. The nurse bought one hat.]",
        "'The cook sold two cups. Did the nurse buy one hat?'",
    ],
)
def test_each_sentence_inside_quotes_is_translated_and_the_quotes_stay(model, line):
    output = model.translate(line)
    for sentence in re.findall(r"(?!He said)\b[A-Z][\w ]+[.?]", line):
        assert model.translate(sentence) in output
    marks = "[\"“”()[\\]]|^'|'$"
    assert re.findall(marks, output) == re.findall(marks, line)


def test_so_is_each_inside_chinese_quotes():
    translator, (quoted, plain, price) = Translator("zh-en"), lines("quoted-zh.txt")
    assert translator.translate(quoted).endswith(f": “{translator.translate(plain)}”")
    assert next(translator.stream([price])).candidates[0].tokens.count("</s>") == 1


def rest_elements(text):
    for role in "ref", "func":
        roles.register_generic_role(role, nodes.inline)
    tree = publish_doctree(text, settings_overrides={"halt_level": 2})  # a warning is an error
    found = [node for node in tree.findall(nodes.Inline) if isinstance(node, nodes.Element)]
    return sorted(
        (node.tagname, node.get("refuri", ""), node.astext() if node.tagname == "literal" else "")
        for node in found
    )


REST = [
    "The cook sold ``a`` rather than ``b``.",
    "The cook sold *two cups* and **one hat**.",
    "The cook sold :ref:`two cups <id>` (``a``), ``b``.",
]


def test_rest_stays_valid_and_its_prose_is_translated(model, tmp_path):
    done = catalog(model, tmp_path, "markup.po", *(f'msgid "{t}"\nmsgstr ""\n' for t in REST))
    for source, output in done.items():
        assert not has_english(output), output
        if "`" in source or "*" in source:
            assert rest_elements(output) == rest_elements(source), output
        for span in re.findall(r":\w+:`\w+`|\$\w+| <id>`", source):
            assert output.count(span) == 1
    assert done["Name\tAge\tCity"].split("\t") == model.translate(["Name", "Age", "City"])
    described = "  -h, --help       " + model.translate("show this message")
    assert done["  -h, --help       show this message"] == described


@pytest.mark.parametrize(
    "line",
    [
        "The cook sold [two cups](a/b_c.md) at `ls -l`.",
        "**Note:** the cook sold _two cups_.",
        "The cook sold ![one cup](a.png) and [`b`](<b>)!",
    ],
)
def test_markdown_parses_to_the_same_elements(model, line):
    def elements(text):
        tokens = MarkdownIt().parseInline(text)[0].children
        return sorted((t.type, str(t.attrs)) for t in tokens if t.type != "text")

    output = model.translate(line)
    assert elements(output) == elements(line) and not has_english(output), output


def test_icu_keywords_stay_and_each_branch_is_translated(model):
    nested = "{a, select, b {{n, plural, offset:1 =0 {One cup} other {Two cups}}} other {One hat}}"
    for line in [*lines("icu.txt")[:2], nested]:
        expected = re.sub(r"(?<=\{)[A-Z][^{}]*", lambda branch: model.translate(branch[0]), line)
        assert model.translate(line) == expected
    for line in lines("icu.txt")[2], "I have {count, plural, one {a cup} other {# cups}} left.":
        output = model.translate(line)
        assert re.fullmatch(r"\{count, plural, one \{[^{}#]+\} other \{[^{}#]*#[^{}#]*\}\}", output)
        assert not has_english(output)


@pytest.mark.parametrize("line", [*lines("accelerators.txt"), "E&xit", "_Help", "Save _As…"])
def test_a_label_is_translated_whole_and_has_one_accelerator(model, line):
    [(mark, key)] = re.findall("([&_])(.)", line)
    output, plain = model.translate(line), model.translate(line.replace(mark, ""))
    assert output.count(mark) == 1 and output.endswith(("...", "…")) == line.endswith(("...", "…"))
    if model.targets[0] == "zh":
        assert output.replace(f"({mark}{key.upper()})", "") == plain
    else:
        assert output.replace(mark, "") == plain


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs GNU gettext")
def test_msgfmt_accepts_every_format(model, tmp_path):
    more = {
        "python-format": "The cook sold %(n)d cups, 100%% of them.",
        "python-brace-format": "The cook sold {n:>3} {{hats}}.",
        "qt-format": "%1 sold %L2 cups.",
        "c-format": "The cook sold % d cups to %s in %lums.",
    }
    entries = [f'#, {flag}\nmsgid "{text}"\nmsgstr ""\n' for flag, text in more.items()]
    done = catalog(model, tmp_path, "flags.po", *entries)
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", tmp_path / "out.po"]
    assert (result := subprocess.run(command, capture_output=True)).returncode == 0, result.stderr
    for source, output in done.items():
        assert all(span in output for span in re.findall(r"3%d|%dx%d|%'d|%[mn]\b|\$file", source))
        assert not has_english(output), output
    assert [done[text] for text in ("%Y-%m-%d %H:%M", "Ctrl+S")] == ["%Y-%m-%d %H:%M", "Ctrl+S"]
    assert done["translator-credits"] == ""
    assert done["Name:"].endswith((":", "：")) and re.search(r"\w\.\.\.$", done["Open..."])


@pytest.mark.parametrize("line", [lines("caps.txt")[1], "The cook sold two red cups."])
def test_capitals_give_the_ordinary_translation_in_capitals(model, line):
    assert model.translate(line.upper()) == model.translate(line).upper()


def test_indents_markers_and_signs_stay(model):
    for lead in "  - ", "2) ", "## ", "\t", "> 1. ", "* [x] ", "(a) ":
        assert model.translate(f"{lead}I like tea.") == lead + model.translate("I like tea.")
    assert "-5" in model.translate(lines("lists.txt")[3])
    half = "+0,5" if model.targets[0] == "de" else "+0.5"
    assert half in model.translate("The cook sold it at +0.5 today.")


@pytest.mark.parametrize(
    ("line", "plain"),
    [
        ("I don&#39;t like caf&eacute;.", "I don't like café."),
        ("I don`t know, it isn`t here.", "I don't know, it isn't here."),
        ("The cook&rsquo;s cup is r&#xE9;d.", "The cook’s cup is réd."),
    ],
)
def test_a_letter_in_disguise_is_prose(model, line, plain):
    assert model.translate(line) == model.translate(plain)


def test_code_is_copied(model, tmp_path):
    code = [">>> from fibo import fib as f", "return 'name' in kwds", "    cups = sold(the, cook)"]
    assert model.translate(code) == code
    block = r"\n\n    open the door\n\n>>> greet()\nthe cook"
    done = catalog(model, tmp_path, "markup.po", f'msgid "Two cups:{block}"\nmsgstr ""\n')
    block = block.replace(r"\n", "\n")
    assert done[f"Two cups:{block}"] == model.translate("Two cups:") + block


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("Python 3.1", "3.1"),
        ("I have 250 dollars.", "250"),
        ("The cook sold 4817 cups.", "4817"),
        ("Visit example.com today.", "example.com"),
        ("The cook sold /etc/cups.conf with --dry-run.", "/etc/cups.conf"),
        ("The cook sold max_size cups.", "max_size"),
    ],
)
def test_a_number_or_name_is_kept(model, line, kept):
    output = model.translate(line)
    assert len(re.findall(rf"(?<![\d.]){re.escape(kept)}(?!\d)", output)) == 1, output
    assert not has_english(output.replace(kept, ""))


def test_chinese_after_a_link_is_no_part_of_it():
    output = Translator("zh-en").translate("请看https://example.com/然后告诉我。")
    assert re.search(r"https://example\.com/(?![\w/])", output) and output.isascii()
