"""A file of messages is changed key by key, so its comments, order and quoting stay."""

from collections import defaultdict
from collections.abc import Sequence

from zhuyi.documents.po.remarks import with_remarks_of
from zhuyi.documents.splicing import Block
from zhuyi.errors import require
from zhuyi.sync.parts import Part, Reading, read_parts, walk_blocks
from zhuyi.sync.planning import Action, Step
from zhuyi.sync.writers.wordings import carried, put_revision


def write(
    steps: Sequence[Step], source: Reading, target: Reading | None, name: str, language: str
) -> tuple[Reading, dict[Step, Part]]:
    for step in steps:
        put_revision(step, language)
    content = source.document.write()
    if target:
        charset = target.format.declared_charset(target.content) or "utf-8"
        is_catalog = target.format.module == "po"
        require(not is_catalog or charset.lower() in ("utf-8", "utf8"), "it is not in UTF-8")
        _Editor(source, target).carry_out(steps)
        content = target.document.write()
    assert isinstance(content, bytes)
    new = read_parts(content, source.format, name, language, is_source=False)
    parts, found = {part.key: part for part in new.parts}, dict[Step, Part]()
    for step in (step for step in steps if step.action is not Action.REMOVE):
        old, part = step.target, parts.get(step.entry.key)
        if part and (old or step.action is Action.WRITE):
            found[step] = part
        if old and old.has_words and step.action is Action.KEEP:
            require(part and part.text == old.text, f"{step.entry.key} would change")
    return new, found


class _Editor:
    def __init__(self, source: Reading, target: Reading) -> None:
        [self._ours], [self._theirs] = source.document.splicers, target.document.splicers
        # A root without a name has the key of the outline, and stands for it.
        outlines = self._ours.outline, self._theirs.outline
        self._sources, self._targets = ({b.key: b for b in (o, *walk_blocks(o))} for o in outlines)
        self._messages = {part.key: part for part in target.parts}
        self._new = defaultdict[Block, set[Block]](set)  # by their parents in the source
        self._steps = dict[Block | None, Step]()  # by their sources' blocks
        self._places = dict[Block, Block]()  # whose place each block has taken

    def carry_out(self, steps: Sequence[Step]) -> None:
        self._steps |= {step.source.block: step for step in steps if step.source}
        wanted = {s.entry.key for s in steps if s.action is not Action.REMOVE}
        gone = {s.target.block for s in steps if s.target and s.target.key not in wanted}
        for ours, theirs in ((s.source, s.target) for s in steps if s.action is Action.WRITE):
            if ours and theirs and ours.key == theirs.key and not _are_alike(ours, theirs):
                gone.add(theirs.block)
        for step in steps:
            if step.action is Action.WRITE and step.source:
                self._write(step.source, gone)
        moved = {step.source.block for step in steps if step.moved and step.source}
        for key in sorted({each.key for block in moved for each in _ancestors(block)}):
            self._reorder(key)
        for parent, blocks in self._new.items():
            self._insert(parent, blocks)
        for block in self._outermost(self._theirs.outline, gone):
            if block in (row := self._row_with(block)):
                row.remove(block)

    def _write(self, source: Part, gone: set[Block | None]) -> None:
        block, old, draft = source.block, self._messages.get(source.key), None
        assert block
        old = old if old and _are_alike(source, old) else None
        if old and len(old.units) == len(source.units) == 1 and not old.source:
            draft = carried(
                (source.units[0].translation or source.units[0].source).written(), old.units[0]
            )
        if old and draft:  # in the target's own quotes
            old.units[0].replace(draft)
            return
        if old and old.block:
            self._theirs.row(old.block)[:] = [self._text(block, old.block)]
            return
        while block.parent and not (there := self._targets.get(block.parent.key)):
            block = block.parent
        assert block.parent and there
        if other := self._targets.get(block.key):  # one value has become several, or the reverse
            is_free = all(
                each in gone for each in (other, *walk_blocks(other)) if not each.children
            )
            if is_free:
                self._theirs.row(other)[:] = [self._text(block, other)]
        elif there.children or not there.parent:
            self._new[block.parent].add(block)
        elif there in gone or not there.key or self._is_hollow(there):
            self._theirs.row(there)[:] = [self._text(block.parent, there)]

    def _text(self, block: Block, like: Block) -> str:
        """Return a source's block as the target is to have it, in the place of `like`."""
        text, step = _indented(block, like), self._steps.get(block)
        old = step and step.target and step.target.block
        if not (step and step.target and old and block.name == "entry"):
            return text
        return with_remarks_of(
            self._theirs.source[old.start : old.end], text, step.revision.is_whole
        )

    def _is_hollow(self, block: Block) -> bool:
        """Tell whether a block is an empty object or list, and no value."""
        raw = "".join(self._theirs.source[block.start : block.end].split())
        return raw.endswith(("{}", "[]", ":")) or block.name == "file"

    def _insert(self, parent: Block, blocks: set[Block]) -> None:
        """Put each new block after the one that it follows in the source."""
        there, last, first = self._targets[parent.key], None, list[Block]()
        own = {child.key: child for child in there.children}
        for child in parent.children:
            if child not in blocks:
                last = own.get(child.key, last)
            elif last:
                self._row_with(last).append(self._text(child, last))
            else:
                first.append(child)
        if there.children:
            texts = [self._text(child, there.children[0]) for child in first]
            self._theirs.row(there.children[0])[:0] = texts
        else:
            require(first[0].name == "entry", "it has no message to put the new ones beside")
            end = len(self._theirs.source.rstrip("\n"))
            self._theirs.splice(end, end, "".join(f"\n\n{each.written()}" for each in first))

    def _reorder(self, key: str) -> None:
        """Put the members that both files have in the source's order, in the same places."""
        ranks = {child.key: rank for rank, child in enumerate(self._sources[key].children)}
        there = self._targets.get(key)
        places = [each for each in there.children if each.key in ranks] if there else []
        blocks = sorted(places, key=lambda block: ranks[block.key])
        rows = [[*self._theirs.row(block)] for block in blocks]
        for place, block, row in zip(places, blocks, rows, strict=True):
            self._theirs.row(place)[:] = row
            self._places[block] = place

    def _row_with(self, block: Block) -> list[Block | str]:
        return self._theirs.row(self._places.get(block, block))

    def _outermost(self, parent: Block, gone: set[Block | None]) -> list[Block]:
        """Return the blocks that go, with each emptied object that the source lacks too."""
        found = []
        for child in parent.children:
            inside = self._outermost(child, gone)
            is_emptied = inside and inside == child.children and child.key not in self._sources
            found += [child] if child in gone or is_emptied else inside
        return found


def _are_alike(source: Part, target: Part) -> bool:
    """Tell whether both are a plain value, or both the form `other`, which has the same key."""
    return bool(source.block and target.block and source.block.key == target.block.key)


def _ancestors(block: Block | None) -> list[Block]:
    return [block.parent, *_ancestors(block.parent)] if block and block.parent else []


def _indented(block: Block, like: Block) -> str:
    """Return a source's block as written, with its lines indented for the place of `like`."""
    old, new = (
        b.splicer.source[b.splicer.source.rfind("\n", 0, b.start) + 1 : b.start]
        for b in (block, like)
    )
    is_indent = not (old + new).strip() and block.name == "member"
    return block.written().replace(f"\n{old}", f"\n{new}") if is_indent else block.written()
