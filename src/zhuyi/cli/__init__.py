"""The `zhuyi` command. Each subcommand imports what it needs only when it runs."""

import io
import logging
import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Sequence

from zhuyi.base.collector import rare_collections
from zhuyi.base.streams import stand_in_for_closed_streams
from zhuyi.cli.parser import build_parser
from zhuyi.errors import ZhuyiError

INTERRUPTED, BROKEN_PIPE = 130, 141  # as a shell reports those signals


@rare_collections()
def main(argv: Sequence[str] | None = None) -> int:
    started = time.monotonic()
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # UTF-8, whatever the locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = build_parser().parse_args(argv, Namespace(started=started))
    stand_in_for_closed_streams()
    log, handler = logging.getLogger("zhuyi"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("zhuyi: warning: %(message)s"))
    log.addHandler(handler)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except ZhuyiError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (MemoryError, RuntimeError) as error:  # PyTorch raises the second
        if isinstance(error, RuntimeError) and not re.search(
            "(allocate|out of) memory", str(error)
        ):
            raise
        return _fail("Out of memory. Try a smaller --batch-size, micro_batch_tokens or model.")
    finally:
        log.removeHandler(handler)
    return 0


def _fail(message: str) -> int:
    print(f"zhuyi: {message}", file=sys.stderr)
    return 1
