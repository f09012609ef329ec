"""The codes in a translation get the blanks that their syntax and its script want."""

import re
import unicodedata

from zhuyi.languages import CHINESE, UNSPACED, base_language
from zhuyi.text.coded import CLOSE, LAYOUT, MARKER, MARKERS, OPEN, Code, CodedText, Kind

GAP = "\ufdd5"  # between two sentences

# reST sees these only beside a blank or some punctuation, and so does Markdown for some emphasis.
_DELIMITED = Kind.CODE, Kind.EMPHASIS, Kind.ROLE
# And these are easier to read, or to click, with a blank between them and Han characters.
_SET_OFF = *_DELIMITED, Kind.NAME, Kind.ADDRESS
_MAY_PRECEDE, _MAY_FOLLOW = "-:/'\"<([{", "-.,:;!?\\/'\")]}>"
_NARROW = str.maketrans("（）【】「」『』。，、：；？！", "()[]“”‘’.,,:;?!")
_WIDE_STOPS = dict(zip(".,:;?!", "。，：；？！", strict=True))


def writes_spaces(language: str) -> bool:
    return base_language(language) not in CHINESE | {"ja"}


def in_script_of(punctuation: str, language: str) -> str:
    """Return punctuation that is copied from the source as `language` writes it."""
    if writes_spaces(language):
        return re.sub(r"(?<=[。，、：；？！])(?=\w)", " ", punctuation).translate(_NARROW)
    return _WIDE_STOPS.get(punctuation.rstrip(), punctuation)


def with_spacing(translation: CodedText, language: str) -> CodedText:
    """Return the translation with the right blanks beside its codes and between sentences."""
    text = translation.text
    if GAP in text:
        text = re.sub(f"{GAP}(?=[{LAYOUT},.;:!?，。；：])|(?<={LAYOUT}){GAP}", "", text)
        if not writes_spaces(language):  # a space only where Latin text would run together
            text = re.sub(f"(?<![!-~]){GAP}|{GAP}(?![!-~{MARKERS}])", "", text)
        text = text.replace(GAP, " ")
    codes = translation.codes
    if not codes:
        return CodedText(text)
    prose, parts = MARKER.split(text), list[str]()
    for left, between, right in zip([None, *codes], prose, [*codes, None], strict=True):
        if left and right and not between.strip():
            between = _between_codes(left, between, right)
        else:
            if left and between:
                between = _beside(left, between, follows=True)
            if right and between:
                between = _beside(right, between[::-1], follows=False)[::-1]
        parts += [between, right.marker if right else ""]
    return CodedText("".join(parts), codes)


def _beside(code: Code, prose: str, follows: bool) -> str:
    """Fix the blank at the start of prose that follows a code, or precedes it and is reversed."""
    bare, touched = prose.lstrip(" "), code.after if follows else code.before
    edge = bare[:1]
    if code.marker == LAYOUT or not edge:
        return prose
    if code.marker == (OPEN if follows else CLOSE):  # the inside of a pair
        return f" {bare}" if touched == " " and code.kind is Kind.TAG and edge.isascii() else bare
    # A note's number clings to its word, whichever word that now is.
    if edge == touched or (code.kind is Kind.MARK and touched.isalnum()):
        return bare
    # A model takes a stand-in for a name, and writes X1-Anfragen for 1.500 Anfragen.
    if code.kind is Kind.FACT and follows and edge == "-" and bare[1:2].isalpha():
        return f" {bare[1:]}"
    if UNSPACED.match(edge) and not (edge.isalnum() and _is_set_off(code)):
        prose = bare
    elif edge.isalnum():
        return f" {bare}"
    if code.kind in _DELIMITED and not _delimits(edge, follows):
        return f" {bare}"
    if code.kind is Kind.LINK and edge == "!" and not follows:  # that would make it an image
        return f" {bare}"
    return prose


def _is_set_off(code: Code) -> bool:
    return code.kind in _SET_OFF or (code.kind is Kind.TERM and code.text.isascii())


def _delimits(character: str, follows: bool) -> bool:
    if character.isascii():
        return character in (_MAY_FOLLOW if follows else _MAY_PRECEDE)
    category = unicodedata.category(character)
    return category.startswith("P") and category != ("Ps" if follows else "Pe")


def _between_codes(left: Code, blank: str, right: Code) -> str:
    if LAYOUT in (left.marker, right.marker) or left.after == right.text[0]:
        return ""
    if left.marker == OPEN or right.marker == CLOSE:
        inside = left if left.marker == OPEN else right
        touched = left.after if left.marker == OPEN else right.before
        return blank if touched == " " and inside.kind is Kind.TAG else ""
    in_chinese = any(s.kind is Kind.TERM and UNSPACED.match(s.text) for s in (left, right))
    return "" if in_chinese and not (_is_set_off(left) or _is_set_off(right)) else " "
