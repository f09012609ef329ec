"""What counts as the same fact in two languages, and which slips are corrected in place."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhuyi.facts import compare, find_facts

COMMON = {"the", "take", "it", "please", "ask", "we", "may", "install", "friday", "black"}


def checked(pair, source, output):
    language, target = pair.split("-")
    facts = find_facts(source, language, target, lambda word: word.lower() in COMMON)
    corrected, lost = compare(facts, output, target)
    return corrected, [fact.text for fact in lost]


@pytest.mark.parametrize(
    ("pair", "source", "output"),
    [
        ("en-de", "order 80417 weighs 12.75 kg", "Bestellung 80417 wiegt 12,75 kg"),
        ("en-zh", "order 80417 weighs 12.75 kg", "订单80417重12.75公斤"),
        ("en-de", "1,234,567.50 euros", "1\u202f234\u202f567,5 Euro"),
        ("en-de", "12,34,567 rupees", "1.234.567 Rupien"),
        ("en-de", "2 cups", "zwei Tassen"),
        ("en-de", "twenty-five cups", "fünfundzwanzig Tassen"),
        ("en-de", "$50 million a year", "jährlich 50 Millionen Dollar"),
        ("en-de", "twenty million a year", "20 Millionen im Jahr"),
        ("de-en", "gab 2 Millionen einer Schule", "gave 2 million to a school"),
        ("de-en", "zweihunderteintausend", "201,000"),
        ("en-de", "1.8 million euros", "1,8 Mio. EUR"),
        ("en-de", "from £32 to £42", "von 32 auf 42 Pfund"),
        ("en-de", "3 billion cups", "3 Milliarden Tassen"),
        ("en-de", "see section 2.1", "siehe Abschnitt 2.1"),
        ("en-de", "since version 1.25", "seit Version 1.25"),
        ("en-zh", "3 million cups", "300万个杯子"),
        ("en-zh", "5 to 10 mg", "5到10毫克"),
        ("en-zh", "it costs $5M", "它的价格是500万美元"),
        ("en-zh", "in the 1990s", "在20世纪90年代"),
        ("zh-en", "1亿2000万，3万5千，3千5百万", "120 million, 35,000, 35 million"),
        ("zh-en", "3到5万", "30,000 to 50,000"),
        ("zh-en", "2020万圣节", "Halloween 2020"),
        ("zh-en", "百分之五", "5%"),
        ("zh-en", "每周一次", "once a week"),
        ("zh-en", "下午三点半", "at 3:30 p.m."),
        ("zh-en", "11月20日", "on 20 November"),
        ("en-de", "at 5 p.m.", "um 17 Uhr"),
        ("de-en", "um halb acht", "at 7:30"),
        ("de-en", "am 04.03.2025", "on March 4, 2025"),
        ("en-de", "on 2025-03-04", "am 2025-03-04"),
        ("en-zh", "on Thursday", "在周四"),
        ("en-zh", "Black Friday", "黑五"),
        ("en-zh", "May we ask?", "可以问吗？"),
        ("en-zh", "we ask Slovenia", "我们问斯洛文尼亚"),
        ("en-fr", "take 1,250.5 mg", "prenez 1 250,5 mg"),
    ],
)
def test_a_right_translation_is_left_alone(pair, source, output):
    assert checked(pair, source, output) == (output, [])


@pytest.mark.parametrize(
    ("pair", "source", "output", "corrected"),
    [
        ("en-de", "take 1,250 mg", "nimm 1,250 Mg", "nimm 1.250 mg"),
        ("de-en", "wiegt 1,500 kg", "weighs 1,500 kg", "weighs 1.500 kg"),
        ("de-en", "kostet 1.500 Euro", "costs $1,500", "costs 1,500 euros"),
        ("de-en", "kostet 2 Mio. Euro", "costs 2 million dollars", "costs 2 million euros"),
        ("en-de", "costs 20 USD", "kostet 20 EUR", "kostet 20 USD"),
        ("en-de", "on Thursday", "am Mittwoch", "am Donnerstag"),
        ("de-en", "am 09.07.2016", "on 09.07.2016", "on July 9, 2016"),
        ("de-en", "am 19. November", "on 19. November", "on November 19"),
        ("de-en", "um 10:00 Uhr", "at 10:00 p.m.", "at 10:00 AM."),
        ("de-en", "um 6 Uhr", "at 6 p.m.", "at 6:00."),
        ("en-zh", "at 7 a.m.", "在7点", "在7:00"),
        ("en-de", "on March 4", "am 4. Mai", "am 4. März"),
        ("en-de", "at 5 p.m.", "um 5 Uhr", "um 17:00 Uhr"),
        ("en-zh", "at 09:00:00", "在 09:00:30", "在 09:00:00"),
    ],
)
def test_a_plain_slip_is_corrected(pair, source, output, corrected):
    assert checked(pair, source, output) == (corrected, [])


@pytest.mark.parametrize(
    ("pair", "source", "output", "lost"),
    [
        ("en-de", "order 80417", "Bestellung 80471", ["80417"]),
        ("en-de", "100 cups", "10 Tassen", ["100"]),
        ("en-de", "2 cups", "3 Tassen", ["2"]),
        ("en-de", "5 cups", "17 Tassen", ["5"]),
        ("en-de", "take 5 mg", "nimm 5", ["5 mg"]),
        ("en-de", "it is -5 °C", "es sind 5 °C", ["-5 °C"]),
        ("en-de", "it is ±0.2 mm", "es ist ÷0,2 mm", ["±0.2 mm"]),
        ("en-zh", "it is $7,500", "是7,500", ["$7,500"]),
        ("en-zh", "3 million cups", "400万个杯子", ["3 million"]),
        ("zh-en", "1.5 亿条", "1.5 billions of", ["1.5 亿"]),
        ("zh-en", "11月20日", "on the 20th", ["11月20日"]),
        ("en-zh", "please ask Brzęczyk", "请问 Brzyk", ["Brzęczyk"]),
        ("en-zh", "install B12", "安装 B2", ["B12"]),
        ("en-de", "it says Выход", "da steht Ausgang", ["Выход"]),
    ],
)
def test_any_other_change_is_a_loss(pair, source, output, lost):
    assert checked(pair, source, output) == (output, lost)


PARTS = ["1", "0", "12", "2025", ",", ".", ":", "-", "/", " ", "$", "%", "mg", "p.m.", "May", "Uhr"]
PARTS += ["万", "亿", "月", "日", "点", "十", "million", "Monday", "٣", "²", "9" * 30, "Ab", "İ"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=10).map("".join)


@pytest.mark.parametrize("pair", ["en-de", "de-en", "zh-en", "en-zh", "src-tgt", "ar-ja"])
@given(source=TEXTS, output=TEXTS)
def test_any_text_has_facts_that_are_parts_of_it_and_can_be_written(pair, source, output):
    language, target = pair.split("-")
    facts = find_facts(source, language, target, COMMON.__contains__)
    assert all(source[f.start : f.end] == f.text and f.written(target) for f in facts)
    assert all(fact in facts for fact in compare(facts, output, target)[1])
