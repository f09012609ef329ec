"""What differs between languages and scripts."""

import re
from collections.abc import Collection

from zhuyi.errors import require

_ALIASES = {
    **dict.fromkeys(["zho", "chi", "cmn", "cn", "chinese"], "zh"),
    **dict.fromkeys(["jpn", "jp", "japanese"], "ja"),
    # OPUS-MT's tags have three letters.
    **{"eng": "en", "deu": "de", "fra": "fr", "spa": "es", "por": "pt", "ita": "it", "ron": "ro"},
    **{"nld": "nl", "swe": "sv", "dan": "da", "fin": "fi", "pol": "pl", "ces": "cs", "rus": "ru"},
    **{"ukr": "uk", "tur": "tr", "ara": "ar", "hin": "hi", "kor": "ko", "vie": "vi", "ind": "id"},
    **{"tha": "th", "lao": "lo", "khm": "km", "mya": "my", "bod": "bo"},
}
CHINESE = {"zh", "yue", "wuu", "lzh"}
NO_WORD_SPACES = CHINESE | {"ja", "th", "lo", "km", "my", "bo"}

HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
KANA = re.compile("[\u3040-\u30ff]")
# A character of these scripts says about as much as three letters.
DENSE = re.compile(f"{HAN.pattern}|{KANA.pattern}|[\uac00-\ud7af]")


def check_code(code: str) -> None:
    require(
        isinstance(code, str) and re.fullmatch(r"\w[\w.-]{0,34}", code),
        f"{code!r} is not a language code. Use one like en, de or zh-CN.",
    )


def base_language(code: str) -> str:
    """`zh` for zh-CN, ZH_hans or zho."""
    base = re.split("[-_]", code.lower())[0]
    return _ALIASES.get(base, base)


def match_language(code: str, choices: Collection[str]) -> str | None:
    """The choice that is `code`, or failing that the same language in the same script."""
    for key in (lambda code: code.lower().replace("_", "-"), _written_language):
        for choice in choices:
            if key(choice) == key(code):
                return choice
    return None


def _written_language(code: str) -> tuple[str, set[str]]:
    base, subtags = base_language(code), set(re.split("[-_]", code.lower())[1:])
    if base in CHINESE:
        traditional = "hans" not in subtags and subtags & {"hant", "tw", "hk", "mo"}
        return base, {"hant"} if traditional else set()
    return base, {subtag for subtag in subtags if len(subtag) == 4}  # scripts, not regions


def sentence_gap(code: str) -> str:
    """What goes between two sentences."""
    return "" if base_language(code) in CHINESE | {"ja"} else " "
