"""Parsing PO catalogs, which are both corpora and documents."""

import gettext
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polib

from zhuyi.errors import ZhuyiError, require

Catalog = Any  # polib.POFile

_CURE = "Is the file cut short? `msgfmt --check` says more."
_LINE = re.compile(r'(msgctxt|msgid_plural|msgid|msgstr)?(?:\[\d+\])?\s*"(?:[^"\\]|\\.)*+"')


class PluralForms(NamedTuple):
    total: int
    index: Callable[[int], int]  # type: ignore[assignment]


class Place(NamedTuple):
    """Where an entry is, as indices of lines."""

    start: int  # its msgctxt or msgid, after any comments
    msgstr: int
    end: int


def entry_places(lines: Sequence[str], name: str) -> list[Place]:
    """The entries that are not obsolete, the header among them.

    This also refuses a file that stops in the middle of an entry, which polib would accept.
    """
    places, start, last = list[Place](), None, 0
    for i, line in enumerate(map(str.strip, lines)):
        if not line or line.startswith("#"):
            continue
        found, last = _LINE.fullmatch(line), i + 1
        if not found:
            raise ZhuyiError(f"{name}, line {last}: not a whole line of a PO file. {_CURE}")
        if found[1] == "msgstr" and start is not None:
            places.append(Place(start, i, last))
            start = None
        elif found[1] not in (None, "msgstr"):
            start = i if start is None else start
        elif places and start is None:
            places[-1] = places[-1]._replace(end=last)
    require(start is None, f"{name}, line {last}: the entry has no msgstr. {_CURE}")
    return places


def parse_catalog(lines: Sequence[str], name: str) -> Catalog:
    entry_places(lines, name)
    # Given a string, polib would also end lines at U+2028 and its kind.
    with TemporaryDirectory() as folder:
        path = Path(folder, "catalog.po")
        path.write_bytes("\n".join(lines).encode())
        try:
            return polib.pofile(str(path), encoding="utf-8")
        except OSError as error:
            place = re.search(r"line \d+", str(error))
            raise ZhuyiError(
                f"{name}, {place[0] if place else 'header'}: not valid PO. {_CURE}"
            ) from error


def catalog_language(catalog: Catalog) -> str | None:
    return re.split("[@.]", catalog.metadata.get("Language", "").strip())[0] or None


def plural_forms(catalog: Catalog) -> PluralForms | None:
    """None if the header has no usable rule, as in a template."""
    rule = re.search(
        r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", catalog.metadata.get("Plural-Forms", "")
    )
    if not rule:
        return None
    try:
        forms = PluralForms(int(rule[1]), gettext.c2py(rule[2]))  # parses arithmetic, and no more
        return forms if all(0 <= forms.index(n) < forms.total for n in range(200)) else None
    except (ValueError, ZeroDivisionError):
        return None
