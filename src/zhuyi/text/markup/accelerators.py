"""An accelerator is the key that chooses a menu item: Save &As, _Help, 另存为(&A)."""

import re

from zhuyi.languages import NO_WORD_SPACES, base_language
from zhuyi.text.coded import Code, Kind, Span, Syntax

MAX_WORDS = 8

_APPENDED = re.compile(r" ?[(（][&_][A-Za-z0-9][)）]")
# Not an entity, AT&T, Black&White or a query's &key=value.
_AMPERSAND = re.compile(r"(?<![&\w])&(?![\w#]+[;=])(?=[^\W_])|(?<=\w)&(?!\w+[;=])(?=[a-z])")
_UNDERSCORE = re.compile(r"(?<!\S)_(?=[A-Z][a-z]*\b)")
# Only in a program's messages is this likelier than an identifier.
_ANY_UNDERSCORE = re.compile(r"(?:(?<!\S)|^[A-Z][a-z]*)_(?=[a-z]+\b)")


def find_accelerator(text: str, start: int, syntax: Syntax) -> Span | None:
    """Return the accelerator of a short label, if it has exactly one."""
    if ("&" not in text and "_" not in text) or len(text) > 200 or "`" in text or "://" in text:
        return None
    if appended := _APPENDED.search(text, start):
        return Span(*appended.span(), Code(appended[0], Kind.ACCELERATOR))
    if len(text.split()) > MAX_WORDS:
        return None
    found = [*_AMPERSAND.finditer(text, start)]
    if not found and text.count("_") == 1 and not re.search(r"[^.]\.$", text):
        found = [*_UNDERSCORE.finditer(text, start)]
        if not found and syntax.interface and text[start : start + 1].isupper():
            found = [*_ANY_UNDERSCORE.finditer(text, start)]
    if len(found) != 1:
        return None
    return Span(found[0].end() - 1, found[0].end(), Code(found[0][0][-1], Kind.ACCELERATOR))


def accelerator_key(text: str, span: Span) -> str:
    """Return the mark and the letter of an accelerator, such as &A."""
    if span.end - span.start > 1:
        return text[span.end - 3 : span.end - 1]
    return text[span.start : span.end + 1]


def with_accelerator(text: str, key: str, language: str) -> str:
    """Return a translation with the key on the same letter if it has that, or on its first.

    A script that a key cannot type gets the key in brackets, as is the custom in Chinese.
    """
    mark, letter = key[0], re.escape(key[1])
    if base_language(language) not in NO_WORD_SPACES | {"ko"}:
        for pattern in rf"\b{letter}", letter, r"[^\W\d_]":
            if found := re.search(pattern, text, re.IGNORECASE):
                return text[: found.start()] + mark + text[found.start() :]
    label = text.rstrip(".…:：。 ")
    return f"{label}({key.upper()}){text[len(label) :]}"
