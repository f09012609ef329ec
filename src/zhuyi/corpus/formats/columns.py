"""These functions find the columns of a table, or the keys of a record, for the two languages."""

import re
from collections.abc import Sequence
from functools import cache

from babel import Locale, localedata

from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.errors import require
from zhuyi.languages import base_language, match_language
from zhuyi.text.sentences import has_words

ROLES = (
    {"source", "src", "original", "msgid", "原文", "源文", "源文本", "源语言"}
    | {"quelle", "quelltext", "ausgangstext"},
    {"target", "tgt", "trg", "translation", "translated", "msgstr", "译文", "翻译", "目标语言"}
    | {"ziel", "zieltext", "übersetzung"},
)
TERM = {"term", "terms", "术语", "词条", "begriff"}  # as the whole of a glossary's first heading
TEXTS = {"text", "sentence", "segment", "string", "phrase", "term", "content", "value"}
# What may stand beside a language in a heading, as in text_en or "English (source)".
FILLER = ROLES[0] | ROLES[1] | TEXTS | {"lang", "language"}
SIMPLIFIED = re.compile(r"simplified|[简簡]|\b(hans|chs)\b")
TRADITIONAL = re.compile(
    r"traditional|taiwan|hong ?kong|maca[ou]|[繁台臺港澳]|正體|\b(hant|cht|tw|hk)\b"
)
# Columns that say whether a row is finished, as Weblate and other translators' tools export them.
FLAGS, STATES = {"fuzzy", "needs editing", "needs review", "forbidden"}, {"state", "status"}
YES = {"true", "yes", "1", "x", "fuzzy", "wahr", "vrai", "是"}
DRAFT = re.compile(r"fuzzy|draft|rejected|deprecated|forbidden|needs[ _-].*")
WIDE = 20  # columns that are looked at for sentences
NUMBER_CURE = "Choose by number, as in --columns 1,2."
CHINESE_NAMES = {"汉语": "zh"}
CHINESE_NAMES |= dict.fromkeys(["简体中文", "簡體中文", "中文简体", "简体", "简中"], "zh-Hans")
CHINESE_NAMES |= dict.fromkeys(["繁体中文", "中文繁体", "繁体", "繁中", "cht", "zht"], "zh-Hant")
CHINESE_NAMES |= dict.fromkeys(["繁體中文", "中文繁體", "繁體", "正體中文"], "zh-Hant")


@cache
def _names(*languages: str) -> dict[str, str]:
    """Map each language's code, and its name in English, Chinese and `languages`, to the code."""
    names = {code: code for code in map(str, Locale("en").languages) if len(code) == 2}
    for language in filter(localedata.exists, [*map(base_language, languages), "zh", "en"]):
        for code, name in Locale(language).languages.items():
            names[name.casefold()] = names[name.casefold().replace("语", "文")] = str(code)
    return names | CHINESE_NAMES


def _plain(cell: str) -> str:
    return cell.strip().strip("\"':：").strip().casefold()


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s_()（）\[\],-]+", text)


def role_of(cell: str) -> int | None:
    """Return 0 for a heading such as "Source string", 1 for "translatedText", and else None."""
    words = _words(_plain(re.sub("(?<=[a-z])(?=[A-Z])", " ", cell)))
    if words == ["translated"]:  # heads a column of yes and no
        return None
    if " ".join(words) in TERM:
        return 0
    rest = " ".join(word for word in words if word not in TEXTS)
    return next((side for side, role in enumerate(ROLES) if rest in role), None)


def flags_drafts(heading: str) -> bool:
    return " ".join(_words(_plain(heading))) in FLAGS | STATES


def is_draft(heading: str, cell: str) -> bool:
    """Tell whether a cell marks its row as a draft, in a column whose heading `flags_drafts`."""
    if _plain(heading) in STATES:
        return bool(DRAFT.fullmatch(_plain(cell)))
    return _plain(cell) in YES


def language_of(cell: str, options: CorpusOptions) -> str | None:
    """Return the code of the language that a heading names, if it names one."""
    text, names = _plain(cell), _names(options.source, options.target)
    if len(text) > 40:
        return None
    if text in (options.source.casefold(), options.target.casefold()):
        return names.get(text, text)
    words = [word for word in _words(text) if word not in FILLER]
    for phrase in text, " ".join(words), " ".join(reversed(words)):
        if phrase in names:
            return names[phrase]
    if (named := re.fullmatch(r"(\w+) ?[(（](.+)[)）]", text)) and named[1] in names:
        if names[named[1]] == "zh":
            traditional = TRADITIONAL.search(named[2]) and not SIMPLIFIED.search(named[2])
            return "zh-Hant" if traditional else "zh-Hans"
        regions = {name.casefold(): str(code) for code, name in Locale("en").territories.items()}
        return "-".join(filter(None, [names[named[1]], regions.get(named[2])]))
    # A code with a region or script, such as zh_Hant.
    if words and not re.search(r"\w \w", text) and not re.search(r"[.?!。]", text):
        base = names.get(words[0]) or names.get(base_language(words[0]))
        if base and all(word.isalnum() and len(word) <= 4 for word in words[1:]):
            return "-".join([base, *words[1:]])
    return None


def requested(options: CorpusOptions) -> list[str]:
    """Return the two parts of --columns, or [] if it was not given."""
    if options.columns is None:
        return []
    parts = [_plain(part) for part in options.columns.split(",")]
    require(
        len(set(parts)) == len(parts) == 2 and all(part.strip("0") for part in parts),
        "--columns takes two different names, or numbers from 1, as in --columns 2,3.",
    )
    return parts


def numbered(options: CorpusOptions) -> tuple[int, int] | None:
    parts = requested(options)
    if parts and all(part.isdecimal() for part in parts):
        return int(parts[0]) - 1, int(parts[1]) - 1
    return None


def find_columns(
    cells: Sequence[str], options: CorpusOptions, place: str
) -> tuple[int, int] | None:
    """Return the source's and the target's index, if `cells` is a header that names them."""
    plain = [_plain(cell) for cell in cells]
    if (wanted := requested(options)) and not numbered(options):
        found = [[i for i, cell in enumerate(plain) if cell == name] for name in wanted]
    else:
        codes, found = [language_of(cell, options) for cell in cells], []
        roles = [*map(role_of, cells)]
        for side, language in enumerate([options.source, options.target]):
            known = [code for code in codes if code]
            match = match_language(language_of(language, options) or language, known)
            by_language = [i for i, code in enumerate(codes) if match and code == match]
            found.append(by_language or [i for i, role in enumerate(roles) if role == side])
    if not all(found) or found[0] == found[1]:
        return None
    if pair := numbered(options):
        return pair
    for indices in found:
        require(
            len(indices) == 1,
            f"{place}: columns {' and '.join(str(i + 1) for i in indices)} could each be "
            f"'{cells[indices[0]]}'. {NUMBER_CURE}",
        )
    return found[0][0], found[1][0]


def find_row_languages(
    rows: Sequence[Sequence[str]], options: CorpusOptions
) -> tuple[int, int] | None:
    """Return the two columns in which each row names its own languages, as in DeepL's glossaries.

    A title and a header may come first.
    """
    rows = wide_rows(rows)[1:] or wide_rows(rows)
    if (width := min(map(len, rows), default=0)) < 4:
        return None
    found = [i for i in range(width) if all(language_of(cells[i], options) for cells in rows)]
    if len(found) != 2:
        return None
    # In a list of the names of languages, both cells name the same one.
    differ = all(len({language_of(cells[i], options) for i in found}) == 2 for cells in rows)
    return (found[0], found[1]) if differ else None


def text_columns(rows: Sequence[Sequence[str]], languages: Sequence[int]) -> tuple[int, int]:
    """Return the columns of a table with no header: its first two, but for numbers or languages."""
    rows, others = wide_rows(rows), range(min(max(map(len, rows), default=0), WIDE))
    texts = [{i for i in others[: len(cells)] if _is_text(cells[i])} for cells in rows]
    usual = [i for i in others if i not in languages and 2 * sum(i in t for t in texts) > len(rows)]
    # Words above a column of numbers are a header, which may give the languages in either order.
    sure = len(usual) >= 2 and (languages or texts[0] <= {*usual[:2]} == {*usual})
    return (usual[0], usual[1]) if sure else (0, 1)


def wide_rows(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Return the rows that have two cells or more, which leaves out titles."""
    return [cells for cells in rows if sum(bool(cell.strip()) for cell in cells) > 1]


def _is_text(cell: str) -> bool:
    return has_words(cell) and not re.fullmatch(r"[\d.,]+[Ee][-+]\d+", cell)  # Excel's long ids
