"""Checkpoints of published models' sizes, with random weights."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceTrainer

from zhuyi.store.checksums import write_tensors

MADLAD = {"model_type": "t5", "vocab_size": 256_000, "d_model": 1024, "d_ff": 8192, "d_kv": 128}
MADLAD |= {"num_heads": 16, "feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
MADLAD |= {"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}


def opus_mt(files: Path, folder: Path) -> Path:
    """Complete the `files` of an OPUS-MT with weights that never end an output, in `folder`."""
    import torch
    from transformers import MarianConfig, MarianMTModel

    torch.manual_seed(0)
    model = MarianMTModel(MarianConfig.from_pretrained(files))
    model.final_logits_bias[0, model.config.eos_token_id] = -30
    model.save_pretrained(folder)
    for name in "source.spm", "target.spm", "vocab.json", "tokenizer_config.json":
        shutil.copyfile(files / name, folder / name)
    return folder


def madlad(folder: Path, layers: int) -> int:
    """Write a checkpoint of MADLAD-400 3B's shape, and return its number of parameters."""
    import torch
    from transformers import T5Config, T5ForConditionalGeneration

    config = MADLAD | {"num_layers": layers}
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
    SentencePieceTrainer.train(
        sentence_iterator=iter(["The house is small."]), model_writer=pieces, **options
    )
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    return sum(view.size for view in views.values())
