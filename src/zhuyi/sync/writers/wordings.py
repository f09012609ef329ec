"""A message or a cell is written whole, so its revision is put together as one text."""

from zhuyi.documents.document import TextUnit
from zhuyi.documents.editing.pieces import keeps_codes
from zhuyi.sync.planning import Step
from zhuyi.text.coded import CodedText
from zhuyi.text.masking.matching import with_format_codes
from zhuyi.text.masking.spacing import writes_spaces


def carried(wording: str, unit: TextUnit) -> CodedText | None:
    """Return a written translation with the codes of a unit, or None if it lacks some."""
    text = with_format_codes(unit.source, CodedText(wording))
    return text if keeps_codes(unit.source, text) else None


def put_revision(step: Step, language: str) -> None:
    """Give a step's source its revision in place of its draft, or else give the revision up."""
    stretches, wordings = step.revision
    if not (stretches and step.source):
        return
    texts = [
        step.drafts[i].written() if s.wording is None else s.changed(wordings[s.wording].written())
        for i, s in enumerate(stretches)
    ]
    blank, units = " " * writes_spaces(language), step.source.units
    whole = "".join(t if t[-1:].isspace() else t + blank for t in filter(None, texts)).rstrip(" ")
    # A catalog's message has a unit for each line and each form.
    lines = [line.strip() for line in whole.split("\n") if line.strip()] if units[1:] else [whole]
    found = [*map(carried, lines, units)] if None not in texts and len(lines) == len(units) else []
    if found and all(found):
        for unit, text in zip(units, found, strict=True):
            unit.translation, unit.notes = text, unit.notes if step.drafts else ()
    else:
        step.revision = step.revision._replace(stretches=[])
