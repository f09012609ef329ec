"""Marian (OPUS-MT) as Transformers stores it, in both directions."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import safetensors.numpy

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.interop.checkpoint import Checkpoint
from zhuyi.interop.plain import plain_weights, source_limit
from zhuyi.store.description import MAX_LENGTH, Description, Task
from zhuyi.store.weights import Floats, WeightFile
from zhuyi.text.languages import match_language
from zhuyi.text.tokenizer import Tokenizer, TokenizerConfig

# What Transformers assumes for a key that config.json leaves out.
DEFAULTS: dict[str, Any] = {
    "activation_function": "gelu",
    "scale_embedding": False,
    "share_encoder_decoder_embeddings": True,
    "tie_word_embeddings": True,
    "dropout": 0.1,
    "max_position_embeddings": 1024,
}
SHARED, OUTPUT = "model.shared.weight", "lm_head.weight"
SOURCE, TARGET = (f"model.{stack}.embed_tokens.weight" for stack in ("encoder", "decoder"))


def layer_names(config: ModelConfig) -> Iterator[tuple[str, str]]:
    """Our name and Marian's for each tensor of the layers."""

    def attention(ours: str, theirs: str) -> dict[str, str]:
        names = {f"{ours}.w_{letter}": f"{theirs}.{letter}_proj" for letter in "qkv"}
        names[f"{ours}.w_o"] = f"{theirs}.out_proj"
        return names | {f"{ours}_block.norm": f"{theirs}_layer_norm"}

    encoder = attention("self_attention", "self_attn") | {
        "feed_forward.w_1": "fc1",
        "feed_forward.w_2": "fc2",
        "feed_forward_block.norm": "final_layer_norm",
    }
    decoder = encoder | attention("cross_attention", "encoder_attn")
    for stack, depth, names in (
        ("encoder", config.encoder_layers, encoder),
        ("decoder", config.decoder_layers, decoder),
    ):
        for layer in (f"{stack}.layers.{i}" for i in range(depth)):
            for ours, theirs in names.items():
                for kind in "weight", "bias":
                    yield f"{layer}.{ours}.{kind}", f"model.{layer}.{theirs}.{kind}"


def read(checkpoint: Checkpoint) -> tuple[Description, dict[str, Floats]]:
    saved = DEFAULTS | checkpoint.config
    for size in "ffn_dim", "attention_heads":
        same = saved[f"encoder_{size}"] == saved[f"decoder_{size}"]
        require(same, f"encoder_{size} and decoder_{size} differ, and Zhuyi has one for both.")
    shared, tied = saved["share_encoder_decoder_embeddings"], saved["tie_word_embeddings"]
    # With tying off, Transformers 5 stores and trains the stacks' embeddings apart.
    one_table = shared and (tied or SOURCE not in checkpoint.tensors)
    config = ModelConfig(
        vocab_size=(not shared and saved.get("decoder_vocab_size")) or saved["vocab_size"],
        source_vocab_size=saved["vocab_size"],
        encoder_layers=saved["encoder_layers"],
        decoder_layers=saved["decoder_layers"],
        d_model=saved["d_model"],
        d_ff=saved["encoder_ffn_dim"],
        heads=saved["encoder_attention_heads"],
        dropout=saved["dropout"],
        tie_source=one_table,
        tie_output=tied,
        activation=saved["activation_function"].replace("silu", "swish"),
        positions="sines_first",
        scale_embeddings=saved["scale_embedding"],
        output_bias=True,
    )
    weights = {ours: checkpoint.take(theirs) for ours, theirs in layer_names(config)}
    copies = [SHARED, TARGET, SOURCE] if one_table else [TARGET]
    outputs = [OUTPUT] if tied else []
    weights["target_embedding.weight"] = checkpoint.take(*copies, *outputs)
    if not one_table:
        weights["source_embedding.weight"] = checkpoint.take(SOURCE, SHARED)
    if not tied:
        weights["output.weight"] = checkpoint.take(OUTPUT)
    weights["output.bias"] = np.zeros(config.vocab_size, np.float32)
    if "final_logits_bias" in checkpoint.tensors:
        weights["output.bias"] = checkpoint.take("final_logits_bias").ravel()
    checkpoint.ignore("model.*.embed_positions.weight")  # the sinusoids, where they are stored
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
    source = options.get("source_lang") or (named[1] if named else "src")
    target = options.get("target_lang") or (named[2] if named else "tgt")
    tags = {piece[2:-2]: [token] for piece, token in ids.items() if re.fullmatch(">>.+<<", piece)}
    if default := match_language(target, tags):
        tags = {default: tags[default]} | tags
    limit = source_limit(saved["max_position_embeddings"])
    return Description(config, tokenizer, Task(source, tags or {target: []}, limit))


def obstacles(config: ModelConfig) -> list[str]:
    """What Marian cannot express, each with the setting that would avoid it."""
    d_head = config.d_model / config.heads
    found = {
        "Marian is post-norm (--set norm_first=false)": config.norm_first,
        "it has LayerNorm (--set norm=layer)": config.norm != "layer",
        "its norm's epsilon is fixed (--set norm_epsilon=1e-5)": config.norm_epsilon != 1e-5,
        "it adds sinusoids (--set positions=sinusoidal)": config.positions == "relative",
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
    tables = [
        {piece: token for token, piece in enumerate(side.pieces(size))}
        for side, size in (
            (tokenizer.source, config.source_vocab_size),
            (tokenizer.target, config.vocab_size),
        )
    ]
    separate = tables[0] != tables[1]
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
        "activation_function": config.activation,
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
        "vocab.json": tables[0],
    } | ({"target_vocab.json": tables[1]} if separate else {})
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
    tensors = {theirs: weights[ours] for ours, theirs in layer_names(config)}
    tensors |= {theirs: weights[f"{ours}.weight"] for theirs, ours in tables.items()}
    tensors["final_logits_bias"] = weights["output.bias"][None]
    return {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
