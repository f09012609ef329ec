"""Putting spans back into a translation, with the blanks that their syntax and its script want."""

import re
import unicodedata
from itertools import accumulate

from zhuyi.languages import CHINESE, UNSPACED, base_language
from zhuyi.text.marked import Kind, Placed
from zhuyi.text.masking.skeleton import CLOSE, LAYOUT, OPEN, SLOT, SLOTS, Hidden, Skeleton

GAP = "\ufdd5"  # between two sentences

# reST sees these only beside a blank or some punctuation, and so does Markdown for some emphasis.
_DELIMITED = Kind.CODE, Kind.EMPHASIS, Kind.ROLE
# And these are easier to read, or to click, with a blank between them and Han characters.
_SET_OFF = *_DELIMITED, Kind.NAME, Kind.ADDRESS
_MAY_PRECEDE, _MAY_FOLLOW = "-:/'\"<([{", "-.,:;!?\\/'\")]}>"
_WIDE_BRACKETS = str.maketrans("（）【】「」『』", "()[]“”‘’")
_WIDE_STOPS = dict(zip(".,:;?!", "。，：；？！", strict=True))


def writes_spaces(language: str) -> bool:
    return base_language(language) not in CHINESE | {"ja"}


def in_script_of(punctuation: str, language: str) -> str:
    """For punctuation that is copied from the source."""
    if writes_spaces(language):
        return punctuation.translate(_WIDE_BRACKETS)
    return _WIDE_STOPS.get(punctuation.rstrip(), punctuation)


def restore(translation: Skeleton, language: str) -> str:
    return "".join(_parts(translation, language))


def placed_spans(translation: Skeleton, language: str) -> list[Placed]:
    """Where `restore` puts each of the source's spans."""
    ends = [*accumulate(map(len, _parts(translation, language)))]
    places = zip(ends[::2], ends[1::2], translation.hidden, strict=False)
    return [Placed(start, end, s.origin) for start, end, s in places if s.origin is not None]


def _parts(translation: Skeleton, language: str) -> list[str]:
    """Prose and spans by turns."""
    text = translation.text
    if GAP in text:
        text = re.sub(f"{GAP}(?=[{LAYOUT},.;:!?，。；：])|(?<={LAYOUT}){GAP}", "", text)
        if not writes_spaces(language):  # a space only where Latin text would run together
            text = re.sub(f"(?<![!-~]){GAP}|{GAP}(?![!-~{SLOTS}])", "", text)
        text = text.replace(GAP, " ")
    spans = translation.hidden
    if not spans:
        return [text]
    prose, parts = SLOT.split(text), list[str]()
    for left, between, right in zip([None, *spans], prose, [*spans, None], strict=True):
        if left and right and not between.strip():
            between = _between_spans(left, between, right)
        else:
            if left and between:
                between = _beside(left, between, follows=True)
            if right and between:
                between = _beside(right, between[::-1], follows=False)[::-1]
        parts += [between, right.text if right else ""]
    return parts


def _beside(span: Hidden, prose: str, follows: bool) -> str:
    """The prose that follows a span, or that precedes it and is written backwards."""
    bare, touched = prose.lstrip(" "), span.after if follows else span.before
    edge = bare[:1]
    if span.slot == LAYOUT or not edge:
        return prose
    if span.slot == (OPEN if follows else CLOSE):  # the inside of a pair
        return f" {bare}" if touched == " " and span.kind is Kind.TAG and edge.isascii() else bare
    # A note's number clings to its word, whichever word that now is.
    if edge == touched or (span.kind is Kind.MARK and touched.isalnum()):
        return bare
    if UNSPACED.match(edge) and not (edge.isalnum() and _is_set_off(span)):
        prose = bare
    elif edge.isalnum():
        return f" {bare}"
    if span.kind in _DELIMITED and not _delimits(edge, follows):
        return f" {bare}"
    if span.kind is Kind.LINK and edge == "!" and not follows:  # that would make it an image
        return f" {bare}"
    return prose


def _is_set_off(span: Hidden) -> bool:
    return span.kind in _SET_OFF or (span.kind is Kind.TERM and span.text.isascii())


def _delimits(character: str, follows: bool) -> bool:
    if character.isascii():
        return character in (_MAY_FOLLOW if follows else _MAY_PRECEDE)
    category = unicodedata.category(character)
    return category.startswith("P") and category != ("Ps" if follows else "Pe")


def _between_spans(left: Hidden, blank: str, right: Hidden) -> str:
    if LAYOUT in (left.slot, right.slot) or left.after == right.text[0]:
        return ""
    if left.slot == OPEN or right.slot == CLOSE:
        inside = left if left.slot == OPEN else right
        touched = left.after if left.slot == OPEN else right.before
        return blank if touched == " " and inside.kind is Kind.TAG else ""
    in_chinese = any(s.kind is Kind.TERM and UNSPACED.match(s.text) for s in (left, right))
    return "" if in_chinese and not (_is_set_off(left) or _is_set_off(right)) else " "
