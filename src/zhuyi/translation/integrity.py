"""These tests tell whether a translation would damage its markup. Such a one is never used."""

import re
from collections import Counter

from zhuyi.text.coded import CLOSE, DECORATION, MARKER, OPEN, SPELLED_IN, CodedText, Kind, Syntax
from zhuyi.text.markup import find_codes
from zhuyi.text.masking.spacing import with_spacing
from zhuyi.text.sentences import has_words

_SYNTAX = re.compile(r"[$%&*<>@\[\\\]_`{|}~\u2300-\u2bff\ufe0f\U0001f000-\U0001faff]|://|www\.")
_EMPTY_PAIR = re.compile(rf"{OPEN}[\s{DECORATION}]*+{CLOSE}")  # a picture in it is no word
_FOUND_BY_CHANCE = Kind.NAME, Kind.LAYOUT, *SPELLED_IN
_FILLED_IN_OR_TAG = Kind.PLACEHOLDER, Kind.TAG, Kind.MARK
_TYPOGRAPHY = re.compile(r"&#?\w+;|\\.+|</?(?:[biu]|br|em|strong) ?/?>")  # translators add these
_PRINTF = {"c", "objc", "python", "php", "perl", "java-printf"}  # any % begins a placeholder


def is_intact(source: CodedText, output: CodedText, language: str) -> bool:
    """Tell whether the codes still have their words, and the model wrote no markup of its own."""
    if source.codes and has_words(source.text) and not any(map(str.isalnum, output.text)):
        return False
    if len(_EMPTY_PAIR.findall(output.text)) > len(_EMPTY_PAIR.findall(source.text)):
        return False
    if not has_syntax(output.text):
        return True
    return _markup(source, source.syntax, language) == _markup(output, source.syntax, language)


def _markup(text: CodedText, syntax: Syntax, language: str) -> Counter[str]:
    """Count the markup that a reader would find in the text once it is written out."""
    # The word before it keeps a sentence from being taken for code or for a list's item.
    found = find_codes(f"A {with_spacing(text, language).written()}", syntax).codes
    markup = [code.text for code in found if code.kind not in _FOUND_BY_CHANCE]
    return Counter(markup) + Counter(re.findall("[`*]", MARKER.sub("", text.text)))


def adds_arguments(source: str, target: str, syntax: Syntax) -> bool:
    """Tell whether a user's own translation would add a placeholder or tag to a program's message.

    Other formats escape it, but there nothing can. `%2$s` may still take the place of a `%s`.
    """
    return syntax.interface and _arguments(target, syntax) > _arguments(source, syntax)


def _arguments(message: str, syntax: Syntax) -> int:
    found = find_codes(f"A {message}", syntax)
    named = {code.text for code in found.codes if code.kind in _FILLED_IN_OR_TAG}
    named = {text for text in named if not _TYPOGRAPHY.fullmatch(text)}
    unnamed = sum(code.kind is Kind.POSITIONAL for code in found.codes)
    stray = found.text.count("%") if syntax.formats & _PRINTF else 0
    return len(named) + unnamed + stray


def repeats_a_code(source: CodedText, output: CodedText) -> bool:
    """Tell whether a model that was shown the codes written out wrote one again as prose."""
    texts = [code.visible for code in source.codes if len(code.visible) > 3]
    return any(output.text.count(text) > source.text.count(text) for text in texts)


def has_syntax(prose: str) -> bool:
    return bool(_SYNTAX.search(prose))


def without_syntax(prose: str) -> str:
    return _SYNTAX.sub("", prose)
