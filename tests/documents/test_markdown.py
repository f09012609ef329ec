import random
import re
import tomllib
from collections import Counter

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pretend import backwards, shouting, through, unchanged, unruly

from zhuyi import Translator, ZhuyiError
from zhuyi.documents.formats import format_named
from zhuyi.documents.markdown.writing import Writer
from zhuyi.documents.opening import open_document
from zhuyi.text.coded import CLOSE, MARKER, OPEN, joined

ORACLE = MarkdownIt("commonmark").enable(["table", "strikethrough"])
ANCHOR = re.compile(r'<a id="[^"]*"></a>| \{#[^{}\s]*\}')
SHOWN = re.compile(r'(?<=\s)(?:title|caption|alt)="[^"]*"')
TEMPLATE = re.compile(r"\{\{[<%].*?[>%]\}\}", re.DOTALL)


def structure(text):
    """By markdown-it: the blocks in order, each with its inline markup and what that lies in."""

    def markup(token):
        content = token.content if token.type in ("fence", "code_block", "code_inline") else ""
        if token.type.startswith("html"):
            content = sorted(re.findall(r"<[/\w]+", token.content))
        attributes = {
            key: value for key, value in token.attrs.items() if key not in ("alt", "title")
        }
        return repr((token.type, token.tag, token.hidden, content, attributes))

    def inline(tokens, path=()):
        for token in tokens or []:
            if token.nesting < 0:
                path = path[:-1]
            elif token.type not in ("text", "text_special", "softbreak"):
                yield (*path, markup(token))
                yield from inline(token.children, (*path, "image"))
                path += (markup(token),) * token.nesting

    tokens = ORACLE.parse(ANCHOR.sub("", text))
    return [(markup(token), Counter(inline(token.children))) for token in tokens]


@pytest.mark.parametrize(
    ("source", "asked", "output"),
    [
        (
            '> - [x] Read *the\n>   [new guide](a.md "Tip")* and `run it`.\n',
            ["Tip", "Read B1 the B2 new guide E2 E1 and X1."],
            '> - [x] READ *THE [NEW GUIDE](a.md "TIP")* AND `run it`.\n',
        ),
        (
            "## Set up {#setup} \n\n    keep me\n",
            ["Set up"],
            "## SET UP {#setup} \n\n    keep me\n",
        ),
        (
            "See [docs] or [more][].\n\n[docs]: /a\n[more]: /b\n",
            ["See B1 docs E1 or B2 more E2."],
            "SEE [DOCS][docs] OR [MORE][more].\n\n[docs]: /a\n[more]: /b\n",
        ),
        (
            "[![Build status](a.svg)](/ci) A ![red *cup*](b.png) here",
            ["Build status", "red B1 cup E1", "A X1 here"],
            "[![BUILD STATUS](a.svg)](/ci) A ![RED *CUP*](b.png) HERE",
        ),
        (
            "| Name | Use |\n|--|:-:|\n| `a\\|b` | this \\| that |\n",
            ["Name", "Use", "this X1 that"],
            "| NAME | USE |\n|--|:-:|\n| `a\\|b` | THIS \\| THAT |\n",
        ),
        ("> One  \n> two\\\n> three", ["One", "two", "three"], "> ONE  \n> TWO\\\n> THREE"),
        (
            '{{< note >}}\nA\n{{< tip id="a" >}}\nis [here](/{{< param "v" >}}/x).\n{{< /note >}}',
            ["A X1 is B1 here E1."],
            '{{< note >}}\nA {{< tip id="a" >}} IS [HERE](/{{< param "v" >}}/x).\n{{< /note >}}',
        ),
        ("{% highlight c %}\nint a\n\nb c\n{% endhighlight %}", [], None),
        ("> [!NOTE]\n> Be calm.", ["Be calm."], "> [!NOTE]\n> BE CALM."),
        (
            "!!! tip\n    Go\n    on.\n\n:::a\nSo\n:::",
            ["Go on.", "So"],
            "!!! tip\n    GO ON.\n\n:::a\nSO\n:::",
        ),
        ("Tea\n: A hot\n  drink", ["Tea", "A hot drink"], "TEA\n: A HOT DRINK"),
        (
            "Tea[^a] costs $x_i$, :tada: [[My page]]\n\n[^a]: A drink.",
            ["Tea X1 costs X2, X3 X4", "A drink."],
            "TEA[^a] COSTS $x_i$, :tada: [[My page]]\n\n[^a]: A DRINK.",
        ),
        (
            "Press <kbd>Esc key</kbd> or <b>stop</b> max\\_size.",
            ["Press X1 or B1 stop E1 X2."],
            "PRESS <kbd>Esc key</kbd> OR <b>STOP</b> max\\_size.",
        ),
        (
            '<p>\n<img alt=Logo> A\ntool</p>\n\n<div translate="no">\n\nAcme\n\n</div>\n\nEnd',
            ["A tool", "Logo", "End"],
            '<p>\n<img alt="LOGO"> A TOOL</p>\n\n<div translate="no">\n\nAcme\n\n</div>\n\nEND',
        ),
        ("é\r\n\r\n- a\r\n  b\n", ["é", "a b"], "É\r\n\r\n- A B\n"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_sentences_go_whole_and_only_prose_changes(source, asked, output):
    assert through("markdown", source) == (output or source, asked)


def test_markup_follows_its_words():
    assert (
        through("markdown", "**Tea** beats [milk](m).", backwards)[0] == "[milk](m) beats **Tea**."
    )


@pytest.mark.parametrize(
    "answer",
    ["1. Mai", "# a", "- a", "> a", "a | b", "a \\", "a < b <i", "a ~~b~~", "[a]: b", "a #"],
)
@pytest.mark.parametrize(
    "source", ["Tea", "# Tea", "| Tea |\n|-|", "- Tea", "Tea\n===", "![Tea](a)"]
)
def test_what_the_model_writes_stays_text(source, answer):
    output = through("markdown", source, lambda _: answer)[0]
    assert structure(output) == structure(source) and "Tea" not in output


def test_emphasis_gets_the_blanks_that_it_needs_in_chinese():
    output = through(
        "markdown", "Use _it_ and **that**.", lambda _: "用B1它E1和B2“那”E2吧。", "zh"
    )[0]
    assert ORACLE.renderInline(output) == "用 <em>它</em> 和 <strong>“那”</strong> 吧。"


def test_front_matter_keeps_its_keys():
    head = (
        "title: It's tea  # hot\nlinks:\n- title: Go\ndescription: >-\n  Hot\n  tea.\nslug: tea\n"
    )
    output = through("markdown", f"---\n{head}---\nGo", lambda text: f'{shouting(text)}: "a"')[0]
    assert yaml.safe_load(output.split("---")[1]) == {
        "title": 'IT\'S TEA: "a"',
        "links": [{"title": "Go"}],
        "description": 'HOT TEA.: "a"',
        "slug": "tea",
    }
    head = "a = '''\ntitle = 'no'\n'''\ntitle = 'Tea'\n[menu]\ntitle = 'no'\n"
    output = through("markdown", f"+++\n{head}+++\n")[0]
    assert tomllib.loads(output.split("+++")[1]) == tomllib.loads(head) | {"title": "TEA"}
    with pytest.raises(ZhuyiError, match="in, line 3: the front matter is not valid YAML"):
        through("markdown", "---\na: b\ntitle: Tea: hot\n---\n")


def test_every_example_of_the_specification_keeps_its_structure(data, caplog):
    text = (data / "formats/markdown/commonmark-spec.txt").read_text(encoding="utf-8")
    examples = re.findall(r"^`{32} example\n(.*?)^\.\n", text.replace("→", "\t"), re.M | re.S)
    assert len(examples) > 650 and through("markdown", text, unchanged)[0] == text
    changed = 0
    for seed, example in enumerate(examples):
        assert through("markdown", example, unchanged)[0] == example
        for model in shouting, unruly(seed):
            output = through("markdown", example, model)[0]
            assert structure(output) == structure(example), (example, output)
            changed += output != example
    assert changed > 900 and caplog.text.count("source was kept") < 10


@pytest.mark.parametrize("name", ["ingress.md", "pod-lifecycle.md", "TRANSLATIONS.md"])
def test_real_pages_keep_their_structure(data, name, caplog):
    page = (data / "formats/markdown" / name).read_text(encoding="utf-8")
    assert through("markdown", page, unchanged)[0] == page
    output = through("markdown", page, shouting, "zh")[0]
    if len(page) < 20_000:
        output = Translator("en-zh").translate(page, format="markdown", beam=1)
    before, after = (SHOWN.sub("", text.partition("\n---\n")[2] or text) for text in (page, output))
    assert structure(TEMPLATE.sub("x", after)) == structure(TEMPLATE.sub("x", before))
    assert Counter(TEMPLATE.findall(after)) == Counter(TEMPLATE.findall(before))
    assert (
        output.count(" the ") < page.count(" the ") * 0.6 and "source was kept" not in caplog.text
    )


_LEAVES = "the cook", "sold it.", "门", "`a`", "\\*", "&amp;", "<http://a.b>", "7", "(a)", "a\nb"
_SENTENCES = st.recursive(
    st.sampled_from(_LEAVES),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["*{}*", "__{}__", "[{}](u)", "![{}](u)", "~~{}~~", "<b>{}</b> a", "{}"]),
        st.lists(inner, min_size=1, max_size=4).map(" ".join),
    ),
    max_leaves=8,
)


@given(_SENTENCES, st.sampled_from(["{}", "## {}", "> 1. {}", "|{}|\n|-|"]), st.integers())
def test_no_model_changes_the_structure(sentence, block, seed):
    source = block.format(sentence if block == "{}" else sentence.replace("\n", " "))
    for target in "de", "zh":
        assert structure(through("markdown", source, unruly(seed), target)[0]) == structure(source)


CODES = "`a`", "*b c*", "__d__", "[e](f)", "[`g`][h]", "~~i~~", "$j$", "<b>k</b>", "{{ l }}", ":m:"
CODES += "<pre>n</pre>", "`o`{.p}", "<http://q.r>", "**`s`**", "[h]", "==t==", "[[u]]", "v1.2"


@pytest.mark.parametrize("block", ["{}", "## {}", "- {}", "|{}|\n|-|", "![{}](a)"])
def test_a_translation_that_is_written_without_parsing_would_have_passed(block, monkeypatch):
    dice, is_plain, verdicts = random.Random(block), Writer._is_plain, []
    words, gaps = ["Tee", "门", "7", "import", "a-b", "'"], [*"      ，。（.,?-", "", ""]
    for _ in range(150):
        sentence = " ".join(dice.sample(["Drink tea", *dice.sample(CODES, 2)], 3))
        source = block.format(sentence) + "\n\n[h]: w\n"
        written = []
        for path in lambda *a: verdicts.append(is_plain(*a)) or verdicts[-1], lambda *_: False:
            monkeypatch.setattr(Writer, "_is_plain", path)
            document, own = (
                open_document(source, format_named("markdown"), "de"),
                random.Random(source),
            )
            for unit in document.units:
                old = unit.source
                parts = [
                    *re.findall(f"{OPEN}.*?{CLOSE}|{MARKER.pattern}", old.text),
                    *own.sample(words, 2),
                ]
                order = own.sample([*old.divided(parts)], len(parts))
                unit.replace(joined([p._replace(text=p.text + own.choice(gaps)) for p in order]))
            written.append(document.write())
        assert written[0] == written[1]
    assert 10 < sum(verdicts) < len(verdicts)
