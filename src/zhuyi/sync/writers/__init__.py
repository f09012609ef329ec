"""A writer makes a target's new content from the steps, once the source's units have drafts.

Each shape of file has its own. Whatever one writes is read again, to see that it is as planned.
"""

from collections.abc import Sequence

from zhuyi.errors import ZhuyiError
from zhuyi.sync.parts import Part, Reading, Shape, shape_of
from zhuyi.sync.planning import Step


def write_target(
    steps: Sequence[Step], source: Reading, target: Reading | None, name: str, language: str
) -> tuple[Reading, dict[Step, Part]]:
    """Return the new target as it reads, with the part that each step has there."""
    from zhuyi.sync.writers import messages, pages, workbooks

    writer = {Shape.PAGE: pages, Shape.MESSAGES: messages, Shape.WORKBOOK: workbooks}
    try:
        return writer[shape_of(source.format)].write(steps, source, target, name, language)
    except ZhuyiError as error:
        if not target:
            raise
        raise ZhuyiError(
            f"{name} was left alone, since the changes of {source.name} do not fit into it "
            f"({str(error).removeprefix(name).strip(' ,.:')}). Make them by hand. Or delete it: "
            "the next run then drafts it anew, in the wording that people gave it."
        ) from None
