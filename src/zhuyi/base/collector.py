"""Python's garbage collector is told to run less often while Zhuyi works."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# A job keeps many small objects and makes few cycles. Collecting after 700, as Python does by
# default, takes half of the time on a large document.
COLLECT_AFTER = 50_000  # new objects


@contextmanager
def rare_collections() -> Iterator[None]:
    """Raise the threshold for a while, unless it is that high already or collecting is off."""
    before = gc.get_threshold()[0]
    if is_raised := 0 < before < COLLECT_AFTER:
        gc.set_threshold(COLLECT_AFTER)
    try:
        yield
    finally:
        if is_raised:
            gc.set_threshold(before)
