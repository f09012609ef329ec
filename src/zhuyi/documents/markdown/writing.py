"""A translation is written as Markdown, and parsed again to see that it kept its structure."""

import re
from typing import Any

from zhuyi.documents.editing.editor import BREAKS_MARKUP
from zhuyi.documents.editing.pieces import Copied, for_format
from zhuyi.documents.markdown.events import Event, events
from zhuyi.documents.markdown.markup import Markup
from zhuyi.text.coded import CLOSE, MARKER, OPEN, WORD, Code, CodedText, Kind, Piece, format_codes

LABEL = "Image"
# The least Markdown that puts a text in such a block.
ONE_LINE = {"Heading": "# {}", "TableCell": "|{}|\n|-|", LABEL: "![{}](a)"}

# What would change the text, or a site's build, without changing the parsed structure.
# Any page may be built as MDX, in which a brace or a < begins JavaScript.
_SILENT = r"\\|&(?=#?\w+;)|\{|(?<=\{)%|<(?! )|(?<!#)#(?=#*+$)"
_ALWAYS = {"TableCell": re.compile(_SILENT + r"|\|"), "": re.compile(_SILENT)}
_ANY_SYNTAX = re.compile(r"[\\`*_\[\]<>&~|#$(){}!:]")
_LONE_DELIMITER = re.compile(r"(?<!\\)(?:[`*~\[\]$<]|(?<![^\W_])_|_(?![^\W_]))")
_BLOCK_START = re.compile(
    r"^\s*+(\d{1,9}(?=[.)](?:\s|$))|(?=[-+*](?:\s|$)|#{1,6}(?:\s|$)|>|[-=]+\s*$|~~~|\[[ xX]\]\s))"
)
_DIRECTIVE_START = re.compile(r"^(?:(?=(?:im|ex)port |:[ :]|///|!!!|\?\?\?|=== )).")
# MkDocs would show a backslash before these, or begin a formula.
_ENTITIES = {"<": "&lt;", "&": "&amp;"} | {sign: f"&#{ord(sign)};" for sign in "%$~:()"}
# Plain text has no sign that Markdown reads. Its codes and pairs stand between words, unnested.
_APART = " ，。、：；？！（）“”"
_PROSE = rf"""[\w,.?;'"’{_APART}-]++"""
_WORD = rf"(?<![^{_APART}{OPEN}]){WORD}(?![^{_APART}.,;?{CLOSE}])"
_PAIR = rf"(?<![^{_APART}]){OPEN}(?=[\w{WORD}])(?:{_PROSE}|{_WORD})++(?<=[\w{WORD}]){CLOSE}"
_PLAIN = re.compile(rf"(?=[^\W\d]|[{WORD}{OPEN}])(?:{_PROSE}|{_WORD}|{_PAIR}(?![^{_APART}.,;?]))++")
_NOT_PLAIN = re.compile(r"_|www\.|^(?:im|ex)port ")
_BARE_LINK = re.compile(r"https?://|www\.")
_PREFIX = re.compile(r"\n[ \t>]*")


class Writer:
    def __init__(self, markup: Markup) -> None:
        self._editor, self._masked = markup.editor, markup.inline
        self._labels = set[str]()  # of the links that are defined elsewhere in the document

    def note_labels(self, found: list[Event]) -> None:
        for event in found:
            if event.step > 0 and event.name in ("Link", "Image"):
                self._labels.add(event.details["id"].casefold())

    def write(self, offset: int, block: str, source: CodedText, pieces: list[Piece]) -> str | None:
        """Return a translation with as few escapes as will do, or None if no escapes will."""
        if self._is_plain(source, pieces):
            return "".join([p if isinstance(p, str) else self._written(p) for p in pieces])
        masks = {code: self._mask(code) for code in format_codes(source)}
        original = list[Piece](p if isinstance(p, Code) else Copied(p) for p in for_format(source))
        wanted, pieces = self._shape(_joined(original, masks, block), block), _ended_links(pieces)
        written = {code: self._written(code) for code in masks}
        for strict in False, True:
            pieces = _set_off(pieces) if strict else pieces
            if self._shape(text := _joined(pieces, masks, block, strict), block) == wanted:
                return text if written == masks else _joined(pieces, written, block, strict)
        self._editor.leave_untranslated(offset, BREAKS_MARKUP)
        return None

    def _is_plain(self, source: CodedText, pieces: list[Piece]) -> bool:
        """Tell whether a translation can be read in one way only, and so need not be parsed."""
        text = "".join([piece if isinstance(piece, str) else piece.marker for piece in pieces])
        if not _PLAIN.fullmatch(text) or _NOT_PLAIN.search(text):
            return False
        # A code may begin a block at the start, and its braces may give a heading attributes.
        first = source.codes[0] if MARKER.match(source.text) else None
        codes = [piece for piece in pieces if isinstance(piece, Code)]
        has_braces = any(self._mask(code).endswith("}") for code in codes)
        return (isinstance(pieces[0], str) or pieces[0] is first) and not has_braces

    def _mask(self, code: Code) -> str:
        return code.data if isinstance(code.data, str) else self._masked[slice(*code.data)]

    def _written(self, code: Code) -> str:
        return code.data if isinstance(code.data, str) else self._editor.written(*code.data)

    def _shape(self, text: str, block: str) -> list[tuple[str, ...]]:
        """List all that the parser finds but the prose, each with what it lies in."""
        text = ONE_LINE.get(block, "{}").format(_PREFIX.sub("\n", text).strip())
        shape: list[tuple[str, ...]] = []
        path: list[str] = []
        for name, step, _, _, details in events(text, self._editor.name, 0, self._resolve):
            if step < 0:
                path.pop()
            elif name not in ("Text", "SoftBreak"):
                shape.append((*path, name, repr(details)))
                path += [name] * step
        return sorted(shape)

    def _resolve(self, link: Any) -> tuple[str, str] | None:
        label = link["reference"].casefold()
        return (label, "") if label in self._labels else None


def _joined(pieces: list[Piece], codes: dict[Code, str], block: str, strict: bool = False) -> str:
    syntax = _ANY_SYNTAX if strict else _ALWAYS.get(block, _ALWAYS[""])
    lines, starts_with_prose = [list[str]()], [True]
    for piece in pieces:
        if isinstance(piece, Code):
            starts_with_prose[-1] &= any(lines[-1])
            lines[-1].append(codes[piece])
            if piece.kind is Kind.LAYOUT and "\n" in codes[piece]:
                lines.append([])
                starts_with_prose.append(True)
        elif isinstance(piece, Copied):
            lines[-1].append(_LONE_DELIMITER.sub(_escaped, piece) if strict else piece)
        else:
            lines[-1].append(syntax.sub(_escaped, piece))
    texts = ["".join(line) for line in lines]
    if block not in ONE_LINE:
        texts = [
            _as_prose(text) if prose else text
            for text, prose in zip(texts, starts_with_prose, strict=True)
        ]
    return "".join(texts)


def _escaped(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0], f"\\{found[0]}")


def _as_prose(line: str) -> str:
    """Return a line with an escape for what would begin a block or a directive."""
    line = _DIRECTIVE_START.sub(lambda found: f"&#{ord(found[0])};", line)
    return _BLOCK_START.sub(r"\1\\", line)


def _ended_links(pieces: list[Piece]) -> list[Piece]:
    """Put a blank between a bare address and Chinese, as GitHub's link runs up to a blank."""
    result, in_address, links = list[Piece](), False, 0
    for piece in pieces:
        if isinstance(piece, Code):
            in_address &= piece.kind is Kind.EMPHASIS
            if piece.kind in (Kind.LINK, Kind.TAG):
                links += (piece.marker == OPEN) - (piece.marker == CLOSE)
        elif isinstance(piece, Copied) and not links and _BARE_LINK.match(piece):
            before = result[-1] if result else ""
            if isinstance(before, str) and not before[-1:].isascii():
                result.append(" ")
            in_address = True
        elif in_address and (found := re.search("[^!-~]", piece)):
            in_address, blank = False, "" if found[0] == " " else " "
            piece = type(piece)(piece[: found.start()] + blank + piece[found.start() :])
        result.append(piece)
    return result


def _set_off(pieces: list[Piece]) -> list[Piece]:
    """Put a blank outside each end of emphasis, where it always works."""
    result = list[Piece]()
    for before, piece in zip([None, *pieces], pieces, strict=False):
        closed = (
            isinstance(before, Code) and before.kind is Kind.EMPHASIS and before.marker == CLOSE
        )
        opens = isinstance(piece, Code) and piece.kind is Kind.EMPHASIS and piece.marker == OPEN
        is_edge = piece[0].isspace() if isinstance(piece, str) else piece.marker == CLOSE
        if (closed and not is_edge) or (
            opens and isinstance(before, str) and not before[-1].isspace()
        ):
            result.append(" ")
        result.append(piece)
    return result
