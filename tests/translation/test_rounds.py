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
    results = translator.stream(["Go.", LINE, *["Go."] * 2000])
    next(results)
    assert translator.asked == ["Go."]
    next(results)
    assert translator.asked.count("Go.") == MAX_HELD
