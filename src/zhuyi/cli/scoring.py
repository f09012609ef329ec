"""zhuyi evaluate and zhuyi score."""

import json
import logging
from argparse import Namespace
from collections.abc import Iterator

from zhuyi.cli.translating import load_translator, search_options
from zhuyi.corpus.readers import Pair, read_pairs
from zhuyi.errors import require
from zhuyi.translator import Translator, log_warnings


def _pairs(arguments: Namespace, translator: Translator) -> tuple[Iterator[Pair], str]:
    translator.stream([], to=arguments.to)  # refuses a language that the model lacks
    language = arguments.to or translator.targets[0]
    return read_pairs(arguments.corpus, translator.source, language, arguments.encoding), language


def run_evaluate(arguments: Namespace) -> None:
    from zhuyi.evaluation import corpus_scores

    translator = load_translator(arguments)
    found, language = _pairs(arguments, translator)
    pairs = [pair for pair in found if pair.source.strip() or pair.target.strip()]
    require(pairs, f"{arguments.corpus} has no pairs to evaluate on.")
    if halves := [pair.line for pair in pairs if not (pair.source.strip() and pair.target.strip())]:
        message = "%d pairs have a blank side and lower the scores; the first is line %d"
        logging.getLogger("zhuyi").warning(message, len(halves), halves[0])
    outputs = []
    translations = translator.stream([pair.source for pair in pairs], **search_options(arguments))
    for pair, translation in zip(pairs, translations, strict=True):
        log_warnings(pair.line, translation)
        outputs.append(translation.text)
    scores = corpus_scores(outputs, [pair.target for pair in pairs], language)
    if arguments.json:
        print(json.dumps(vars(scores) | {"engine": translator.engine}))
    else:
        print(f"BLEU {scores.bleu:6.2f}  {scores.signature}")
        print(f"chrF {scores.chrf:6.2f}  {scores.chrf_signature}")
        print(f"{scores.sentences:,} pairs, {translator.engine}")


def run_score(arguments: Namespace) -> None:
    translator = load_translator(arguments)
    pairs = ((pair.source, pair.target) for pair in _pairs(arguments, translator)[0])
    for log_probability in translator.score(pairs, to=arguments.to):
        print(f"{log_probability:.6f}")
