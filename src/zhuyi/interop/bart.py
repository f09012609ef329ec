"""The names that Transformers gives both Marian and M2M100, which it modelled on BART."""

from collections.abc import Iterator
from typing import Any

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.interop.plain import activation_named

SHARED, OUTPUT = "model.shared.weight", "lm_head.weight"
SOURCE, TARGET = (f"model.{stack}.embed_tokens.weight" for stack in ("encoder", "decoder"))
SINUSOIDS = "model.*.embed_positions.weight*"  # which some checkpoints store
# What Transformers assumes of both families for a key that config.json leaves out.
DEFAULTS = {"tie_word_embeddings": True, "dropout": 0.1, "max_position_embeddings": 1024}


def layer_settings(saved: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of ModelConfig that both families have in their config.json."""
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
    """Yield our name and Transformers' for each tensor of the layers."""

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
