"""Links to headings still resolve. Python-Markdown is what MkDocs builds pages with."""

import re

import markdown
import pytest
from pretend import chinese, through, unchanged

from zhuyi.documents.formats import format_named

HEADINGS = """# User guide
Text

## What's new? C++ & `a_b` [here](x)

## Café — *menu*

## Example

> ## Example

Example
-------

## API ##
"""


def tea(source, format="markdown"):
    return through(format, source, lambda _: "茶", "zh")[0]


def ids(page):
    return re.findall(r'id="([^"]*)"', page)


@pytest.mark.parametrize("clue", ["", "\n!!! note\n", "\n!!! note\n\n[a](b){ .button }\n"])
def test_mkdocs_gives_the_translation_every_id_of_the_source(clue):
    output = through("markdown", HEADINGS + clue, chinese, "zh")[0]
    before, after = (
        ids(markdown.markdown(page, extensions=["toc", "attr_list", "admonition"]))
        for page in (HEADINGS + clue, output)
    )
    assert len(before) == 7 and set(before) <= set(after) and len(after) == len(set(after))


def test_a_page_that_shows_no_site_keeps_the_ids_of_github_too():
    assert set(ids(through("markdown", HEADINGS, chinese, "zh")[0])) >= {
        *("user-guide", "whats-new-c--a_b-here", "café--menu", "api"),
        *("example", "example-1", "example-2"),
    }


@pytest.mark.parametrize(
    ("clue", "heading"),
    [
        ("", '## 茶<a id="set-up"></a>'),
        ("---\nweight: 3\n---\n", "## 茶 {#set-up}"),
        ("{{< toc >}}\n\n", "## 茶 {#set-up}"),
        ("---\nsidebar_position: 3\n---\n", "## 茶 {#set-up}"),
        ("## 1 { #one }\n", "## 茶 { #set-up }"),
        ("## 1 {: #one }\n", "## 茶 {: #set-up }"),
        ("```\n## 1 {#one}\n{{< toc >}}\n```\n", '## 茶<a id="set-up"></a>'),
        ("import A from 'a';\n\n", '## 茶<a id="set-up"></a>'),
    ],
)
def test_the_id_is_written_as_the_page_shows_that_its_site_reads_it(clue, heading):
    assert tea(f"{clue}## Set up\n") == f"{clue}{heading}\n"


@pytest.mark.parametrize("own", ["{#go}", r"\{#go}", "{/* #go */}"])
def test_mdx_follows_the_form_of_its_own_ids(own):
    output = tea(f"## Run {own}\n\n## Set up", "mdx")
    assert output == f"## 茶 {own}\n\n## 茶 {own.replace('go', 'set-up')}"


def test_an_id_joins_a_headings_other_attributes():
    assert tea("{{< toc >}}\n## Set up { .big }") == "{{< toc >}}\n## 茶 { .big #set-up }"


def test_the_title_gets_no_tag_in_its_line_which_sites_copy_as_text():
    assert tea("# Set up\nGo") == '# 茶\n\n<a id="set-up"></a>\n\n茶'


def test_a_heading_that_keeps_its_id_gets_nothing():
    assert through("markdown", "## Set up\n")[0] == "## SET UP\n"
    assert through("markdown", HEADINGS, unchanged)[0] == HEADINGS
    assert tea('## Set up<a name="set-up"></a>') == '## 茶<a name="set-up"></a>'


def test_a_link_on_the_page_shows_the_id_of_any_other_site():
    assert ids(tea("## Step 1: go\n\n[1](#Step_1_go)")) == ["step-1-go", "Step_1_go"]


def test_a_badge_leaves_a_hyphen_on_github_only():
    assert ids(tea("## Set up ![](a.svg)")) == ["set-up-", "set-up"]


def test_a_chinese_heading_keeps_its_id():
    assert through("markdown", "## 安装，启动", lambda _: "Go")[0] == '## Go<a id="安装启动"></a>'


def test_a_heading_that_ends_in_a_link_with_attributes_is_translated():
    output = through("markdown", "## [Go](a){.b}", lambda _: "B1 Los E1")[0]
    assert output == '## [Los](a){.b}<a id="go"></a>'


def test_anchors_change_neither_the_outline_nor_the_text_of_a_unit():
    source = "# Guide\n\nRead.\n\n## Set up\n\nGo.\n"
    units = [format_named("markdown").read(p, "in", "de").units for p in (source, tea(source))]
    assert [unit.key for unit in units[0]] == [unit.key for unit in units[1]]
    assert [unit.source.written() for unit in units[1]] == ["茶"] * 4


def test_a_heading_takes_its_anchor_along_into_another_document():
    document = format_named("markdown").read("Go\n\n## Set up\n\nOn\n", "in", "de")
    first, heading, _ = document.units
    heading.replace(heading.source._replace(text="茶"))
    first.block.remove()
    assert document.write() == '## 茶<a id="set-up"></a>\n\nOn\n'
    assert heading.block.written() == '## 茶<a id="set-up"></a>'
