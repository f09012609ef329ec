"""What Marian, Pegasus and M2M100 have in common in Transformers, which modelled them on BART."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.interop.plain import activation_named, plain_weights
from zhuyi.store.description import MAX_LENGTH
from zhuyi.store.weights import Floats, WeightFile

SHARED, OUTPUT = "model.shared.weight", "lm_head.weight"
SOURCE, TARGET = (f"model.{stack}.embed_tokens.weight" for stack in ("encoder", "decoder"))
SINUSOIDS = "model.*.embed_positions.weight*"  # which some checkpoints store
# What Transformers assumes of these families for a key that config.json leaves out.
DEFAULTS = {"tie_word_embeddings": True, "dropout": 0.1, "max_position_embeddings": 1024}


def layer_settings(saved: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of ModelConfig that these families have in their config.json."""
    for size in "ffn_dim", "attention_heads":
        same = saved[f"encoder_{size}"] == saved[f"decoder_{size}"]
        require(same, f"encoder_{size} and decoder_{size} differ, and Zhuyi has one for both.")
    return {
        **{key: saved[key] for key in ("encoder_layers", "decoder_layers", "d_model", "dropout")},
        "d_ff": saved["encoder_ffn_dim"],
        "heads": saved["encoder_attention_heads"],
        "activation": activation_named(saved["activation_function"]),
        "scale_embeddings": saved["scale_embedding"],
    }


def layer_names(config: ModelConfig) -> Iterator[tuple[str, str]]:
    """Yield our name and Transformers' for each tensor of the stacks."""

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
        for kind in ("weight", "bias") if config.norm_first else ():
            yield f"{stack}.norm.{kind}", f"model.{stack}.layer_norm.{kind}"


def obstacles(config: ModelConfig) -> dict[str, bool]:
    """Return each limit that these families share, and whether the model is past it."""
    d_head = config.d_model / config.heads
    return {
        "it has LayerNorm (--set norm=layer)": config.norm != "layer",
        "its norm's epsilon is fixed (--set norm_epsilon=1e-5)": config.norm_epsilon != 1e-5,
        "its feed-forward network has no gate (--set gated=false)": config.gated,
        "its heads divide d_model (--set d_k=0 --set d_v=0)": not d_head.is_integer()
        or max(config.d_k, config.d_v) > d_head,
    }


def exported(
    config: ModelConfig, file: WeightFile, family: str
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """Return a model's settings and tensors under the family's names."""
    settings = {
        "vocab_size": config.source_vocab_size,
        "d_model": config.d_model,
        "encoder_layers": config.encoder_layers,
        "decoder_layers": config.decoder_layers,
        **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim"], config.d_ff),
        **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], config.heads),
        "activation_function": config.activation.replace("gelu_tanh", "gelu_new"),
        "dropout": config.dropout,
        "scale_embedding": config.scale_embeddings,
        "tie_word_embeddings": config.tie_output,
        "max_position_embeddings": MAX_LENGTH,
    }
    if family == "Marian":
        settings["decoder_vocab_size"] = config.vocab_size
        settings["share_encoder_decoder_embeddings"] = config.tie_source

    weights = plain_weights(config, file, config.d_model // config.heads)
    if config.positions == "sinusoidal":
        _put_sines_first(weights, config.d_model)
    tables = {SHARED: "target_embedding"} if config.tie_source else {}
    if not (config.tie_source and config.tie_output):
        tables |= {SOURCE: "source_embedding", TARGET: "target_embedding"}
    if not config.tie_output:
        tables[OUTPUT] = "output"
    tensors = {theirs: weights[ours] for ours, theirs in layer_names(config)}
    tensors |= {theirs: weights[f"{ours}.weight"] for theirs, ours in tables.items()}
    if family != "M2M100":
        tensors["final_logits_bias"] = weights["output.bias"][None]
    return settings, tensors


def _put_sines_first(weights: dict[str, Floats], d_model: int) -> None:
    """Reorder the model's features everywhere, which changes no output."""
    order = np.r_[0:d_model:2, 1:d_model:2]
    for name, weight in weights.items():
        if re.search(r"\.(norm|w_o|w_2)\.", name):  # these write features
            weights[name] = weight[order]
        elif name.endswith(".weight"):  # and these read them
            weights[name] = weight[:, order]
