"""A translated heading keeps the id that its site made of the source, so links to it resolve.

No link changes, and no other page is needed. `## Set up` becomes `## 安装 {#set-up}` where the site
surely reads that, and `## 安装<a id="set-up"></a>` where it may not.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape, unescape
from urllib.parse import unquote

from zhuyi.documents.document import Document, TextUnit
from zhuyi.documents.markdown.dialects import GITHUB, Dialect, Slugs
from zhuyi.documents.markdown.events import Event
from zhuyi.documents.splicing import Block
from zhuyi.text.coded import Kind

ONLY_ANCHORS = re.compile(r"""(?:<a (?:id|name)=(?:"[^"<>]*+"|'[^'<>]*+')></a>)++""")

_ID = re.compile(r"""<\w[^<>]{0,300}?\s(?:id|name)=\\?["']([^"'<>\\]++)""")
_OWN_ID = re.compile(r"\{[^{}#]*+#([^\s{}\\*]++)")
_FRAGMENT = re.compile(r"""(?:\]\(|\]: |href=\\?["'])#([^\s"'()<>\\]++)""")
_OTHER_ATTRIBUTES = re.compile(r" ++\{(?=:? ?(?:\.|[\w-]++=))[^{}]*[^{} ]")
_NEXT_LINE = re.compile(r"[ \t\r]*+\n[ \t]*+\S")


@dataclass(slots=True)
class _Heading:
    block: Block
    end: int  # of the block as it was parsed
    text_end: int
    text: str
    unit: TextUnit | None
    own_id: str
    is_title: bool
    ids: tuple[str, ...] = ()  # that it is to keep, as of the last writing
    as_attribute: bool = False  # the first of them

    def new_text(self) -> str:
        unit = self.unit
        if not (unit and unit.translation) or unit.translation.reads_like(unit.source):
            return self.text
        codes = unit.translation.codes
        return unit.translation.filled("" if c.kind is Kind.MARK else c.visible for c in codes)


class Anchors:
    def __init__(self, dialect: Dialect, source: str) -> None:
        self._dialect, self._headings = dialect, list[_Heading]()
        self._defined = {unescape(name) for name in _ID.findall(source)}
        # The page's own links show the ids of a site with yet another way to make them.
        self._linked = dict[str, list[str]]()
        for fragment in dict.fromkeys(map(unquote, _FRAGMENT.findall(source))):
            self._linked.setdefault(_letters(fragment), []).append(fragment)

    def add(self, block: Block, events: list[Event], text_end: int, unit: TextUnit | None) -> None:
        source = block.splicer.source
        own = _OWN_ID.search(source, text_end, block.end)
        is_top = source.startswith("# ", block.start) or source[block.end - 1] == "="
        is_title = is_top and not self._headings and block.depth == 1
        text = "".join(_visible(source, events))
        heading = _Heading(block, block.end, text_end, text, unit, own[1] if own else "", is_title)
        self._headings.append(heading)
        block.splicer.splice(block.start, block.end, lambda: self._written(heading))

    def follow_title(self, parent: Block, start: int, end: int) -> bool:
        """Tell whether a paragraph is only the title's anchors, and if so join the two blocks."""
        title = self._headings[0] if self._headings else None
        if not (title and title.is_title and parent.children[-1:] == [title.block]):
            return False
        if ONLY_ANCHORS.fullmatch(parent.splicer.source, start, end):
            title.block.end = end
        return title.block.end == end

    def keep_in(self, document: Document) -> Document:
        def write() -> str | bytes:
            self._choose_ids()
            return document.write()

        return document._replace(write=write)

    def _choose_ids(self) -> None:
        """Give each heading the ids that it had, and that its site would no longer give it."""
        headings, ways = self._headings, self._dialect.slugs
        old_texts, new_texts = [h.text for h in headings], [h.new_text() for h in headings]
        olds = [self._numbered(way, old_texts) for way in ways]
        news = [self._numbered(way, new_texts) for way in ways]
        known = {name for names in olds for name in names}
        taken = self._defined | {heading.own_id for heading in headings}
        for i, heading in enumerate(headings):
            pairs = [(old[i], new[i]) for old, new in zip(olds, news, strict=True)]
            lost = [old for old, new in pairs if old != new]
            if new_texts[i] != heading.text and not heading.own_id and self._linked:
                lost += [n for n in self._linked.pop(_letters(heading.text), []) if n not in known]
            # MkDocs makes _1 and _2 of headings in Chinese. Other sites' pages need none of them.
            is_guess = GITHUB in ways and not ways[-1].of(heading.text)
            if is_guess and _letters(pairs[-1][0]) not in self._linked:
                lost = [name for name in lost if name != pairs[-1][0]]
            heading.ids = tuple(name for name in dict.fromkeys(lost) if name and name not in taken)
            heading.as_attribute = heading.ids[:1] == pairs[0][:1]
            taken.update(heading.ids)

    def _numbered(self, way: Slugs, texts: Iterable[str]) -> list[str]:
        """Return the id of each heading, if the headings had these texts."""
        ids, counts = list[str](), Counter[str]()
        used = {h.own_id for h in self._headings if h.own_id} | {""} if way.joint == "_" else set()
        for heading, text in zip(self._headings, texts, strict=True):
            name = stem = heading.own_id or way.of(text)
            while way.joint and name in used and not heading.own_id:
                counts[stem] += 1
                name = f"{stem}{way.joint}{counts[stem]}"
            used.add(name)
            ids.append(name)
        return ids

    def _written(self, heading: _Heading) -> str | None:
        if not heading.ids:
            return None
        splicer, ids, attribute = heading.block.splicer, heading.ids, ""
        text = splicer.written(heading.block.start, heading.text_end)
        rest = splicer.source[heading.text_end : heading.end]
        if self._dialect.attribute and heading.as_attribute:
            if others := _OTHER_ATTRIBUTES.match(rest):
                rest, ids = f"{others[0]} #{ids[0]}{rest[others.end() :]}", ids[1:]
            elif not rest.partition("\n")[0].strip():
                attribute, ids = " " + self._dialect.attribute % ids[0], ids[1:]
        tags = "".join(f'<a id="{escape(name)}"></a>' for name in ids)
        if tags and heading.is_title and not self._dialect.tags_in_title:
            gap = "\n" if _NEXT_LINE.match(splicer.source, heading.end) else ""
            return f"{text}{attribute}{rest}\n\n{tags}{gap}"
        return f"{text}{tags}{attribute}{rest}"


def _visible(source: str, events: list[Event]) -> Iterator[str]:
    pictures = 0
    for name, step, start, end, details in events:
        pictures += step * (name == "Image")
        if name == "Code" and not pictures:
            yield details
        elif name in ("Text", "InlineMath", "SoftBreak") and not pictures:
            yield " " if name == "SoftBreak" else unescape(source[start:end])


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()
