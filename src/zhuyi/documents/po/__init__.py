"""Filling in the untranslated entries of a PO catalog."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from zhuyi.documents.document import Document, TextUnit
from zhuyi.documents.po.parsing import (
    Catalog,
    Entry,
    PluralForms,
    catalog_language,
    declared_charset,
    escaped,
    parse_catalog,
    plural_forms,
    without_byte_escapes,
)
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import base_language, same_language
from zhuyi.text.coded import CodedText, Syntax
from zhuyi.text.markup import as_code, find_codes
from zhuyi.text.markup.code import code_lines

__all__ = ["declared_charset", "read_catalog"]

# Ids that ask the translator for something else than their translation.
NO_TEXT = {"translator-credits", "translator_credits"}
NOTE = "# zhuyi: "


class _Line(NamedTuple):
    """Of a message, without its outer blanks, since a program may rely on those."""

    text: str
    syntax: Syntax
    is_code: bool

    def marked(self) -> CodedText:
        return as_code(self.text) if self.is_code else find_codes(self.text, self.syntax)


def _lines_of(message: str, entry: Entry) -> list[_Line]:
    formats = [flag.removesuffix("-format") for flag in entry.flags if flag.endswith("-format")]
    syntax, lines = Syntax(frozenset(formats), interface=True), message.split("\n")
    flags = zip(lines, code_lines(lines), strict=True)
    return [_Line(line.strip(), syntax, is_code) for line, is_code in flags]


def read_catalog(source: str, name: str, target: str) -> Document:
    gaps = _Gaps(source.split("\n"), name, target)
    units = {line: TextUnit(line.text, n, line.marked()) for line, n in gaps.wanted.items()}
    return Document([*units.values()], lambda: gaps.fill(units))


class _Gaps:
    """The entries of a catalog that have no translation."""

    def __init__(self, lines: Sequence[str], name: str, target: str) -> None:
        catalog = parse_catalog(lines, name)
        self._lines, self._header_entry = _for_utf_8(lines, catalog), catalog.header
        self._empty = [
            entry
            for entry in catalog.entries
            if not (entry.obsolete or any(entry.msgstr.values()) or entry.msgid in NO_TEXT)
        ]
        self._old_header, self._header = dict(catalog.metadata), catalog.metadata
        has_plurals = any(entry.msgid_plural is not None for entry in self._empty)
        self._forms = _set_header(catalog, name, target, has_plurals)
        self.wanted: dict[_Line, int] = {}  # with the line of the first entry that has it
        for entry in self._empty:
            for message in self._sources(entry).values():
                for line in _lines_of(message, entry):
                    self.wanted.setdefault(line, entry.first + 1)

    def fill(self, done: dict[_Line, TextUnit]) -> str:
        """The translations are spliced into the lines, so that nothing else is reformatted."""
        result = [[line] for line in self._lines]

        def replace(entry: Entry, msgstr: list[str]) -> None:
            start, end = entry.translation, entry.end
            result[start:end] = [msgstr] + [[]] * (end - start - 1)

        for entry in self._empty:
            fields, notes = list[str](), list[str]()
            for keyword, message in self._sources(entry).items():
                parts = []
                for whole, line in zip(message.split("\n"), _lines_of(message, entry), strict=True):
                    parts.append(
                        whole.replace(
                            line.text, (done[line].translation or done[line].source).written(), 1
                        )
                    )
                    notes += done[line].notes
                fields += _field(keyword, "\n".join(parts))
            replace(entry, fields)
            if "fuzzy" not in entry.flags:
                i, marked = _marked_fuzzy(self._lines, entry.start)
                result[i] = marked
            first = _first_comment(self._lines, entry.start)
            comments = [NOTE + " ".join(note.split()) for note in dict.fromkeys(notes)]
            result[first] = comments + result[first]
        header = _field("msgstr", "".join(f"{k}: {value}\n" for k, value in self._header.items()))
        if self._header_entry is None:
            result.insert(0, ['msgid ""', *header, ""])
        elif self._header != self._old_header:
            replace(self._header_entry, header)
        return "\n".join(line for group in result for line in group)

    def _sources(self, entry: Entry) -> dict[str, str]:
        """The text to translate for each msgstr of an entry."""
        if entry.msgid_plural is not None and (forms := self._forms):
            return {f"msgstr[{i}]": _id_for(entry, forms, i) for i in range(forms.total)}
        return {"msgstr": entry.msgid}


def _for_utf_8(lines: Sequence[str], catalog: Catalog) -> list[str]:
    result = list(lines)
    if catalog.charset.lower() not in ("utf-8", "utf8"):
        for entry in catalog.entries:
            for i in range(entry.start, entry.end):
                with suppress(ValueError):  # a character that is split over two lines
                    result[i] = without_byte_escapes(lines[i], catalog.charset)
    return result


def _field(keyword: str, text: str) -> list[str]:
    quoted = [f'"{escaped(line)}"' for line in re.findall(".*\n|.+", text)] or ['""']
    return [f"{keyword} {quoted[0]}"] if len(quoted) == 1 else [f'{keyword} ""', *quoted]


def _first_comment(lines: Sequence[str], start: int) -> int:
    """Where the comments of the entry at `start` begin, after any that a translator wrote."""
    while start and lines[start - 1].startswith(("#.", "#:", "#,", "#|")):
        start -= 1
    return start


def _marked_fuzzy(lines: Sequence[str], start: int) -> tuple[int, list[str]]:
    """The index of the line to change for the entry at `start`, and what takes its place."""
    while start and lines[start - 1].startswith("#|"):  # flags go before the previous id
        start -= 1
    if start and lines[start - 1].startswith("#,"):
        return start - 1, [f"#, fuzzy,{lines[start - 1][2:]}"]
    return start, ["#, fuzzy", lines[start]]


def _id_for(entry: Entry, forms: PluralForms, form: int) -> str:
    """The singular serves the form for 1, unless that also serves 21 and needs the number."""
    numbers = [n for n in range(1, 200) if forms.index(n) == form]
    singular = forms.total > 1 and 1 in numbers
    plural = entry.msgid_plural or entry.msgid
    one, many = (sorted(find_codes(text).protected()) for text in (entry.msgid, plural))
    if singular and (numbers == [1] or one == many):
        return entry.msgid
    return plural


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
