"""Train the starter models, and put them in the package with 8-bit weights and their cards.

The same command resumes a stopped run.
"""

import lzma
import shutil
from argparse import ArgumentParser
from pathlib import Path

from cards import card
from corpora import mix, written
from first import DEEP_ENCODER, SAME_LAYERS, released, reshaped
from replay import replay_pairs
from sources import Data

from zhuyi import train
from zhuyi.store.folder import CARD, CONFIG, STARTERS_FOLDER, open_model, save_model
from zhuyi.store.replay import REPLAY
from zhuyi.store.weights import in_int8
from zhuyi.training.folder import RECIPE

EPOCHS = {"en-zh": 2.0, "zh-en": 1.4, "en-de": 1.5, "de-en": 1.0}
LAYERS = dict.fromkeys(EPOCHS, DEEP_ENCODER) | {"de-en": SAME_LAYERS}  # new ones need a longer run
SETTINGS = {
    "learning_rate": 0.002,
    "batch_tokens": 2944,
    "weight_decay": 0.05,
    "keep_share": 0.0,
    "sampled_share": 0.92,
    "save_every_steps": 200,
    "validate_every_steps": 1000,
}


def trained(name: str, data: Data, out: Path, threads: int | None) -> Path:
    """Return the folder of a starter's finished run, which this begins or resumes if need be."""
    if not ((folder := out / name) / CONFIG).exists():
        source, target = name.split("-")
        corpora = mix(data, source, out / f"{name}.corpora")
        valid = data.directed(source, data.part("docs", "valid") + data.part("tatoeba", "valid"))
        train(
            [*corpora],
            weights=[*corpora.values()],
            source=source,
            target=target,
            valid=written(out / f"{name}.valid.tsv", valid),
            init=reshaped(released(name, out), LAYERS[name], out / f"{name}.first"),
            out=folder,
            epochs=EPOCHS[name],
            settings=SETTINGS,
            threads=threads,
            cache=out / f"{name}.cache",
        )
    return folder


def ship(name: str, data: Data, out: Path, threads: int | None) -> None:
    """Put a starter in the package, with its pairs for replay and its card."""
    source, target = name.split("-")
    run, shipped = trained(name, data, out, threads), STARTERS_FOLDER / name
    if not (replay := out / f"{name}.replay.tsv").exists():
        pairs = replay_pairs(data, run, released(f"{target}-{source}", out), threads)
        written(replay, [(source, target), *pairs])
    (shipped / REPLAY).write_bytes(lzma.compress(replay.read_bytes()))
    description, stored = open_model(run)
    save_model(shipped, description, in_int8({key: stored.read(key) for key in stored.shapes}), "")
    shutil.copy(run / RECIPE, shipped)
    (shipped / CARD).write_text(text := card(name, data, run, shipped), encoding="utf-8")
    print(text)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds docs/, projects/, tatoeba/ and the others")
    parser.add_argument("out", type=Path, help="for the corpora and the runs")
    parser.add_argument("names", nargs="*", default=EPOCHS)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    for name in arguments.names:
        language = name.replace("en", "").strip("-")
        (scratch := arguments.out / f"data-{language}").mkdir(parents=True, exist_ok=True)
        ship(name, Data(arguments.data, scratch, language), arguments.out, arguments.threads)


if __name__ == "__main__":
    main()
