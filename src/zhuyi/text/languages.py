"""What differs between languages and scripts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from zhuyi.errors import require

_ALIASES = {
    **dict.fromkeys(["zho", "chi", "cmn", "cn", "chinese"], "zh"),
    **dict.fromkeys(["chs", "cht", "zhs", "zht"], "zh"),
    **dict.fromkeys(["jpn", "jp", "japanese"], "ja"),
    # OPUS-MT's tags have three letters.
    **{"eng": "en", "deu": "de", "fra": "fr", "spa": "es", "por": "pt", "ita": "it", "ron": "ro"},
    **{"nld": "nl", "swe": "sv", "dan": "da", "fin": "fi", "pol": "pl", "ces": "cs", "rus": "ru"},
    **{"ukr": "uk", "tur": "tr", "ara": "ar", "hin": "hi", "kor": "ko", "vie": "vi", "ind": "id"},
    **{"tha": "th", "lao": "lo", "khm": "km", "mya": "my", "bod": "bo"},
}
CHINESE = {"zh", "yue", "wuu", "lzh"}
# Besides BCP 47's tags, those of Windows and .NET (zh-CHT), of fonts (TC) and of locales (Big5).
_SIMPLIFIED = {"hans", "chs", "zhs", "sc"}
_TRADITIONAL = {"hant", "cht", "zht", "tc", "big5", "tw", "hk", "mo"}
NO_WORD_SPACES = CHINESE | {"ja", "th", "lo", "km", "my", "bo"}

HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
KANA = re.compile("[\u3040-\u30ff]")
# A character of these scripts says about as much as three letters.
DENSE = re.compile(f"{HAN.pattern}|{KANA.pattern}|[\uac00-\ud7af]")
# Characters that need no space beside them.
UNSPACED = re.compile(f"{HAN.pattern}|[\u3000-\u30ff\uff01-\uff65]")

_SCRIPTS = {"Han": " ".join(CHINESE), "Japanese": "ja", "Hangul": "ko", "Thai": "th", "Greek": "el"}
_SCRIPTS |= {"Cyrillic": "ru uk be bg mk sr kk ky mn", "Arabic": "ar fa ur ug", "Hebrew": "he"}
_SCRIPTS |= {"Devanagari": "hi mr ne", "Bengali": "bn", "Tamil": "ta", "Tibetan": "bo"}


def check_code(code: str) -> None:
    require(
        isinstance(code, str) and re.fullmatch(r"\w[\w.-]{0,34}", code),
        f"{code!r} is not a language code. Use one like en, de or zh-CN.",
    )


def base_language(code: str) -> str:
    """`zh` for zh-CN, ZH_hans or zho."""
    base = re.split("[-_]", code.lower())[0]
    return _ALIASES.get(base, base)


def same_language(first: str, second: str) -> bool:
    """en is en-US, and zh is zh-Hans. But en-US is not en-GB, and zh-TW is not zh-CN."""
    parts = zip(_subtags(first), _subtags(second), strict=True)
    return all(one == other or None in (one, other) for one, other in parts)


def _subtags(code: str) -> tuple[str, str | None, str | None]:
    """The language, and its script and region where those are given."""
    base, tags = base_language(code), re.split("[-_]", code.lower())[1:]
    if base in CHINESE:
        parts = set(re.split("[-_.]", code.lower()))
        traditional = parts & _TRADITIONAL and not parts & _SIMPLIFIED
        return base, "hant" if traditional else "hans", None
    script = next((tag for tag in tags if len(tag) == 4), None)
    return base, script, next((tag for tag in tags if len(tag) != 4), None)


def match_language(code: str, choices: Collection[str]) -> str | None:
    """The choice that is `code`, or failing that the first of the same language."""
    spelled = code.lower().replace("_", "-")
    exact = (choice for choice in choices if choice.lower().replace("_", "-") == spelled)
    return next(exact, None) or next((c for c in choices if same_language(c, code)), None)


def usual_script(code: str) -> str:
    """As `main_script` names it."""
    base = base_language(code)
    return next((script for script, codes in _SCRIPTS.items() if base in codes.split()), "Latin")


def main_script(text: str) -> str:
    """The first word of the Unicode names of most of its letters."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, text)).items():
        scripts[unicodedata.name(letter, "?").split()[0].title()] += count * (
            3 if DENSE.match(letter) else 1
        )
    if 10 * (scripts["Hiragana"] + scripts["Katakana"]) > scripts.total():
        return "Japanese"
    return max(scripts, key=scripts.__getitem__, default="").replace("Cjk", "Han")
