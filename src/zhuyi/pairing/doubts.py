"""A wrong pair does more harm than a missing one, so these checks leave out what is doubtful."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from statistics import median

from rapidfuzz.distance import Indel

from zhuyi.corpus.cleaning import MAX_LETTERS, TOO_LONG, letters
from zhuyi.languages import base_language, main_script, usual_script
from zhuyi.pairing.clues import numbers_in, size_of
from zhuyi.pairing.sentences import SentencePair
from zhuyi.text.coded import FILLED_IN, CodedText, Kind

UNTRANSLATED = "not translated"
OUT_OF_DATE = "whose numbers, code or placeholders differ"
UNEVEN = "with one side much longer"

ALIKE = 0.7  # of their words, in order: the target is then the source, or an older version of it
SPELLED_OUT = {str(number) for number in range(13)}  # and the months, which Chinese numbers
RATIO, SLACK = 1.8, 25  # a side may be so many times as long as the other, and so many letters

STRANGERS = 200  # wrong pairs that are scored, to learn what the model makes of such
# A translation costs the model about a third of what a stranger does, for each letter.
UNDECIDED, STEEPNESS, MOST = 0.72, 14, 6
TELLING = 35  # letters. On a shorter text, one term that is new to the model would decide
MAX_BYTES = 1000  # of a side that is scored. Even at a token for each, any model takes it

Score = Callable[[Iterable[tuple[str, str]]], Iterator[float]]  # as `Translator.score`


def reason_to_doubt(
    source: CodedText, target: CodedText, languages: tuple[str, str], ratio: float = 1.0
) -> str | None:
    """Return why two texts that belong together are no good pair, or None.

    `ratio` is that of a translation's length to its source's.
    """
    if is_untranslated(source, target, languages):
        return UNTRANSLATED
    if max(letters(source.written()), letters(target.written())) > MAX_LETTERS:
        return TOO_LONG
    if (
        _lacks_code(source, target)
        or _lacks_code(target, source)
        or _numbers_differ(source, target)
    ):
        return OUT_OF_DATE
    shorter, longer = sorted([ratio * letters(_visible(source)), letters(_visible(target))])
    return UNEVEN if longer > RATIO * shorter + SLACK else None


def is_untranslated(source: CodedText, target: CodedText, languages: tuple[str, str]) -> bool:
    """Return whether the target is still in the source's language."""
    ours, theirs = (
        "".join(c if c.isalpha() else " " for c in _visible(side).casefold()).split()
        for side in (source, target)
    )
    scripts = _scripts(languages)
    if ours == theirs:
        return True
    if scripts[0] != scripts[1]:
        return {*map(_script, set(filter(str.isalpha, target.prose())))} <= {scripts[0]}
    # From en-US to en-GB, a translation rightly changes one word.
    is_one_language = base_language(languages[0]) == base_language(languages[1])
    return not is_one_language and Indel.normalized_similarity(ours, theirs) > ALIKE


_script = cache(main_script)


@cache
def _scripts(languages: tuple[str, str]) -> list[str]:
    return [*map(usual_script, languages)]


def _visible(text: CodedText) -> str:
    """Return what a reader sees. Addresses are left out, as a translation may link to its own."""
    hidden = Kind.ADDRESS, Kind.MARK
    return text.filled(" " if code.kind in hidden else code.visible for code in text.codes)


def _lacks_code(text: CodedText, other: CodedText) -> bool:
    """Return whether `other` lacks a piece of code or a placeholder of `text`."""
    written = "".join(other.written().split())
    copied = (code.visible for code in text.codes if code.kind in (Kind.CODE, *FILLED_IN))
    return any("".join(each.split()) not in written for each in copied)


def _numbers_differ(source: CodedText, target: CodedText) -> bool:
    """Return whether a number changed, came or went. A small one may be a word on one side."""
    ours, theirs = (numbers_in(_visible(side)) for side in (source, target))
    return bool(ours - theirs and theirs - ours) or not ours ^ theirs <= SPELLED_OUT


def model_evidence(pairs: Sequence[SentencePair], score: Score) -> Iterator[float]:
    """Yield the log-odds by which a model takes each pair for a translation.

    A repeated pair is judged once. In a site with versions, its copy would count as a stranger.
    """
    texts = [(pair.source.written(), pair.target.written()) for pair in pairs]
    distinct = dict(zip(texts, pairs, strict=True))
    sizes = [size_of(pair.target) + 5 for pair in distinct.values()]  # the end costs something too
    opinions, known = _opinions([*distinct], sizes, score), dict[tuple[str, str], float]()
    for text in texts:
        if text not in known:
            known[text] = next(opinions)
        yield known[text]


def _opinions(texts: list[tuple[str, str]], sizes: list[int], score: Score) -> Iterator[float]:
    """Yield the log-odds of each pair of texts, whose targets have these sizes.

    Log-probabilities vary with the model and the field, so each is measured against what the
    model gives these same targets after the wrong sources. Some targets are cheap after any source,
    so one that was among those samples counts its own cost as much as the usual one.
    """
    scored = [
        i for i, sides in enumerate(texts) if max(len(s.encode()) for s in sides) <= MAX_BYTES
    ]
    if len(scored) < 2:
        yield from [0.0] * len(texts)
        return
    half = len(scored) // 2
    strangers = [*zip(scored[half:] + scored[:half], scored, strict=True)]
    strangers = strangers[:: len(scored) // STRANGERS + 1]
    totals = score((texts[i][0], texts[j][1]) for i, j in strangers)
    own = {j: total / sizes[j] for total, (_, j) in zip(totals, strangers, strict=True)}
    usual, totals, is_scored = median(own.values()), score(texts[i] for i in scored), set(scored)
    for i, size in enumerate(sizes):
        stranger = min((usual + own.get(i, usual)) / 2, -1e-6)
        share = next(totals) / size / stranger if i in is_scored else UNDECIDED
        yield max(-MOST, min(MOST, STEEPNESS * (UNDECIDED - share))) * min(1, size / TELLING) ** 2
