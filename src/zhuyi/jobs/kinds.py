"""These rules tell which files of a site are for readers. Translating others would break it."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any

from zhuyi.base.files import extension, open_bytes
from zhuyi.documents.formats import MAX_DOCUMENT
from zhuyi.jobs.files import read_whole
from zhuyi.languages import base_language, is_language

LICENCE, FOR_PROGRAMS = "a licence", "text for programs"
SETTINGS, OTHER_LANGUAGE = "settings or data, and no locale file", "another language's locale file"
THIRD_PARTY = "part of an installed package"

# Hidden files that a web server or a site's generator reads. Others, such as .env, may be secret.
HIDDEN_SETTINGS = {".htaccess", ".nojekyll", ".well-known", ".pages", ".vitepress", ".vuepress"}
# The extensions that hold both settings and a program's messages, with a parser if Zhuyi has one.
KEYED: dict[str, Callable[[bytes], Any] | None] = {
    **dict.fromkeys(["json", "arb"], json.loads),
    **dict.fromkeys(["yaml", "yml", "toml", "xml", "properties"]),
}
SAMPLE = 65_536  # bytes of a text file that show its kind

# notice.md and manage-licenses.md are pages of a manual. NOTICE.md and LICENSE-MIT.md are not.
_LICENCE = re.compile(
    r"(?<![A-Za-z])(LICEN[CS]ES?|COPYING|NOTICES?|PATENTS|OFL)(?![A-Za-z])"
    r"|(?i:^((un)?licen[cs]e|copying|copyright)\.\w+$|licen[cs]es?\.txt$)"
)
# Names that a standard or a tool fixes. Their lines can pass for words.
_RESERVED = re.compile(
    r"(robots|humans|security|(app-)?ads|cmake\w+|conanfile|runtime|packages|apt|vocab|merges"
    r"|(.*[-_.])?(requirements|constraints)([-_.].*)?)\.txt",
    re.IGNORECASE,
)
_CODE_LINE = re.compile(
    r"""[\w.\[\],-]+ \s* [=<>~!]?= .*       # a setting, or a version
    | [\w.]+ \( .* | --?[a-z] .*            # a call, or an option
    | ([\w-]+:\s*)? \S* (\w[._/\\]\w|[a-z]\d|\d[a-z]|/\w) \S*   # a path, an address or an id
    | [0-9a-f]{32,} \s .*                   # a checksum""",
    re.VERBOSE | re.ASCII,
)
_MANIFEST = re.compile(r"package|composer|manifest|config|settings|lock|schema", re.IGNORECASE)
_LOCALE_WORD = re.compile(
    r"_?(locali[sz]ations?|locales?|i18n|l10n|intl|nls|langs?|languages?|translations?|messages"
    r"|strings|arb)",
    re.IGNORECASE,
)
_TAG = r"[a-z]{2}(?:[-_](?:[A-Za-z]{4}|r?[A-Za-z]{2}|\d{3})){0,2}"


def reason_to_copy(folder: Path, name: Path, language: str) -> str | None:
    """Return why a file of a folder in `language` must not be translated, or None."""
    path = folder / name
    if HIDDEN_SETTINGS.intersection(name.parts):
        return SETTINGS
    if {"node_modules", "site-packages"}.intersection(name.parts):
        return THIRD_PARTY
    if _LICENCE.search(name.name) or "LICENSES" in name.parts:
        return LICENCE
    if extension(name) in KEYED:
        # The folder's own name counts, and its parent's, as in `zhuyi translate locales/en`.
        place = PurePath(*folder.resolve().parts[-2:], name)
        return reason_not_locale_file(place, language, lambda: _holds_messages(path))
    if extension(name) == "txt" and (
        _RESERVED.fullmatch(name.name) or name.parent.name == "requirements" or _is_code(path)
    ):
        return FOR_PROGRAMS
    return None


def reason_not_locale_file(
    place: PurePath, language: str, holds_messages: Callable[[], bool]
) -> str | None:
    """Return None if a file of keys and values, in any format, holds messages in `language`.

    A path such as `en.json` or `locales/en/menu.json` settles that. One that only hints at it,
    such as `i18n/menu.json` or `docs/en/menu.json`, leaves it to `holds_messages`.
    """
    stem = PurePath(place.name.removesuffix(".gz")).stem
    named = any(map(_LOCALE_WORD.fullmatch, [*place.parent.parts, *place.name.split(".")]))
    # Many short words are also codes, so only these places count. Android's is values-zh-rCN.
    places = [stem, place.parent.name.removeprefix("values-")]
    places += [part for before, part in pairwise(place.parts) if _LOCALE_WORD.fullmatch(before)]
    places += re.findall(rf"[._-]({_TAG})$", stem)
    tags = [part for part in places if re.fullmatch(_TAG, part) and is_language(part)]
    own = [
        tag
        for tag in tags
        if base_language(tag) == base_language(language) or not is_language(language)
    ]
    if tags and not own:
        return OTHER_LANGUAGE if named or stem in tags else SETTINGS
    if stem in own or (own and named):
        return None
    return None if (own or named) and not _MANIFEST.search(stem) and holds_messages() else SETTINGS


def _holds_messages(path: Path) -> bool:
    """Return whether all values are strings, and most are written as text for people is."""
    parse = KEYED[extension(path)]
    try:
        values = [*_leaves(parse(_start(path, MAX_DOCUMENT)))] if parse else []
    except (ValueError, RecursionError):
        return True  # its format's reader will say what is wrong
    if not all(isinstance(value, str) for value in values):
        return False
    prose = sum(" " in value or value[:1].isupper() or not value.isascii() for value in values)
    return 2 * prose > len(values) or not values


def _leaves(tree: Any) -> Iterator[Any]:
    if isinstance(tree, dict):
        tree = [value for key, value in tree.items() if not str(key).startswith(("@", "$"))]
    if isinstance(tree, list):
        for branch in tree:
            yield from _leaves(branch)
    else:
        yield tree


def _is_code(path: Path) -> bool:
    """Return whether most lines are for a program. Comments and bare words do not count."""
    lines = [line.strip()[:200] for line in _start(path, SAMPLE).decode("latin-1").split("\n")]
    telling = [line for line in lines if not re.fullmatch(r"#.*|[a-z-]*", line)]
    code = [line for line in telling if line.isascii() and _CODE_LINE.fullmatch(line)]
    return 2 * len(code) > len(telling)


def _start(path: Path, size: int) -> bytes:
    with open_bytes(path) as stream:
        return read_whole(stream, str(path), size)
