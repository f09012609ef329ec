"""zhuyi translate."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from zhuyi.documents.formats import TEXT, choose_format
from zhuyi.errors import require
from zhuyi.jobs.files import InputFile, translate_file
from zhuyi.translation.results import Translation
from zhuyi.translation.review import json_line
from zhuyi.translator import Translator


def engine_options(arguments: Namespace) -> dict[str, Any]:
    return {n: getattr(arguments, n) for n in ("precision", "device", "threads", "batch_size")}


def load_translator(arguments: Namespace) -> Translator:
    words = {name: getattr(arguments, name) for name in ("protect", "glossary", "memory")}
    return Translator(arguments.model, **words, **engine_options(arguments))


def search_options(arguments: Namespace) -> dict[str, Any]:
    names = "source", "to", "beam", "length_penalty", "exact"
    return {name: getattr(arguments, name) for name in names} | {"split": not arguments.no_split}


def run_translate(arguments: Namespace) -> None:
    options = search_options(arguments) | {"n_best": arguments.n_best}
    if arguments.input != "-" and Path(arguments.input).is_dir():
        _translate_folder(arguments, options)
        return
    kind = choose_format(arguments.input, arguments.format)
    source = InputFile(arguments.input, kind, arguments.encoding)
    require(
        kind == TEXT or (arguments.n_best == 1 and not arguments.json),
        f"--json and --n-best are for lines of text, and {source.name} is {kind}. "
        "Add --format text.",
    )
    require(arguments.json or not arguments.align, "--align needs --json.")
    if source.path != "-":
        Path(source.path).stat()  # a wrong name shows before the model is loaded
    translator = load_translator(arguments)
    translator.stream([], **options)  # a wrong flag shows now, not after the first line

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

    translate, target = partial(translator.stream, **options), arguments.to or translator.targets[0]
    translate_file(source, arguments.output, translate, target, show, arguments.report)


def _translate_folder(arguments: Namespace, options: dict[str, Any]) -> None:
    from zhuyi.jobs.folders import FolderJob

    def progress(number: int, total: int, name: Path) -> None:
        print(f"[{number:{len(str(total))}}/{total}] {name}", file=sys.stderr)

    require(
        arguments.n_best == 1 and not (arguments.json or arguments.align),
        f"--json, --align and --n-best are for lines of text, and {arguments.input} is a folder.",
    )
    folders = Path(arguments.input), Path(arguments.output)
    job = FolderJob(*folders, arguments.format, arguments.encoding)
    translator = load_translator(arguments)
    translator.stream([], **options)  # a wrong flag shows before any file is read
    target = arguments.to or translator.targets[0]
    job.run(partial(translator.stream, **options), target, arguments.report, progress)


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
