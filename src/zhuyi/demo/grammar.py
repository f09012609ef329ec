"""A small grammar that writes each sentence in English and in Chinese.

The word order really differs. English says when, where and with whom after the verb, and Chinese
before it, in the opposite order. An English relative clause follows its noun, and a Chinese one
comes first.
"""

from random import Random


def _words(text: str) -> list[tuple[str, ...]]:
    return [tuple(entry.strip().split("/")) for entry in text.split(",")]


PEOPLE = _words(
    "teacher/老师, doctor/医生, student/学生, driver/司机, farmer/农民, engineer/工程师, "
    "nurse/护士, cook/厨师, painter/画家, lawyer/律师, reporter/记者, neighbour/邻居"
)
HABITS = _words(
    "likes cats/喜欢猫, likes music/喜欢音乐, wears glasses/戴眼镜, speaks French/会说法语, "
    "lives in Beijing/住在北京, drinks tea/喝茶"
)
VERBS = _words("buy/bought/买, sell/sold/卖, draw/drew/画, borrow/borrowed/借, wash/washed/洗")
# Each with its measure word, which English does not have.
THINGS = _words(
    "bicycle/辆/自行车, car/辆/汽车, chair/把/椅子, umbrella/把/雨伞, table/张/桌子, "
    "shirt/件/衬衫, coat/件/外套, cup/个/杯子, hat/顶/帽子, skirt/条/裙子"
)
NUMBERS = _words("one/一, two/两, three/三, four/四, five/五, six/六")
COLOURS = _words("red/红色的, blue/蓝色的, green/绿色的, white/白色的, black/黑色的")
PLACES = _words(
    "at the market/在市场, at school/在学校, in the park/在公园, in Shanghai/在上海, at home/在家"
)
PAST = _words("yesterday/昨天, last week/上周, last year/去年, last night/昨晚")
FUTURE = _words("tomorrow/明天, next week/下周, next year/明年, tonight/今晚")
NOTHING = ("", "")


def sentence(random: Random) -> tuple[str, str]:
    def maybe(words: list[tuple[str, ...]], chance: float) -> tuple[str, ...]:
        return random.choice(words) if random.random() < chance else NOTHING

    def person() -> tuple[str, str]:
        noun, habit = random.choice(PEOPLE), maybe(HABITS, 0.3)
        if habit is NOTHING:
            return f"the {noun[0]}", noun[1]
        return f"the {noun[0]} who {habit[0]}", f"{habit[1]}的{noun[1]}"

    subject, verb = person(), random.choice(VERBS)
    number, colour, thing = random.choice(NUMBERS), maybe(COLOURS, 0.5), random.choice(THINGS)
    plural = "" if number[0] == "one" else "s"
    things = f"{number[0]} {colour[0]} {thing[0]}{plural}"
    things_zh = number[1] + thing[1] + colour[1] + thing[2]
    friend, friend_zh = person()
    company = maybe([(f"with {friend}", f"和{friend_zh}一起")], 0.3)
    past, question = random.random() < 0.5, random.random() < 0.25
    place, time = maybe(PLACES, 0.6), maybe(PAST if past else FUTURE, 0.7)

    if question:
        opening = f"{'did' if past else 'will'} {subject[0]} {verb[0]}"
    else:
        opening = f"{subject[0]} {verb[1] if past else 'will ' + verb[0]}"
    english = " ".join(f"{opening} {things} {company[0]} {place[0]} {time[0]}".split())
    will, done = ("", "了") if past else ("会", "")
    chinese = subject[1] + time[1] + will + place[1] + company[1] + verb[2] + done + things_zh
    english_end, chinese_end = ("?", "吗？") if question else (".", "。")
    return english[0].upper() + english[1:] + english_end, chinese + chinese_end


def generate(count: int, seed: int = 0) -> list[tuple[str, str]]:
    """Distinct pairs, so that any part of the list is held out from the rest."""
    random, pairs = Random(seed), dict[str, str]()
    while len(pairs) < count:
        pairs.setdefault(*sentence(random))
    return list(pairs.items())
