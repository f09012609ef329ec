"""zhuyi translate."""

import io
import json
import os
import stat
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, cast

from zhuyi.errors import require
from zhuyi.files import replacing
from zhuyi.results import Translation
from zhuyi.text.lines import open_bytes, read_blocks
from zhuyi.translator import Translator, log_warnings

# JSON lets these stand in a string, but many readers take them for line ends.
_LINE_ENDS = {ord(end): f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"}


def load_translator(arguments: Namespace) -> Translator:
    names = "precision", "device", "threads", "batch_size"
    return Translator(arguments.model, **{name: getattr(arguments, name) for name in names})


def search_options(arguments: Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name) for name in ("to", "beam", "length_penalty", "exact")}
    return options | {"split": not arguments.no_split}


def run_translate(arguments: Namespace) -> None:
    options = search_options(arguments) | {"n_best": arguments.n_best}
    name = "standard input" if arguments.input == "-" else arguments.input
    with _open_input(arguments.input) as source:
        translator = load_translator(arguments)
        translator.stream([], **options)  # a wrong flag shows now, not after the first line
        with _open_output(arguments.output, source) as output:
            blocks = read_blocks(source, name, arguments.encoding)
            translations = (t for block in blocks for t in translator.stream(block, **options))
            for number, translation in enumerate(translations, 1):
                log_warnings(number, translation)
                line = (
                    _json(translation) if arguments.json else _plain(translation, arguments.n_best)
                )
                output.write(f"{line}\n".encode())
                output.flush()


def _plain(translation: Translation, n_best: int) -> str:
    if n_best == 1:
        return translation.text
    return "\t".join(candidate.text.replace("\t", " ") for candidate in translation.candidates)


def _json(translation: Translation) -> str:
    best, *others = map(vars, translation.candidates)
    record = {"source": translation.source, **best, "alternatives": others}
    return json.dumps(record | {"warnings": translation.warnings}, ensure_ascii=False).translate(
        _LINE_ENDS
    )


def _open_input(name: str) -> AbstractContextManager[io.BufferedIOBase]:
    if name == "-":
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    return open_bytes(Path(name))


def _open_output(name: str, source: io.BufferedIOBase) -> AbstractContextManager[BinaryIO]:
    if name in ("-", "/dev/stdout"):
        return nullcontext(sys.stdout.buffer)
    path = Path(name)
    if path.exists():
        if not stat.S_ISREG(path.stat().st_mode):  # a pipe or a device cannot be replaced
            return path.open("wb")
        require(
            not os.path.samestat(path.stat(), os.fstat(source.fileno())),
            f"{name} is the input, and would be lost. Give -o another file.",
        )
    return replacing(path.resolve())
