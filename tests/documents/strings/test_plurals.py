import json
import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
import yaml
from pretend import through, unchanged

from zhuyi.documents.formats import format_named
from zhuyi.documents.opening import open_document

ONE, OTHER = "{{count}} cup", "{{count}} cups"
FILES = {
    "json": (
        f'{{\n "a": 1,\n "k_one": "{ONE}",\n "k_other": "{OTHER}"\n}}',
        lambda text: [key[2:] for key in json.loads(text)][1:],
    ),
    "yaml": (
        f"k:\n  one: '{ONE}' # a\n  other: |\n    {OTHER}\nz: 1\n",
        lambda text: [*yaml.safe_load(text)["k"]],
    ),
    "android": (
        '<resources><plurals name="k">\n <item quantity="one">%d cup</item>\n'
        ' <item quantity="other">%d cups</item>\n</plurals></resources>',
        lambda text: [item.get("quantity") for item in ElementTree.fromstring(text).iter("item")],
    ),
}
FORMS = {
    "zh": "other",
    "zh-TW": "other",
    "de": "one other",
    "fr": "one many other",
    "ru": "one few many other",
    "xx": "one other",
}


def adapted(value, target):
    return json.loads(through("json", json.dumps(value), unchanged, target)[0])


@pytest.mark.parametrize("target", FORMS)
@pytest.mark.parametrize("format", FILES)
def test_a_plural_gets_the_targets_forms(format, target):
    text, forms_in = FILES[format]
    output = through(format, text, target=target)[0]
    assert forms_in(output) == FORMS[target].split()
    assert output.count("CUP") == len(FORMS[target].split())


@pytest.mark.parametrize("target", FORMS)
def test_so_does_an_icu_message(target):
    [output] = adapted(["{n, plural, =0 {No tea} one {# cup} other {# cups}}"], target)
    assert re.findall(r"(\S+) \{", output) == ["=0", *FORMS[target].split()]


def test_arabic_has_six_forms():
    assert len(adapted({"one": ONE, "other": OTHER}, "ar")) == 6


@pytest.mark.parametrize(("target", "is_exact"), [("de", 1), ("pt-PT", 1), ("pt", 0), ("ru", 0)])
def test_a_singular_without_its_number_serves_only_for_one(target, is_exact):
    assert adapted({"one": "A cup", "other": OTHER}, target)["one"] == [OTHER, "A cup"][is_exact]
    [icu] = adapted(["{n, plural, one {A cup} other {{n} cups}}"], target)
    assert ("A cup" in icu) == is_exact


def test_a_new_singular_shows_the_model_its_number():
    assert adapted({"k_other": "{{count}}杯"}, "en") == {"k_one": "1杯", "k_other": "{{count}}杯"}
    assert adapted(["{n, plural, other{#杯}}"], "en") == ["{n, plural, one{1杯} other{#杯}}"]
    covered = ["{n, plural, =1{一杯} other{#杯}}"]
    assert adapted(covered, "en") == covered


def test_choices_inside_choices_and_ordinals_have_their_own_forms():
    text = "{g, select, one {A} other {\n{n, selectordinal, one {#st}\n two {#nd} other {#th}}}}"
    expected = "{g, select, one {A} other {\n{n, selectordinal, other {#th}}}}"
    assert adapted([text], "de") == [expected]
    ranks = {f"k_ordinal_{form}": ONE for form in ("one", "two", "few", "other")}
    assert [*adapted(ranks, "de")] == ["k_ordinal_other"]


@pytest.mark.parametrize(
    "value",
    [
        {"male": "Male", "other": "Other {count}"},
        {"kind_other": "Other"},
        {"one": "Option one", "two": "Option two", "other": "Option three"},
        {"tab_one": "Billing", "tab_other": "More"},
        {"zero": "No tea", "other": OTHER},
    ],
)
def test_what_is_no_form_of_a_plural_stays(value):
    assert adapted(value, "zh") == value


def test_a_form_with_an_anchor_stays():
    text = "k:\n  one: &a '%{count} cup'\n  other: '%{count} cups'\nz: *a"
    assert through("yaml", text, unchanged, "zh")[0] == text


def test_lines_are_those_of_the_users_file():
    text = FILES["yaml"][0] + "last: Tea"
    for target, lines in ("zh", [4, 6]), ("de", [2, 4, 6]), ("ru", [2, 3, 3, 4, 6]):
        units = open_document(text, format_named("yaml"), target).units
        assert [unit.line for unit in units] == lines


def test_without_a_target_the_file_is_read_as_it_is():
    text = "en:\n  k: {one: '%{count} cup', other: '%{count} cups'}"
    document = open_document(text, format_named("yaml"), "")
    assert document.write() == text and [unit.key for unit in document.units] == ["k/one", "k"]


def test_json_keeps_its_comments_and_stays_valid_whichever_members_go():
    text = '{"a": "A", // 1\n "b": "B" /* 2 */, "c": "C",\n // 3\n "d": "D"}'
    for gone in (chosen for count in range(5) for chosen in combinations("abcd", count)):
        document = open_document(text, format_named("json"), "de")
        for unit in document.units:
            if unit.key in gone:
                unit.block.remove()
        output, comments = re.subn(r"// \d\n|/\* 2 \*/", "", document.write())
        assert comments == 3 and {*json.loads(output)} == {*"abcd"} - {*gone}
