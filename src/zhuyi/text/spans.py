"""Stretches of text that must come out of a translation unchanged."""

import re
from collections import Counter

from zhuyi.text.marked import MarkedText, Span

_CJK = "\u2e80-\ud7af\uf900-\ufaff\ufe30-\uffef"
_IN_URL = rf"[^\s<>\"`“”‘’«»…(){{}}\[\]{_CJK}\u2300-\u2bff\U0001f000-\U0001faff]"
_FORMAT = r"[-+\#0]{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh?|ll?|[Lzjt])?"  # of printf
_PICTURE = "[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\u231a-\u23ff]"
_PICTURE += "|[0-9#*]\ufe0f?\u20e3|[\xa9-\u32ff]\ufe0f"

# Every repeat is bounded or cannot backtrack, so that matching takes linear time.
_PATTERNS = {
    # A link may hold Han characters after a slash. Elsewhere they are the sentence going on.
    "link": rf"""(?:\b[a-z]{{2,8}}://|(?<![a-z])https?://|(?<![A-Za-z0-9.])www\.)
        (?:{_IN_URL}|\({_IN_URL}{{0,99}}\)|(?<=[/=\#_])[\u3400-\u9fff]++){{1,2000}}(?<![.,;:!?'*])
        |(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]{{1,64}}+@[A-Za-z0-9-]{{1,63}}(?:\.[A-Za-z0-9-]{{1,63}}){{1,8}}""",
    "tag": r"""</?[A-Za-z0-9][\w.:-]{0,60}+(?:\s[^<>=]{0,99}=[^<>]{0,999}|\s)?/?>
        |<(?:v|lang)[.\s][^<>]{1,99}>|\{\\[^{}]{1,99}\}""",
    # Filled in by position, so their order must stay.
    "positional": rf"(?<![\d%])%{_FORMAT}[diouxXeEfFgGcspr@]|\{{(?:[:!][^{{}}]{{0,20}})?\}}",
    "placeholder": rf"%(?:\d{{1,2}}\$|\([\w.]{{1,60}}\)){_FORMAT}[A-Za-z@]"
    r"""
        |%%|(?<!\d)%L?\d{1,2}(?!\d)|\{\{\{?[^{}]{0,200}\}\}\}?|\{%[^{}]{0,200}%\}
        |[$%\#]?\{\s?[$\w][^{}\s]{0,99}\s?\}|\$[A-Z_][A-Z0-9_]{1,60}|`[^`]{1,200}`
        |&(?:[a-z]{2,8}|\#\d{1,7}|\#x[0-9A-Fa-f]{1,6});""",
    "emoji": f"(?:(?:{_PICTURE})[\ufe0f\u200d\U000e0020-\U000e007f]*+)++".replace("#", r"\#"),
}
_SPAN = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items())
_MAYBE = re.compile("[%{$<&`@\u20e3\u2300-\u2bff\ufe0f\U0001f000-\U0001faff]|://|www\\.")


def find_spans(text: str) -> list[re.Match[str]]:
    """Each match's `lastgroup` is its kind."""
    # Most text has none, and then the large pattern is not even compiled.
    return list(re.finditer(_SPAN, text, re.VERBOSE)) if _MAYBE.search(text) else []


def mark_up(text: str) -> MarkedText:
    return MarkedText(text, [Span(*m.span(), m.lastgroup or "") for m in find_spans(text)])


def without_spans(text: str) -> str:
    while find_spans(text):
        text = re.sub(_SPAN, " ", text, flags=re.VERBOSE)
    return text


def same_spans(source: str, output: str) -> bool:
    first, second = (Counter(span[0] for span in find_spans(text)) for text in (source, output))
    return first == second
