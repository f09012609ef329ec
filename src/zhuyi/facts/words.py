"""These are the words for facts that Unicode's CLDR lacks, in the languages of the starters.

Any other language has only CLDR's, and so fewer forms are read in it.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from zhuyi.languages import CHINESE, base_language

NEVER = "(?!)"
BLANK = "[ \xa0\u202f\u2009]"
# A letter of a script with spaces. Ruling out Han by its own range is far slower to compile.
LETTER = r"(?-i:[^\W\d_](?<=[\0-\u1fff]))"
START, END = f"(?<!{LETTER})", f"(?!{LETTER})"  # of a word, which a Han character may touch

_EMPTY: Mapping[str, Any] = {}


class Words(NamedTuple):
    """A string is a regular expression, but for lists of words in the order of their values."""

    # A text with no digit and none of this has no value, date or time, and Babel stays unloaded.
    hint: str = r"\w"
    ones: str = ""  # from 0
    tens: str = ""  # from 20
    other_ones: Mapping[str, int] = _EMPTY  # for reading a translation: "twice"
    scales: Mapping[str, int] = _EMPTY  # as powers of ten
    ordinal: str = "{}"
    joins_range: str = NEVER
    before_label: str = NEVER  # the number after it names something, and has no value: section 2.1
    after_label: str = NEVER
    about_versions: str = NEVER  # in such a sentence, 2.1 may be one
    after_idiom: str = NEVER  # a translation may have other digits for it: 1990s, 8折
    units: Mapping[str, str] = _EMPTY  # more names, by symbol
    before_month: str = NEVER  # after it, May and August are no people
    weekdays: Mapping[str, int] = _EMPTY  # more names; 0 is Monday
    morning: str = NEVER
    afternoon: str = NEVER
    night: str = NEVER
    clock: str = NEVER  # it follows an hour
    before_hour: Mapping[str, int] = _EMPTY  # the minutes that these add to it
    time: str = "{}"
    ordinary_word: str = ""  # it is found in words that are seldom names
    after_subject: str = NEVER  # a sentence's first word may be a name if this follows
    past_verb: str = NEVER  # it ends like an adjective, but its subject may follow it
    before_noun: str = ""  # if every noun has a capital, one after this is seldom a name

    @property
    def capitalises_nouns(self) -> bool:
        return bool(self.before_noun)


_ENGLISH = Words(
    hint=r"""(?<![a-z])(?:[Tt](?:wo|hree|hir(?:t[ey])|en\b|we)|[Ff](?:our|ive|ift|orty)
        |[Ss](?:ix|even)|[Ee](?:ight|leven)|[Nn]ine|[Oo]ne[ ](?:hun|thou|[mb]illi|o.cl)
        |[MTWFS][a-z]{2,5}day|Jan|Feb|Marc|Apri|May\b(?<!^May)|Ju[nl]|Augu|Sept|Octo|Novem|Decem)""",
    ones="""zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen""",
    tens="twenty thirty forty fifty sixty seventy eighty ninety",
    other_ones={"a": 1, "an": 1, "third": 3, "fifth": 5, "ninth": 9, "twelfth": 12, "dozen": 12},
    scales={"hundred": 2, "millions": 6, "billions": 9, "bn": 9},
    joins_range="to|or|and",
    before_label=r"""version|release|section|chapter|clause|article|paragraph|figure|fig\.|table
        |step|rule|appendix|exercise|ports?|build|id|no\.""",
    about_versions=r"version|releas|(?:up|down)grad|deprec|section|chapter|\b(?:in|since) \d+\.\d",
    after_idiom=r"(?<=0)['’]?s\b|/7\b",
    units={"lb": "lbs", "L": "litre litres", "m": "metre metres", "h": "hr hrs"}
    | {"km": "kilometre kilometres", "cm": "centimetre centimetres", "kg": "kilo kilos"}
    | {"mm": "millimetre millimetres", "mL": "millilitre millilitres", "min": "mins"}
    | {"s": "sec secs", "USD": "dollar dollars", "GBP": "pound pounds", "JPY": "yen"}
    | {"CNY": "yuan renminbi rmb", "CHF": "franc francs", "INR": "rupee rupees"},
    before_month="in|since|until|till|during|early|late|last|next|mid|end of|start of|through",
    morning=r"in the morning|morning",
    afternoon=r"(?:in the )?(?:afternoon|evening)|tonight",
    night="(?:at )?night",
    clock="o['’]clock",
    before_hour={"half past": 30, "quarter past": 15, "quarter to": -15},
    ordinary_word=r"""...(?:ings?|ed|ly|[st]ions?|ments?|ness|it(?:y|ies)|[ai]ble
        |[ae]nces?|ives?|ous|ful|less|iz(?:e|es|er)|ify|ates?|ical|ships?|isms?|ists?|ians?|ese|ish
        |ary|ory|body|days)$""",
    after_subject=r"""['’]s\b|[ ](?:[A-Z]|(?!(?:th[iu]s|its|his|as|us)\b)[a-z]+(?:s|ed)\b
        (?![ ](?:are|were|have|do|can|will|may|must|should|of)\b)  # but Flaky jobs are
        |(?:can|will|may|must|should|[wc]ould|had|did|said|wrote|made|took|gave|sent|paid|met)\b)""",
)
_GERMAN = Words(
    hint=r"""(?<![a-zäöü])(?:[Zz]w(?:ei(?![tf])|ö|an)|[Dd]rei|[Vv]ier|[Ff]ünf|[Ss](?:ech|ieb)|[Aa]cht
        |[Nn]eun|[Zz]ehn|[Ee](?:lf|in(?:und|hun|taus|e[ ]Milli))
        |(?i:(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)|Sonnabend
        |Januar|Februar|März|April|Mai\b|Ju[nl]i|August|Septem|Oktob|Novem|Dezem)""",
    ones="""null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn
        fünfzehn sechzehn siebzehn achtzehn neunzehn""",
    tens="zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig",
    other_ones=dict.fromkeys(["ein", "eine", "einem", "einen", "einer"], 1)
    | {"dritt": 3, "siebt": 7},
    scales={"hundert": 2, "mio": 6, "mrd": 9},
    ordinal="{}.",
    joins_range="bis|oder|und|auf",
    before_label=r"ports?|nr\.",
    after_idiom=r"ern?\b",
    units={"USD": "dollar", "GBP": "pfund", "JPY": "yen", "CNY": "yuan", "CHF": "franken"}
    | {"INR": "rupie"}
    | {"kg": "kilo", "min": "minütig", "h": "stündig std", "d": "tägig", "wk": "wöchig"}
    | {"mo": "monatig", "yr": "jährig", "%": "prozentig"},
    before_month="im|seit|bis|ab|anfang|mitte|ende|letzten|nächsten",
    weekdays={"Sonnabend": 5},
    morning="morgens?|vormittags?|früh",
    afternoon="nachmittags?|abends?|mittags",
    night="nachts?",
    clock="Uhr",
    before_hour={"halb": -30, "viertel nach": 15, "viertel vor": -15},
    time="{} Uhr",
    ordinary_word=r"""[äöüßÄÖÜ]|sch|^(?:Ge|Be|Ver|Ab|Aus|Ein|Ent|Zu|Vor|Un)...
        |..(?:ung|[hk]eit|ion|nis|ieren|lich|ig|ent|tum|ling)(?:e[nrms]?|s)?$|e$""",
    after_subject=r"[ ](?!nicht|mit|seit|erst|jetzt|oft)[a-zäöü]+te?\b|[ ](?:wird|kann|muss|war)\b",
    past_verb=r"(?<!\S)(?!(?i:d(?:as|ie|er)|[mdsk]?eine|ihre|\w+te) )\S+ [a-zäöü]{3,}te $",
    before_noun=r"""(?i:\b(?:d(?:as|ie|e[mnrs])|[mdsk]?ein|[ai]m|zu[mr]|vom|beim|ins|ihr|unser|viel|\d+
        |(?!Sie|ohne|gegen|unter|über|oder)\w+(?:e|e[mrs]))|\b(?!gegen|neben|wegen)[a-zäöü]+en)\W{1,3}$""",
)
_CHINESE = Words(
    hint="[二两兩三四五六七八九十]|一[百千万萬亿億月点點]|(?:星期|[周週]|[礼禮]拜)[一日天]",
    ones="零 一 二 三 四 五 六 七 八 九",
    other_ones={"两": 2, "兩": 2},
    scales={"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8},
    joins_range="到|至|或",
    before_label="版本|第|图|圖|表|步骤|步驟|端口|编号|編號",
    after_label="版|[节節章]",
    about_versions="版|升级|升級|弃用|棄用|发布|發布",
    after_idiom=" ?(?:世[纪紀]|年代|折)",
    units={
        "km": "千米",
        "kg": "公斤",
        "s": "秒 秒钟",
        "yr": "岁 歲",
        "wk": "星期 礼拜",
        "mo": "个月",
    }
    | {"USD": "美金", "CNY": "元 块钱 元人民币", "°": "度", "L": "公升", "lb": "磅", "m": "公尺"}
    | {"JPY": "日圆", "cm": "公分", "mi": "哩", "V": "伏", "W": "瓦"},
    weekdays={
        week + name: min(day, 6)
        for week in ("星期", "周", "週", "礼拜", "禮拜")
        for day, name in enumerate("一二三四五六日天")
    },
    morning="上午|早上|早晨|清晨|凌晨|[今明]早",
    afternoon="下午|晚上|傍晚|中午|晚间|[今明昨]晚",
    night="夜里|夜间|深夜|半夜",
)
_WORDS = {"en": _ENGLISH, "de": _GERMAN} | dict.fromkeys(CHINESE, _CHINESE)


@cache
def words_for(language: str) -> Words:
    return _WORDS.get(base_language(language), Words())
