import pytest

from zhuyi.facts.numbers import lost_numbers


@pytest.mark.parametrize(
    ("source", "output", "lost"),
    [
        ("Order 80417 weighs 12.75 kg.", "Bestellung 80417 wiegt 12,75 kg.", []),
        ("Order 80417 weighs 12.75 kg.", "订单８０４１７重１２．７５公斤。", []),
        ("Order 80417 weighs 12.75 kg.", "Bestellung 80.417 wiegt 127,5 kg.", ["12.75"]),
        ("Order 80417 weighs 12.75 kg.", "Bestellung 80471 wiegt 12,75 kg.", ["80417"]),
        ("1,234,567.50 euros", "1\u202f234\u202f567,5 euros", []),
        ("12,34,567 rupees", "1.234.567 Rupien", []),
        ("At 9:05 on 3/10/2014", "Am 10.03.2014 um 09.05 Uhr", []),
        ("room 12 300 times", "300 Mal Raum 12", []),
        ("100 cups", "10 Tassen", ["100"]),
        ("40 cups", "Tassen", ["40"]),
        ("2 cups", "zwei Tassen", []),
        ("2 cups", "3 Tassen", ["2"]),
        ("3 million cups", "300万个杯子", []),
        ("3 million cups", "400万个杯子", ["3000000"]),
        ("3 million cups", "3 万个杯子", ["3000000"]),
        ("3 billion cups", "300万个杯子", ["3000000000"]),
        ("30,000 cups", "3亿个杯子", ["30000"]),
        ("3万个用户", "three million users", ["30000"]),
        ("3万个用户", "30,000 users", []),
        ("1.5 亿条", "1.5 billions", ["150000000"]),
        ("1.5 亿条", "150 Millionen", []),
        ("200 万个", "200,000", ["2000000"]),
        ("1亿2000万, 3万5千, 3千5百万", "120 million, 35,000, 35 million", []),
        ("1万2000人, 2万亿", "12,000 people, 2 trillion", []),
        ("3到5万, 10多万", "30,000 to 50,000, over 100,000", []),
        ("2020万圣节", "Halloween 2020", []),
        ("at 5 p.m.", "um 17 Uhr", []),
        ("5 cups", "17 Tassen", ["5"]),
        ("two cups", "2 Tassen", []),
    ],
)
def test_changed_digits_are_found_and_local_forms_allowed(source, output, lost):
    assert lost_numbers(source, output) == lost
