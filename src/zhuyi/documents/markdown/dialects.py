"""A page's own syntax shows which generator builds it, and so how its headings get their ids."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from zhuyi.documents.markdown.extensions import ADMONITION, IMPORT, overwritten
from zhuyi.documents.markdown.markup import Markup

_NO_LETTER = re.compile(r"[^\w -]")
_SIGN, _GAP = re.compile(r"[^\w\s-]"), re.compile(r"[-\s]+")


class Slugs(NamedTuple):
    """This is a site's way to make ids from headings."""

    of: Callable[[str], str]
    joint: str  # before the number of a repeated one. Empty if they are not numbered.


def _unicode_slug(text: str) -> str:
    return _NO_LETTER.sub(_if_accent, text.lower()).replace(" ", "-")


def _if_accent(sign: re.Match[str]) -> str:
    return sign[0] if unicodedata.category(sign[0])[0] == "M" else ""


def _ascii_slug(text: str) -> str:
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return _GAP.sub("-", _SIGN.sub("", text).strip().lower())


GITHUB = Slugs(_unicode_slug, "-")  # `# Tea ![](badge.svg)` is tea-
TRIMMED = Slugs(lambda text: _unicode_slug(text.strip()), "-")  # Hugo's
MKDOCS = Slugs(_ascii_slug, "_")
PYMDOWN = Slugs(TRIMMED.of, "_")  # which many sites of MkDocs choose instead
JUPYTER = Slugs(lambda text: text.replace(" ", "-"), "")


class Dialect(NamedTuple):
    slugs: tuple[Slugs, ...]  # each way that the site may have, the likeliest first
    attribute: str = ""  # how a heading is given an id, as `{#%s}`, if the site surely has a way
    is_mdx: bool = False
    tags_in_title: bool = False  # Docusaurus would show a tag of the first heading as text


NOTEBOOK = Dialect((JUPYTER,), tags_in_title=True)

_HUGO_KEYS = re.compile(r"\A\+\+\+|^(?:link[Tt]itle|weight|cascade|publishDate|lastmod):", re.M)
_DOCUSAURUS_KEYS = re.compile(r"^(?:sidebar_\w++|pagination_\w++|hide_table_of_contents):", re.M)
_HUGO = re.compile(r"\{\{[<%]")
_MKDOCS = re.compile(r"^[ \t]*+(?:/{3,}+ \w|-++8<-|::: \w++\.\w)", re.MULTILINE)
_OWN_ID = re.compile(r"^#.*[ \t](\\?\{(?::|/\*)? ?#)[^\s{}\\*]++( ?(?:\*/)?\\?\})[ \t\r]*+$", re.M)
_ATTRIBUTE_LIST = re.compile(r"\)\{:? ?(?:\.[a-z]|[a-z]++=)")
_CLUE = re.compile(r"\{\{[<%]|\{(?::|/\*)? ?#|///|8<-|::: ")


def dialect_of(markup: Markup, is_mdx: bool) -> Dialect:
    """Return the dialect. Examples in code are no evidence, as a manual may be about another."""
    source = text = markup.editor.source
    directives = [d for d in markup.directives.values() if d.name in (ADMONITION, IMPORT)]
    if directives or _CLUE.search(source):
        text = _without_code(markup)
    names = {directive.name for directive in directives if text[directive.start] != " "}
    own = _OWN_ID.search(text, markup.start)
    attribute, front = f"{own[1]}%s{own[2]}" if own else "", source[: markup.start]
    if is_mdx:
        return Dialect((GITHUB, TRIMMED), attribute, is_mdx=True)
    if ADMONITION in names or _MKDOCS.search(text) or attribute.startswith("{ "):
        # The blank keeps Jinja from taking it for a comment.
        attribute = attribute or ("{ #%s }" if _ATTRIBUTE_LIST.search(text) else "")
        return Dialect((MKDOCS, PYMDOWN), attribute, tags_in_title=True)
    if _HUGO_KEYS.search(front) or _HUGO.search(text):
        return Dialect((TRIMMED,), attribute or "{#%s}")
    if _DOCUSAURUS_KEYS.search(front):
        return Dialect((GITHUB, TRIMMED), attribute or "{#%s}", is_mdx=IMPORT in names)
    if IMPORT in names:
        return Dialect((GITHUB, TRIMMED), attribute, is_mdx=True)
    return Dialect((GITHUB, MKDOCS), attribute)


def _without_code(markup: Markup) -> str:
    source, blanks = markup.editor.source, list[tuple[int, str]]()
    for name, step, start, end, _ in markup.events():
        is_script = name == "HtmlBlock" and source.startswith(("<script", "<pre", "<!--"), start)
        if name == "Code" or (step > 0 and (name == "CodeBlock" or is_script)):
            blanks.append((start, " " * (end - start)))
    return overwritten(source, blanks)
