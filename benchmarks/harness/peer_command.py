"""A lean CTranslate2 command, for resources.py: EXPORT PREFIX ALPHA BATCH_SIZE < in > out."""

import sys
from pathlib import Path

import engines

# CTranslate2 imports these for its converters if it finds them. A deployment has neither.
sys.modules.update(torch=None, transformers=None)

export, prefix, alpha, batch_size = sys.argv[1:]
engine = engines.ctranslate2(Path(export), prefix.split(), 4, float(alpha), 1, int(batch_size))
for line in engine(sys.stdin.read().removesuffix("\n").split("\n")):
    print(line, flush=True)
