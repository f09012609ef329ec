"""A page's text becomes a file again. That of an archive or a notebook has marks to cut it at."""

import io
import json
from collections.abc import Iterable
from itertools import takewhile
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from zhuyi.documents.notebook import cell_source
from zhuyi.errors import require
from zhuyi.sync.parts import MARK, Reading, members_of
from zhuyi.sync.planning import Action, Step


def marked(step: Step, text: Iterable[str]) -> str:
    """Return a part's text, with a mark if it begins an archive's member or bounds a cell."""
    is_own = step.target and step.action is Action.KEEP
    part = step.target if is_own else step.source
    assert part
    if part.member:
        return f"{MARK}{int(bool(is_own))}{part.member}{MARK}"
    return "".join(text) + MARK * (part.key == MARK)


def folded(text: str, like: Reading, source: str | bytes, target: str | bytes) -> bytes:
    """Return a file with this text, and the line ends of `like`.

    `source` and `target` are the two documents as written, which have an archive's pictures.
    """
    if like.format.binary:
        assert isinstance(source, bytes) and isinstance(target, bytes)
        return _archive(text, members_of(source), members_of(target) if target else {})
    outer, *cells = like.document.splicers
    pieces = text.split(MARK)
    require(len(pieces) % 2, "a cell would have no end")
    # A cell that stays keeps its own spelling, such as escapes for Chinese.
    spelled = {
        c.source: outer.source[slice(*c.origin)] for c in cells if isinstance(c.origin, tuple)
    }
    for i in range(1, len(pieces), 2):
        own = spelled.get(pieces[i], "")
        is_list = pieces[i - 1].rstrip().endswith("[")
        fits = own and (is_list or len(json.loads(f"[{own}]")) == 1)
        pieces[i] = own if fits else cell_source(pieces[i], pieces[i - 1])
    outer.rewrite("".join(pieces))
    content = like.document.write()
    assert isinstance(content, bytes)
    return content


def _archive(text: str, *files: dict[str, bytes]) -> bytes:
    before, *pieces = text.split(MARK)
    require(not before, "some text would lie in no file of the archive")
    members = {
        head[1:]: body.encode() or files[int(head[0])][head[1:]]
        for head, body in zip(pieces[::2], pieces[1::2], strict=True)
    }
    # An EPUB's first file is not compressed, so that programs can tell its kind.
    first = [*takewhile("mimetype".__eq__, files[0])]
    with ZipFile(result := io.BytesIO(), "w") as archive:
        for name in (name for name in {**files[0], **files[1]} if name in members):
            archive.writestr(
                ZipInfo(name), members[name], ZIP_STORED if name in first else ZIP_DEFLATED
            )
    return result.getvalue()
