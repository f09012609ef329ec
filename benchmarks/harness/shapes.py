"""Checkpoints of published models' sizes, with random weights."""

import shutil
from pathlib import Path


def opus_mt(files: Path, folder: Path) -> Path:
    """`files` has all of an OPUS-MT checkpoint but its weights. The model never ends an output."""
    import torch
    from transformers import MarianConfig, MarianMTModel

    torch.manual_seed(0)
    model = MarianMTModel(MarianConfig.from_pretrained(files))
    model.final_logits_bias[0, model.config.eos_token_id] = -30
    model.save_pretrained(folder)
    for name in "source.spm", "target.spm", "vocab.json", "tokenizer_config.json":
        shutil.copyfile(files / name, folder / name)
    return folder
