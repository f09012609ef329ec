"""The tags of Hugo, Jinja, Liquid and their kind are found and masked before a page is parsed."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from zhuyi.text.coded import Kind

Tag = tuple[int, int, Kind]  # its start and end, and the kind of its code

# A tag ends within its paragraph and before the next tag, which also keeps the search linear.
IN_PARAGRAPH = r"\n(?![ \t\r>]*+(?:\n|```|~~~))"
_SHORTCODE = rf"\{{\{{[<%](?:[^{{>%\n]|\{{(?!\{{)|[>%](?!\}}\}})|{IN_PARAGRAPH})*+[>%]\}}\}}"
_INSIDE = rf"[^{{}}`%<\n]|<(?!/)|%(?!\}})|\{{[^{{}}%`<\n]*+\}}|{IN_PARAGRAPH}"
_TAG = re.compile(
    rf"(?P<shortcode>{_SHORTCODE})|\{{\{{(?:{_INSIDE})*+\}}\}}|(?P<statement>\{{%(?:{_INSIDE})*+%\}})"
    r"|(?P<script><\?php(?:[^?<]|\?(?!>)|<(?!\?))*+\?>)"
)
_NAME = re.compile(r"[{<%\s-]*+(/|end)?\s*+([\w./-]*)")
# What lies between these and their ends is no prose.
_VERBATIM = {"highlight", "mermaid", "katex", "math", "code", "comment", "codeblock"}
_CODE_TAB = re.compile(r"\{\{<\s*+tab\s(?!.*text=).*?\b(?:code)?lang=")


def template_tags(source: str) -> list[Tag]:
    """Return each tag: a placeholder if it yields a value, and layout if it begins or ends one."""
    tags, opened = list[Tag](), dict[str, int]()
    for match in _TAG.finditer(source):
        [(ends, name)], start = _NAME.findall(match[0])[:1], match.start()
        kind = Kind.LAYOUT if match.lastgroup in ("statement", "script") else Kind.PLACEHOLDER
        if match.lastgroup and not ends:
            opened[name] = len(tags)
        elif match.lastgroup:
            kind, first = Kind.LAYOUT, opened.pop(name, len(tags))
            if first < len(tags):
                tags[first] = *tags[first][:2], kind
            is_code = name in _VERBATIM or (
                first < len(tags) and _CODE_TAB.match(source, *tags[first][:2])
            )
            if first == len(tags) - 1 and is_code and not _in_code(source, start):
                start = tags.pop()[0]
        tags.append((start, match.end(), kind))
    return tags


def _in_code(source: str, start: int) -> bool:
    """Tell whether a tag is quoted, as on a page about templates."""
    return source[start - 1] == "`"


def merged(tags: list[Tag], others: Iterable[Tag]) -> list[Tag]:
    """Return both kinds of tag in order. Of two that overlap, the earlier stays."""
    result = list[Tag]()
    for tag in sorted([*tags, *others], key=lambda tag: tag[0]):
        if not result or result[-1][1] <= tag[0]:
            result.append(tag)
    return result


def masked(source: str, tags: list[Tag]) -> str:
    """Return the source with each tag as a word of its length, in which a parser finds nothing."""
    return "".join(
        "x" * (end - start) if kind else source[start:end]
        for start, end, kind in divided(tags, 0, len(source))
    )


def divided(tags: list[Tag], start: int, end: int) -> Iterator[tuple[int, int, Kind | None]]:
    """Yield the tags within a range, and the text between them with the kind None."""
    for first, last, kind in tags and tags[bisect_left(tags, (start,)) : bisect_left(tags, (end,))]:
        if last <= end:
            yield start, first, None
            yield first, last, kind
            start = last
    yield start, end, None
