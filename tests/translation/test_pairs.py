from support import Scripted


def test_a_pair_that_the_model_empties_still_gets_its_words():
    model = Scripted(lambda text: "B1 E1." if "B1" in text else "Aua")
    [found] = model.stream(["<b>Ouch</b>."])
    assert found.text == "<b>Aua</b>." and "fragments" in found.warnings
