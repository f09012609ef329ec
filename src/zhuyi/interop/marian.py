"""Marian (OPUS-MT) as Transformers stores it, in both directions."""

import json
import math
import re
from typing import Any

import numpy as np
import safetensors.numpy

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.interop import bart
from zhuyi.interop.bart import OUTPUT, SHARED, SINUSOIDS, SOURCE, TARGET
from zhuyi.interop.checkpoint import Checkpoint
from zhuyi.interop.plain import plain_weights, source_limit
from zhuyi.interop.tensors import Stored
from zhuyi.languages import base_language, is_language, match_language, ordinary_code
from zhuyi.store.description import MAX_LENGTH, UNNAMED, Description, Task
from zhuyi.store.weights import Floats, WeightFile
from zhuyi.subwords.tokenizer import Tokenizer, TokenizerConfig

# What Transformers assumes for a key that config.json leaves out.
DEFAULTS: dict[str, Any] = bart.DEFAULTS | {
    "activation_function": "gelu",
    "scale_embedding": False,
    "share_encoder_decoder_embeddings": True,
}
RAREST = 0.95  # the share of a vocabulary, in order of frequency, before its rarest pieces


def read(checkpoint: Checkpoint) -> tuple[Description, dict[str, Stored]]:
    saved = DEFAULTS | checkpoint.config
    shared, tied = saved["share_encoder_decoder_embeddings"], saved["tie_word_embeddings"]
    # With tying off, Transformers 5 stores and trains the stacks' embeddings apart.
    one_table = shared and (tied or SOURCE not in checkpoint.tensors)
    config = ModelConfig(
        vocab_size=(not shared and saved.get("decoder_vocab_size")) or saved["vocab_size"],
        source_vocab_size=saved["vocab_size"],
        tie_source=one_table,
        tie_output=tied,
        positions="sines_first",
        output_bias=True,
        **bart.layer_settings(saved),
    )
    weights = {ours: checkpoint.take(theirs) for ours, theirs in bart.layer_names(config)}
    copies = [SHARED, TARGET, SOURCE] if one_table else [TARGET]
    outputs = [OUTPUT] if tied else []
    weights["target_embedding.weight"] = checkpoint.take(*copies, *outputs)
    if not one_table:
        weights["source_embedding.weight"] = checkpoint.take(SOURCE, SHARED)
    if not tied:
        weights["output.weight"] = checkpoint.take(OUTPUT)
    bias = Stored((config.vocab_size,), lambda: np.zeros(config.vocab_size, np.float32))
    if "final_logits_bias" in checkpoint.tensors:
        bias = checkpoint.take("final_logits_bias")
    weights["output.bias"] = bias._replace(shape=(math.prod(bias.shape),))
    checkpoint.ignore(SINUSOIDS)
    return _describe(checkpoint, config), weights


def _describe(checkpoint: Checkpoint, config: ModelConfig) -> Description:
    saved = DEFAULTS | checkpoint.config
    options = checkpoint.json("tokenizer_config.json", optional=True)
    target_ids = "target_vocab.json" if options.get("separate_vocabs") else "vocab.json"
    names = {"source.spm", "target.spm", "vocab.json", target_ids}
    ids = checkpoint.json("vocab.json")
    special = TokenizerConfig(
        source_model="source.spm",
        target_model="target.spm",
        start=saved["decoder_start_token_id"],
        end=saved["eos_token_id"],
        source_end=ids["</s>"],
        banned=[saved["pad_token_id"]],
        source_ids="vocab.json",
        target_ids=target_ids,
    )
    tokenizer = Tokenizer(special, {name: checkpoint.bytes(name) for name in sorted(names)})

    named = re.search(r"opus-mt-(?:tc-\w+-)?(\w+)-(\w+)/?$", checkpoint.name)
    source, target = named.groups() if named else UNNAMED
    source, target = options.get("source_lang") or source, options.get("target_lang") or target
    limit = source_limit(saved["max_position_embeddings"])
    return Description(config, tokenizer, Task(source, _targets(ids, source, target), limit))


def _targets(ids: dict[str, int], source: str, target: str) -> dict[str, list[int]]:
    """Return each target language with the id of its >>tag<<, the default first.

    A model with one target can have tags too, which strayed into its training text. A real tag is
    on many lines, and so is not among the rarest pieces.
    """
    found = sorted((i, piece[2:-2]) for piece, i in ids.items() if re.fullmatch(">>.+<<", piece))
    if is_language(target):
        if all(token > RAREST * len(ids) for token, _ in found):
            return {target: []}
        if base_language(source) != base_language(target):
            found = [(i, tag) for i, tag in found if base_language(tag) != base_language(source)]
    tags = {tag: [token] for token, tag in found}
    default = match_language(ordinary_code(target), tags)
    return ({default: tags[default]} if default else {}) | tags or {target: []}


def obstacles(config: ModelConfig) -> list[str]:
    """Return what Marian cannot express of this model, each with the setting that avoids it."""
    d_head = config.d_model / config.heads
    found = {
        "Marian is post-norm (--set norm_first=false)": config.norm_first,
        "it has LayerNorm (--set norm=layer)": config.norm != "layer",
        "its norm's epsilon is fixed (--set norm_epsilon=1e-5)": config.norm_epsilon != 1e-5,
        "it adds sinusoids (--set positions=sinusoidal)": config.positions
        in ("relative", "fairseq"),
        "its feed-forward network has no gate (--set gated=false)": config.gated,
        "its heads divide d_model (--set d_k=0 --set d_v=0)": not d_head.is_integer()
        or max(config.d_k, config.d_v) > d_head,
    }
    return [reason for reason, holds in found.items() if holds]


def files(description: Description, file: WeightFile) -> dict[str, bytes]:
    config, tokenizer, task = description.config, description.tokenizer, description.task
    reasons = obstacles(config)
    require(
        not reasons,
        f"This model does not fit Marian: {'; '.join(reasons)}. Train with those settings, or "
        "export to ctranslate2.",
    )
    special = tokenizer.config
    source_ids = {p: i for i, p in enumerate(tokenizer.source.pieces(config.source_vocab_size))}
    target_ids = {p: i for i, p in enumerate(tokenizer.target.pieces(config.vocab_size))}
    separate = source_ids != target_ids
    tokens = {
        "pad_token_id": special.banned[0],
        "eos_token_id": special.end,
        "decoder_start_token_id": special.start,
        "forced_eos_token_id": None,
    }
    shape = {
        "model_type": "marian",
        "architectures": ["MarianMTModel"],
        "vocab_size": config.source_vocab_size,
        "decoder_vocab_size": config.vocab_size,
        "d_model": config.d_model,
        "encoder_layers": config.encoder_layers,
        "decoder_layers": config.decoder_layers,
        **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim"], config.d_ff),
        **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], config.heads),
        "activation_function": config.activation.replace("gelu_tanh", "gelu_new"),
        "dropout": config.dropout,
        "scale_embedding": config.scale_embeddings,
        "share_encoder_decoder_embeddings": config.tie_source,
        "tie_word_embeddings": config.tie_output,
        "max_position_embeddings": MAX_LENGTH,
    }
    search = {"num_beams": 4, "max_length": 512, "suppress_tokens": special.banned}
    languages = {"source_lang": task.source, "target_lang": task.target}
    documents = {
        "config.json": shape | tokens,
        "generation_config.json": tokens | search,
        "tokenizer_config.json": languages
        | {"tokenizer_class": "MarianTokenizer", "separate_vocabs": separate},
        "vocab.json": source_ids,
    } | ({"target_vocab.json": target_ids} if separate else {})
    weights = safetensors.numpy.save(_tensors(config, file), {"format": "pt"})
    return {"model.safetensors": weights} | {
        name: json.dumps(document, indent=1).encode() for name, document in documents.items()
    }


def _tensors(config: ModelConfig, file: WeightFile) -> dict[str, Floats]:
    weights = plain_weights(config, file, config.d_model // config.heads)
    if config.positions == "sinusoidal":
        # Reordering the model's features everywhere puts the sines first and changes no output.
        order = np.r_[0 : config.d_model : 2, 1 : config.d_model : 2]
        for name, weight in weights.items():
            if re.search(r"\.(norm|w_o|w_2)\.", name):  # these write features
                weights[name] = weight[order]
            elif name.endswith(".weight"):  # and these read them
                weights[name] = weight[:, order]
    tables = {SHARED: "target_embedding"} if config.tie_source else {}
    if not (config.tie_source and config.tie_output):
        tables |= {SOURCE: "source_embedding", TARGET: "target_embedding"}
    if not config.tie_output:
        tables[OUTPUT] = "output"
    tensors = {theirs: weights[ours] for ours, theirs in bart.layer_names(config)}
    tensors |= {theirs: weights[f"{ours}.weight"] for theirs, ours in tables.items()}
    tensors["final_logits_bias"] = weights["output.bias"][None]
    return {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
