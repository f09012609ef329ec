"""Train the starter models, and put them in the package with float16 weights and their cards."""

import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from zhuyi.store.folder import CARD, CONFIG, find_model, open_model, save_model

# The Tatoeba files, their source and target columns, the budget in minutes, and the licence.
STARTERS = {
    "en-de": ("en-de", "1,2", 31, "CC BY 2.0", "2.0"),
    "en-zh": ("en-zh", "1,2", 13, "CC BY 2.0 FR", "2.0/fr"),
    "zh-en": ("en-zh", "2,1", 13, "CC BY 2.0 FR", "2.0/fr"),
}
TEXT = """# {name}

A starter model of Zhuyi. It knows only short everyday sentences. On anything else, such as news,
technical text or long sentences, it writes fluent nonsense.

    zhuyi {command}

- Test: BLEU {bleu:.1f}, chrF {chrf:.1f} on {sentences:,} pairs, at beam 4 in int8;
  `{signature}`
{facts}
The weights were then rounded to float16.

It learned from sentences by the contributors of Tatoeba (https://tatoeba.org), as selected by
https://www.manythings.org/anki, under {licence} (https://creativecommons.org/licenses/by/{deed}/).
Keep this credit when you pass the model on.
"""


def zhuyi(command: str, folder: Path) -> bytes:
    return subprocess.check_output([sys.executable, "-m", "zhuyi", *command.split()], cwd=folder)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tatoeba/en-de.train.tsv and the others")
    parser.add_argument("names", nargs="*", default=list(STARTERS))
    arguments = parser.parse_args()
    for name in arguments.names:
        files, columns, minutes, licence, deed = STARTERS[name]
        trained, shipped = arguments.folder / name, find_model(name)
        command = (
            f"train tatoeba/{files}.train.tsv --valid tatoeba/{files}.valid.tsv "
            f"--columns {columns} --from {name[:2]} --to {name[3:]} --minutes {minutes} "
            f"--threads 1 --out {name}"
        )
        if not (trained / CONFIG).exists():
            zhuyi(command, arguments.folder)
        description, weights = open_model(trained)
        halves = {key: weights.read(key).astype(np.float16) for key in weights.shapes}
        save_model(shipped, description, halves, "")
        (shipped / "recipe.toml").write_bytes((trained / "recipe.toml").read_bytes())
        test = f"evaluate {shipped} tatoeba/{files}.test.tsv --columns {columns} --json"
        scores = json.loads(zhuyi(test, arguments.folder))
        lines = (trained / CARD).read_text(encoding="utf-8").splitlines(keepends=True)
        facts = "".join(line for line in lines if line.startswith("- "))
        card = TEXT.format(
            name=name, command=command, facts=facts, licence=licence, deed=deed, **scores
        )
        (shipped / CARD).write_text(card, encoding="utf-8")
        print(f"{name}: BLEU {scores['bleu']:.2f}")


if __name__ == "__main__":
    main()
