"""The syntax that MkDocs, Docusaurus, Hugo and GitHub add to Markdown."""

import html
import re

import markdown
import pytest
from pretend import assert_only_the_marked_text_changes, chinese, through

from zhuyi.documents.formats import format_named

# Each page is written once. What stands «so» must be translated, and all else must stay.
PAGES = {
    "admonition": "!!! note\n\n    «Save it.»\n\n        keep this\n\n    «And go.»\n\n«After.»\n",
    "titled": '???+ tip inline end "«Use *this*»"\n    «Body»\n\n!!! note ""\n\t«Tabbed»\n',
    "tabs": '=== "«One»"\n\n    !!! tip\n\n        - «Deep»\n\n===+ "«Two»"\n'
    "    ```\n    a b\n    ```",
    "in a list": '1. «Step»\n\n    !!! note "«Mind»"\n        «Body»\n\n2. «Next»\n',
    "in code": '```\n!!! note "Keep it"\n    and this\n:::tip Keep\n```\n\n    /// tip | Keep it\n',
    "fenced": "/// warning | «Be careful»\n«Do not.»\n///\n\n//// tab | «Old»\n    new: true\n////",
    "html block": "/// html | div.my-class\n«Inside»\n///\n",
    "mkdocstrings": "::: package.module\n    options:\n      show source: true\n\n«Text»\n",
    "snippets": '--8<-- "intro/set up.md"\n\n--8<--\nfirst page\nsecond\n--8<--\n\n«Text»',
    "includes": "«See»\n{* ../app one.py hl[3] *}\n\n{!docs/some file.md!}\n\n[TOC]\n",
    "keys and marks": '«Press» ++ctrl+"my key"++ «if ==very sure== or ^^new^^».',
    "attributes": "«Run» `it`{ .big red } «or *go*»{: lang=en }\n{: .note }\n\n:cup:{ .lg } «Tea»",
    "kept heading": "## Acme one {.notranslate}\n\n«Text»",
    "critic": "«Keep» {++«new words»++} «here»",
    "definitions": "«Term»\n:   «First.»\n\n    «Second.»\n\n*[HTML]: «Markup language»\n",
    "markdown in html": '<div class="grid" markdown>\n- «One»\n- «Two»\n</div>\n',
    "kept html": '<div translate="no" markdown="1">\nAcme one\n</div>\n\n«Text»',
    "callouts": ":::warning[«Back up»]{#a}\n«Save.»\n:::\n\n::: tip «Use `it` now»\n«Open.»\n:::\n",
    "indented too far": "- «Item»\n        :::note «Title»\n        «Body»\n        :::\n",
    "alerts": "> [!TIP] «Go on»\n> «Body»\n\n> [!NOTE]-\n> «More»\n",
    "arguments": ':::image type="content" alt-text="«A cup»" source="the cup.png":::\n',
    "imports": "import {\n  Tabs, Tab\n} from '@theme/Tabs';\nexport const a = 'b c';\n\n<Tabs>\n"
    '    <Tab label="«One»">\n\n    «Body»\n\n    </Tab>\n</Tabs>\n',
    "no import": "«import the file from there»\n\n```js\nimport a from 'b';\n```\n\n    keep it\n",
    "math": r"«The» \\( \beta \\) «and» \(x_1 * y * z\) «or» \[a = b\] «so».",
    "display math": "«Then»\n$$\nspeed = a\n- b\n$$\n\n\\begin{align}\n"
    "left &= a \\\\\n+ b\n\\end{align}",
    "shortcodes": '{{< figure src="a cup.png" caption="«A cup»" >}}\n\n`{{< a title="Keep" >}}`',
    "code tab": '{{< tab name="Go" codelang="go" >}}\nrun the thing\n{{< /tab >}}\n\n«Text»',
    "link title": """[«Go»](a.md "«The guide»") ![«Cup»](b.png '«A cup»') [«C»](c ':include')""",
}


@pytest.mark.parametrize("name", PAGES)
def test_prose_is_translated_and_syntax_stays(name, caplog):
    assert_only_the_marked_text_changes("markdown", PAGES[name])
    assert not caplog.text


def test_a_mark_goes_to_the_model_within_its_sentence():
    asked = through("markdown", r"Press ++esc++ if ==very sure== of \(x\).")[1]
    assert asked == ["Press X1 if B1 very sure E1 of X2."]


def test_words_between_escaped_brackets_are_no_formula():
    output = through("markdown", r"Tea \(the hot drink\) is \[often\] good")[0]
    assert "HOT DRINK" in output and "OFTEN" in output


def test_a_sites_settings_that_are_shown_are_translated():
    head = "linkTitle: {}\nsidebar:\n  label: {}\n  badge: {{text: {}, variant: tip}}\nlabel: d\n"
    output = through("markdown", f"---\n{head.format('a', 'b', 'c')}---\n")[0]
    assert output == "---\n" + head.format('"A"', '"B"', '"C"') + "---\n"


@pytest.mark.parametrize("answer", ["a <5 b", "a {b", "!!! a", ": a", "{% a"])
def test_mkdocs_shows_what_the_model_wrote(answer):
    output = through("markdown", "Tea\n\nMilk", lambda _: answer)[0]
    page = markdown.markdown(output, extensions=["admonition", "def_list"])
    assert html.unescape(page) == f"<p>{answer}</p>\n<p>{answer}</p>"


@pytest.mark.parametrize(
    ("source", "answer", "output"),
    [
        ("See https://a.org/b, then go.", "见X1，再走。", "见 https://a.org/b ，再走。"),
        ("See www.a.org now.", "见：X1。", "见： www.a.org 。"),
        ("See **https://a.org** now.", "见B1X1E1，好。", "见 **https://a.org** ，好。"),
        ("See https://a.org now.", "Siehe X1, bitte.", "Siehe https://a.org, bitte."),
        ("See [https://a.org](b) now.", "见B1X1。E1好。", "见[https://a.org。](b)好。"),
    ],
)
def test_a_bare_address_ends_where_it_did(source, answer, output):
    target = "de" if answer.isascii() else "zh"
    assert through("markdown", source, lambda _: answer, target)[0] == output


@pytest.mark.parametrize(
    ("source", "reason"),
    [("```{note}\nBe calm.\n```", "in a fence"), ('[Go][a]\n\n[a]: b "Tip"', "link's definition")],
)
def test_text_that_stays_is_named(source, reason, caplog):
    through("markdown", source)
    assert "line 1: some of the file's text was left" in caplog.text and reason in caplog.text


def test_an_admonition_is_one_block_with_its_title_and_body_inside():
    source = 'Go\n\n!!! note "Mind"\n\n    One\n\n:::tip Hint\nTwo\n:::\n'
    document = format_named("markdown").read(source, "in", "de")
    _, title, one, hint, two = document.units
    assert [unit.key for unit in (title, one, hint, two)] == [
        *("Admonition[1]/Directive[0]", "Admonition[1]/Paragraph[1]"),
        *("Directive[2]", "Paragraph[3]"),
    ]
    title.block.insert("New")
    assert document.write() == source.replace("    One", "    New\n\n    One")
    one.block.parent.remove()
    assert document.write() == "Go\n\n:::tip Hint\nTwo\n:::\n"


def test_the_sample_pages_have_no_english_left_but_their_syntax(data):
    syntax = "note TOC intro setup notes md mypackage module client options show source true false"
    syntax += " import Tabs TabItem from theme HTML warning tip ctrl alt delete beta x"
    names = "mkdocs-body mkdocs-more mkdocs-syntax callout-title md-import math"
    for name in names.split():
        source = (data / f"faults/documents/{name}.md").read_text(encoding="utf-8")
        output = through("markdown", source, chinese, "zh")[0]
        assert set(re.findall("[A-Za-z]+", output)) <= set(syntax.split()), name
