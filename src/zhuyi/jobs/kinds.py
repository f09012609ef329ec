"""These rules tell which files of a site are for readers. Translating others would break it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path, PurePath

from zhuyi.base.files import extension, open_bytes
from zhuyi.documents.editing.editor import Editor
from zhuyi.documents.formats import MAX_DOCUMENT, format_named, format_of
from zhuyi.documents.strings import Member, Message
from zhuyi.documents.strings.roots import root_language, top_members
from zhuyi.errors import ZhuyiError
from zhuyi.jobs.files import read_whole
from zhuyi.languages import base_language, is_language

LICENCE, FOR_PROGRAMS = "a licence", "text for programs"
SETTINGS, OTHER_LANGUAGE = "settings or data, and no locale file", "another language's locale file"
THIRD_PARTY = "part of an installed package"

# Hidden files that a web server or a site's generator reads. Others, such as .env, may be secret.
HIDDEN_SETTINGS = {".htaccess", ".nojekyll", ".well-known", ".pages", ".vitepress", ".vuepress"}
# These extensions hold both settings and a program's messages.
KEYED = {"json", "jsonc", "arb", "yaml", "yml", "toml", "properties"}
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
_ANDROID_LANGUAGE = re.compile(r"values(?:-m[cn]c\d+)*-(?:b\+)?(?!car\b|hdr\b)([a-z]{2,3})\b")
_TAG = r"[a-z]{2}(?:[-_](?:[A-Za-z]{4}|[A-Za-z]{2}|\d{3})){0,2}"


def reason_to_copy(folder: Path, name: Path, language: str) -> str | None:
    """Return why a file of a folder in `language` must not be translated, or None."""
    path = folder / name
    if HIDDEN_SETTINGS.intersection(name.parts):
        return SETTINGS
    if {"node_modules", "site-packages"}.intersection(name.parts):
        return THIRD_PARTY
    if _LICENCE.search(name.name) or "LICENSES" in name.parts:
        return LICENCE
    if extension(name) == "xml":
        return _reason_not_android_strings(path, language)
    if extension(name) in KEYED:
        # The folder's own name counts, as in `locales/en`. One such as `in` or `my` is no language.
        root = folder.resolve()
        is_word = re.fullmatch(_TAG, root.name) and not _LOCALE_WORD.fullmatch(root.parent.name)
        counts = not is_word or base_language(root.name) == base_language(language)
        place = PurePath(root.parent.name, root.name if counts else "", name)
        return _reason_not_locale_file(place, language, cache(partial(_members, path)))
    if extension(name) == "txt" and (
        _RESERVED.fullmatch(name.name) or name.parent.name == "requirements" or _is_code(path)
    ):
        return FOR_PROGRAMS
    return None


def _reason_not_locale_file(
    place: PurePath, language: str, read: Callable[[], Sequence[Member] | None]
) -> str | None:
    """Return None if a file of keys and values, in any format, holds messages in `language`.

    A path such as `en.json` or `locales/en/menu.json` settles that. One that only hints at it,
    such as `i18n/menu.json` or `docs/en/menu.json`, leaves it to the members that `read` gives.
    """
    stem = PurePath(place.name.removesuffix(".gz")).stem
    words = [*place.parent.parts, *re.sub(rf"[._-]{_TAG}$", "", stem).split("."), place.suffix[1:]]
    named = any(map(_LOCALE_WORD.fullmatch, words))  # the path speaks of translations
    # Many short words are also codes, so only these places count.
    places = [stem, place.parent.name]
    places += [part for before, part in pairwise(place.parts) if _LOCALE_WORD.fullmatch(before)]
    places += re.findall(rf"[._-]({_TAG})$", stem)
    tags = [part for part in places if re.fullmatch(_TAG, part) and is_language(part)]
    if named and not tags and (members := read()) and len(members) == 1:
        tags = [*filter(None, [root_language(members, place.name)])]
    own = [  # the tags that name `language`
        tag
        for tag in tags
        if base_language(tag) == base_language(language) or not is_language(language)
    ]
    if tags and not own:
        return OTHER_LANGUAGE if named or stem in tags else SETTINGS
    if stem in own or (own and named):
        return None
    is_hinted = (own or named) and not _MANIFEST.search(stem)
    return None if is_hinted and _holds_messages(read()) else SETTINGS


def _reason_not_android_strings(path: Path, language: str) -> str | None:
    """Return None for Android's resources in `language`, if they are text for people."""
    folder = _ANDROID_LANGUAGE.match(path.absolute().parent.name)
    start = _start(path, SAMPLE).replace(b"\0", b"")  # as UTF-16 has them
    if b"<resources" not in start or "donottranslate" in path.name:
        return SETTINGS
    if folder and base_language(folder[1]) != base_language(language):
        return OTHER_LANGUAGE
    members = _members(path)
    if members is None or _LOCALE_WORD.search(path.stem):
        return None
    texts = [text for text in _values(members) if text]
    return None if texts and _is_prose(texts) and not _MANIFEST.search(path.stem) else SETTINGS


def _members(path: Path) -> Sequence[Member] | None:
    """Return a file's top members, or None if no format can read it."""
    if not (kind := format_of(str(path))):
        return None
    content, format = _start(path, MAX_DOCUMENT), format_named(kind)
    try:
        text = content.decode(format.declared_charset(content) or "utf-8-sig", "replace")
        return top_members([*format.members(Editor(text, path.name))])
    except (ZhuyiError, LookupError):
        return None


def _holds_messages(members: Sequence[Member] | None) -> bool:
    """Return whether all values are strings, and most are written as text for people is."""
    if members is None:
        return True  # its format's reader will say what is wrong
    values = [*_values(members)]
    return None not in values and (not values or _is_prose([value or "" for value in values]))


def _is_prose(texts: Sequence[str]) -> bool:
    return 2 * sum(" " in t or t[:1].isupper() or not t.isascii() for t in texts) > len(texts)


def _values(members: Sequence[Member]) -> Iterator[str | None]:
    """Yield the text of each value, or None for one that is no string."""
    for member in members:
        if isinstance(member.value, Message):
            yield member.value.text
        elif not member.name.startswith(("@", "$", "<<", "placeholders")):
            yield from _values(member.value) if member.value else [None]


def _is_code(path: Path) -> bool:
    """Return whether most lines are for a program. Comments and bare words do not count."""
    lines = [line.strip()[:200] for line in _start(path, SAMPLE).decode("latin-1").split("\n")]
    telling = [line for line in lines if not re.fullmatch(r"#.*|[a-z-]*", line)]
    code = [line for line in telling if line.isascii() and _CODE_LINE.fullmatch(line)]
    return 2 * len(code) > len(telling)


def _start(path: Path, size: int) -> bytes:
    with open_bytes(path) as stream:
        return read_whole(stream, str(path), size)
