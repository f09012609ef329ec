"""Training speed and memory beside Sockeye and eole, or of fine-tuning OPUS-MT. Linux only."""

import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from harness import shapes

from zhuyi.interop.importing import import_model
from zhuyi.subwords.learning import learn_tokenizer
from zhuyi.subwords.tokenizer import Vocabulary

CHILD = str(Path(__file__).parent / "harness" / "training_child.py")
PIECES, BATCH, THREADS = 8000, 2048, 2
PRECISIONS = "float32", "auto"
# Without this, glibc returns large blocks to the system and the peers fault them in at every step.
TUNED = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "17179869184"}


class Shape(NamedTuple):
    layers: int
    d_model: int
    d_ff: int
    heads: int
    dropout: float
    turn: float  # seconds


SHAPES = {"small": Shape(4, 128, 256, 4, 0.3, 4), "base": Shape(6, 512, 2048, 8, 0.1, 10)}


def write_pieces(corpus: str, folder: Path, size: int = PIECES) -> Vocabulary:
    """The peers read text that is already cut, into the pieces that Zhuyi learns from it too."""
    sides = {
        s: Path(f"{corpus}.{s}").read_text(encoding="utf-8").splitlines() for s in ("en", "de")
    }
    vocabulary = learn_tokenizer(sides["en"] + sides["de"], size, THREADS).source
    counts = Counter[str]()
    for side, lines in sides.items():
        cut = [[*map(vocabulary.piece, ids)] for ids in vocabulary.encode_all(lines, THREADS)]
        counts.update(piece for pieces in cut for piece in pieces)
        for name, part in ("train", cut), ("valid", cut[:50]):
            text = "".join(" ".join(pieces) + "\n" for pieces in part)
            (folder / f"{name}.{side}").write_text(text, encoding="utf-8")
    table = "".join(f"{piece}\t{count}\n" for piece, count in counts.most_common())
    (folder / "vocabulary").write_text(table, encoding="utf-8")
    return vocabulary


def zhuyi(s: Shape, corpus: str, precision: str) -> list[str]:
    settings = {"encoder_layers": s.layers, "decoder_layers": s.layers, "d_model": s.d_model}
    settings |= {"d_ff": s.d_ff, "heads": s.heads, "dropout": s.dropout, "norm_first": "true"}
    settings |= {"vocab_size": PIECES, "batch_tokens": BATCH, "precision": precision}
    command = f"--from en --to de --preset base --out {precision} --threads {THREADS} --device cpu"
    return ["train", corpus, *command.split(), *(f"--set={k}={v}" for k, v in settings.items())]


def sockeye(s: Shape) -> list[str]:
    return f"""-s train.en -t train.de -vs valid.en -vt valid.de -o sockeye --use-cpu --shared-vocab
        --num-layers {s.layers} --transformer-model-size {s.d_model} --num-embed {s.d_model}
        --transformer-attention-heads {s.heads} --transformer-feed-forward-num-hidden {s.d_ff}
        --transformer-dropout-prepost {s.dropout} --transformer-dropout-attention 0
        --transformer-dropout-act 0 --label-smoothing 0.1 --weight-tying-type src_trg_softmax
        --batch-type word --batch-size {BATCH} --bucket-width 2 --max-updates 100000
        --checkpoint-interval 100000 --decode-and-evaluate 0""".split()


def eole(s: Shape, folder: Path) -> list[str]:
    model = {"architecture": "transformer", "layers": s.layers, "hidden_size": s.d_model}
    model |= {"heads": s.heads, "transformer_ff": s.d_ff, "share_embeddings": True}
    model |= {"share_decoder_embeddings": True, "add_qkvbias": True, "add_ffnbias": True}
    model["embeddings"] = {"word_vec_size": s.d_model}
    training = {"model_path": "eole", "batch_type": "tokens", "batch_size": BATCH, "optim": "adam"}
    training |= {"learning_rate": 0.0003, "dropout": [s.dropout], "attention_dropout": [0.0]}
    training |= {"label_smoothing": 0.1, "num_workers": 0, "bucket_size": 8192}
    training |= {"normalization": "tokens", "compute_dtype": "fp32", "self_attn_backend": "pytorch"}
    config = {"src_vocab": "vocabulary", "share_vocab": True, "model": model, "training": training}
    config["data"] = {"corpus": {"path_src": "train.en", "path_tgt": "train.de"}}
    (folder / "eole.yaml").write_text(json.dumps(config))
    return ["train", "-config", "eole.yaml"]


def race(commands: dict[str, list[str]], folder: Path, seconds: float, rounds: int) -> None:
    """They take turns, so that a slow spell of the machine falls on all of them."""
    results: dict[str, list[list[float]]] = {name: [] for name in commands}
    with ExitStack() as stack:
        children = {
            name: stack.enter_context(
                subprocess.Popen(
                    command,
                    cwd=folder,
                    env=os.environ
                    | {"OMP_NUM_THREADS": str(THREADS)}
                    | (TUNED if "tuned" in name else {}),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stack.enter_context((folder / f"{name}.log").open("w")),
                    text=True,
                )
            )
            for name, command in commands.items()
        }
        for turn in range(rounds + 1):  # the first answer only says that it is ready
            for name, child in children.items():
                if turn:
                    print(seconds, file=child.stdin, flush=True)
                if not (answer := child.stdout.readline()):
                    raise SystemExit(f"{name} failed:\n{(folder / f'{name}.log').read_text()}")
                results[name] += [json.loads(answer)] if turn else []
    speeds = {
        n: sum(t[0] for t in turns) / sum(t[1] for t in turns) for n, turns in results.items()
    }
    peer = next(iter(speeds))
    for name, speed in speeds.items():
        peak, peers = results[name][-1][2], results[peer][-1][2]
        print(
            f"{name:16} {speed:7,.0f} tokens/s ({speed / speeds[peer]:.2f}x)"
            f"{peak:8,.0f} MB ({peak / peers:.2f}x)"
        )


def fine_tuning(files: Path, corpus: str, folder: Path) -> dict[str, list[str]]:
    """Return the commands that fine-tune random weights of OPUS-MT's shape, Chinese to English."""
    import_model(str(shapes.opus_mt(files, folder / "checkpoint")), folder / "start")
    # Random weights would write to the length cap, so validation gets one short pair.
    (folder / "valid.tsv").write_text("Hello.\t你好。\n", encoding="utf-8")
    flags = f"--valid valid.tsv --columns 2,1 --from zh --to en --threads {THREADS} --device cpu"
    flags += " --init start --steps 1000 --set batch_tokens=1024"
    train = [sys.executable, CHILD, "zhuyi", "train", corpus, *flags.split()]
    return {f"Zhuyi, {p}": [*train, f"--out={p}", f"--set=precision={p}"] for p in PRECISIONS}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="the prefix of Multi30k's train.en and train.de")
    parser.add_argument("--shape", choices=SHAPES, default="small")
    parser.add_argument("--sockeye", metavar="PYTHON", help="of an environment that has Sockeye")
    parser.add_argument("--eole", metavar="PYTHON", help="likewise")
    parser.add_argument(
        "--opus-mt",
        type=Path,
        metavar="FILES",
        help="all of opus-mt-zh-en but its weights. The corpus is then a table: English, Chinese",
    )
    parser.add_argument("--rounds", type=int, default=4)
    arguments = parser.parse_args()
    shape, corpus = SHAPES[arguments.shape], str(Path(arguments.corpus).absolute())
    with TemporaryDirectory() as scratch:
        folder, commands = Path(scratch), {}
        if arguments.opus_mt:
            commands = fine_tuning(arguments.opus_mt, corpus, folder)
            race(commands, folder, SHAPES["base"].turn, arguments.rounds)
            return
        write_pieces(corpus, folder)
        if arguments.sockeye:
            commands["Sockeye, tuned"] = [arguments.sockeye, CHILD, "sockeye", *sockeye(shape)]
        if arguments.eole:
            commands["eole, tuned"] = [arguments.eole, CHILD, "eole", *eole(shape, folder)]
        for precision in PRECISIONS:
            command = zhuyi(shape, corpus, precision)
            commands[f"Zhuyi, {precision}"] = [sys.executable, CHILD, "zhuyi", *command]
        race(commands, folder, shape.turn, arguments.rounds)


if __name__ == "__main__":
    main()
