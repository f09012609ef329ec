"""Writing a model for CTranslate2, through that package's own specification."""

from pathlib import Path
from typing import Any

import numpy as np

from zhuyi.config import ModelConfig
from zhuyi.errors import import_extra
from zhuyi.interop.plain import plain_weights
from zhuyi.model.positions import position_table
from zhuyi.store.description import MAX_LENGTH, Description
from zhuyi.store.weights import Floats, WeightFile

BANNED = -1e4  # as an output bias; it still fits in float16
ACTIVATIONS = {"relu": "RELU", "swish": "SWISH", "gelu": "GELU", "gelu_tanh": "GELUTanh"}


def write(
    description: Description, file: WeightFile, folder: Path, quantization: str | None = None
) -> None:
    specs = import_extra("ctranslate2", "ctranslate2").specs
    config, tokenizer, task = description.config, description.tokenizer, description.task
    d_head = max(config.d_k, config.d_v)
    shape = {
        "num_heads": config.heads,
        "head_dim": d_head,
        "pre_norm": config.norm_first,
        "activation": specs.Activation[ACTIVATIONS[config.activation]],
        "ffn_glu": config.gated,
        "relative_attention_bias": config.positions == "relative",
        "rms_norm": config.norm == "rms",
    }
    spec = specs.TransformerSpec(
        specs.TransformerEncoderSpec(config.encoder_layers, **shape),
        specs.TransformerDecoderSpec(config.decoder_layers, **shape),
    )
    weights = plain_weights(config, file, d_head)
    # The score of a target prefix counts there, so the tags that open an output are left alone.
    tags = {token for code in task.targets for token in task.opening(code)}
    weights["output.bias"][sorted(set(tokenizer.config.banned) - tags)] = BANNED
    filler = _Filler(config, weights)
    filler.stack(spec.encoder, "encoder")
    filler.stack(spec.decoder, "decoder")
    spec.encoder.embeddings[0].weight = weights["source_embedding.weight"]
    spec.decoder.embeddings.weight = weights["target_embedding.weight"]
    filler.linear(spec.decoder.projection, "output")

    spec.register_source_vocabulary(tokenizer.source.pieces(config.source_vocab_size))
    spec.register_target_vocabulary(tokenizer.target.pieces(config.vocab_size))
    spec.config.unk_token = tokenizer.target.piece(tokenizer.target.unknown)
    spec.config.eos_token = tokenizer.target.piece(tokenizer.config.end)
    spec.config.decoder_start_token = tokenizer.target.piece(tokenizer.config.start)
    spec.config.bos_token = spec.config.decoder_start_token
    spec.config.add_source_eos = True
    spec.config.layer_norm_epsilon = config.norm_epsilon
    spec.validate()
    spec.optimize(quantization)
    spec.save(str(folder))


class _Filler:
    def __init__(self, config: ModelConfig, weights: dict[str, Floats]) -> None:
        self.config, self.weights = config, weights

    def stack(self, spec: Any, name: str) -> None:
        config = self.config
        spec.scale_embeddings = config.scale_embeddings
        if config.positions != "relative":  # CTranslate2's own sinusoids are not the paper's
            spec.position_encodings.encodings = position_table(config, MAX_LENGTH).numpy()
        if config.norm_first:
            self.norm(spec.layer_norm, f"{name}.norm")
        for i, layer in enumerate(spec.layer):
            prefix = f"{name}.layers.{i}"
            self.attention(layer.self_attention, f"{prefix}.self_attention", "qkv", "o")
            if name == "decoder":
                self.attention(layer.attention, f"{prefix}.cross_attention", "q", "kv", "o")
            self.linear(layer.ffn.linear_0, f"{prefix}.feed_forward.w_1")
            if config.gated:
                self.linear(layer.ffn.linear_0_noact, f"{prefix}.feed_forward.w_3")
            self.linear(layer.ffn.linear_1, f"{prefix}.feed_forward.w_2")
            self.norm(layer.ffn.layer_norm, f"{prefix}.feed_forward_block.norm")
            if config.positions == "relative":
                attention = layer.self_attention
                attention.relative_attention_bias = self.weights[f"{name}.position_bias.weight"]
                attention.relative_attention_max_distance = np.int32(config.relative_max_distance)

    def attention(self, spec: Any, name: str, *groups: str) -> None:
        for linear, letters in zip(spec.linear, groups, strict=True):
            self.linear(linear, *(f"{name}.w_{letter}" for letter in letters))
        self.norm(spec.layer_norm, f"{name}_block.norm")

    def linear(self, spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([self.weights[f"{name}.weight"] for name in names])
        bias = np.concatenate([self.weights[f"{name}.bias"] for name in names])
        if bias.any():
            spec.bias = bias

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma = self.weights[f"{name}.weight"]
        if self.config.norm == "layer":
            spec.beta = self.weights[f"{name}.bias"]
