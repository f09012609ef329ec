import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pretend import through, unchanged, unruly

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
