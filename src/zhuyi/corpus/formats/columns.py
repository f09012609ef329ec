"""Which columns of a table, or keys of a record, hold the two languages."""

import re
from collections.abc import Sequence
from functools import cache

from babel import Locale, localedata

from zhuyi.corpus.pairs import Reading
from zhuyi.errors import require
from zhuyi.text.languages import base_language, match_language

ROLES = (
    {
        "source",
        "src",
        "original",
        "source text",
        "原文",
        "源文",
        "源语言",
        "quelle",
        "ausgangstext",
    },
    {"target", "tgt", "trg", "translation", "target text", "译文", "目标语言", "ziel", "zieltext"},
)
# What may stand beside a language in a heading, as in text_en or "English (source)".
FILLER = ROLES[0] | ROLES[1] | {"text", "sentence", "segment", "string", "lang", "language"}
SCRIPTS = {"traditional": "Hant", "繁体": "Hant", "繁體": "Hant", "hong kong": "Hant"}
CHINESE_NAMES = {"汉语": "zh", "简体中文": "zh-Hans", "繁体中文": "zh-Hant", "繁體中文": "zh-Hant"}


@cache
def _names(*languages: str) -> dict[str, str]:
    """Codes by themselves and by name: in English, Chinese and these languages, from CLDR."""
    names = {code: code for code in map(str, Locale("en").languages) if len(code) == 2}
    for language in filter(localedata.exists, [*map(base_language, languages), "zh", "en"]):
        for code, name in Locale(language).languages.items():
            names[name.casefold()] = names[name.casefold().replace("语", "文")] = str(code)
    return names | CHINESE_NAMES


def _plain(cell: str) -> str:
    return cell.strip().strip("\"':：").strip().casefold()


def language_of(cell: str, reading: Reading) -> str | None:
    """The code of the language that a heading names."""
    text, names = _plain(cell), _names(reading.source, reading.target)
    if len(text) > 40:
        return None
    if text in (reading.source.casefold(), reading.target.casefold()):
        return names.get(text, text)
    words = [word for word in re.split(r"[\s_()（）\[\],-]+", text) if word and word not in FILLER]
    for phrase in text, " ".join(words), " ".join(reversed(words)):
        if phrase in names:
            return names[phrase]
    if (named := re.fullmatch(r"(\w+) ?[(（](.+)[)）]", text)) and named[1] in names:
        regions = {name.casefold(): str(code) for code, name in Locale("en").territories.items()}
        return "-".join(filter(None, [names[named[1]], (regions | SCRIPTS).get(named[2])]))
    # A code with a region or script, such as zh_Hant.
    if words and not re.search(r"\w \w", text) and not re.search(r"[.?!。]", text):
        base = names.get(words[0]) or names.get(base_language(words[0]))
        if base and all(word.isalnum() and len(word) <= 4 for word in words[1:]):
            return "-".join([base, *words[1:]])
    return None


def requested(reading: Reading) -> list[str]:
    """The two parts of --columns, or none."""
    if reading.columns is None:
        return []
    parts = [_plain(part) for part in reading.columns.split(",")]
    require(
        len(set(parts)) == len(parts) == 2 and all(part.strip("0") for part in parts),
        "--columns takes two different names, or numbers from 1, as in --columns 2,3.",
    )
    return parts


def numbered(reading: Reading) -> tuple[int, int] | None:
    parts = requested(reading)
    if parts and all(part.isdecimal() for part in parts):
        return int(parts[0]) - 1, int(parts[1]) - 1
    return None


def find_columns(cells: Sequence[str], reading: Reading, place: str) -> tuple[int, int] | None:
    """The source's and the target's index, if `cells` is a header that names them."""
    plain = [_plain(cell) for cell in cells]
    if (wanted := requested(reading)) and not numbered(reading):
        found = [[i for i, cell in enumerate(plain) if cell == name] for name in wanted]
    else:
        codes, found = [language_of(cell, reading) for cell in cells], []
        for language, role in zip((reading.source, reading.target), ROLES, strict=True):
            known = [code for code in codes if code]
            match = match_language(language_of(language, reading) or language, known)
            by_language = [i for i, code in enumerate(codes) if match and code == match]
            found.append(by_language or [i for i, cell in enumerate(plain) if cell in role])
    if not all(found) or found[0] == found[1]:
        return None
    if pair := numbered(reading):
        return pair
    for indices in found:
        require(
            len(indices) == 1,
            f"{place}: columns {' and '.join(str(i + 1) for i in indices)} could each be "
            f"'{cells[indices[0]]}'. Choose by number, as in --columns 1,2.",
        )
    return found[0][0], found[1][0]
