"""One regular expression finds every inline syntax. Its groups are named for what they find."""

import re
from functools import cache

from zhuyi.text.coded import Syntax

# gettext's names for the formats of each family.
PRINTF = {"c", "objc", "python", "perl", "php", "awk", "ruby", "java-printf", "javascript", "lua"}
PRINTF |= {"go", "d", "tcl", "elisp", "boost", "gcc-internal", "gfc-internal", "object-pascal"}
NUMBERED = {"qt", "qt-plural", "kde", "kde-kuit", "ycp", "smalltalk"}
BRACES = {"python-brace", "perl-brace", "csharp", "c++", "rust", "java"}
TILDES = {"lisp", "scheme", "librep"}

# Every repeat is bounded or cannot backtrack, so that matching takes linear time.
_CJK = "\u2e80-\ud7af\uf900-\ufaff\ufe30-\uffef"
_IN_URL = rf"[^\s<>\"`“”‘’«»…(){{}}\[\]{_CJK}\u2300-\u2bff\ufdd0-\ufdef\U0001f000-\U0001faff]"
_PICTURE = "[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\u231a-\u23ff]"
_PICTURE += "|[0-9\\#*]\ufe0f?\u20e3|[\xa9-\u32ff]\ufe0f"
_TARGET = r"\((?:[^()]|\([^()]{0,200}+\)){0,2000}+\)|\[[^\[\]]{0,200}+\]"  # of a Markdown link
_WIDTHS = r"(?:\d{1,3}|\*(?:\d\$)?)?(?:\.(?:\d{1,3}|\*(?:\d\$)?)?)?"
_SIZE = r"(?:hh?|ll?|[Lqzjt])?"
_PRI = r"<PRI\w{1,12}>"
_ARGUMENT = r"\d{1,2}\$|\([\w. -]{1,60}\)|<[a-z_]\w{0,60}>|\[\d\]"

# Han characters after a slash belong to a link if it visibly goes on after them, or if they are
# a word that ends the text. Otherwise they are the sentence going on.
_ADDRESS = rf"""(?:(?<![A-Za-z])[a-z]{{2,8}}://|(?<![A-Za-z0-9.])www\.|mailto:)
    (?:{_IN_URL}|\({_IN_URL}{{0,99}}+\)
        |(?<=[/=\#_])[\u3400-\u9fff]++(?=[/?&\#_=]|\.[a-z])
        |(?<=[a-z0-9]/)(?<!\.com/|\.org/|\.net/)(?<!\.cn/)[\u3400-\u9fff]{{1,4}}+(?![\u3400-\u9fff])
        |(?<=[/=\#_])[\u3400-\u9fff]++(?![。！？，；])
    ){{1,2000}}(?<![.,;:!?'*_~])
    |(?<![A-Za-z0-9._%+-])[A-Za-z0-9][A-Za-z0-9._%+-]{{0,63}}+
        @[A-Za-z0-9-]{{1,63}}(?:\.[A-Za-z0-9-]{{1,63}}){{1,8}}"""

_MARKUP = {
    "letter": r"""(?<=[A-Za-z])`(?=(?:s|t|d|m|re|ve|ll)\b)|(?<=[A-Za-z])''(?=[A-Za-z])
        |<wbr[ ]?/?>""",
    "entity": r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|\#\d{1,7}|\#[xX][0-9A-Fa-f]{1,6});",
    "titled": r"""(?::(?:ref|doc|term|any|download|numref|external[+:\w]{0,40}):(?=`[^`]{1,300}<)
            |:(?:dfn|guilabel|menuselection|emphasis|strong):
            |(?=`[^`<]{1,300}+<[^`<>]{1,999}+>`_))
        `(?P<title>[^`<\s](?:[^`<]{0,300}[^`<\s])?)(?:\s?<[^`<>]{1,999}+>)?`_{0,2}""",
    "code": r"""`[^`'\s]{1,99}+'(?![^`]{0,200}+`(?![\w$%-]))
        |(?::[A-Za-z][\w+.:-]{0,40}:)?(?<!`)(?P<ticks>`{1,3}+)(?!`).{1,1000}?(?<!`)(?P=ticks)(?!`)
            (?:_{1,2}(?![A-Za-z0-9])|:[a-z]{2,20}:)?
        |<(?:[a-z]{2,8}://|xref:|mailto:|[\w.+-]{1,64}@)[^\s<>]{1,2000}+>
        |\[![A-Za-z-]{3,20}+(?:\s?\[[^\[\]]{0,200}+\]\([^()]{0,999}+\))?\]
        |(?<![A-Za-z0-9|])\|[A-Za-z][\w.-]{0,60}+\|_{0,2}(?![A-Za-z0-9|])|\[(?:\#[\w-]{0,60}|\*|\w{1,30})\]_""",
    "address": _ADDRESS,
    "tag": r"""</?[A-Za-z0-9][A-Za-z0-9_.:-]{0,60}+(?:\s[^<>=]{0,99}+=[^<>]{0,999}+|\s)?/?>
        |\{(?P<braced>[a-z]{1,9}+)\}(?=.{0,999}?\{/(?P=braced)\})|\{/[a-z]{1,9}+\}""",
    "mark": r"""<(?:v|lang)[.\s][^<>]{1,99}>|\{\\[^{}]{1,99}\}|\{\#[\w.:-]{1,200}\}|<!--.{0,999}?-->
        |\[\^[\w-]{1,60}\]|[\ufdd0-\ufdef]|\x1b\[[\d;]{0,30}[A-Za-z]|[\x01-\x08\x0e-\x1b]""",
    "link_start": r"!?\[",
    "link_end": rf"\](?:{_TARGET})?",
}
_GUESSED_PRINTF = {
    "placeholder": rf"""%(?:{_ARGUMENT})[-+\#0']{{0,3}}{_WIDTHS}{_SIZE}[A-Za-z@]
        |%%|%[A-Z][A-Z0-9_]{{2,60}}%""",
    "positional": rf"""(?<![\d%])%[-+\#0']{{0,3}}{_WIDTHS}(?:{_SIZE}[diouxXeEfFgGcspr@]|{_PRI})
        |(?<=\d)%[ds](?![a-z])""",
    "placeholder_2": r"(?<![\d%])%(?:L?\d{1,2}(?!\d)(?:![a-z]{1,3}!)?|[-_:]?[A-Za-z](?![a-z]{2}))",
}
# Where a flag names the syntax, every % is part of it.
_PRINTF = {
    "placeholder": rf"%(?:{_ARGUMENT})[-+\#0' ]{{0,4}}{_WIDTHS}(?:{_SIZE}[A-Za-z@]|{_PRI})?|%%",
    "positional": rf"%(?!\{{)(?:[-+\#0' ]{{0,4}}{_WIDTHS}(?:{_PRI}|{_SIZE}[A-Za-z@]))?",
}
_NUMBERED = {"placeholder": r"%L?(?:\d{1,2}|n)"}
_TILDES = {"positional": r"~[\d,:@#v]{0,9}."}
_BRACES = {
    "placeholder": r"\{\{|\}\}|'[{}][^']{0,99}'",
    "positional": r"\{(?:[:!][^{}]{0,20})?\}",
    "placeholder_2": r"\{(?:[^{}]|\{[^{}]{0,99}+\}){1,300}+\}|[{}]",
}
_GUESSED_BRACES = {
    "positional": r"\{(?:[:!][^{}]{0,20})?\}",
    "placeholder": r"""\{\{\{?[^{}]{0,400}+\}\}\}?|\{%[^{}]{0,400}%\}
        |[$%\#]?\{\s?[$\w][^{}\s]{0,99}+\s?\}|\{\w{1,60}+,\s?(?:number|date|time|choice)[^{}]{0,200}+\}""",
}
_SHELL = {  # and i18next's $t(key), and a browser extension's $NAME$
    "placeholder": r"""\$(?:t\([^()]{1,200}+\)|[A-Z0-9_]{1,60}+\$(?![A-Za-z{])
        |[A-Za-z_][A-Za-z0-9_]{0,60}|\([^()]{1,200}+\)|\{[^{}]{1,200}+\})"""
}
# Laravel's and Symfony's forms may each begin with the numbers that they are for: {0} or [2,*].
_RANGE = r"(?:\{\d{1,9}(?:,[ ]?\d{1,9}){0,9}\}|[\[\]][-\w*]{1,9},[ ]?[-+\w*]{1,9}[\[\]])[ ]?"
_I18N = {  # Laravel's :name, vue-i18n's @:key and {'@'}, Symfony's %name%, and Chrome's $1
    "gap": rf"""[ ]{{0,9}}+\|{{1,4}}+[ ]{{0,9}}+(?:{_RANGE})?
        |^{_RANGE}(?=[^|]{{0,999}}+\|[ ]?{_RANGE})""",
    "placeholder": r"""(?a:(?<![\w:]):[A-Za-z_]\w{0,60}+(?::(?![\w`]))?(?!:`)
        |(?<!\w)@(?:\.\w{1,20}+)?:(?:[\w./-]{0,200}\w|\([^()]{1,200}+\)|\{[^{}]{1,200}+\})
        |(?:(?<![\w.+-])[\w.+-]{1,64}+)?\{'[^']{1,200}+'\}(?:[\w.-]{0,99}\w)?
        |%[a-z_]\w{2,60}+%|\$[1-9](?![\d$]|[.,]\d))""",
}
_REST = {
    "escape": r"\\(?:[!-/:-@\[-`{-~]|[nrtN](?![a-z]))",
    "emoji": f"(?:(?:{_PICTURE})[\ufe0f\u200d\U000e0020-\U000e007f]*+)++",
    "gap": r"[ ]*+\t[ \t]*+|[ ]{3,}+|[ ]*+(?<!\S)\|(?!\S)[ ]*+|(?<![.!?:,;。])[ ]{2}",
    # A candidate for `name_end`: it begins like a flag or a path, or has more than letters.
    "word": r"""(?<![A-Za-z0-9])
        (?:(?<![^\s(\[*"'“‘（，、\u3400-\u9fff])(?:--?|[−+@]|\.\.?/|~?/\.?|\.(?=[A-Za-z])|[A-Z]:\\)
            |__(?=[a-z0-9]++__)
            |(?=[A-Za-z-]{1,99}+(?:[0-9]|[._/\\+=:]++[A-Za-z0-9]|\(\))|[0-9]|[A-Z]*+[a-z]++[A-Z]|[A-Z]{3,}[a-z]{2}))
        [A-Za-z0-9]++(?:(?:\\_|[-./\\+=]|::?|_++|->|/\.)[A-Za-z0-9]++)*+
        (?:(?<=[a-z])__(?:\(\))?|\(\)|/(?![^\s.,;:)。，）]))?""",
    "delimiter": r"\*++|_++|~~",
}


@cache
def inline_pattern(syntax: Syntax) -> re.Pattern[str]:
    """Return the pattern for a syntax. A group's name up to its `__` is a key of the tables."""
    formats = syntax.formats
    denied = {name.removeprefix("no-") for name in formats if name.startswith("no-")}
    tables = [_I18N, _MARKUP] if "i18n" in formats else [_MARKUP]
    for family, table in (NUMBERED, _NUMBERED), (PRINTF, _PRINTF), (TILDES, _TILDES):
        if formats & family:
            tables.append(table)
    if not formats & (PRINTF | NUMBERED) and not denied & (PRINTF | NUMBERED):
        tables.append(_GUESSED_PRINTF)
    if "sh" not in denied:
        tables.append(_SHELL)
    if formats & BRACES:
        tables.append(_BRACES)
    elif not denied & BRACES:
        tables.append(_GUESSED_BRACES)
    patterns = [item for table in (*tables, _REST) for item in table.items()]
    groups = [
        f"(?P<{name.removesuffix('_2')}__{i}>{pattern})"
        for i, (name, pattern) in enumerate(patterns)
    ]
    # Nothing starts inside a word, and failing there at once is most of the pattern's speed.
    elsewhere = r"(?!(?<=[A-Za-z])[a-z]|[\u3400-\u9fff]|[ ][^ \t|])"
    return re.compile(f"{elsewhere}(?:{'|'.join(groups)})", re.VERBOSE)
