import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhuyi.text.coded import CLOSE, MARKER, OPEN, Kind, Syntax
from zhuyi.text.markup import find_codes, protect
from zhuyi.text.markup.code import code_lines, is_code

SPANS = r"""%s %2$d %(name)s %.2f %% %m %n %'d %<count>d %<PRIu64> %1 %L2 %Y %PATH% %{name}
    {} {dock} {0:>3} {{shift.end}} ${HOME} $file $(date) {0,number,#.##} </i> <br/> {\an8} &amp;
    `ls` ``a`b`` :ref:`intro` :py:func:`~os.open` `Python`_ |version| [1]_ [^note] <xref:System.IO>
    https://example.org/a_(b)?q=1&r=%20 www.example.org https://example.org/wiki/词条 example.com
    a.b+c@example.org /etc/hosts ~/.bashrc C:\Users\me docs/index.md --dry-run -v v1.27 3.11.7
    max_size __init__ *args initContainers StatefulSet os.path.join() std::vector Ctrl+S .NET -5
    👩🏽‍🍳 🇨🇳 ❤️ 1️⃣""".split()  # noqa: SIM905


def found(text, *formats):
    return find_codes(text, Syntax(frozenset(formats))).protected()


@pytest.mark.parametrize("span", [*SPANS, "{{ n }}", '<a href="/x?a=1">', "`ls -l`"])
def test_a_span_is_found_whole(span):
    for before, after in ("See ", "."), ("(", ") now"), ("请看", "，好"):
        assert found(before + span + after) == [span]


@pytest.mark.parametrize(
    "text",
    [
        "50% of 5%ig, 100%sure",
        "a < b and c > d",
        "$5 & up",
        "AT&T; me@home",
        "{ a b }",
        "The U.S. and e.g. a Ph.D. at 9:05 p.m.",
        "Read and/or write, he/she/it, on 3/10/2014",
        "McDonald and DiCaprio sold 1.000.000 well-known URLs",
        "Import und -verwaltung",
        "It weighs 12.75 kg [sic], or 2.5 pounds.",
        "Delete the file(s)",
    ],
)
def test_ordinary_text_has_none(text):
    assert not find_codes(text).codes


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("See [the `x` guide](a_(b).md 'T').", ["[", "`x`", "](a_(b).md 'T')"]),
        ("An ![old map][map] and [a note].", ["![", "][map]"]),
        ("Say **a *b***, _c d_ or ~~e~~.", ["**", "*", "*", "**", "_", "_", "~~", "~~"]),
        ("**注意：**这很重要", ["**", "**"]),
        ("See `the manual <https://a.org/>`_.", ["`", "<https://a.org/>`_"]),
        ("See :ref:`the guide <intro>`.", [":ref:`", "<intro>`"]),
        ("Use ``a`` rather than ``b``.", ["``a``", "``b``"]),
        ("Say `yes' or `no' now.", ["`yes'", "`no'"]),
        ("请看https://example.com/然后告诉我。", ["https://example.com/"]),
        ("请看https://example.com/a/b/然后告诉我。", ["https://example.com/a/b/"]),
        ("请看https://example.com/文档/a然后走。", ["https://example.com/文档/a"]),
        ("Python 3.1 is .NET-based.", ["3.1", ".NET"]),
        ("With Ansible 2.9 Windows hosts take Alice 1.5 hours.", ["2.9"]),
    ],
)
def test_only_the_markup_is_protected_and_its_text_is_prose(text, spans):
    assert found(text) == spans


@pytest.mark.parametrize(
    ("text", "flag", "spans"),
    [
        ("It is 100% done", "no-c", []),
        ("It is 100% done", "c", ["% d"]),
        ("At %s", "no-c", []),
        ("For %1day", "qt", ["%1"]),
        ("Say {{hi}} to {who}", "python-brace", ["{{", "}}", "{who}"]),
        ("Type '{' to {0}", "java", ["'{'", "{0}"]),
        ("Found ~D files", "lisp", ["~D"]),
    ],
)
def test_a_format_flag_decides_the_syntax(text, flag, spans):
    assert found(text, flag) == spans


CODE = [
    ">>> from fibo import fib as f",
    "return 'name' in kwds",
    "$ make test",
    "import os",
    "def area(width, height):",
    "total += price * 2",
    "print('Good night')",
    "for x in items:",
    'let name = read("the file");',
    "#include <stdio.h>",
]
PROSE = [
    "return the book",
    "import settings",
    "Name (optional)",
    "if the file is missing:",
    "'name' is required",
    "return the user's name.",
    "for example:",
    "with these options:",
    "File(s)",
    "the name (optional);",
]


def test_code_is_told_from_prose():
    assert [line for line in CODE + PROSE if is_code(line)] == CODE


def test_the_blocks_of_a_message_are_code():
    message = "Try it::\n\n   open the door\n\n"
    message += "Or so:\n>>> greet()\nGood night\n\n```\ngo home\n```\nDone."
    lines = message.split("\n")
    prose = [line for line, code in zip(lines, code_lines(lines), strict=True) if line and not code]
    assert prose == ["Try it::", "Or so:", "Done."]
    assert not any(code_lines(["Options:", "", "    -h, --help   show this message"]))


PIECES = [*SPANS, *"*_[]()`{}<>&#'\\|~ \t", "a", "门", "](u)", "<b>", "</b>", "{n, plural, one {"]


@given(st.lists(st.sampled_from([*PIECES, "} other {", "}}", "\ufdd0", "1. "]), max_size=20))
def test_codes_match_their_markers_and_pairs_are_whole(pieces):
    found = find_codes(line := "".join(pieces), in_place=True)
    for text in found, protect(found, [re.compile(r"a.{0,3}|\*")]):
        assert text.written() == line and all(code.text for code in text.codes)
        assert MARKER.findall(text.text) == [code.marker for code in text.codes]
        assert all(line[start:end] == code.text for start, end, code in text.spans())
        for pair in {code.pair for code in text.codes} - {None}:
            assert [code.marker for code in text.codes if code.pair is pair] == [OPEN, CLOSE]


def test_a_users_pattern_takes_in_what_it_overlaps():
    marked = protect(
        find_codes("Fix JIRA-12 in `a` and **Big Co**."), [re.compile(r"JIRA-\d+|Big Co|a` a")]
    )
    assert marked.protected() == ["JIRA-12", "`a` a", "**", "Big Co", "**"]
    assert [code.kind for code in marked.codes].count(Kind.EMPHASIS) == 2
