"""zhuyi evaluate and zhuyi score."""

import json
import logging
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain, islice

from zhuyi.cli.translating import load_translator, search_options
from zhuyi.corpus.cleaning import Report, translations
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import read_pairs
from zhuyi.corpus.survey import SAMPLE, swapped
from zhuyi.errors import import_extra, require
from zhuyi.evaluation import corpus_scores, margins, prose_bleu, spans_kept
from zhuyi.translation.review import reviewing
from zhuyi.translator import Translator

log = logging.getLogger("zhuyi")


def _languages(arguments: Namespace, translator: Translator) -> tuple[str, str]:
    return translator._languages(arguments.source, arguments.to)  # noqa: SLF001


def _pairs(arguments: Namespace, translator: Translator) -> Iterator[Pair]:
    """Yield all that the files call translations, as test text is not cleaned."""
    languages = _languages(arguments, translator)
    reading, report = (
        CorpusOptions(*languages, arguments.encoding, arguments.columns),
        Report("Corpus"),
    )
    pairs = translations(read_pairs(arguments.corpus, reading), report)
    first = [*islice(pairs, SAMPLE)]
    if how := swapped(first, reading):
        log.warning("the sides look swapped: %s. Swap the files, or give --columns 2,1", how)
    yield from chain(first, pairs)
    if report.skipped:
        log.warning("%s", report)


def run_evaluate(arguments: Namespace) -> None:
    import_extra("sacrebleu", "train", "zhuyi evaluate")
    translator = load_translator(arguments)
    pairs = [p for p in _pairs(arguments, translator) if p.source.strip() or p.target.strip()]
    require(pairs, "The corpus has only blank lines.")
    if halves := [pair for pair in pairs if not (pair.source.strip() and pair.target.strip())]:
        message = "%d pairs have a blank side and lower the scores; the first is %s line %d"
        log.warning(message, len(halves), halves[0].file, halves[0].line)
    outputs = []
    results = translator.stream([pair.source for pair in pairs], **search_options(arguments))
    with reviewing() as review:
        for pair, result in zip(pairs, results, strict=True):
            review.note(pair.file, pair.line, result)
            outputs.append(result.text)
    references, language = [pair.target for pair in pairs], _languages(arguments, translator)[1]
    scores = corpus_scores(outputs, references, language)
    prose = prose_bleu(outputs, references, language)
    kept = spans_kept([pair.source for pair in pairs], outputs)
    margin = margins(outputs, references, language)
    if arguments.json:
        more = {"prose_bleu": prose, "margins": margin, "spans_kept": kept}
        print(json.dumps(vars(scores) | more | {"engine": translator.engine}))
    else:
        print(f"BLEU {scores.bleu:6.2f} ± {margin['bleu']:.2f}  {scores.signature}")
        print(f"chrF {scores.chrf:6.2f} ± {margin['chrf']:.2f}  {scores.chrf_signature}")
        if kept is not None:
            codes = f"of the prose alone; {kept:.1%} of lines kept their codes"
            print(f"BLEU {prose:6.2f} ± {margin['prose_bleu']:.2f}  {codes}")
        print(f"{scores.sentences:,} pairs, {translator.engine}")


def run_score(arguments: Namespace) -> None:
    translator = load_translator(arguments)
    pairs = ((pair.source, pair.target) for pair in _pairs(arguments, translator))
    direction = {"source": arguments.source, "to": arguments.to}
    for log_probability in translator.score(pairs, **direction, per_token=arguments.per_token):
        print(f"{log_probability:.6f}")
