"""BLEU and chrF, by sacreBLEU on raw text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from zhuyi.languages import CHINESE, HAN, KANA, NO_WORD_SPACES, base_language
from zhuyi.text.coded import Kind
from zhuyi.text.markup import find_codes


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str
    sentences: int


def bleu_tokenizer(language: str, references: Sequence[str]) -> str:
    """Return sacreBLEU's tokenizer for a language. The default makes Chinese lines one word."""
    base = base_language(language)
    if base in NO_WORD_SPACES:
        return "zh" if base in CHINESE else "char"
    # The code may be a name such as `tgt`, so the script has the last word.
    text = "".join(references[:1000])
    han, kana = len(HAN.findall(text)), len(KANA.findall(text))
    if 3 * (han + kana) > len(text):
        return "char" if 10 * kana > han else "zh"
    return "13a"


def corpus_scores(outputs: Sequence[str], references: Sequence[str], language: str) -> Scores:
    from sacrebleu.metrics import BLEU, CHRF  # slow to import

    bleu, chrf = BLEU(tokenize=bleu_tokenizer(language, references), force=True), CHRF()
    return Scores(
        bleu=bleu.corpus_score(outputs, [references]).score,
        chrf=chrf.corpus_score(outputs, [references]).score,
        signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
        sentences=len(outputs),
    )


def prose_bleu(outputs: Sequence[str], references: Sequence[str], language: str) -> float:
    """Return BLEU without the inline codes of either side, so copying earns no points."""
    from sacrebleu.metrics import BLEU

    bleu = BLEU(tokenize=bleu_tokenizer(language, references), force=True)
    return bleu.corpus_score(_prose(outputs), [_prose(references)]).score


def margins(outputs: Sequence[str], references: Sequence[str], language: str) -> dict[str, float]:
    """Return half the width of the 95% confidence intervals of BLEU, chrF and prose BLEU.

    They come from sacreBLEU's bootstrap (Koehn, 2004), whose seed is fixed.
    """
    from sacrebleu.metrics import BLEU, CHRF
    from sacrebleu.significance import _bootstrap_resample, estimate_ci

    bleu = BLEU(tokenize=bleu_tokenizer(language, references), force=True)
    # It holds all of its samples at once, so a very large test gets fewer.
    samples = min(1000, max(40, 4_000_000 // len(outputs)))

    def margin(metric: Any, ours: Sequence[str], theirs: Sequence[str]) -> float:
        # `corpus_score(n_bootstrap=...)` raises a TypeError if only some samples score zero.
        counts = metric._extract_corpus_statistics(ours, [theirs])  # noqa: SLF001
        _, scores = _bootstrap_resample(counts, metric, samples)
        return float(estimate_ci([float(each.score) for each in scores])[1])

    return {
        "bleu": margin(bleu, outputs, references),
        "chrf": margin(CHRF(), outputs, references),
        "prose_bleu": margin(bleu, _prose(outputs), _prose(references)),
    }


def _prose(texts: Sequence[str]) -> list[str]:
    return [find_codes(text).prose() for text in texts]


def spans_kept(sources: Sequence[str], outputs: Sequence[str]) -> float | None:
    """Return the share of lines that keep their inline codes, of those that have any."""
    kept = [keeps_spans(*pair) for pair in zip(sources, outputs, strict=True)]
    judged = [each for each in kept if each is not None]
    return sum(judged) / len(judged) if judged else None


def keeps_spans(source: str, output: str) -> bool | None:
    """Return whether the output has each inline code as often, or None if there is none."""
    before, after = find_codes(source), find_codes(output)
    wanted, found = Counter(before.protected()), Counter(after.protected())
    if not wanted:
        return None
    # Whether a word counts as a name can depend on its neighbours, which a translation changes.
    names = {code.text for code in before.codes if code.kind is Kind.NAME}
    return all(
        output.count(code) == before.written().count(code)
        if code in names
        else found[code] == count
        for code, count in wanted.items()
    )
