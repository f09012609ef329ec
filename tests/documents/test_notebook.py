import json

import pytest
from pretend import shouting, through, unchanged
from support import Scripted

from zhuyi import ZhuyiError
from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document
from zhuyi.jobs.contents import translate_documents

CODE = {
    "cell_type": "code",
    "metadata": {"source": "Some text"},
    "outputs": [{"data": {"text/markdown": ["Some text"]}, "cell_type": "markdown"}],
    "source": ["# Some text"],
}


def prose(source):
    return {"source": source, "metadata": {"title": "Some text"}, "cell_type": "markdown"}


def notebook(*cells, indent=1):
    return json.dumps({"cells": cells, "nbformat": 4}, indent=indent, ensure_ascii=False)


@pytest.mark.parametrize("indent", [1, "\t", None])
def test_only_markdown_cells_change_and_the_layout_stays(indent):
    raw = {"cell_type": "raw", "source": "Some text"}
    before = prose(['Say "é"\n', "now.\n", "\n", "- Go"]), CODE, prose("One\n\nTwo"), prose([]), raw
    after = prose(['SAY "É" NOW.\n', "\n", "- GO"]), CODE, prose("ONE\n\nTWO"), prose([]), raw
    source = notebook(*before, indent=indent)
    output, expected = through("notebook", source)[0], notebook(*after, indent=indent)
    assert output == expected if indent else json.loads(output) == json.loads(expected)
    assert through("notebook", source, unchanged)[0] == source


def test_formulas_stay_as_mathjax_reads_them():
    source = notebook(prose("Let $ a * b_i $ be $c$ for $5 or even $6."))
    assert through("notebook", source)[1][0].startswith("Let X1 be X2 for")


def test_a_heading_keeps_the_id_that_jupyter_gives_it_and_any_that_a_cell_links_to():
    source = notebook(prose("[1](#set_it_up)"), prose("# Set it up!"))
    cells = json.loads(through("notebook", source, lambda _: "Los")[0])["cells"]
    assert cells[1]["source"] == '# Los<a id="Set-it-up!"></a><a id="set_it_up"></a>'


def test_lines_are_those_of_the_file_and_keys_name_the_cell():
    source = notebook(CODE, prose(["One\n", "\n", "![Two](a)\n", "\n", "> <p>\n", "> Three"]))
    document = open_document(source, format_named("notebook"), "de")
    [done] = translate_documents([document], Scripted(shouting, "de").stream)
    lines = [source.splitlines()[unit.line - 1].strip() for unit, _ in done.translations]
    assert lines == ['"One\\n",', '"![Two](a)\\n",', '"> <p>\\n",']
    assert [unit.key for unit, _ in done.translations[:2]] == [
        "markdown[1]/Paragraph[0]",
        "markdown[1]/img/@alt",
    ]
    assert "skipped" in done.translations[2][1].warnings


def test_paragraphs_and_cells_can_come_and_go():
    source = notebook(prose(["One\n", "\n", "Two"]), prose(["Three"]))
    document = format_named("notebook").read(source, "in", "de")
    one, two, three = document.units
    one.block.remove()
    two.block.insert("New")
    two.block.parent.insert(json.dumps(CODE))
    three.block.parent.remove()
    assert json.loads(document.write())["cells"] == [prose(["Two\n", "\n", "New"]), CODE]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('{"cells": [\n{]}', "in, line 2: not valid JSON"),
        ('{"worksheets": [], "nbformat": 3}', "no notebook of version 4"),
        ("[" * 5000, "nested more than"),
        ('{"cells": [{"cell_type": "markdown",\n"source": "\\ud800"}]}', "in, line 2: "),
    ],
    ids=["broken", "old", "deep", "surrogate"],
)
def test_a_bad_notebook_is_refused_with_its_cause(source, message):
    with pytest.raises(ZhuyiError, match=message):
        through("notebook", source)
