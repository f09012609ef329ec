"""A PO catalog is parsed into entries, each of which knows its lines."""

import gettext
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from zhuyi.errors import ZhuyiError

_CURE = "Is the file cut short? `msgfmt --check` says more."
_STRING = r'"(?:[^"\\]|\\.)*+"'
_LINE = re.compile(
    rf"(msgctxt|msgid_plural|msgid|msgstr)?(?:(?<=str)\[(\d{{1,3}})\])?((?:\s*+{_STRING})++)\s*+(?:#.*)?"
)
_MAY_FOLLOW = {"": ("msgctxt", "msgid"), "msgctxt": ("msgid",), "msgid_plural": ("msgstr",)}
_MAY_FOLLOW |= {"msgid": ("msgid_plural", "msgstr"), "msgstr": ("msgstr",)}

_NAMED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPES = {code: f"\\{code:03o}" for code in [*range(32), 127]}
_ESCAPES |= {ord(character): f"\\{name}" for name, character in _NAMED.items()}
_BYTE = r"\\(?:[0-7]{1,3}|x[0-9A-Fa-f]{1,2})"
_ESCAPE = re.compile(rf"((?:{_BYTE})++)|\\(.)")
_HEADER = re.compile(rb'^(?:\xef\xbb\xbf)?msgid ""\s++msgstr((?:\s*+"(?:[^"\\\n]|\\.)*+")++)', re.M)


class PluralForms(NamedTuple):
    total: int
    index: Callable[[int], int]  # type: ignore[assignment]


@dataclass
class Entry:
    # Indices of lines: its first comment, its msgctxt or msgid, its msgstr, and the one after it.
    first: int
    start: int = 0
    translation: int = 0
    end: int = 0
    flags: list[str] = field(default_factory=list)
    obsolete: bool = False
    msgctxt: str | None = None
    msgid: str = ""
    msgid_plural: str | None = None
    msgstr: dict[int, str] = field(default_factory=dict)  # by plural form

    @property
    def is_header(self) -> bool:
        return not self.msgid and self.msgctxt is None and not self.obsolete


class Catalog(NamedTuple):
    entries: list[Entry]  # without the header, which may stand anywhere among them
    header: Entry | None
    metadata: dict[str, str]
    charset: str


def declared_charset(content: bytes) -> str | None:
    header = _HEADER.search(content)
    found = header and re.search(rb"charset=([\w.:-]+)", re.sub(rb'"\s*+"', b"", header[1]))
    return found[1].decode() if found and found[1] != b"CHARSET" else None


def parse_catalog(lines: Sequence[str], name: str) -> Catalog:
    entries = [*_entries(lines, name)]
    header, *others = [entry for entry in entries if entry.is_header] or [Entry(0)]
    if others:
        raise _fault(name, others[0].start, "a second header")
    # An escape such as \366 is a byte of the declared charset.
    declared = re.search(r"charset=(?!CHARSET)([\w.:-]+)", header.msgstr.get(0, ""))
    charset = declared[1] if declared else "utf-8"
    for entry in entries:
        try:
            entry.msgctxt = entry.msgctxt and _unescaped(entry.msgctxt, charset)
            entry.msgid = _unescaped(entry.msgid, charset)
            entry.msgid_plural = entry.msgid_plural and _unescaped(entry.msgid_plural, charset)
            entry.msgstr = {n: _unescaped(text, charset) for n, text in entry.msgstr.items()}
        except (ValueError, LookupError):
            raise _fault(name, entry.start, f"an escape is not {charset} text") from None
    fields = (line.split(":", 1) for line in header.msgstr.get(0, "").split("\n") if ":" in line)
    metadata = {key.strip(): value.strip() for key, value in fields}
    others = [entry for entry in entries if not entry.is_header]
    return Catalog(others, header if header.msgstr else None, metadata, charset)


def _entries(lines: Sequence[str], name: str) -> Iterator[Entry]:
    """Yield the entries, with their strings still escaped."""
    entry, fields, last, first, flags = Entry(0), dict[tuple[str, int], list[str]](), "", None, []
    strings: list[str] = []
    for i, whole in enumerate(map(str.strip, lines)):
        line = whole.removeprefix("#~").lstrip()
        found = _LINE.fullmatch(line)
        if whole.startswith("#") and not found:
            first = i if first is None else first
            flags += re.findall(r"[^\s,]+", line[2:]) if line.startswith("#,") else []
        elif found:
            keyword = found[1]
            if last == "msgstr" and keyword in _MAY_FOLLOW[""]:
                yield _filled(entry, fields)
                fields, last = {}, ""
            if not last:
                entry = Entry(i if first is None else first, i, flags=flags, obsolete=line != whole)
            if keyword or not last:
                if keyword not in _MAY_FOLLOW[last] or (keyword, int(found[2] or 0)) in fields:
                    raise _fault(name, i, f"{keyword or 'a string'} is out of place")
                entry.translation = i if last != "msgstr" else entry.translation
                last, strings = keyword, fields.setdefault((keyword, int(found[2] or 0)), [])
            strings += [string[1:-1] for string in re.findall(_STRING, found[3])]
            entry.end, first, flags = i + 1, None, []
        elif line:
            raise _fault(name, i, "not a whole line of a PO file")
    if last == "msgstr":
        yield _filled(entry, fields)
    elif last:
        raise _fault(name, entry.end - 1, "the entry has no msgstr")


def _filled(entry: Entry, fields: dict[tuple[str, int], list[str]]) -> Entry:
    for (keyword, form), strings in fields.items():
        if keyword == "msgstr":
            entry.msgstr[form] = "".join(strings)
        else:
            setattr(entry, keyword, "".join(strings))
    return entry


def _fault(name: str, index: int, cause: str) -> ZhuyiError:
    return ZhuyiError(f"{name}, line {index + 1}: {cause}. {_CURE}")


def _unescaped(string: str, charset: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        if not escape[1]:
            return _NAMED.get(escape[2], escape[0])
        numbers = escape[1].split("\\")[1:]
        return bytes(int(n[1:], 16) if n[0] == "x" else int(n, 8) for n in numbers).decode(charset)

    return _ESCAPE.sub(meaning, string)


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)


def without_byte_escapes(line: str, charset: str) -> str:
    """Return the line with letters for escapes such as \\366, which mean nothing in UTF-8."""
    return _ESCAPE.sub(lambda m: escaped(_unescaped(m[0], charset)) if m[1] else m[0], line)


def catalog_language(catalog: Catalog) -> str | None:
    return re.split("[@.]", catalog.metadata.get("Language", "").strip())[0] or None


def plural_forms(catalog: Catalog) -> PluralForms | None:
    """Return the header's plural rule, or None if it has no usable one, as in a template."""
    rule = re.search(
        r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", catalog.metadata.get("Plural-Forms", "")
    )
    if not rule:
        return None
    try:
        forms = PluralForms(int(rule[1]), gettext.c2py(rule[2]))  # parses arithmetic, and no more
        return forms if all(0 <= forms.index(n) < forms.total for n in range(200)) else None
    except (ValueError, ZeroDivisionError, RecursionError):
        return None
