"""What differs between languages and scripts. The codes are Unicode CLDR's, through Babel."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from zhuyi.errors import require

# Codes in common use that no standard has: those of OPUS-MT, Argos and Windows, and plain slips.
_INFORMAL = {
    **dict.fromkeys(["cn", "chinese"], "zh"),
    **dict.fromkeys(["chs", "zhs"], "zh_Hans"),
    **dict.fromkeys(["cht", "zht", "zt"], "zh_Hant"),
    **dict.fromkeys(["jp", "japanese"], "ja"),
    **dict.fromkeys(["pob", "pb"], "pt_BR"),
    "src": "src",  # "source" here, though once a code for Sardinian
}
# Informal names for the scripts of Chinese, as in zh-CHT, zh_TC and zh_TW.Big5.
_INFORMAL_SCRIPTS = {"chs": "hans", "sc": "hans", "cht": "hant", "tc": "hant", "big5": "hant"}
CHINESE = {"zh", "yue", "wuu", "lzh"}
_RIGHT_TO_LEFT = {"arab", "hebr", "thaa", "syrc", "nkoo", "adlm", "rohg"}  # scripts
NO_WORD_SPACES = CHINESE | {"ja", "th", "lo", "km", "my", "bo"}

HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
KANA = re.compile("[\u3040-\u30ff]")
# A character of these scripts says about as much as three letters.
DENSE = re.compile(f"{HAN.pattern}|{KANA.pattern}|[\uac00-\ud7af]")
# Characters that need no space beside them.
UNSPACED = re.compile(f"{HAN.pattern}|[\u3000-\u30ff\uff01-\uff65]")

# Where a script's English name is not the word that its letters' Unicode names begin with.
_LETTER_NAMES = {"Hans": "Han", "Hant": "Han", "Kore": "Hangul", "Beng": "Bengali", "Orya": "Oriya"}


class _Subtags(NamedTuple):
    """The parts of a language code, in lower case."""

    language: str
    script: str | None
    region: str | None


def check_code(code: str) -> None:
    require(
        isinstance(code, str) and re.fullmatch(r"\w[\w.-]{0,34}", code),
        f"{code!r} is not a language code. Use one like en, de or zh-CN.",
    )


def _cldr(table: Any) -> Mapping[str, str]:
    from babel.core import get_global  # translating with two-letter codes starts without it

    return get_global(table)


@lru_cache(4096)
def base_language(code: str) -> str:
    """Return a code's language alone: `zh` for zh-CN, ZH_hans or zho."""
    base = re.split("[-_]", code.lower())[0]
    return base if len(base) == 2 and base not in _INFORMAL else _subtags(code).language


@lru_cache(4096)
def _subtags(code: str) -> _Subtags:
    base, *given = re.split("[-_]", code.lower().partition("-x-")[0])
    alias = _INFORMAL.get(base) or _cldr("language_aliases").get(base, base)
    language, *implied = alias.lower().split("_")
    tags = given + implied
    if language in CHINESE:
        return _Subtags(language, _chinese_script(language, ".".join(tags).split(".")), None)
    script = next((tag for tag in tags if len(tag) == 4), None)
    script = "kore" if script == "hang" else script  # Korean is hardly ever written otherwise
    return _Subtags(language, script, next((tag for tag in tags if len(tag) != 4), None))


def _chinese_script(language: str, tags: list[str]) -> str | None:
    """Return the script that a Chinese code names or its region implies. Plain `zh` is hans."""
    scripts = [_INFORMAL_SCRIPTS.get(tag, tag) for tag in tags]
    scripts += [(_likely_script(f"zh_{tag.upper()}") or "").lower() for tag in tags]
    default = "hans" if language == "zh" or tags != [""] else None
    return next((script for script in scripts if script in ("hans", "hant", "latn")), default)


def _likely_script(language: str) -> str | None:
    found = _cldr("likely_subtags").get(language)
    return found and found.split("_")[1]


def is_language(code: str) -> bool:
    """Return whether `code` is one language, and not a group such as `mul` or a made-up name."""
    return _likely_script(base_language(code)) is not None


def are_two_languages(source: str, target: str) -> bool:
    """Return whether a task is translation, unlike `en` to `en`, or `src` to `tgt`."""
    return base_language(source) != base_language(target) and all(
        map(is_language, (source, target))
    )


def same_language(first: str, second: str) -> bool:
    """Return whether two codes agree in every part that both have.

    So en is en-US, and zh is zh-Hans. But en-US is not en-GB, and zh-TW is not zh-CN.
    """
    parts = zip(_compared(first), _compared(second), strict=True)
    return all(one == other or None in (one, other) for one, other in parts)


def _compared(code: str) -> _Subtags:
    """Return a code's parts for comparing, with Norwegian taken to mean Bokmål."""
    tags = _subtags(code)
    return tags._replace(language="nb") if tags.language == "no" else tags


def match_language(code: str, choices: Collection[str]) -> str | None:
    """Return the choice that is `code`, or else the closest in the same language, or None."""
    spelled = _spelled(code)
    for choice in choices:
        if spelled == _spelled(choice).rpartition("-x-")[2]:
            return choice

    def distance(choice: str) -> tuple[bool, int, int]:
        parts = zip(_subtags(code), _subtags(choice), strict=True)
        differing = [offered for requested, offered in parts if requested != offered]
        unwanted = sum(offered is not None for offered in differing)
        return _spelled(choice) != spelled, unwanted, len(differing)

    return min((c for c in choices if same_language(c, code)), key=distance, default=None)


def _spelled(code: str) -> str:
    return code.lower().replace("_", "-")


def ordinary_code(code: str) -> str:
    """Return the usual BCP 47 tag: `zh` for cmn_Hans, `pt-BR` for pob. Other names stay."""
    from babel.localedata import exists

    if not re.fullmatch("[a-z]{2,3}([-_][A-Za-z0-9]{2,4}){0,2}", code):
        return code
    language, script, region = _subtags(code)
    script = script and script.title()
    # CLDR has a locale such as sr_Cyrl only for a language that has several scripts in wide use.
    if script == _likely_script(language) and (
        language == "zh" or not exists(f"{language}_{script}")
    ):
        script = None
    return "-".join(filter(None, [language, script, region and region.upper()]))


def ordinary_codes(codes: Iterable[str]) -> list[str]:
    """Return each code's usual tag. A repeat keeps its code as a suffix: `zh-x-cmn`."""
    names: list[str] = []
    for code in codes:
        name = ordinary_code(code)
        names.append(f"{name}-x-{_spelled(code)}" if name in names else name)
    return names


def usual_script(code: str) -> str:
    """Return the script that a language is usually written in, as `main_script` names it."""
    from babel import Locale

    tags = _subtags(code)
    script = (tags.script or _likely_script(tags.language) or "Latn").title()
    return _LETTER_NAMES.get(script) or str(Locale("en").scripts.get(script, "Latin")).split()[0]


def is_right_to_left(code: str) -> bool:
    tags = _subtags(code)
    return (tags.script or _likely_script(tags.language) or "").lower() in _RIGHT_TO_LEFT


def reads_right_to_left(text: str) -> bool:
    """Tell whether most of a text's letters are of a script that runs from right to left."""
    directions = Counter[str]()
    for character, count in Counter("" if text.isascii() else text).items():
        directions[unicodedata.bidirectional(character)] += count
    return directions["R"] + directions["AL"] > directions["L"]


def main_script(text: str) -> str:
    """Return the script of most of a text's letters, such as Latin, Han or Japanese."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, text)).items():
        script = unicodedata.name(letter, "?").split()[0].title()
        scripts[script] += 3 * count if DENSE.match(letter) else count
    if 10 * (scripts["Hiragana"] + scripts["Katakana"]) > scripts.total():
        return "Japanese"
    return max(scripts, key=scripts.__getitem__, default="").replace("Cjk", "Han")
