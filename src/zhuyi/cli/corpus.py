"""zhuyi corpus."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from zhuyi.base.files import extension
from zhuyi.base.outputs import STANDARD, Outputs
from zhuyi.corpus.cleaning import Report, clean
from zhuyi.corpus.formats.tables import csv_header, csv_row
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.corpus.readers import READERS, files_read, read_pairs
from zhuyi.corpus.survey import Survey
from zhuyi.errors import require
from zhuyi.languages import check_code


def run_corpus(arguments: Namespace) -> None:
    reading = CorpusOptions(
        arguments.source, arguments.target, arguments.encoding, arguments.columns
    )
    check_code(reading.source)
    check_code(reading.target)
    report, valid_report, valid = Report("Corpus"), Report("Validation"), arguments.valid or []
    name, outputs = arguments.output, Outputs(arguments.overwrite)
    kind = extension(Path(name or ""))
    if name is not None:
        writable = kind in ("tsv", "csv") or kind not in READERS
        require(writable, f"{name} must end in .tsv or .csv: zhuyi corpus writes no {kind} file.")
        outputs.protect(files_read([*arguments.corpus, *valid], reading))
        outputs.check(name)
    survey = Survey(reading, clean(read_pairs(valid, reading), valid_report) if valid else [])
    pairs = read_pairs(arguments.corpus, reading)
    with nullcontext() if name is None else outputs.open(name) as output:
        if output and kind == "csv":
            output.write(csv_header(reading).encode())
        for pair in clean(survey.watching(pairs), report):
            survey.add(pair)
            if output:
                line = csv_row(pair) if kind == "csv" else f"{pair.source}\t{pair.target}\n"
                output.write(line.encode())
    summary = [report, survey, valid_report] if valid else [report, survey]
    print(*summary, sep="\n", file=sys.stderr if name in STANDARD else sys.stdout)
    survey.warn()
