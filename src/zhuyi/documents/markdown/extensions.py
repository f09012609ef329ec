"""Site generators add syntax to Markdown. Each addition is masked as CommonMark of the same length.

`:::tip Go` becomes the heading `# xxxxxxx`, so it is a block of its own. `!!! tip` becomes the
list item `1)  # x`, so the indented lines below it are its content and not code. A mask in a code
block does no harm, since only the source is ever written.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from zhuyi.documents.editing.templates import IN_PARAGRAPH, Tag
from zhuyi.text.coded import Kind

# The names of directives, which are also those of their blocks in the outline.
LINE, ADMONITION, IMPORT, START_TAG = "Directive", "Admonition", "Import", "StartTag"

_NAMES = r"[\w-]++(?: ++[\w-]++)*+"
_LINES = [
    # MkDocs: admonitions and tabs, with their bodies indented or fenced, snippets and abbreviations
    (ADMONITION, rf'(?:!!!|\?\?\?\+?) ?(?=.{{2}})(?:{_NAMES} *+)?(?:"(?P<title>.*)")?'),
    (ADMONITION, r'===[+!]{0,2} ++"(?P<title>.*)"'),
    (LINE, r"/{3,}+ *+(?:html|[\w-]*caption) *+\|.*"),
    (LINE, r"/{3,}+ *+[\w-]*+(?: *+\| *+(?P<title>.*))?"),
    (LINE, r"\*\[[^\]]++\] ?: *+(?P<title>.*)"),
    (LINE, r"\[TOC\]|;?-++8<-+.*|\{\*.*\*\}|\{!.*!\}|\{ ?[:.#].*\}|<<< ++\S.*"),
    (START_TAG, r"<\w++\s(?=[^<>]*?\bmarkdown\b)[^<>]*+>"),
    # Docusaurus, Starlight, VitePress and their kind
    (LINE, r":{2,}+ *+[\w-]++\[(?P<title>.*)\](?:\{[^{}]*+\})?"),
    (LINE, r":{3,}+ *+(?:[\w-]++|\{admonition\}) ++(?![\w-]++=|[{:])(?P<title>.*?)(?::::)?"),
    (LINE, r":::.*"),
    # The alerts of GitHub and Hugo
    (LINE, r"\[![A-Za-z]++\][+-]?(?: ++(?P<title>.*))?"),
]
_PATTERNS = [(name, re.compile(pattern)) for name, pattern in _LINES]
PREFIX = r"(?:[ \t>]|[-*+][ ]|\d{1,9}[.)][ ])*+"  # of a line in a list or a quotation
_CANDIDATE = re.compile(
    rf"""(?P<snippets>^-++8<-++\r?\n(?:[^\s`~].*+\n){{1,99}}?-++8<-++(?=\r?$))
    |(?P<import>^import\s(?:[\w\s,{{}}*$]{{1,2000}}?\sfrom\s++)?["'].*+
        |^export[ ](?:(?:const|let)[ ]\w++[ ]?=|default[ ]function|function[ ]\w++\().*+)
    |^{PREFIX}(?:(?P<definition>:(?=[ \t]++\S))|(?P<line>[-!?=/*:;<{{\[].*+))""",
    re.MULTILINE | re.VERBOSE,
)

_FORMULA = rf"""[^\\`"$<\n]|<(?!/)|{IN_PARAGRAPH}"""
_INLINE = rf"""
    (?P<display>(?<![^\s>])\$\$(?:{_FORMULA}|\\.|\\\n)++\$\$(?=[ \t\r]*+$)
        |\\begin\{{(?P<environment>\w++\*?)\}}(?:{_FORMULA}|\\(?!begin\{{(?P=environment))){{1,5000}}?
            \\end\{{(?P=environment)\}})
    |(?P<math>\\\\?[(\[](?:{_FORMULA}|\\(?!\\?[][()])|\\\\(?=\[\d))++\\\\?[)\]])
    |(?P<keys>(?<![\w+])\+\+(?:[\w-]++|"[^"`\n]++")(?:\+(?:[\w-]++|"[^"`\n]++"))*+\+\+(?![\w+]))
    |(?P<include>\{{(?P<sign>[*!])[ >.\w/][^{{}}`\n]{{0,300}}(?P=sign)\}})
"""
_DOLLARS = rf"|(?P<dollars>(?<!\\)(?P<signs>\$\$?+)(?:{_FORMULA}|\\.)++(?P=signs))"
_FIND_INLINE = {
    dollars: re.compile(rf"(?=[$\\+{{])(?:{_INLINE}{_DOLLARS * dollars})", re.M | re.X | re.A)
    for dollars in (False, True)
}
_WORDS = re.compile(r"[^\W\d_]{2}[,.]? [^\W\d_]{2}|[^\W\d_]{4}|[\u3400-\u9fff]")
_TEX = re.compile(r"\\[A-Za-z]|[=^{]|(?<!\\)_")
_MARKED = re.compile(
    rf"(?<![\w=^{{])(==|\^\^)(?=[^\s=^~])((?:[^=^\n]|{IN_PARAGRAPH}){{1,999}}+)(?<!\s)\1(?![\w=^])",
    re.ASCII,
)
_ESCAPED_ID = re.compile(r"\\(\{#[^\s{}\\]++)(?:\\\}|\})(?=[ \t\r]*+$)", re.MULTILINE)


class Directive(NamedTuple):
    """A directive is a line, or several, that a site generator reads. It may show a title."""

    name: str
    start: int
    end: int
    title: tuple[int, int] | None = None

    def mask(self) -> str:
        lead, length = "1)  # " if self.name == ADMONITION else "# ", self.end - self.start
        return lead.ljust(length, "x")[:length]


def mask_lines(text: str, start: int) -> tuple[str, list[Directive]]:
    """Return the text with its directives and definitions masked, and the directives."""
    directives, masks = list[Directive](), list[tuple[int, str]]()
    for found in _CANDIDATE.finditer(text, start):
        kind = str(found.lastgroup)
        first, last = found.start(kind), found.start(kind) + len(found[kind].rstrip())
        if kind == "definition":  # it is indented like a list item
            masks.append((first, "+"))
        elif directive := _directive(text, kind, first, last):
            directives.append(directive)
            masks.append((first, directive.mask()))
    return overwritten(text, masks), directives


def _directive(text: str, kind: str, start: int, end: int) -> Directive | None:
    if kind != "line":
        return Directive(IMPORT if kind == "import" else LINE, start, end)
    for name, pattern in _PATTERNS:
        if found := pattern.fullmatch(text, start, end):
            title = found.span("title") if found.groupdict().get("title") else None
            return Directive(name, start, end, title)
    return None


def inline_tags(text: str, any_dollars: bool = False) -> Iterator[Tag]:
    """Yield the formulas, keys and includes that CommonMark would take for prose.

    `any_dollars` is for MathJax, which also takes `$ x $`, with blanks, for a formula.
    """
    for found in _FIND_INLINE[any_dollars].finditer(text):
        # Some editors escape every bracket, and a dollar may be one.
        is_prose = _WORDS.search(found[0]) and not _TEX.search(found[0])
        if found["keys"] or found["include"] or not is_prose:
            yield *found.span(), Kind.LAYOUT if found["display"] or found["include"] else Kind.CODE


def mask_delimiters(text: str) -> str:
    r"""Return the text with `==a==` and `^^a^^` as `~~a~~`, and MDX's `\{#id}` as `{#id}`."""
    text = _ESCAPED_ID.sub(lambda found: f"{found[1]}}}".rjust(len(found[0])), text)
    return _MARKED.sub(r"~~\2~~", text)


def overwritten(text: str, masks: Iterable[tuple[int, str]]) -> str:
    """Return the text with each mask laid over it at its offset. They are in order, and apart."""
    parts, done = list[str](), 0
    for start, mask in masks:
        parts += text[done:start], mask
        done = start + len(mask)
    return "".join(parts) + text[done:]
