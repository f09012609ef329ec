"""Writing a model for Transformers, as whichever of its architectures has the same layers.

Each gets Marian's tokenizer, which calls SentencePiece itself and takes any numbering of pieces.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.interop import bart, t5
from zhuyi.store.description import Description
from zhuyi.store.weights import WeightFile

# For each architecture, its model_type and its class.
ARCHITECTURES = {
    "Marian": ("marian", "MarianMTModel"),
    "Pegasus": ("pegasus", "PegasusForConditionalGeneration"),
    "M2M100": ("m2m_100", "M2M100ForConditionalGeneration"),
    "T5": ("t5", "T5ForConditionalGeneration"),
}


def choose_architecture(description: Description, only_marian: bool) -> str:
    """Return the architecture to write, or refuse the model with each setting in the way."""
    nearest = _nearest(description.config)
    chosen = "Marian" if only_marian else nearest
    reasons = _obstacles(description, chosen)
    other_format = "ctranslate2" if _obstacles(description, nearest) else "transformers"
    require(
        not reasons,
        f"This model does not fit Transformers' {chosen}: {'; '.join(reasons)}. Train with those "
        f"settings, or export to {other_format}.",
    )
    return chosen


def _nearest(config: ModelConfig) -> str:
    """Return the architecture with this model's positions and place of the norm."""
    if config.positions == "relative":
        return "T5"
    if not config.norm_first:
        return "Marian"
    return "M2M100" if config.positions == "fairseq" else "Pegasus"


def _obstacles(description: Description, architecture: str) -> list[str]:
    """Return what an architecture cannot express of a model, each with the setting that fits."""
    config = description.config
    found = t5.obstacles(config) if architecture == "T5" else bart.obstacles(config)
    if architecture == "M2M100":
        # Transformers counts these positions from the padding's id plus one, and Zhuyi from 2.
        other_padding = description.tokenizer.config.banned[0] != 1
        found["its positions need its own vocabulary (--set positions=sinusoidal)"] = other_padding
    if architecture in ("M2M100", "T5"):
        found["its output layer has no bias (--set output_bias=false)"] = config.output_bias
    if architecture == "Marian":
        sinusoids = config.positions in ("sinusoidal", "sines_first")
        found["it is post-norm (--set norm_first=false)"] = config.norm_first
        found["it adds the paper's sinusoids (--set positions=sinusoidal)"] = not sinusoids
    else:
        found["both languages share an embedding (--set tie_source=true)"] = not config.tie_source
    return [reason for reason, holds in found.items() if holds]


def write(description: Description, file: WeightFile, folder: Path, architecture: str) -> None:
    """Write all but the SentencePiece models and the card."""
    config, special, task = description.config, description.tokenizer.config, description.task
    model_type, name = ARCHITECTURES[architecture]
    if architecture == "T5":
        shape, tensors = t5.exported(config, file)
    else:
        shape, tensors = bart.exported(config, file, architecture)
    tensors = {key: np.ascontiguousarray(tensor) for key, tensor in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    tokens = {
        "pad_token_id": special.banned[0],
        "eos_token_id": special.end,
        "decoder_start_token_id": special.start,
        "forced_eos_token_id": None,
    }
    # Unlike a suppressed token, a bad word can still be forced, as the tag that opens an output is.
    search = {"num_beams": 4, "max_length": 512, "bad_words_ids": [[i] for i in special.banned]}
    if opening := task.opening(task.target):
        search["forced_bos_token_id"] = opening[0]
    documents = _tokenizer(description) | {
        "config.json": {"model_type": model_type, "architectures": [name]} | shape | tokens,
        "generation_config.json": tokens | search,
    }
    for key, document in documents.items():
        (folder / key).write_text(json.dumps(document, indent=1), encoding="ascii")


def _tokenizer(description: Description) -> dict[str, dict[str, Any]]:
    """Return the content of each JSON file of MarianTokenizer."""
    config, tokenizer, task = description.config, description.tokenizer, description.task
    source_ids = {p: i for i, p in enumerate(tokenizer.source.pieces(config.source_vocab_size))}
    target_ids = {p: i for i, p in enumerate(tokenizer.target.pieces(config.vocab_size))}
    separate = source_ids != target_ids
    settings = {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": task.source,
        "target_lang": task.target,
        "separate_vocabs": separate,
        "pad_token": tokenizer.target.piece(tokenizer.config.banned[0]),
        "clean_up_tokenization_spaces": False,  # it would delete the blank in French `Oui !`
    }
    if task.tagged_output:  # SentencePiece does not know these tags
        tags = [tokenizer.target.piece(token) for [token] in task.targets.values()]
        settings["additional_special_tokens"] = tags
    files: dict[str, dict[str, Any]] = {"tokenizer_config.json": settings, "vocab.json": source_ids}
    return files | ({"target_vocab.json": target_ids} if separate else {})
