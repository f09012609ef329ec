"""zhuyi corpus."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from functools import partial

from zhuyi.base.outputs import STANDARD, Outputs
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import files_read, read_pairs
from zhuyi.corpus.survey import Survey
from zhuyi.corpus.writers import check_pairs_name, writing_pairs
from zhuyi.languages import check_code


def run_corpus(arguments: Namespace) -> None:
    reading = CorpusOptions(
        arguments.source, arguments.target, arguments.encoding, arguments.columns
    )
    check_code(reading.source)
    check_code(reading.target)
    report, valid_report, valid = Report("Corpus"), Report("Validation"), arguments.valid or []
    name, outputs = arguments.output, Outputs(arguments.overwrite)
    if name is not None:
        check_pairs_name(name)
        outputs.protect(files_read([*arguments.corpus, *valid], reading))
        outputs.check(name)
    kept = partial(clean, any_ratio=not reading.is_translation)
    survey = Survey(reading, kept(read_pairs(valid, reading), valid_report) if valid else [])
    pairs = read_pairs(arguments.corpus, reading)
    with nullcontext() if name is None else writing_pairs(outputs, name, reading) as write:
        for pair in kept(survey.watching(pairs), report):
            survey.add(pair)
            if write:
                write(pair)
    summary = [report, survey, valid_report] if valid else [report, survey]
    print(*summary, sep="\n", file=sys.stderr if name in STANDARD else sys.stdout)
    survey.warn()
