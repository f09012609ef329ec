"""zhuyi translate."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zhuyi.documents.formats import TEXT, choose_format
from zhuyi.errors import require
from zhuyi.jobs.files import FileJob
from zhuyi.translation.results import Translation
from zhuyi.translation.review import json_line
from zhuyi.translator import Translator

if TYPE_CHECKING:
    from zhuyi.jobs.folders import FolderJob


def engine_options(arguments: Namespace) -> dict[str, Any]:
    return {n: getattr(arguments, n) for n in ("precision", "device", "threads", "batch_size")}


def load_translator(arguments: Namespace) -> Translator:
    words = {name: getattr(arguments, name) for name in ("protect", "glossary", "memory")}
    return Translator(arguments.model, **words, **engine_options(arguments))


def search_options(arguments: Namespace) -> dict[str, Any]:
    names = "source", "to", "beam", "length_penalty", "exact"
    return {name: getattr(arguments, name) for name in names} | {"split": not arguments.no_split}


def run_translate(arguments: Namespace) -> None:
    source, output = arguments.input, arguments.output
    is_folder = source != "-" and Path(source).is_dir()
    kind = "a folder" if is_folder else choose_format(source, arguments.format)
    require(
        kind == TEXT or (arguments.n_best == 1 and not (arguments.json or arguments.align)),
        f"--json, --align and --n-best are for lines of text, and "
        f"{'standard input' if source == '-' else source} is {kind}."
        + ("" if is_folder else " Add --format text."),
    )
    require(arguments.json or not arguments.align, "--align needs --json.")

    def show(translation: Translation) -> str:
        if arguments.align:
            found = translator.align(
                translation.source,
                translation.text,
                source_language=arguments.source,
                to=arguments.to,
            )
            return _json(translation, alignment=found._asdict())
        return _json(translation) if arguments.json else _plain(translation, arguments.n_best)

    job: FileJob | FolderJob
    common = arguments.encoding, arguments.overwrite, arguments.report
    if is_folder:
        from zhuyi.jobs import folders

        say = partial(print, file=sys.stderr)
        job = folders.FolderJob(Path(source), Path(output), arguments.format, *common, say)
    else:
        job = FileJob(source, output, kind, *common, show)
    # Which files a prefix or a folder stands for depends on the model's languages.
    job.protect(map(Path, [*(arguments.glossary or []), *(arguments.memory or [])]))
    translator = load_translator(arguments)
    options = search_options(arguments) | {"n_best": arguments.n_best}
    review = translator._run(job, options)  # noqa: SLF001 (jobs are no part of the public API)
    review.fail_on(arguments.fail_on)


def _plain(translation: Translation, n_best: int) -> str:
    if n_best == 1:
        return translation.text
    texts = [candidate.text.replace("\t", " ") for candidate in translation.candidates]
    return "\t".join(texts + texts[-1:] * (n_best - len(texts)))  # every row has all its columns


def _json(translation: Translation, **more: Any) -> str:
    best, *others = map(vars, translation.candidates)
    record = {
        "source": translation.source,
        **best,
        "alternatives": others,
        "confidence": translation.confidence,
        "matches": [*map(vars, translation.matches)],
        "warnings": translation.warnings,
        **more,
    }
    return json_line(record)
