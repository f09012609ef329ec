"""A file is read as parts: its text units, and the pieces without words that lie between them."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple
from zipfile import ZipFile
from zlib import crc32

from zhuyi.documents.document import Document, State, TextUnit
from zhuyi.documents.formats import FORMATS, Format
from zhuyi.documents.opening import open_document
from zhuyi.documents.splicing import Block, Splicer
from zhuyi.errors import require
from zhuyi.jobs.bitexts import MAX_UNITS
from zhuyi.store.lock import digest
from zhuyi.text.sentences import has_words

MARK = "\0"  # around the name of an archive's member, and at each end of a notebook's cell
_PROPERTIES = "docProps/"  # Office rewrites these whenever it saves
_CELL_WITH_WORDS = re.compile(rb"<t(?: [^<>]*)?>(?=[^<]*[A-Za-z\x80-\xff])[^<]*</t>")
_LINE = re.compile(r"[^\n]*[^\s>][^\n]*")


class Shape(Enum):
    """A shape says how a format's parts are found again, and so how its files are written."""

    PAGE = auto()  # by their order and text. All of the file lies in parts
    MESSAGES = auto()  # by their keys
    WORKBOOK = auto()  # by their order, but cells share strings and cannot come or go alone


def shape_of(format: Format) -> Shape:
    is_workbook = format is FORMATS["xlsx"]
    return Shape.MESSAGES if format.keyed else Shape.WORKBOOK if is_workbook else Shape.PAGE


class Place(NamedTuple):
    r"""A place has the offsets of a part in a page, and of what stands around it on its lines.

    In `\n\n## Tea {#tea}` the gap is `\n\n`, the head `## `, the body `Tea` and the tail the rest.
    """

    splicer: Splicer
    gap: int
    head: int
    body: int
    tail: int
    end: int


@dataclass(eq=False)
class Part:
    """A part is a paragraph, a cell or a message. One without words is code, a setting or a rule.

    Those are tracked too, or else a translation would keep an example that its source has mended.
    """

    key: str  # its name in a file of messages, and else its kind, as `List Item`
    text: str  # as its units are written, or a digest if it has no words
    units: list[TextUnit] = field(default_factory=list)  # the first holds any others
    line: int = 0
    block: Block | None = None
    place: Place | None = None
    member: str = ""  # the file of an archive that it opens, or that it is all of
    top: Block | None = None  # the outermost block of a page that it lies in
    markup: str = ""  # checksums of its gap, head and tail
    labels: str = ""  # a checksum of any letters in the last two, such as a remark after it
    is_fuzzy: bool = False  # a bilingual file marks it as a draft
    source: str = ""  # a bilingual target has that too

    @property
    def has_words(self) -> bool:
        return bool(self.units)

    @property
    def is_simple(self) -> bool:
        """Tell whether it is one unit, whole, unlike a paragraph with a picture's description."""
        return len(self.units) == 1 and len(self.units[0].ranges) <= 1

    @property
    def raw(self) -> str:
        """Return it for a report: as the file has it, unless that is the XML of an archive."""
        place, block = self.place, self.block
        if self.has_words and not (place and not place.splicer.origin):
            return self.text
        if place:
            return place.splicer.source[place.head : place.end]
        return block.splicer.source[block.start : block.end] if block else self.member


class Reading(NamedTuple):
    """A reading is a file with its parts, in order."""

    name: str
    content: bytes
    format: Format
    document: Document
    parts: list[Part]


def read_parts(content: bytes, format: Format, name: str, to: str, is_source: bool) -> Reading:
    """Read a source that is to go into the language `to`, or a target that is in it."""
    into = to if is_source or not format.keyed else None if format.fills_gaps else ""
    document = open_document(content, format, into, name)
    too_many = f"{name} has over {MAX_UNITS:,} paragraphs or lines. Split it."
    require(format.keyed or len(document.units) <= MAX_UNITS, too_many)
    if format.fills_gaps:
        parts = _entries(document, is_source)
    elif format.keyed:
        parts = [*_members(document)]
    elif shape_of(format) is Shape.WORKBOOK:
        parts = [*_workbook(document, members_of(content))]
    else:
        parts = _page(document, members_of(content) if format.binary else {})
    return Reading(name, content, format, document, parts)


def members_of(content: bytes) -> dict[str, bytes]:
    """Return the files of an archive, which its format's reader has already checked."""
    with ZipFile(io.BytesIO(content), metadata_encoding="utf-8") as archive:
        return {info.filename: archive.read(info) for info in archive.infolist()}


def written(unit: TextUnit) -> str:
    return unit.text if isinstance(unit.text, str) else unit.text.written()


def walk_blocks(block: Block) -> Iterator[Block]:
    for child in block.children:
        yield child
        yield from walk_blocks(child)


def markup_changes(old: str, new: str) -> list[bool]:
    """Return whether the gap, the head and the tail differ between two parts' `markup`."""
    old, new = (each or _checksum("\n\n") + 2 * _checksum("") for each in (old, new))
    return [old[i : i + 4] != new[i : i + 4] for i in (0, 4, 8)]


def _checksum(text: str) -> str:
    return f"{crc32(text.encode()) & 0xFFFF:04x}"


def _wordless(key: str, raw: str, line: int, block: Block | None = None) -> Part:
    return Part(key, digest(raw.encode(errors="replace"))[:8], [], line, block)


def _file(path: str, content: bytes) -> Part:
    return Part(path, digest(path.encode() + content)[:8], member=path)


def _entries(document: Document, is_source: bool) -> list[Part]:
    """Return a part for each entry of a bilingual file, with all of its forms or segments."""
    groups, parts = defaultdict[Block | None, list[TextUnit]](list), []
    for unit in document.units:
        if unit.state is not State.OBSOLETE:
            groups[unit.block].append(unit)
    for block, units in groups.items():
        assert block, "a bilingual format gives each unit its entry"
        source, states = "\n".join(map(written, units)), {unit.state for unit in units}
        targets = (t if isinstance(t := unit.target or "", str) else t.written() for unit in units)
        text = "" if states == {State.UNTRANSLATED} else "\n".join(targets).strip() or source
        part = Part(block.key, source if is_source else text, units, units[0].line, block)
        part.is_fuzzy, part.source = State.DRAFT in states, source
        parts.append(part)
    return parts


def _members(document: Document) -> Iterator[Part]:
    """Yield a part for each member of a file of messages that holds no others."""
    [splicer], units = document.splicers, {unit.block: unit for unit in document.units}
    for block in walk_blocks(splicer.outline):
        if unit := units.get(block):
            yield Part(unit.key, written(unit), [unit], unit.line, block)
        elif block.key and not block.children:
            raw = splicer.source[block.start : block.end]
            yield _wordless(block.key, " ".join(raw.split()), splicer.line(block.start), block)


def _workbook(document: Document, members: dict[str, bytes]) -> Iterator[Part]:
    """Yield a part for each cell with words, and then one for all else in each of its files."""
    yield from (Part("cell", written(unit), [unit], unit.line) for unit in document.units)
    for path, content in sorted(members.items()):
        if not path.startswith(_PROPERTIES):
            yield _file(path, _CELL_WITH_WORDS.sub(b"", content))
    yield _file("untranslated", str([written(each.unit) for each in document.omissions()]).encode())


def _page(document: Document, members: dict[str, bytes]) -> list[Part]:
    """Cut all of a file into parts. An archive is its members, one after another."""
    ranges = defaultdict[Splicer, dict[tuple[int, int], list[TextUnit]]](dict)
    for unit in document.units:
        for splicer, start, end in unit.ranges if has_words(unit.source.prose()) else ():
            ranges[splicer].setdefault((start, end), []).append(unit)
    edited = {splicer.origin: splicer for splicer in document.splicers}
    cells = [(origin, cell) for origin, cell in edited.items() if isinstance(origin, tuple)]
    if not members:
        outer, parts, done = document.splicers[0], list[Part](), 0
        for (start, end), cell in cells:
            parts += _Cutter(outer, done).cut({}, start, marks_end=True)
            parts += _Cutter(cell).cut(ranges[cell], len(cell.source), marks_end=True)
            done = end
        return parts + _Cutter(outer, done).cut(ranges[outer], len(outer.source))
    parts = []
    for path, content in sorted(members.items()):
        own = edited.get(path)
        parts.append(_file(path, b"" if own else content))
        parts += _Cutter(own).cut(ranges[own], len(own.source)) if own else ()
    return parts


class _Cutter:
    """A cutter makes parts of one text: of its units, of its blocks of code, and of other lines."""

    def __init__(self, splicer: Splicer, start: int = 0) -> None:
        self._splicer, self._source, self._done = splicer, splicer.source, start
        self._parts = list[Part]()

    def cut(
        self, ranges: dict[tuple[int, int], list[TextUnit]], until: int, marks_end: bool = False
    ) -> list[Part]:
        source = self._source
        cores = [*self._cores(ranges)] if ranges else []
        for i, (part, first, body, tail, last) in enumerate(cores):
            # What shares a line with a part belongs to it, but not all of an archive's member.
            after = cores[i + 1][1] if i + 1 < len(cores) else until
            head, end = source.rfind("\n", self._done, first) + 1, source.find("\n", last, after)
            head, end = max(head, self._done), end if end >= 0 else last if after < until else after
            if isinstance(self._splicer.origin, str) and self._splicer.origin:
                head, end = first, last
            self._add_lines(head)
            self._add(part, head, body, tail, end)
        self._add_lines(until)
        # The last part is empty, and has the blanks at the end as its gap.
        self._add(_wordless(MARK if marks_end else "", "", self._splicer.line(until)), *[until] * 4)
        tops = self._splicer.outline.children[::-1] if ranges else []
        for part in self._parts[:-1]:
            assert part.place
            while tops and tops[-1].end <= part.place.head:
                tops.pop()
            part.top = tops[-1] if tops and tops[-1].start < part.place.end else None
        return self._parts

    def _add(self, part: Part, head: int, body: int, tail: int, end: int) -> None:
        source = self._source
        around = source[self._done : head], source[head:body], source[tail:end]
        part.place, self._done = Place(self._splicer, self._done, head, body, tail, end), end
        part.markup = "".join(map(_checksum, around)) if around != ("\n\n", "", "") else ""
        remarks = "" if self._splicer.origin else "".join(filter(str.isalpha, "".join(around)))
        part.labels = _checksum(remarks) if remarks else ""
        self._parts.append(part)

    def _add_lines(self, until: int) -> None:
        for line in _LINE.finditer(self._source, self._done, until):
            kind = re.sub(r"\d+", "0", re.findall(r"\W{0,9}\w{0,30}", line[0].strip())[0])
            start, end = line.span()
            self._add(_wordless(kind, line[0], self._splicer.line(start)), start, start, end, end)

    def _cores(
        self, ranges: dict[tuple[int, int], list[TextUnit]]
    ) -> Iterator[tuple[Part, int, int, int, int]]:
        """Yield units and wordless blocks in order, each with its block's range around its own."""
        splicer, source, outer = (
            self._splicer,
            self._source,
            list[tuple[int, int, list[TextUnit]]](),
        )
        for (start, end), own in sorted(ranges.items(), key=lambda item: (item[0][0], -item[0][1])):
            if outer and start < outer[-1][1]:
                outer[-1][2].extend(own)
            else:
                outer.append((start, end, [*own]))
        leaves = [block for block in walk_blocks(splicer.outline) if not block.children]
        leaves.sort(key=lambda block: -block.start)
        done = 0
        for i, (start, end, own) in enumerate([*outer, (len(source), len(source), [])]):
            first, last, after = start, end, outer[i + 1][0] if i + 1 < len(outer) else len(source)
            while leaves and leaves[-1].start <= start:
                if (block := leaves.pop()).start < done:
                    continue
                if block.end <= start and "\n" in (raw := source[block.start : block.end]):
                    part, done = _wordless(block.name, raw, splicer.line(block.start)), block.end
                    yield part, block.start, block.start, done, done
                elif end <= block.end <= after:  # an underlined heading is more than its text
                    first, last = block.start, block.end
            if own:
                text, done = "\n".join(map(written, own)), last
                yield Part(_kind_of(own[0]), text, own, own[0].line), first, start, end, last


def _kind_of(unit: TextUnit) -> str:
    """Return the names in a unit's place in the outline: `List Item` for `List[3]/Item[0]`."""
    return " ".join(re.findall(r"[^\W\d]+", unit.key)[-4:])


def in_lines(parts: Sequence[Part]) -> list[list[Part]]:
    """Group a page's parts by their lines, as the cells of a row are."""
    lines = list[list[Part]]()
    for part in parts:
        place = part.place
        goes_on = place and not place.splicer.origin and 0 < place.gap == place.head < place.end
        lines += [] if goes_on and lines else [[]]
        lines[-1].append(part)
    return lines
