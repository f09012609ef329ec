"""Coded text is split into sentences, and each of those into what is translated and copied."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from zhuyi.text.coded import CLOSE, DECORATION, LAYOUT, MARKER, OPEN, WORD, Code, CodedText, Kind
from zhuyi.text.sentences import has_words, split_sentences

MAX_DEPTH = 8  # a closing quote or bracket looks this far back for its partner

_CLOSERS = {"(": ")", "（": "）", "[": "]", "【": "】", "「": "」", "『": "』", "《": "》"}
_CLOSERS |= {'"': '"', "“": "”", "„": "“”", "«": "»", "»": "«", "'": "'", "‘": "’", OPEN: CLOSE}
_ENCLOSING = "".join({*_CLOSERS, *"".join(_CLOSERS.values())})
# An apostrophe inside a word encloses nothing.
_ENCLOSER = re.compile(f"[{re.escape(_ENCLOSING)}](?<![A-Za-z]['’](?=[A-Za-z]))")
_NOT_PLAIN = re.compile(f"[{DECORATION}{LAYOUT}]|{_ENCLOSER.pattern}")
# The splitter leaves quotes and brackets whole, so it is shown none. A capital would be an initial.
_SHADOW = str.maketrans({WORD: "〇", DECORATION: " ", LAYOUT: " "})
_DOT_OF_A_NAME = re.compile(r"\.(?:(?<![A-Za-z0-9]\.)(?=[A-Za-z])|(?=[A-Z]{2}))")  # .Net, ASP.NET
_NO_BLANK = re.compile("[^ ]")
_NO_END_INSIDE = re.compile(f"[^.!?。！？．…｡؟।॥።။។;{DECORATION}]*+.?", re.DOTALL)


class Sentence(NamedTuple):
    """A sentence has a body to translate, between copied marks: `(`, `Wait.` and `)`.

    The body is empty if there are no words.
    """

    lead: CodedText
    body: CodedText
    trail: CodedText


_NOTHING = CodedText("")


def sentences_of(line: CodedText, language: str, split: bool = True) -> Iterator[Sentence]:
    """Yield the sentences without the blanks between them. Layout is a sentence with no body."""
    if _NO_END_INSIDE.fullmatch(line.text) and not _NOT_PLAIN.search(line.text):
        text = CodedText(line.text.strip(), *line[1:])  # the usual case, and much faster
        yield Sentence(_NOTHING, text, _NOTHING) if has_words(text.text) else _copied(text)
        return
    for block in line.divided(re.split(f"({LAYOUT})", line.text)):
        if has_words(block.text):
            yield from _sentences(block, language, split)
        elif block.text:
            yield _copied(block)


def _copied(text: CodedText) -> Sentence:
    return Sentence(text, _NOTHING, _NOTHING)


def _sentences(block: CodedText, language: str, split: bool) -> Iterator[Sentence]:
    text, partners = block.text, _partners(block)
    several = split and not _NO_END_INSIDE.fullmatch(text)
    ends = sorted({*_sentence_ends(block, partners, language)}) if several else []
    parts = []
    for start, end in pairwise([0, *ends, len(text)]):
        for first, last in pairwise([start, *_cuts(text, start, end, partners), end]):
            inside, inside_end = _peeled(text, first, last, partners)
            lead, trail = text[first:inside].lstrip(), text[inside_end:last].rstrip()
            body = text[inside:inside_end]
            if has_words(body):
                parts += [lead, body, trail]
            elif all_of_it := text[first:last].strip():
                parts += [all_of_it, "", ""]
    pieces = block.divided(parts)
    return map(Sentence, pieces, pieces, pieces)


def _partners(block: CodedText) -> dict[int, int]:
    """Map the place of each quote, bracket and half of a pair to its partner's."""
    text, partners, opened = block.text, dict[int, int](), list[int]()
    halves: dict[Code, int] = {}
    for marker, code in zip(MARKER.finditer(text), block.codes, strict=True):
        if code.pair is not None:
            partner = halves.setdefault(code.pair, marker.start())
            if partner != marker.start():
                partners[partner], partners[marker.start()] = marker.start(), partner
    for match in _ENCLOSER.finditer(text):
        place, mark = match.start(), match[0]
        if mark in (OPEN, CLOSE):
            continue
        recent = range(len(opened))[: -MAX_DEPTH - 1 : -1]
        depth = next((i for i in recent if mark in _CLOSERS[text[opened[i]]]), None)
        if depth is not None:
            partners[opened[depth]], partners[place] = place, opened[depth]
            del opened[depth:]
        elif mark in _CLOSERS and not (mark in "'\"" and _ends_word(text, place)):
            opened.append(place)
    return partners


def _ends_word(text: str, place: int) -> bool:
    return bool(re.match(r"[A-Za-z0-9.!?]", text[place - 1 : place]))


def _opens(text: str, place: int, partners: dict[int, int]) -> bool:
    if place in partners:
        return partners[place] > place
    return text[place] in _CLOSERS and not _ends_word(text, place)


def _sentence_ends(block: CodedText, partners: dict[int, int], language: str) -> Iterator[int]:
    text, end = block.text, 0
    shadow = re.sub(r"[^\S ]", " ", _ENCLOSER.sub(" ", text).translate(_SHADOW))
    shadow = _DOT_OF_A_NAME.sub("〇", shadow)
    for sentence in [*split_sentences(shadow, language)][:-1]:
        stop, end = end + len(sentence.rstrip()), end + len(sentence)
        end_of_blanks = next((m.start() for m in _NO_BLANK.finditer(shadow, end)), len(text))
        between = range(stop, end_of_blanks)
        following = text[end_of_blanks : end_of_blanks + 1]
        goes_on = following.islower() or following in ",.;:，。；：、"
        if goes_on and (text[stop:end_of_blanks].strip() or not following.isalpha()):
            continue  # Click "Why?" and wait.
        if not (text[stop - 1 : stop] == "．" and following.isdigit()):
            yield next((i for i in between if _opens(text, i, partners)), end_of_blanks)
    for marker, code in zip(MARKER.finditer(text), block.codes, strict=True):
        # People end sentences with an emoji in place of a full stop.
        following = text[marker.end() : marker.end() + 9].lstrip()[:1]
        if code.kind is Kind.EMOJI and following.isalpha() and not following.islower():
            yield marker.end()


def _cuts(text: str, start: int, end: int, partners: dict[int, int]) -> list[int]:
    """Return where a quotation of several sentences begins or ends inside this one."""
    cuts = []
    for match in _ENCLOSER.finditer(text, start, end):
        partner = partners.get(match.start(), start)
        if not start <= partner < end:
            cuts.append(match.start() if partner >= end else match.end())
    # Marks that stand together make one cut, on the side of the words.
    kept: list[int] = []
    for cut, following in pairwise([*cuts, end]):
        since = kept[-1] if kept else start
        closing = partners.get(cut - 1, end) < start
        if closing and not has_words(text[cut:following]):
            continue
        if has_words(text[since:cut]):
            kept.append(cut)
    return kept


def _peeled(text: str, start: int, end: int, partners: dict[int, int]) -> tuple[int, int]:
    """Return the sentence's range without the marks around it, which the model need not carry."""

    def is_loose(place: int) -> bool:
        if place in partners:
            return not start <= partners[place] < end
        return text[place].isspace() or text[place] in f'{DECORATION}{OPEN}{CLOSE}"“”„«»「」'

    while start < end:
        if is_loose(start):
            start += 1
        elif is_loose(end - 1):
            end -= 1
        elif partners.get(start) == end - 1:
            start, end = start + 1, end - 1
        elif (
            end - start > 1
            and text[end - 1] in ".,;:。，"
            and end - 2 in partners
            and is_loose(end - 2)
        ):
            end -= 2  # (Stop. Wait).
        else:
            break
    return start, end
