"""zhuyi corpus."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from zhuyi.base.streams import open_output
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import corpus_files, means_folder, read_pairs
from zhuyi.corpus.survey import Survey
from zhuyi.languages import check_code


def run_corpus(arguments: Namespace) -> None:
    reading = CorpusOptions(
        arguments.source, arguments.target, arguments.encoding, arguments.columns
    )
    check_code(reading.source)
    check_code(reading.target)
    report, valid_report, valid = Report("Corpus"), Report("Validation"), arguments.valid or []
    survey = Survey(reading, clean(read_pairs(valid, reading), valid_report) if valid else [])
    pairs, inputs = read_pairs(arguments.corpus, reading), list[Path]()
    for name in [*arguments.corpus, *valid]:
        if Path(name).is_dir():
            inputs += [path for path in Path(name).rglob("*") if path.is_file()]
        if not means_folder(name, reading):
            inputs += corpus_files(name, reading)[0]

    writing = arguments.output is not None
    with (
        open_output(arguments.output, [p.stat() for p in inputs])
        if writing
        else nullcontext() as output
    ):
        for pair in clean(survey.watching(pairs), report):
            survey.add(pair)
            if output:
                output.write(f"{pair.source}\t{pair.target}\n".encode())
    summary = [report, survey, valid_report] if valid else [report, survey]
    print(*summary, sep="\n", file=sys.stderr if arguments.output == "-" else sys.stdout)
    survey.warn()
