"""Peak memory of converting and running a model of MADLAD-400 3B's shape. Linux only.

The weights are random. It needs 24 GB of disk.
"""

import io
import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from resources import run
from sentencepiece import SentencePieceTrainer

from zhuyi.store.checksums import write_tensors

CONFIG = {"model_type": "t5", "vocab_size": 256_000, "d_model": 1024, "d_ff": 8192, "d_kv": 128}
CONFIG |= {"num_heads": 16, "feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
CONFIG |= {"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
LINE = "The house is small."


def write_checkpoint(folder: Path, layers: int) -> int:
    """Returns its number of parameters."""
    import torch
    from transformers import T5Config, T5ForConditionalGeneration

    config = CONFIG | {"num_layers": layers}
    with torch.device("meta"):
        tensors = T5ForConditionalGeneration(T5Config(**config)).state_dict()
    noise = np.random.default_rng(0).standard_normal(256_000 * 1024, np.float32) * np.float32(0.01)
    views = {
        n: noise[: x.numel()].reshape(x.shape) for n, x in tensors.items() if "embed_" not in n
    }
    with (folder / "model.safetensors").open("wb") as file:
        write_tensors(file, views)
    (folder / "config.json").write_text(json.dumps(config))
    tags = ["<2de>", "<2en>"]
    options = {"hard_vocab_limit": False, "user_defined_symbols": tags, "minloglevel": 2}
    pieces = io.BytesIO()
    SentencePieceTrainer.train(sentence_iterator=iter([LINE]), model_writer=pieces, **options)
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    return sum(view.size for view in views.values())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=32, help="in each stack")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        print(f"{write_checkpoint(Path(scratch), arguments.layers) / 1e9:.2f} billion parameters")
        # Scoring does a translation's arithmetic for one hypothesis, and ends with random weights.
        (pairs := Path(scratch, "pairs.tsv")).write_text(f"{LINE}\t{LINE}\n")
        command = ["env", f"XDG_CACHE_HOME={scratch}/cache", sys.executable, "-m", "zhuyi", "score"]
        command += [scratch, str(pairs), "--from=en", "--to=de", "--device=cpu", "--threads=1"]
        for name in "The first use, which converts", "A later use":
            result = run(command, [LINE])
            print(f"{name}: {result.megabytes:,.0f} MB, {result.seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
