"""The sentences of a text unit are paired with those of its translation."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from zhuyi.pairing.clues import clues_of
from zhuyi.pairing.evidence import Evidence
from zhuyi.pairing.lattice import NEVER, Steps, anchors_among, likely_links
from zhuyi.pairing.lexicon import Lexicon
from zhuyi.text.coded import LAYOUT, CodedText, joined
from zhuyi.text.masking.splitting import sentences_of

STEPS = Steps(
    {(1, 1): 0.0, (1, 2): -2.5, (2, 1): -2.5, (2, 2): -5.0, (1, 3): -4.5, (3, 1): -4.5},
    gap=-1.3,
    skip=-1.0,
)
LONG = 12  # sentences; in a longer text, anchors spare most of the search


class SentencePair(NamedTuple):
    """A sentence pair has one to three sentences on a side, with their inline codes."""

    source: CodedText
    target: CodedText
    chance: float  # that they belong together if their units do, from 0.5 to 1
    evidence: float  # of their lengths and words alone; over 0 speaks for them
    sources: range  # which of the text's sentences they are
    targets: range


class SentencePairing(NamedTuple):
    """A pairing has each sentence of two texts exactly once, in a pair or alone, and in order."""

    pairs: list[SentencePair]
    source_only: list[CodedText]
    target_only: list[CodedText]


class _Sentence(NamedTuple):
    before: str  # what lies between it and the last one
    whole: CodedText
    body: CodedText  # without the quotes, brackets and codes around it


def pair_sentences(
    source: CodedText,
    target: CodedText,
    languages: tuple[str, str],
    lexicon: Lexicon = Lexicon(),  # noqa: B008
) -> SentencePairing:
    """Return which sentences go together, in the form in which a memory is asked for them."""
    sources, targets = split_unit(source, languages[0]), split_unit(target, languages[1])
    clues = [[clues_of(sentence.whole) for sentence in side] for side in (sources, targets)]
    evidence = Evidence(clues[0], clues[1], lexicon)

    def weigh(rows: range, columns: range) -> float:
        later = [*(sources[i] for i in rows[1:]), *(targets[j] for j in columns[1:])]
        # Layout, such as a line break or the branches of a plural, keeps sentences apart.
        return NEVER if any(LAYOUT in s.before for s in later) else evidence.weigh(rows, columns)

    pairs, end = [], (len(sources), len(targets))
    hints = evidence.sharing_rare_clues() if min(end) > LONG else ()
    anchors = anchors_among(hints, lambda i, j: weigh(range(i, i + 1), range(j, j + 1)))
    for rows, columns, chance in likely_links(end, weigh, STEPS, anchors):
        sides = sources[rows.start : rows.stop], targets[columns.start : columns.stop]
        # Translating looks up a whole unit, and then each sentence without the marks around it.
        is_bare = len(sources) > 1 == len(rows) == len(columns)
        is_bare = is_bare and _marks(sides[0][0]) == _marks(sides[1][0])
        one, other = (_balanced(side[0].body if is_bare else _joined(side)) for side in sides)
        pairs.append(SentencePair(one, other, chance, weigh(rows, columns), rows, columns))
    paired = {i for p in pairs for i in p.sources}, {j for p in pairs for j in p.targets}
    alone = (
        [_balanced(sentence.whole) for i, sentence in enumerate(side) if i not in taken]
        for side, taken in zip((sources, targets), paired, strict=True)
    )
    return SentencePairing(pairs, *alone)


def split_unit(text: CodedText, language: str) -> list[_Sentence]:
    """Return the sentences. A piece without words, such as `(1.`, stays with a neighbour."""
    groups, done, has_ended = list[list[_Sentence]](), 0, False
    for piece in sentences_of(text, language):
        if (whole := joined(piece)).text == LAYOUT:
            continue
        start = text.text.index(whole.text, done)
        before, done = text.text[done:start], start + len(whole.text)
        if not groups or LAYOUT in before or (has_ended and piece.body.text):
            groups.append([])
            has_ended = False
        groups[-1].append(_Sentence(before, whole, piece.body))
        # A pair of codes that reaches into the next sentence cuts this one after a word.
        has_ended = not piece.body.text[-1].isalnum() if piece.body.text else has_ended
    return [
        _Sentence(group[0].before, _joined(group), _joined(group) if bodies[1:] else bodies[0])
        for group in groups
        if (bodies := [piece.body for piece in group if piece.body.text])
    ]


def _marks(sentence: _Sentence) -> tuple[int, int]:
    """Return how many characters stand around a sentence's body, and how many of them are codes."""
    whole, body = _balanced(sentence.whole), _balanced(sentence.body)
    return len(whole.text) - len(body.text), len(whole.codes) - len(body.codes)


def _joined(sentences: Sequence[_Sentence]) -> CodedText:
    return joined([part for s in sentences for part in (CodedText(s.before), s.whole)][1:])


def _balanced(text: CodedText) -> CodedText:
    """Return the text without any half of a pair whose other half is elsewhere."""
    halves = Counter(code.pair for code in text.codes if code.pair)
    return text.unwrapped([halves[code.pair] == 1 if code.pair else False for code in text.codes])
