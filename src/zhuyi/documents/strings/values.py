"""A locale file also holds values that a program reads, such as colours. Those are copied."""

import re

_SETTING = re.compile(
    r"""\#[0-9A-Fa-f]{3,8} | (?:rgb|hsl|okl?[a-z]{2})a?\([^()]*\) | var\(--[\w-]+\)
    | ltr | rtl | true | false | null
    | [a-z]{2,3}[-_](?:[A-Z]{2}|Han[st]|Latn|Cyrl) | (?i:utf-?8)
    | (?:-?[\d.]++(?:x|px|r?em|pt|dp|sp|vh|vw)[ ]?)+
    | [^,]++(?:,[^,]+?)*,[ ]?(?:sans-serif|serif|monospace)
    | (?:text|image|audio|video|application)/(?:plain|html|css|csv|json|pdf|png|jpeg|[\w.]+[-+]\S+)
    | data:\S+ | [0-9a-f]{8}[0-9a-f-]{24,}""",
    re.VERBOSE,
)
_RAILS_SETTING = re.compile(r"(?:^|/)(?:date/order/\d|round_mode)$")
# Under these keys, one word in lower case is likelier a name than a label.
_NAMING_KEY = re.compile(
    r"""(?:(?:^|[/.])(?:type|dir|direction|locale|lang|variant|layout|href|src|path|className)
        |(?:^|[/._-])(?:id|icon|slug|class|colou?r|font)|[a-z](?:Id|Icon|Slug|Class|Colou?r))$""",
    re.VERBOSE,
)
# These are the fields of a date in CLDR, Moment and PHP, and the words that a pattern may hold.
_DATE_FIELD = re.compile(r"([yYMdDEHhmsSaAZzLQXFjilgGn])\1*+|Do|LTS?|(?:([yYMdDHhms])\2++T?)++")
_DATE_WORDS = re.compile(r"'[^']*'|\[[^\[\]]*\]|[年月日时時分秒]")
MAX_SETTING = 200  # characters


def is_setting(key: str, text: str) -> bool:
    """Tell whether a value is surely no prose: a colour, a size, `ltr` or a date's pattern."""
    if len(text) > MAX_SETTING:
        return text.startswith("data:") and " " not in text
    return bool(_SETTING.fullmatch(text) or _RAILS_SETTING.search(key) or _is_date_pattern(text))


def reason_to_keep(key: str, text: str) -> str | None:
    """Return why a value that may be or hold words is copied, or None."""
    if len(text) > MAX_SETTING:
        return None
    if _is_date_pattern(text) and re.search(r"[^\W\dT]", "".join(_DATE_WORDS.findall(text))):
        return "it is the pattern of a date, and has words in it"
    is_name = re.fullmatch("[a-z][a-z-]+", text) and _NAMING_KEY.search(key)
    if is_name and not key.lower().endswith(text) and not is_setting(key, text):
        return "its key suggests a name that a program reads"
    return None


def _is_date_pattern(text: str) -> bool:
    """Tell `MMMM d, yyyy` and `Y-m-d` from `N/A` and `Add`."""
    if "{" in text or "%" in text:  # it is filled in, as `{h}h {m}m` is
        return False
    bare = _DATE_WORDS.sub(" ", text)
    fields = re.findall(r"[^\W\d_]+", bare)
    if not all(map(_DATE_FIELD.fullmatch, fields)):
        return False
    is_telling = len(fields) > 2 or re.search(r"([yYMdDHhmsL])\1|[HhGg]:i|LT|[MD] +[dD] ", bare)
    return bool(is_telling)
