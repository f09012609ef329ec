import pytest
from support import Scripted


@pytest.mark.parametrize(
    ("line", "answer"), [("So <b>ouch</b>.", "Aua B1 E1."), ("Ouch <br/>.", "X1.")]
)
def test_words_that_the_model_leaves_out_beside_spans_are_asked_for_again(line, answer):
    [found] = Scripted(lambda text: answer if "1" in text else "Weh").stream([line])
    assert "Weh" in found.text and "fragments" in found.warnings
