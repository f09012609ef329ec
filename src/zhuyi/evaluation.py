"""BLEU and chrF, by sacreBLEU on raw text."""

from collections.abc import Sequence
from dataclasses import dataclass

from zhuyi.text.languages import CHINESE, HAN, KANA, NO_WORD_SPACES, base_language


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str
    sentences: int


def bleu_tokenizer(language: str, references: Sequence[str]) -> str:
    """Splitting at spaces would make a Chinese sentence one word, and BLEU nearly zero."""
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
