import pytest
from support import FIXTURES, SOURCES, Scripted, tokenizer

from zhuyi import Translator
from zhuyi.search.requests import Hypothesis, SearchRequest
from zhuyi.text.coded import CodedText
from zhuyi.translation.confidence import confidence
from zhuyi.translation.results import DOUBTFUL, Draft, Search

STRANGE = "Parliament rejected every amendment concerning fisheries."


def judged(source, output, log_probs=(-1.0, -1.0)):
    request = SearchRequest(tokenizer().encode_source(source), 99)
    hypothesis = Hypothesis(0.0, tokenizer().encode_target(output), [*log_probs])
    draft = Draft(CodedText(output), {}, [Search(request, hypothesis)])
    return confidence(draft, tokenizer().source)


def test_a_few_guessed_tokens_are_not_hidden_by_many_sure_ones():
    assert judged("a", "b", [-0.1] * 60 + [-3, -3]) < DOUBTFUL < judged("a", "b", [-0.2] * 62)


def test_a_word_in_pieces_raises_doubt_unless_it_is_copied():
    assert judged("the zyzzyva", "那") < judged("the zyzzyva", "那 Zyzzyva") == judged("the", "那")


def test_a_stutter_raises_doubt_unless_the_source_has_one():
    assert judged("the", "the a the a") < judged("the a the a", "the a the a") == judged("the", "a")


def test_confidence_stays_in_range_however_improbable_the_output():
    assert judged("a", "b", [-1e30]) == 0 and judged("a", "b", []) == 1


def test_a_users_own_model_flags_only_text_unlike_its_corpus(translator):
    strange, copied, *known = translator.stream([STRANGE, "47", *SOURCES])
    assert "low_confidence" in strange.warnings and copied.confidence == 1
    assert sum("low_confidence" in result.warnings for result in known) < 5


def test_a_paragraph_is_as_sure_as_its_worst_sentence_which_is_quoted(translator):
    paragraph = " ".join([*SOURCES[:9], STRANGE, *SOURCES[9:18]])
    alone, among = translator.stream([STRANGE, paragraph])
    assert among.confidence == alone.confidence < DOUBTFUL
    assert STRANGE[:30] in among.warnings["low_confidence"]


def test_a_text_with_another_warning_ranks_below_all_that_have_none():
    line = "Use " + "`a`, " * 9 + "node"
    model = Scripted(lambda text: text.replace("node", "Ecke"), glossary={"node": "Knoten"})
    warned, clean = model.stream([line, "Use it."])
    assert [*warned.warnings] == ["glossary"] and warned.confidence == DOUBTFUL < clean.confidence


def test_a_starter_flags_a_guessed_meaning():
    lines = ["Flaky jobs are quarantined.", "Select the file that you want to open."]
    results = Translator("en-zh", threads=1).stream(lines)
    assert [[*result.warnings] for result in results] == [["low_confidence"], []]


def test_a_folder_that_stored_a_threshold_is_judged_like_any_other():
    folder = FIXTURES / "format-2" / "model"
    assert '"low_confidence"' in (folder / "config.json").read_text()
    [result] = Translator(folder).stream(["The red cup."])
    assert result.confidence == pytest.approx(1, abs=0.2) and not result.warnings
