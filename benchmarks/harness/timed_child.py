"""One engine in a process of its own, for published.py. It reads its job as JSON."""

import json
import re
import sys
import time
from pathlib import Path

import engines

# CTranslate2 imports these for its converters if it finds them. A deployment has neither.
sys.modules.update(torch=None, transformers=None)

name, folder, arguments, lines = json.load(sys.stdin)
engine = getattr(engines, name)(Path(folder), **arguments)
engine(lines[:2])
start = time.perf_counter()
outputs = engine(lines)
seconds = time.perf_counter() - start
peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
json.dump([seconds, peak / 1024, outputs], sys.stdout)
