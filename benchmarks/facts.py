"""Generate sentences with facts, and count the translations in which every fact is right.

Each fact is drawn as a value, and spelled here for the source and, as a pattern, for the target.
None of Zhuyi's own reading of facts is used, and nor is Babel.
"""

import csv
import random
import re
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from zhuyi import Translator

MODELS = {"en-zh": "en-zh", "zh-en": "zh-en", "en-de": "en-de", "de-en": "de-en"}
MODELS |= {"google-t5/t5-small": "en-de"}
FLAGS = {"numbers", "facts"}

# The repairs were developed on the templates of `valid`, and those of `test` are only reported.
PARTS = ["valid", "test"]
TEMPLATES = Path(__file__).with_name("facts-templates.tsv")
LANGUAGES = ["en", "de", "zh"]
MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "zh": "一 二 三 四 五 六 七 八 九 十 十一 十二",
}
DAYS = {
    "en": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "de": "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
    "zh": "一 二 三 四 五 六 日",
}
SMALL = {
    "en": "zero one two three four five six seven eight nine ten eleven twelve",
    "de": "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "zh": "零 一 [二两] 三 四 五 六 七 八 九 十 十一 十二",
}
# Each has its symbols, and then its names in each language. A source has the first of these.
UNITS = """mg milligrams Milligramm 毫克, kg kilograms|kilos Kilogramm|Kilo 千克|公斤,
    g grams Gramm 克, km kilometers|kilometres Kilometer 公里|千米, mm millimeters Millimeter 毫米,
    cm centimeters Zentimeter 厘米, ml|mL milliliters Milliliter 毫升,
    GB gigabytes Gigabyte GB|吉字节, MB megabytes Megabyte MB|兆字节, kW kilowatts Kilowatt 千瓦,
    V volts Volt 伏|伏特, µg micrograms Mikrogramm 微克"""
DURATIONS = """s seconds Sekunden 秒, min minutes Minuten 分钟, h hours Stunden 小时|个小时,
    d days Tage 天, wk weeks Wochen 周|个星期|星期"""
CURRENCIES = """$|USD dollars|US.dollars Dollar|US-Dollar 美元, €|EUR euros Euro 欧元,
    £|GBP British.pounds|pounds britische.Pfund|Pfund 英镑,
    CHF Swiss.francs Schweizer.Franken|Franken 瑞士法郎"""
SYLLABLES = "ka ri zo ven tal mir qua lo dex bru sha ny pel vo gar thi ru fen ja wik"
FOREIGN = "Выход Привет שלום مرحبا Καλημέρα 안녕하세요 ありがとう नमस्ते สวัสดี"
BEFORE, AFTER = r"(?<![\d.,:])", r"(?![.,:]?\d)"


class Fact(NamedTuple):
    source: str
    pattern: str  # of every right way to say it in the target language


def _no_money(fact: Fact) -> Fact:
    """Return a fact that is wrong with a currency, which models are apt to add."""
    return Fact(fact.source, rf"(?<![$€£]){fact.pattern}(?! ?(?:[$€£]|[美欧]?元|(?i:dollar|euro)))")


class Facts:
    """Each method draws one kind of fact."""

    def __init__(self, source: str, target: str, seed: int) -> None:
        self.source, self.target, self.dice = source, target, random.Random(seed)

    def _number(self, whole: int, fraction: str = "") -> Fact:
        def spelled(language: str, group: str) -> str:
            point = "," if language == "de" else "."
            return f"{whole:,}".replace(",", group) + (point + fraction if fraction else "")

        forms = [spelled(self.target, group) for group in ("", "." if self.target == "de" else ",")]
        forms += [spelled("de", " ")] * (self.target == "de")
        pattern = f"{BEFORE}(?:{'|'.join(map(re.escape, forms))}){AFTER}"
        if whole <= 12 and not fraction:
            pattern += f"|(?<![a-z十]){SMALL[self.target].split()[whole]}"
        return Fact(spelled(self.source, "." if self.source == "de" else ","), f"(?:{pattern})")

    def count(self) -> Fact:
        return _no_money(self._number(self.dice.randint(3, 10 ** self.dice.randint(1, 7))))

    def decimal(self) -> Fact:
        fraction = str(self.dice.randint(1, 10 ** self.dice.randint(1, 3) - 1))
        return self._number(self.dice.randint(0, 10 ** self.dice.randint(1, 4)), fraction)

    def _value(self) -> Fact:
        roll = self.dice.random()
        return (
            self.decimal()
            if roll < 0.4
            else self._number(self.dice.randint(2, int(10 ** (5 * roll))))
        )

    def big(self) -> Fact:
        value = self.dice.randint(11, 99) * 10 ** self.dice.randint(5, 9)
        scales = {
            "en": [(10**9, " billion"), (10**6, " million")],
            "de": [(10**9, " Milliarden"), (10**6, " Millionen")],
            "zh": [(10**8, "亿"), (10**4, "万")],
        }

        def spelled(language: str, size: int) -> str:
            return f"{value / size:.10g}".replace(".", "," if language == "de" else ".")

        size, word = next(each for each in scales[self.source] if value >= each[0])
        forms = [self._number(value).pattern]
        for other, name in scales[self.target]:
            number = re.escape(spelled(self.target, other))
            number = number if value % other else self._number(value // other).pattern
            forms.append(f"{BEFORE}{number} ?{name.strip()}")
        return _no_money(Fact(spelled(self.source, size) + word, f"(?:{'|'.join(forms)})"))

    def _with_unit(self, number: Fact, table: str, symbols: bool = True) -> Fact:
        symbol, *names = self.dice.choice(table.split(",")).split()
        name, theirs = (names[LANGUAGES.index(each)] for each in (self.source, self.target))
        unit = (symbol if symbols and self.dice.random() < 0.5 else name).split("|")[0]
        signs = symbol.replace("$", r"(?:US)?\$")
        words = "|".join(f"(?i:{word.removesuffix('s')})(?:s|e|e?n)?" for word in theirs.split("|"))
        pattern = f"{number.pattern}[ -]?(?:{signs}|{words})(?![A-Za-z])"
        if table == CURRENCIES:
            pattern = f"(?:{pattern}|(?:{signs}) ?{number.pattern}(?! ?[美欧英日元]))|" + pattern
            if unit in "$€£" and self.source != "de":
                return Fact(unit + number.source, pattern)
        blank = "" if self.source == "zh" and not unit.isascii() else " "
        return Fact(number.source + blank + unit.replace(".", " "), pattern)

    def measure(self) -> Fact:
        return self._with_unit(self._value(), UNITS)

    def duration(self) -> Fact:
        return self._with_unit(self._number(self.dice.randint(3, 99)), DURATIONS, symbols=False)

    def money(self) -> Fact:
        cents = f"{self.dice.randint(1, 99):02}" if self.dice.random() < 0.5 else ""
        whole = self.dice.randint(2, 10 ** self.dice.randint(1, 5))
        return self._with_unit(self._number(whole, cents), CURRENCIES)

    def percent(self) -> Fact:
        number = self._number(self.dice.randint(1, 99), self.dice.choice(["", "5", "25"]))
        sign = self.dice.choice(
            {"en": ["%", " percent"], "de": [" %", " Prozent"], "zh": "%"}[self.source]
        )
        pattern = f"{number.pattern} ?(?:[%％]|percent|Prozent)|百分之 ?{number.pattern}"
        return Fact(number.source + sign, pattern)

    def signed(self) -> Fact:
        sign, number = self.dice.choice(["±", "-", "≥ ", "≤ ", "+"]), self._value()
        unit = self.dice.choice(["mm", "°C", "°F", "V", "kg"])
        name = {"mm": "毫米", "°C": "摄氏度", "°F": "华氏度", "V": "伏", "kg": "千克|公斤"}[unit]
        pattern = f"{re.escape(sign.strip())} ?{number.pattern} ?(?:{unit}|{name})(?![A-Za-z])"
        return Fact(f"{sign}{number.source} {unit}", pattern)

    def _date(self, year: int | None, day: int | None) -> Fact:
        month = self.dice.randint(1, 12)
        names = {language: MONTHS[language].split()[month - 1] for language in LANGUAGES}
        name, y, d = names[self.target], year or "", day or ""
        sources = {
            "en": [f"{names['en']} {d}, {y}", f"{d} {names['en']} {y}"],
            "de": [
                f"{d}. {names['de']} {y}",
                f"{day or 0:02}.{month:02}.{y}" if year and day else "",
            ],
            "zh": [f"{y}年{month}月{d}日", f"{y} 年 {month} 月 {d} 日"],
        }[self.source]
        source = self.dice.choice([*filter(None, sources)])
        source = re.sub(r"^ ?[年.]? ?| *日?$(?<!\d 日)(?<!\d日)|, $| ,", "", source)
        d, y = (f"{BEFORE}0?{day}(?:st|nd|rd|th)?" if day else ""), (f",? {year}" if year else "")
        pattern = {
            "en": f"(?:{name} {d}|{d} (?:of )?{name}){y}" if day else f"{name}(?: of)?{y}",
            "de": (rf"{d}\. ?" if day else "") + name + y,
            "zh": (f"{year} ?年 ?" if year else r"(?<![\d十])")
            + f"(?:0?{month}|{name}) ?月"
            + (f" ?{d} ?[日号]" if day else ""),
        }[self.target]
        if year and day and self.target == "de":
            pattern += rf"|{d}\.0?{month}\.{year}"
        return Fact(source, f"(?:{pattern})" + r"(?!\d)" * (self.target != "zh"))

    def date(self) -> Fact:
        year = self.dice.choice(
            [None, self.dice.randint(1995, 2035), self.dice.randint(2020, 2030)]
        )
        return self._date(year, self.dice.randint(1, 28))

    def month(self) -> Fact:
        return self._date(self.dice.choice([None, self.dice.randint(2015, 2035)]), None)

    def weekday(self) -> Fact:
        day = self.dice.randrange(7)
        name, theirs = (DAYS[language].split()[day] for language in (self.source, self.target))
        week = self.dice.choice(["星期", "周"]) if self.source == "zh" else ""
        chinese = f"(?:星期|周|礼拜){theirs.replace('日', '[日天]')}"
        return Fact(week + name, chinese if self.target == "zh" else f"(?i:{theirs})")

    def time(self) -> Fact:
        hour, minute = self.dice.randint(6, 22), self.dice.choice([0, 0, 5, 15, 20, 30, 45])
        short, is_late, clock = (hour - 1) % 12 + 1, hour >= 12, f"{hour:02}:{minute:02}"
        half = self.dice.choice([" p.m.", " PM", "pm"] if is_late else [" a.m.", " AM", "am"])
        period = (
            "上午" if not is_late else "中午" if hour == 12 else "下午" if hour < 18 else "晚上"
        )
        source = {
            "en": [f"{short}{f':{minute:02}' * bool(minute)}{half}"] * 3 + [clock],
            "de": [f"{clock} Uhr", f"{hour}{f'.{minute:02}' * bool(minute)} Uhr"],
            "zh": [
                f"{period}{short}点{f'{minute}分' * bool(minute)}",
                f"{period}{short}:{minute:02}",
                clock,
            ],
        }[self.source]
        minutes = f"[:.]{minute:02}" if minute else "(?:[:.]00)?"
        twelve = f"{BEFORE}0?{short}{minutes}"
        whole_day = f"{BEFORE}0?{hour}[:.]{minute:02}{AFTER}"
        wrong_half = r" ?(?i:p\.?m)" if not is_late else r" ?(?i:a\.?m\b)"
        early, late = "(?:上午|早上|早晨) ?", "(?:中午|下午|晚上) ?"
        han = f"(?:{short}|{SMALL['zh'].split()[short]}) ?[点时]"
        han += rf" ?(?:{minute}|{'半' if minute == 30 else '(?!)'})" if minute else r"(?! ?[\d半])"
        pattern = {
            "en": rf"{twelve} ?(?i:{'p' if is_late else 'a'}\.?m)|{whole_day}(?!{wrong_half})"
            + f"|{BEFORE}{hour} o'clock" * (not minute and hour <= 12),
            "de": rf"{whole_day}(?! ?(?i:p\.?m))|{BEFORE}{hour}{minutes} Uhr",
            "zh": f"{late if is_late else early}(?:{twelve}{AFTER}(?<=:..)|{han})"
            + f"|(?<![午上]){whole_day}|{late if is_late else early}{whole_day}",
        }[self.target]
        return Fact(self.dice.choice(source), pattern)

    def name(self) -> Fact:
        parts = self.dice.sample(SYLLABLES.split(), self.dice.randint(2, 4))
        name = "".join(parts).capitalize() + self.dice.choice(["", "", "", "x", "ski", "ič", "ø"])
        return Fact(name, f"(?<![A-Za-z]){name}s?(?![a-z])")

    def id(self) -> Fact:
        digits = str(self.dice.randint(100, 999_999))
        text = self.dice.choice(["", "K", "RT", "QZ-", "#"]) + digits
        return Fact(text, f"(?<![A-Za-z\\d]){text.lstrip('#')}{AFTER}")

    def foreign(self) -> Fact:
        return Fact(word := self.dice.choice(FOREIGN.split()), word)


def generate(pair: str, part: str, count: int) -> list[tuple[str, list[tuple[str, Fact]]]]:
    """Return sentences, each with its facts and their kinds."""
    source, target = pair.split("-")
    facts, sentences = Facts(source, target, seed=PARTS.index(part)), []
    with TEMPLATES.open(encoding="utf-8") as file:
        rows = [row[source] for row in csv.DictReader(file, delimiter="\t") if row["part"] == part]
    for number in range(count):
        pieces = re.split(r"\{(\w+)\}", rows[number % len(rows)])
        drawn = [(kind, getattr(facts, kind)()) for kind in pieces[1::2]]
        pieces[1::2] = [fact.source for _, fact in drawn]
        sentences.append(("".join(pieces).replace(".m..", ".m."), drawn))
    return sentences


def wrong_kinds(output: str, facts: list[tuple[str, Fact]]) -> list[str]:
    output = re.sub(r"\s", " ", output).replace("\u03bcg", "\xb5g")  # Greek mu is micro too
    return [kind for kind, fact in facts if not re.search(fact.pattern, output)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[*MODELS], help=", ".join(MODELS))
    parser.add_argument("--part", choices=PARTS, default="test")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--show", action="store_true", help="print each wrong translation")
    arguments = parser.parse_args()
    print("| Model | Every fact right | Wrong | Flagged as facts | At all | Fragments | Kinds |")
    for model in arguments.models:
        sentences = generate(MODELS[model], arguments.part, arguments.count)
        results = Translator(model, threads=1).stream(text for text, _ in sentences)
        kinds, wrong, flagged, warned, fragments = Counter[str](), 0, 0, 0, 0
        for (text, facts), result in zip(sentences, results, strict=True):
            fragments += "fragments" in result.warnings
            if faults := wrong_kinds(result.text, facts):
                kinds.update(faults)
                wrong, flagged = wrong + 1, flagged + bool(FLAGS & result.warnings.keys())
                warned += bool(result.warnings)
                if arguments.show:
                    print(f"  {text} -> {result.text} {faults} {[*result.warnings]}")
        right = f"{1 - wrong / len(sentences):.1%}"
        print(
            f"| {model} | {right} | {wrong} | {flagged} | {warned} | {fragments} | {dict(kinds)} |"
        )


if __name__ == "__main__":
    main()
