"""One trainer for training.py, run in its own environment. It trains only when it is its turn.

Each trainer's own command runs unchanged, but for a wrapper around its step that counts the real
target tokens: those with the end token, and without padding.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

WARM_UP = 2  # steps
answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)


def take_turns(owner: type, method: str, count: Callable[..., int]) -> None:
    step, steps, tokens, began, seconds = getattr(owner, method), 0, 0, 0.0, 0.0

    def counted(self: Any, *arguments: Any, **options: Any) -> Any:
        nonlocal steps, tokens, began, seconds
        result = step(self, *arguments, **options)
        steps, tokens = steps + 1, tokens + int(count(result, *arguments, *options.values()))
        if steps >= WARM_UP and (spent := time.perf_counter() - began) >= seconds:
            peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
            print(json.dumps([tokens, spent, peak / 1024]), file=answers)
            seconds = float(sys.stdin.readline() or os._exit(0))
            tokens, began = 0, time.perf_counter()
        return result

    setattr(owner, method, counted)


if __name__ == "__main__":
    trainer = sys.argv.pop(1)
    if trainer == "sockeye":
        from sockeye.train import main
        from sockeye.training import EarlyStoppingTrainer

        take_turns(
            EarlyStoppingTrainer, "_step", lambda _, b: (b.labels["target_label"] != 0).sum()
        )
    elif trainer == "eole":
        from eole.bin.main import main
        from eole.trainer import Trainer

        def labels(_: Any, batches: list[dict[str, Any]], *rest: Any) -> int:
            return sum((batch["tgtlen"] - 1).sum() for batch in batches)  # less the start token

        take_turns(Trainer, "_train_step", labels)
    else:
        from zhuyi.cli import main
        from zhuyi.training.learner import Learner

        take_turns(Learner, "update", lambda update, *_: update.tokens)
    sys.exit(main())
