from support import Scripted

from zhuyi.translation.rounds import MAX_HELD

LINE = "Give {what} to the cook."


def test_repairs_are_searched_together():
    one, many = Scripted(lambda _: "Gib."), Scripted(lambda _: "Gib.")
    expected = one.translate(LINE)
    assert [t.text for t in many.stream([LINE, "Go."] * 50)] == [expected, "Gib."] * 50
    assert many.searches == one.searches > 1


def test_a_repair_holds_back_only_so_many_lines():
    translator = Scripted(lambda _: "Gib.")
    results = translator.stream(
        ["Go.", LINE, *("Go" + "o" * (n % 40) + "h" * (n // 40) + "!" for n in range(2000))]
    )
    next(results)
    assert translator.asked == ["Go."]
    next(results)
    assert len({text for text in translator.asked if text.startswith("Go")}) == MAX_HELD


def test_a_repeated_sentence_is_searched_once_and_keeps_its_own_codes():
    translator = Scripted(lambda text: text.replace("Run", "Starte").replace("now", "jetzt"))
    lines = ["Run `make` now.", "Run it now.", "Run `ls` now. Run it now.", "Run `make` now."]
    assert [result.text for result in translator.stream(lines)] == [
        "Starte `make` jetzt.",
        "Starte it jetzt.",
        "Starte `ls` jetzt. Starte it jetzt.",
        "Starte `make` jetzt.",
    ]
    assert translator.asked == ["Run X1 now.", "Run it now."]
