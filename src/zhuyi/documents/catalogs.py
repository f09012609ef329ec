"""Filling in the untranslated entries of a PO catalog."""

import re
from collections.abc import Sequence
from typing import Any

import polib
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from zhuyi.documents.document import Document, Passage
from zhuyi.errors import ZhuyiError, require
from zhuyi.text.languages import base_language, same_language
from zhuyi.text.po import (
    Catalog,
    Place,
    PluralForms,
    catalog_language,
    entry_places,
    parse_catalog,
    plural_forms,
)
from zhuyi.text.spans import mark_up, same_spans


def read_catalog(lines: Sequence[str], name: str, target: str) -> Document:
    gaps = _Gaps(lines, name, target)
    return Document([Passage(line, mark_up(text)) for text, line in gaps.wanted.items()], gaps.fill)


class _Gaps:
    """The entries of a catalog that have no translation."""

    def __init__(self, lines: Sequence[str], name: str, target: str) -> None:
        catalog, places = parse_catalog(lines, name), entry_places(lines, name)
        live = [entry for entry in catalog if not entry.obsolete]
        headers = len(places) - len(live)
        require(
            headers in (0, 1) and all(entry.msgid or entry.msgctxt for entry in live),
            f"{name} has a second header, or entries run together. `msgfmt --check` says where.",
        )
        self._lines, self._header_place = lines, places[0] if headers else None
        self._empty = {
            place: entry
            for place, entry in zip(places[headers:], live, strict=True)
            if not entry.msgstr and not any(entry.msgstr_plural.values())
        }
        self._old_header, self._header = dict(catalog.metadata), catalog.metadata
        has_plurals = any(entry.msgid_plural for entry in self._empty.values())
        self._forms = _set_header(catalog, name, target, has_plurals)
        # Line by line and without outer blanks, since a program may rely on both.
        self.wanted: dict[str, int] = {}
        for entry in self._empty.values():
            for line in f"{entry.msgid}\n{entry.msgid_plural}".split("\n"):
                self.wanted.setdefault(line.strip(), entry.linenum)

    def fill(self, outputs: Sequence[str]) -> str:
        """The translations are spliced into the lines, so that nothing else is reformatted."""
        done = dict(zip(self.wanted, outputs, strict=True))
        result = [[line] for line in self._lines]

        def translated(message: str) -> str:
            lines = message.split("\n")
            return "\n".join(line.replace(line.strip(), done[line.strip()], 1) for line in lines)

        def replace(place: Place, msgstr: list[str]) -> None:
            result[place.msgstr : place.end] = [msgstr] + [[]] * (place.end - place.msgstr - 1)

        for place, entry in self._empty.items():
            texts = self._sources(entry)
            replace(place, [line for key in texts for line in _field(key, translated(texts[key]))])
            if not entry.fuzzy:
                i, marked = _marked_fuzzy(self._lines, place.start)
                result[i] = marked
        header = _field("msgstr", "".join(f"{k}: {value}\n" for k, value in self._header.items()))
        if self._header_place is None:
            result.insert(0, ['msgid ""', *header, ""])
        elif self._header != self._old_header:
            replace(self._header_place, header)
        return "".join(f"{line}\n" for group in result for line in group)

    def _sources(self, entry: Any) -> dict[str, str]:
        """The text to translate for each msgstr of an entry."""
        if entry.msgid_plural and (forms := self._forms):
            return {f"msgstr[{i}]": _id_for(entry, forms, i) for i in range(forms.total)}
        return {"msgstr": entry.msgid}


def _field(keyword: str, text: str) -> list[str]:
    quoted = [f'"{polib.escape(line)}"' for line in re.findall(".*\n|.+", text)] or ['""']
    return [f"{keyword} {quoted[0]}"] if len(quoted) == 1 else [f'{keyword} ""', *quoted]


def _marked_fuzzy(lines: Sequence[str], start: int) -> tuple[int, list[str]]:
    """The index of the line to change for the entry at `start`, and what takes its place."""
    while start and lines[start - 1].startswith("#|"):  # flags go before the previous id
        start -= 1
    if start and lines[start - 1].startswith("#,"):
        return start - 1, [f"#, fuzzy,{lines[start - 1][2:]}"]
    return start, ["#, fuzzy", lines[start]]


def _id_for(entry: Any, forms: PluralForms, form: int) -> str:
    """The singular serves the form for 1, unless that also serves 21 and needs the number."""
    numbers = [n for n in range(1, 200) if forms.index(n) == form]
    singular = forms.total > 1 and 1 in numbers
    if singular and (numbers == [1] or same_spans(entry.msgid, entry.msgid_plural)):
        return entry.msgid
    return entry.msgid_plural


def _set_header(catalog: Catalog, name: str, target: str, has_plurals: bool) -> PluralForms | None:
    language, header = catalog_language(catalog), catalog.metadata
    require(
        language is None or same_language(language, target),
        f"{name} is a catalog for {language}, and the model writes {target}. Give it a .pot "
        "template or a catalog for that language.",
    )
    header["Content-Type"] = "text/plain; charset=UTF-8"
    header.setdefault("MIME-Version", "1.0")
    header.setdefault("Content-Transfer-Encoding", "8bit")
    if language is None:
        header["Language"] = target.replace("-", "_")
    # A template's rule, if it has one, is not the target language's.
    if language is None or (has_plurals and not plural_forms(catalog)):
        try:
            header["Plural-Forms"] = get_plural(base_language(target)).plural_forms
        except (UnknownLocaleError, ValueError) as error:
            if has_plurals and not plural_forms(catalog):
                message = (
                    f"The plural forms of '{target}' are not known. Add Plural-Forms to {name}."
                )
                raise ZhuyiError(message) from error
    return plural_forms(catalog)
