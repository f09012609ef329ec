"""A PO catalog has a text unit for each message. An entry without a translation gets one."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate

from babel import Locale, UnknownLocaleError, localedata
from babel.messages.plurals import PLURALS, get_plural

from zhuyi.documents.document import Document, State, TextUnit
from zhuyi.documents.editing.editor import Editor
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
from zhuyi.documents.po.remarks import NOTE
from zhuyi.documents.splicing import Block
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages import base_language, ordinary_code, same_language
from zhuyi.text.coded import Syntax
from zhuyi.text.markup import as_code, find_codes
from zhuyi.text.markup.code import code_lines

__all__ = ["declared_charset", "read_catalog"]

# Ids that ask the translator for something else than their translation.
NO_TEXT = {"translator-credits", "translator_credits"}


def read_catalog(source: str, name: str, target: str | None) -> Document:
    r"""Return the messages. With no `target` language, none is filled.

    A key is gettext's own, `context\x04id`, and then any plural form, as in `cup[1]`. A message
    that is to be filled has a unit for each of its lines, since it is translated line by line.
    """
    catalog = parse_catalog(source.split("\n"), name)
    lines = _for_utf_8(source.split("\n"), catalog)
    editor, starts = Editor("\n".join(lines), name), [0, *accumulate(len(x) + 1 for x in lines)]
    language, old_header = catalog_language(catalog), dict(catalog.metadata)
    # By custom the ids are English, unless the translations are.
    english = "en" if language and not same_language(language, "en") else None
    languages = catalog.metadata.get("X-Source-Language") or english, language
    if target:
        _set_header(catalog, name, target)
    forms = plural_forms(catalog)
    for entry in catalog.entries:
        key = entry.msgid if entry.msgctxt is None else f"{entry.msgctxt}\x04{entry.msgid}"
        block = editor.outline.add("entry", starts[entry.first], starts[entry.end] - 1, key)
        if target and _is_gap(entry):
            editor.splice(block.start, block.end, _to_fill(editor, block, entry, lines, forms))
            continue
        for form, message in _translated_forms(entry, forms).items():
            msgstr, suffix = entry.msgstr.get(form), f"[{form}]" if entry.msgid_plural else ""
            state = _state(entry, msgstr)
            unit = TextUnit(key + suffix, entry.first + 1, message, block, msgstr or None, state)
            editor.list_unit(unit)
    for unit in editor.units:
        unit.languages = languages
    header = _field("msgstr", "".join(f"{k}: {value}\n" for k, value in catalog.metadata.items()))
    if catalog.header is None:
        lead = "\n".join(['msgid ""', *header, "", ""])
        return editor.document()._replace(write=lambda: lead + editor.write())
    if catalog.metadata != old_header:
        start, end = starts[catalog.header.translation], starts[catalog.header.end] - 1
        editor.splice(start, end, "\n".join(header))
    return editor.document()


def _is_gap(entry: Entry) -> bool:
    return not (entry.obsolete or any(entry.msgstr.values()) or entry.msgid in NO_TEXT)


def _state(entry: Entry, msgstr: str | None) -> State:
    if entry.obsolete:
        return State.OBSOLETE
    if not msgstr:
        return State.UNTRANSLATED if _is_gap(entry) else State.IGNORED
    return State.DRAFT if "fuzzy" in entry.flags else State.APPROVED


def _translated_forms(entry: Entry, forms: PluralForms | None) -> dict[int, str]:
    """Map the forms for 1 and for 5 to their ids. No id is the source of a language's others."""
    if not entry.msgid_plural:
        return {0: entry.msgid}
    one, many = (forms.index(1), forms.index(5)) if forms else (0, max(entry.msgstr))
    return {one: entry.msgid, many: entry.msgid_plural}


def _to_fill(
    editor: Editor, block: Block, entry: Entry, lines: Sequence[str], forms: PluralForms | None
) -> Callable[[], str]:
    """List the units of an untranslated entry, and return a function that writes the entry."""
    formats = [flag.removesuffix("-format") for flag in entry.flags if flag.endswith("-format")]
    syntax, messages = Syntax(frozenset(formats), interface=True), {"": entry.msgid}
    if entry.msgid_plural is not None and forms:
        messages = {f"[{i}]": _id_for(entry, forms, i) for i in range(forms.total)}
    parts = {form: list[tuple[str, TextUnit]]() for form in messages}
    for form, message in messages.items():
        for line, is_code in zip(split := message.split("\n"), code_lines(split), strict=True):
            text = as_code(line.strip()) if is_code else find_codes(line.strip(), syntax)
            unit = TextUnit(block.key + form, entry.first + 1, text, block)
            parts[form].append((line, editor.list_unit(unit) if line.strip() else unit))

    def written() -> str:
        notes = dict.fromkeys(n for each in parts.values() for _, unit in each for n in unit.notes)
        result = _comments(lines[entry.first : entry.start], entry, [*notes])
        result += lines[entry.start : entry.translation]
        for form, each in parts.items():
            # A line keeps its outer blanks, since a program may rely on those.
            new = (x.replace(x.strip(), (u.translation or u.source).written(), 1) for x, u in each)
            result += _field(f"msgstr{form}", "\n".join(new))
        return "\n".join(result)

    return written


def _comments(old: Sequence[str], entry: Entry, notes: Sequence[str]) -> list[str]:
    """Return an entry's comments with these notes and the fuzzy flag, in gettext's order."""
    comments, first, flags = [*old], len(old), len(old)
    while first and old[first - 1].startswith(("#.", "#:", "#,", "#|")):
        first -= 1
    while flags and old[flags - 1].startswith("#|"):
        flags -= 1
    if "fuzzy" not in entry.flags and flags and old[flags - 1].startswith("#,"):
        comments[flags - 1] = f"#, fuzzy,{old[flags - 1][2:]}"
    elif "fuzzy" not in entry.flags:
        comments.insert(flags, "#, fuzzy")
    comments[first:first] = [NOTE + " ".join(note.split()) for note in notes]
    return comments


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


def _id_for(entry: Entry, forms: PluralForms, form: int) -> str:
    """Return a form's source: the singular for 1, unless 0 or 21 would then lack their number."""
    numbers = [n for n in range(200) if forms.index(n) == form]
    singular = forms.total > 1 and 1 in numbers
    plural = entry.msgid_plural or entry.msgid
    one, many = (sorted(find_codes(text).protected()) for text in (entry.msgid, plural))
    if singular and (numbers == [1] or one == many):
        return entry.msgid
    return plural


def _plural_rule(code: str) -> str:
    """Return CLDR's rule as gettext writes it. A region may have its own, or share another's."""
    base, own = base_language(code), ordinary_code(code).replace("-", "_")
    rules = Locale.parse(own if localedata.exists(own) else base).plural_form.rules
    regions = (name for name in PLURALS if name.startswith(f"{base}_"))
    alike = (name for name in regions if Locale.parse(name).plural_form.rules == rules)
    return get_plural(next(alike, base)).plural_forms


def _set_header(catalog: Catalog, name: str, target: str) -> None:
    has_plurals = any(e.msgid_plural is not None and _is_gap(e) for e in catalog.entries)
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
            header["Plural-Forms"] = _plural_rule(language or target)
        except (UnknownLocaleError, ValueError) as error:
            if has_plurals and not plural_forms(catalog):
                message = (
                    f"The plural forms of '{target}' are not known. Add Plural-Forms to {name}."
                )
                raise ZhuyiError(message) from error
