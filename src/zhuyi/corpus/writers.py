"""Pairs are written as TSV, CSV or TMX, in a form that Zhuyi's own readers give back."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from importlib.metadata import version
from pathlib import Path

from zhuyi.base.files import extension
from zhuyi.base.outputs import Outputs
from zhuyi.corpus.formats.codes import is_known
from zhuyi.corpus.formats.tables import csv_header, csv_row
from zhuyi.corpus.pairs import CorpusOptions, Pair
from zhuyi.corpus.readers import READERS
from zhuyi.errors import require
from zhuyi.text.coded import CLOSE, FILLED_IN, Code, CodedText, Kind
from zhuyi.text.markup import find_codes

_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # in XML

Markup = tuple[tuple[str, ...], int]  # a lone code's text or a pair's two, and its turn among those


def check_pairs_name(name: str) -> None:
    """Raise if a file of this name would be read back as a format that is not written."""
    kind = extension(Path(name))
    require(
        kind in ("tsv", "csv", "tmx") or kind not in READERS,
        f"{name} must end in .tsv, .csv or .tmx: Zhuyi writes no {kind} file of pairs.",
    )


@contextmanager
def writing_pairs(
    outputs: Outputs, name: str, options: CorpusOptions, mode: int | None = None
) -> Iterator[Callable[[Pair], None]]:
    """Yield a function that writes a pair, whose sides hold no tab or line break."""
    forms: dict[str, tuple[str, Callable[[Pair], str], str]] = {
        "csv": (csv_header(options), csv_row, ""),
        "tmx": (_tmx_header(options), lambda pair: _tmx_unit(pair, options), "</body>\n</tmx>\n"),
    }
    tsv = "", lambda pair: f"{pair.source}\t{pair.target}\n", ""
    head, row, tail = forms.get(extension(Path(name)), tsv)
    with outputs.open(name, mode=mode) as file:
        file.write(head.encode())
        yield lambda pair: file.write(row(pair).encode())
        file.write(tail.encode())


def _tmx_header(options: CorpusOptions) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="Zhuyi" creationtoolversion="{version("zhuyi")}" segtype="sentence" '
        f'o-tmf="Zhuyi" adminlang="en" srclang="{_xml_language(options.source)}" '
        'datatype="plaintext"/>\n<body>\n'
    )


def _xml_language(code: str) -> str:
    return escape(code.replace("_", "-"))


def _tmx_unit(pair: Pair, options: CorpusOptions) -> str:
    """Return a `tu`, in which the tags and placeholders that both sides have are inline codes.

    Markdown stays text, as it is in its own files, and so does a tag that only one side has.
    """
    texts = [find_codes(side, in_place=True) for side in pair[:2]]
    markups = [_markup(text) for text in texts]
    shared = [each for each in markups[0] if each in markups[1] and is_known(each[0])]
    lines = ["<tu>"]
    for text, markup, language in zip(texts, markups, options[:2], strict=True):
        numbers = {code: n for n, each in enumerate(shared, 1) for code in markup[each]}
        pieces = (
            _element(piece, numbers.get(piece)) if isinstance(piece, Code) else _xml(piece)
            for piece in text.pieces()
        )
        lines.append(
            f'  <tuv xml:lang="{_xml_language(language)}"><seg>{"".join(pieces)}</seg></tuv>'
        )
    return "\n".join([*lines, "</tu>\n"])


def _markup(text: CodedText) -> dict[Markup, list[Code]]:
    groups, found, turns = dict[Code, list[Code]](), {}, Counter[tuple[str, ...]]()
    for code in text.codes:
        if code.kind in (Kind.TAG, Kind.MARK, *FILLED_IN):
            groups.setdefault(code.pair or code, []).append(code)
    for codes in groups.values():
        turns[written := tuple(code.text for code in codes)] += 1
        found[written, turns[written]] = codes
    return found


def _element(code: Code, number: int | None) -> str:
    native = _xml(code.text)
    if number is None:
        return native
    if code.marker == CLOSE:
        return f'<ept i="{number}">{native}</ept>'
    if code.pair:
        return f'<bpt i="{number}" x="{number}">{native}</bpt>'
    return f'<ph x="{number}">{native}</ph>'


def _xml(text: str) -> str:
    return escape(_FORBIDDEN.sub("\ufffd", text), quote=False)
