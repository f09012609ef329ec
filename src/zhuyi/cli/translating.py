"""zhuyi translate."""

import json
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from zhuyi.cli.streams import open_input, open_output
from zhuyi.documents import FORMATS, MAX_DOCUMENT
from zhuyi.errors import require
from zhuyi.results import Translation
from zhuyi.text.lines import extension, read_blocks
from zhuyi.translator import Translator, log_warnings

# JSON lets these stand in a string, but many readers take them for line ends.
_LINE_ENDS = {ord(end): f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"}


def load_translator(arguments: Namespace, model: str | None = None) -> Translator:
    options = {n: getattr(arguments, n) for n in ("precision", "device", "threads", "batch_size")}
    return Translator(arguments.model if model is None else model, **options)


def search_options(arguments: Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in ("to", "beam", "length_penalty", "exact")}
    return options | {"split": not arguments.no_split}


def run_translate(arguments: Namespace) -> None:
    options = search_options(arguments) | {"n_best": arguments.n_best}
    name = "standard input" if arguments.input == "-" else arguments.input
    kind = arguments.format or FORMATS.get(extension(Path(arguments.input)), "text")
    require(
        kind == "text" or (arguments.n_best == 1 and not arguments.json),
        f"--json and --n-best are for lines of text, and {name} is {kind}. Add --format text.",
    )
    require(arguments.json or not arguments.align, "--align needs --json.")
    with open_input(arguments.input) as source:
        translator = load_translator(arguments)
        translator.stream([], **options)  # a wrong flag shows now, not after the first line
        with open_output(arguments.output, [os.fstat(source.fileno())]) as output:
            blocks = read_blocks(source, name, arguments.encoding)
            if kind != "text":
                output.write(_document(kind, name, blocks, translator, options).encode())
                return
            translations = (t for block in blocks for t in translator.stream(block, **options))
            for number, translation in enumerate(translations, 1):
                log_warnings(number, translation)
                line = _plain(translation, arguments.n_best)
                if arguments.align:
                    found = translator.align(translation.source, translation.text, to=arguments.to)
                    line = _json(translation, alignment=found._asdict())
                elif arguments.json:
                    line = _json(translation)
                output.write(f"{line}\n".encode())
                output.flush()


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
        "warnings": translation.warnings,
        **more,
    }
    return json.dumps(record, ensure_ascii=False).translate(_LINE_ENDS)


def _document(
    kind: str,
    name: str,
    blocks: Iterable[list[str]],
    translator: Translator,
    options: dict[str, Any],
) -> str:
    def translate(texts: Sequence[tuple[int, str]]) -> list[str]:
        return list(translate_numbered(translator, texts, options))

    lines, size = [], 0
    for block in blocks:
        lines += block
        size += sum(map(len, block)) + len(block)
        require(size <= MAX_DOCUMENT, f"{name} has over {MAX_DOCUMENT:,} characters. Split it.")
    if kind == "po":
        from zhuyi.documents.catalogs import translate_catalog

        return translate_catalog(lines, name, translate, options["to"] or translator.targets[0])

    from zhuyi.documents.subtitles import translate_subtitles

    return translate_subtitles(lines, name, translate, webvtt=kind == "vtt")


def translate_numbered(
    translator: Translator, texts: Sequence[tuple[int, str]], options: dict[str, Any]
) -> Iterator[str]:
    """Each text comes with the line that its warnings should name."""
    translations = translator.stream([text for _, text in texts], **options)
    for (line, _), translation in zip(texts, translations, strict=True):
        log_warnings(line, translation)
        yield translation.text
