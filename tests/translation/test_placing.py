"""Pairs of tags, for a model that was never taught stand-ins."""

import re

import pytest
from support import Scripted

from zhuyi import Translator


def backwards(text):
    return " ".join(reversed(text.rstrip(".").split())) + "."


@pytest.mark.parametrize(
    ("line", "seen", "expected"),
    [
        ("cook <b>sold two</b> cups.", "cook sold two cups.", "cups <b>two sold</b> cook."),
        (
            "[nurse *bought*](a.md) hats <i>today</i> here.",
            "nurse bought hats today here.",
            "here <i>today</i> hats [*bought* nurse](a.md).",
        ),
        ("cook <b>%s cups</b> sold.", "cook %s cups sold.", "sold <b>cups %s</b> cook."),
        ("<b>c</b>ook sold cups.", "cook sold cups.", "cups sold <b>cook</b>."),
    ],
)
def test_the_model_gets_the_bare_sentence_and_the_tags_follow_their_words(line, seen, expected):
    translator = Scripted(backwards, taught=())
    assert (translator.translate(line), translator.asked) == (expected, [seen])


def test_a_term_keeps_its_place_inside_a_pair():
    translator = Scripted(backwards, taught=(), glossary={"cups": "Tassen"})
    assert "<b>Tassen two</b>" in translator.translate("<i>cook</i> sold <b>two cups</b> here.")


def test_pairs_that_find_no_words_go_behind_stand_ins():
    translator = Scripted(lambda text: text if "B1" in text else "Ja", taught=())
    line = "go <b>one</b> or <i>two</i> here"
    assert translator.translate(line) == line
    assert translator.asked == ["go one or two here", "go B1 one E1 or B2 two E2 here"]


def test_a_published_model_translates_as_if_there_were_no_tags(t5):
    line, translator = "He has <b>bought</b> a <i>red car</i> today.", Translator(t5)
    output = translator.translate(line)
    assert re.sub("</?.>", "", output) == translator.translate(re.sub("</?.>", "", line))
    assert "<b>gekauft</b>" in output and "rotes Auto</i>" in output
