"""A project's documents give a corpus: the sure sentence pairs, and a count of the rest."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import log
from typing import Any, NamedTuple

from zhuyi.corpus.cleaning import Report
from zhuyi.corpus.pairs import Pair
from zhuyi.documents.document import TextUnit
from zhuyi.pairing.clues import Clues, clues_of
from zhuyi.pairing.doubts import (
    UNTRANSLATED,
    Score,
    is_untranslated,
    model_evidence,
    reason_to_doubt,
)
from zhuyi.pairing.lexicon import Lexicon, learn_lexicon
from zhuyi.pairing.sentences import SentencePair, pair_sentences
from zhuyi.pairing.units import pair_units
from zhuyi.text.sentences import normalize

UNSURE, REJECTED = "whose pairing is unsure", "that the model takes for no translation"
UNRELATED, REPEATED = "in files that are no translations of each other", "that repeat another"

SURE = 0.9  # the least chance of a pair that is kept
TEACHES = 0.8  # and of one that the lexicon learns from
BY_PLACE, BY_KEY = 3.0, 5.0  # log-odds
PLAIN = 12.0  # evidence that needs no model
RELATED = 0.3  # the least share of the shorter file's translated units that give a pair


class Bitext(NamedTuple):
    """A bitext is a document's text units beside those of its translation."""

    name: str  # of the translation, in which a pair has its line
    sources: Sequence[TextUnit]
    targets: Sequence[TextUnit]
    keyed: bool = False


class Harvest(NamedTuple):
    """A harvest is the pairs of some bitexts. Its report has each pair that was left out."""

    pairs: list[Pair]
    report: Report
    unrelated: list[str]  # the bitexts that gave nothing, since too little of them agrees
    source_only: int  # units, and sentences of paired units
    target_only: int


# It takes what is being done, the items and their number, and yields the items.
Progress = Callable[[str, Iterable[Any], int], Iterable[Any]]


class _Candidate(NamedTuple):
    bitext: int
    unit: TextUnit  # the target
    sentences: SentencePair
    chance: float


def unwatched(what: str, items: Iterable[Any], total: int) -> Iterable[Any]:
    return items


def lexicon_of(bitexts: Iterable[Bitext], languages: tuple[str, str]) -> Lexicon:
    """Return what a first pass over a project's documents shows of their two languages."""

    def likely_pairs() -> Iterator[tuple[Clues, Clues]]:
        for _, sources, targets, keyed in bitexts:
            for source, target, chance, _ in pair_units(sources, targets, keyed).pairs:
                sides = source.source, target.source
                if chance >= TEACHES and not is_untranslated(*sides, languages):
                    yield clues_of(sides[0]), clues_of(sides[1])

    return learn_lexicon(likely_pairs())


def harvest(
    bitexts: Sequence[Bitext],
    languages: tuple[str, str],
    score: Score | None = None,
    progress: Progress = unwatched,
) -> Harvest:
    """Return the pairs that are fit to learn from, in the documents' order and each once."""
    lexicon = lexicon_of(progress("Learning words", bitexts, len(bitexts)), languages)
    candidates, alone = list[_Candidate](), Counter[str]()
    for number, bitext in enumerate(progress("Pairing sentences", bitexts, len(bitexts))):
        candidates += _candidates(number, bitext, languages, lexicon, alone)
    reasons = [reason_to_doubt(*c.sentences[:2], languages, lexicon.ratio) for c in candidates]
    judged = [i for i, c in enumerate(candidates) if not (reasons[i] or _is_plain(c))]
    opinions: Iterable[float] = [0.0] * len(judged)
    if score:
        opinions = model_evidence([candidates[i].sentences for i in judged], score)
        opinions = progress("Scoring pairs", opinions, len(judged))
    for i, opinion in zip(judged, opinions, strict=True):
        # A paragraph can be rewritten where it stands, so its place alone proves only so much.
        most = BY_KEY if bitexts[candidates[i].bitext].keyed else BY_PLACE
        most += max(0, candidates[i].sentences.evidence) / 3
        if min(_log_odds(candidates[i].chance), most) + opinion < _log_odds(SURE):
            reasons[i] = UNSURE if candidates[i].chance < SURE else REJECTED
    unrelated = _unrelated(bitexts, candidates, reasons)

    pairs, report = dict[tuple[str, str], Pair](), Report("Pairs", len(candidates))
    for (number, unit, sentences, _), reason in zip(candidates, reasons, strict=True):
        sides = normalize(sentences.source.written()), normalize(sentences.target.written())
        pair = Pair(*sides, bitexts[number].name, unit.line)
        if reason or number in unrelated or sides in pairs:
            report.skip(pair, reason or (UNRELATED if number in unrelated else REPEATED))
        else:
            pairs[sides] = pair
    names = [bitexts[number].name for number in sorted(unrelated)]
    return Harvest([*pairs.values()], report, names, alone["source"], alone["target"])


def _candidates(
    number: int, bitext: Bitext, languages: tuple[str, str], lexicon: Lexicon, alone: Counter[str]
) -> Iterator[_Candidate]:
    """Yield a bitext's sentence pairs, and count in `alone` what has no partner."""
    units = pair_units(bitext.sources, bitext.targets, bitext.keyed, lexicon)
    alone.update(source=len(units.source_only), target=len(units.target_only))
    for source, target, chance, _ in units.pairs:
        found = pair_sentences(source.source, target.source, languages, lexicon)
        alone.update(source=len(found.source_only), target=len(found.target_only))
        yield from (_Candidate(number, target, pair, chance * pair.chance) for pair in found.pairs)


def _log_odds(chance: float) -> float:
    return log(chance / max(1 - chance, 1e-9))


def _is_plain(candidate: _Candidate) -> bool:
    """Return whether so many words agree that a model's doubt would only show what it lacks."""
    return candidate.chance >= SURE and candidate.sentences.evidence >= PLAIN


def _unrelated(
    bitexts: Sequence[Bitext], candidates: Sequence[_Candidate], reasons: Sequence[str | None]
) -> set[int]:
    """Return the bitexts in which so few units agree that those may do so by accident."""

    def units_with(wanted: str | None) -> Counter[int]:
        found = zip(candidates, reasons, strict=True)
        return Counter({c.unit: c.bitext for c, reason in found if reason == wanted}.values())

    good, copied = units_with(None), units_with(UNTRANSLATED)
    return {
        number
        for number, (_, sources, targets, _) in enumerate(bitexts)
        if good[number] < RELATED * (min(len(sources), len(targets)) - copied[number])
    }
