import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pretend import shouting, through, unchanged, unruly

from zhuyi import ZhuyiError

TEXT = r"""{"menu": {"open file" : "Open \"{name}\"", "sizes": ["small", 1.50, null, true]},
 "a": "Go.\n\n  Caf\u00e9 ", "a": "https://example.org/a", "@a": {"description": "no"},
 "n": "{n, plural, one {a cup} other {# cups}}", "t": "See $t(menu.open) or $USER$ now"}
"""


def test_only_the_prose_of_values_changes():
    expected = TEXT.replace("Open", "OPEN").replace("small", "SMALL").replace("Go.", "GO. TOO")
    expected = (
        expected.replace(r"Caf\u00e9", "CAFÉ").replace("a cup", "A CUP").replace("cups", "CUPS")
    )
    expected = expected.replace("See", "SEE").replace(" or ", " OR ").replace("now", "NOW")
    assert through("json", TEXT)[0] == expected.replace("GO. TOO", "GO.")
    assert through("json", TEXT, unchanged)[0] == TEXT


def shape(value):
    if isinstance(value, dict):
        return [(key, shape(each)) for key, each in value.items()]
    return (
        [*map(shape, value)]
        if isinstance(value, list)
        else str
        if isinstance(value, str)
        else value
    )


_TEXTS = st.text('ab "\\\n:{}[],é', max_size=9)
_VALUES = st.recursive(
    _TEXTS | st.integers() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(_TEXTS, inner),
    max_leaves=9,
)


@given(_VALUES, st.integers())
def test_keys_order_and_types_stay(value, seed):
    assert shape(json.loads(through("json", json.dumps(value), unruly(seed))[0])) == shape(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [('{\n"a": "b",\n}', "line [23]: not valid JSON"), ('\n"a \\ud800"', "line 2: Half")],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(ZhuyiError, match=message):
        through("json", text)


def translated(text, model=shouting, target="de"):
    return json.loads(through("json", json.dumps({"a": text}), model, target)[0])["a"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The :attribute needs :min to :max.", "THE :attribute NEEDS :min TO :max."),
        ("至少:min个 cups", "至少:min个 CUPS"),
        ("Note: tea :smile: at 10:30", "NOTE: TEA :smile: AT 10:30"),
        ("{0} no tea|{1} a cup|[2,*] :count cups", "{0} NO TEA|{1} A CUP|[2,*] :count CUPS"),
        ("{1} a cup|]1,Inf[ %count% cups", "{1} A CUP|]1,Inf[ %count% CUPS"),
        ("no tea | a cup | {count} cups", "NO TEA | A CUP | {count} CUPS"),
        ("@:menu.save or @.lower:(a.b) it", "@:menu.save OR @.lower:(a.b) IT"),
        ("Mail me{'@'}home or @:{'a b'} now", "MAIL me{'@'}home OR @:{'a b'} NOW"),
        ("Hello <0>{{ name | title }}</0> and $1", "HELLO <0>{{ name | title }}</0> AND $1"),
    ],
)
def test_a_librarys_own_syntax_is_kept(text, expected):
    assert translated(text) == expected


def test_each_form_between_bars_is_translated_by_itself():
    asked = through("json", '["{0} No tea|[1,*] Some tea"]')[1]
    assert sorted(asked) == ["No tea", "Some tea"]


def test_that_syntax_is_not_looked_for_in_prose():
    assert through("markdown", "Note :this or|that")[0] == "NOTE :THIS OR|THAT"


def test_a_link_to_a_key_does_not_take_in_the_next_word():
    assert translated("Enter @:name now.", lambda _: "输入X1吧。", "zh") == "输入@:name 吧。"


SETTINGS = "#ff00aa|rgba(0, 0, 0, .5)|ltr|12px 2em|0.5x|en-US|Arial, sans-serif|text/plain"
DATES = "DD/MM/YYYY HH:mm|MMMM d, yyyy|h:mm a|MMM Do|Y-m-d H:i|yyyyMMdd|%B %-d, %Y"


@pytest.mark.parametrize("value", f"{SETTINGS}|{DATES}".split("|"))
def test_a_value_that_is_no_prose_is_copied(value, caplog):
    assert translated(value) == value and not caplog.text


@pytest.mark.parametrize("value", ["Add", "May", "Mass", "N/A", "a dash", "red", "on/off"])
def test_a_short_label_is_still_prose(value):
    assert through("json", json.dumps([value]))[1]


def test_a_value_that_is_only_likely_no_prose_is_named(caplog):
    text = '{"icon": "home",\n"at": "MMM d \'at\' h:mm",\n"$ui": {"a": "Close"},\n"color": "color"}'
    assert through("json", text)[0] == text.replace('"color"}', '"COLOR"}')
    for line, reason in enumerate(["its key suggests", "it is the pattern", "its key begins"], 1):
        assert (
            f"line {line}: some of the file's text was left untranslated: {reason}" in caplog.text
        )


def test_a_long_key_may_hold_a_message_but_not_members():
    assert through("json", json.dumps({"k" * 5000: "Tea"}))[1]
    with pytest.raises(ZhuyiError, match="line 1: a path of keys has over 1,000 characters"):
        through("json", json.dumps({"k" * 5000: ["Tea"]}))


def test_comments_stay():
    text = '// "Top"\n{"a": "Go // on", /* "b": [ */\n "c": ["Tea",], // it\'s\n}'
    assert through("json", text)[0] == text.replace("Go // on", "GO // ON").replace("Tea", "TEA")
    with pytest.raises(ZhuyiError, match="line 2: not valid JSON"):
        through("json", '{"a": "b"\n/* open}')


def test_flutters_locale_becomes_the_targets():
    text = '{"@@locale": "en", "a": "Tea", "@a": {"description": "A drink"}}'
    assert through("json", text, unchanged, "zh-TW")[0] == text.replace('"en"', '"zh_TW"')
    assert through("json", text, unchanged, "en-GB")[0] == text
