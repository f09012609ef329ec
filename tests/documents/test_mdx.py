import pytest
from pretend import assert_only_the_marked_text_changes, backwards, through

from zhuyi import ZhuyiError
from zhuyi.documents.formats import format_named

PAGES = {
    "statements": "import A from 'a'\nexport function B() {\n\n  return 'it is }'\n}\n\n«Text»\n",
    "children": '<Tabs>\n  <Tab label="«One»" value="the one">\n\n'
    "        «Deep»\n\n  </Tab>\n</Tabs>",
    "no blank lines": "<Aside title='«Mind»'>\n«Some *text*»\n</Aside>\n<p>«More **text**»</p>\n",
    "attributes": '<Card\n  npm="npm run it"\n\n  {...rest}\n  a={{b: "}>"}}\n  title="«Go»"\n/>\n',
    "html": '<img src="a b" alt="«A cup»" />\n<input value="a b" placeholder="«Name»" />',
    "expressions": "«Hello» {user.name + ' }'} «there» {/* a note */}\n\n{list.map(a =>\n\n  a)}\n",
    "inline": '«See» <Link to="a b">«the guide»</Link> «and» <A.B>«this»</A.B> <>«one»</>',
    "code": "«Use `<T>` or `{a`, \\{ or a < b»\n\n<pre>\n\nkeep it\n\n</pre>\n\n"
    "<Kbd>Esc key</Kbd> «Go»",
    "kept": '<A translate="no" title="Acme">\n  <A>\n    One\n  </A>\n  Two\n</A>\n\n«Three»',
    "fences": "<A>\n      ```js {1}\nlet a = <b {\n\n  ```\n      «Text»\n</A>\n"
    "> ```\n> a {\n\n«On»",
    "lists": "<S>\n    1. «One»\n\n         ```\n         a b\n         ```\n\n"
    "         «More»\n    2. «Two»\n"
    "\t\t\t- «Three»\n</S>",
    "callouts": '    :::note[«Mind»]{icon="a b"}\n    «Body»\n    ```\n'
    "    unclosed\n    :::\n\n«On»",
    "tables": "  <A>\n\n     | «Name» | «Use» |\n     |-|-|\n"
    '     | <B c="d" /> | «Tea» {a} |\n\n  </A>',
    "math": "«So» $a_{i}$ «is»\n\n$$\n\\left\\{ one two\n\n$$\n",
    "comments": "<!-- a {\n\nb -->\n\n«Text» <!-- c d --> «more»",
}


@pytest.mark.parametrize("name", PAGES)
def test_prose_is_translated_and_javascript_stays(name, caplog):
    assert_only_the_marked_text_changes("mdx", PAGES[name])
    assert not caplog.text


def test_a_sentence_goes_whole_and_its_components_move_with_their_words():
    output, asked = through("mdx", "  <B a={1}>Tea</B> beats\n      {milk}.", backwards)
    assert (output, asked) == ("  {milk} beats <B a={1}>Tea</B>.", ["B1 Tea E1 beats X1."])


@pytest.mark.parametrize(
    ("source", "answer", "output"),
    [
        ("Tea", "a {b <5", r"a \{b &lt;5"),
        ("Tea", "import it", "&#105;mport it"),
        ('<A title="Tea" />', 'a "b" {c', '<A title="a &#34;b&#34; {c" />'),
    ],
)
def test_what_the_model_writes_is_no_javascript(source, answer, output):
    assert through("mdx", source, lambda _: answer)[0] == output


def test_text_inside_javascript_stays_and_is_named(caplog):
    source = "{a && <p>Don't go now</p>}\n\n<A b={[{label: 'Red tea'}]} />\n\nSo {<b>very hot</b>}"
    assert through("mdx", source)[0] == source.replace("So", "SO")
    assert [message.partition(":")[0] for message in caplog.messages] == [
        f"in, line {line}" for line in (1, 3, 5)
    ]


def test_text_that_is_indented_far_inside_a_quotation_is_named(caplog):
    through("mdx", ">       Far in")
    assert "line 1" in caplog.text and "indented like code" in caplog.text


@pytest.mark.parametrize("source", ["Go\n\nA {b\n\nc", "Go\n\nexport const a = [\n\nb"])
def test_javascript_that_never_ends_is_refused_with_its_line(source):
    with pytest.raises(ZhuyiError, match="in, line 3: not valid MDX"):
        through("mdx", source)


def test_the_outline_follows_lists_at_any_indent():
    source = "<S>\n     - One\n\n           Two\n     - Three\n</S>\n"
    document = format_named("mdx").read(source, "in", "de")
    assert [unit.key for unit in document.units] == [
        f"List[1]/Item[{item}]/Paragraph[{place}]" for item, place in [(0, 0), (0, 1), (1, 0)]
    ]
    document.units[2].block.parent.insert("- Four")
    assert document.write() == source.replace("Three", "Three\n     - Four")


def test_markdown_that_only_looks_like_mdx_is_read_as_markdown():
    page = 'import a from "b";\n\nOpen { it.\n\n<pre lang="python">x</pre>\n'
    assert through("markdown", page)[0] == page.replace("Open { it", "OPEN \\{ IT")
