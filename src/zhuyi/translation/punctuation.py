"""Models finish everything as if it were a sentence. A label or a clause must not end like one."""

from zhuyi.text.masking.spacing import writes_spaces

LABEL = 5  # words at most
FULL_STOPS = ".。"

_NARROW, _WIDE = ",:;", "，：；"


def ended_like(source: str, output: str, language: str, fragment: bool = False) -> str:
    last = source[-1:]
    if last in _NARROW + _WIDE:
        mark = (_NARROW + _WIDE).index(last) % len(_NARROW)
        ending = (_NARROW if writes_spaces(language) else _WIDE)[mark]
        if output.endswith((*_NARROW, *_WIDE)):
            return output
        return _without_stop(output) + ending
    if last in ".!?。！？…\"'”’)）" or not (fragment or _is_label(source)):
        return output
    return _without_stop(output)


def _is_label(source: str) -> bool:
    return source.count(" ") < LABEL and len(source) <= (50 if source.isascii() else 12)


def _without_stop(text: str) -> str:
    return text.rstrip(FULL_STOPS).rstrip()
