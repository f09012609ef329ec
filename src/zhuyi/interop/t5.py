"""The original T5 (Raffel et al., 2020) as Transformers stores it."""

import math
import re
from collections.abc import Iterator
from typing import Any

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.interop.checkpoint import Checkpoint
from zhuyi.interop.plain import source_limit
from zhuyi.interop.unigram import sentencepiece_model
from zhuyi.store.description import Description, Task
from zhuyi.store.weights import Floats
from zhuyi.text.tokenizer import Tokenizer, TokenizerConfig

# What Transformers assumes for a key that config.json leaves out.
DEFAULTS: dict[str, Any] = {
    "feed_forward_proj": "relu",
    "relative_attention_num_buckets": 32,
    "relative_attention_max_distance": 128,
    "layer_norm_epsilon": 1e-6,
    "dropout_rate": 0.1,
    "tie_word_embeddings": True,
    "n_positions": 512,
    "pad_token_id": 0,
    "eos_token_id": 1,
}


def tensor_names(config: ModelConfig) -> Iterator[tuple[str, str]]:
    """Our name and T5's for each matrix and gain of the stacks, less `.weight`."""
    attention = {f"w_{letter}": letter for letter in "qkvo"}
    first = ("self_attention", "SelfAttention", attention)
    middle = ("cross_attention", "EncDecAttention", attention)
    last = ("feed_forward", "DenseReluDense", {"w_1": "wi", "w_2": "wo"})
    for stack, depth, sublayers in (
        ("encoder", config.encoder_layers, [first, last]),
        ("decoder", config.decoder_layers, [first, middle, last]),
    ):
        yield f"{stack}.norm", f"{stack}.final_layer_norm"
        yield (
            f"{stack}.position_bias",
            f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias",
        )
        for i in range(depth):
            for j, (sublayer, module, matrices) in enumerate(sublayers):
                ours, theirs = f"{stack}.layers.{i}.{sublayer}", f"{stack}.block.{i}.layer.{j}"
                yield f"{ours}_block.norm", f"{theirs}.layer_norm"
                for matrix, name in matrices.items():
                    yield f"{ours}.{matrix}", f"{theirs}.{module}.{name}"


def read(checkpoint: Checkpoint) -> tuple[Description, dict[str, Floats]]:
    saved = DEFAULTS | checkpoint.config
    require(
        saved["feed_forward_proj"] == "relu",
        f"{checkpoint.name} has a {saved['feed_forward_proj']} feed-forward layer, as T5 1.1 and "
        "Flan-T5 do. Zhuyi imports the original T5, with ReLU, such as google-t5/t5-small.",
    )
    scaled = saved.get("scale_decoder_outputs", saved["tie_word_embeddings"])
    config = ModelConfig(
        vocab_size=saved["vocab_size"],
        encoder_layers=saved["num_layers"],
        decoder_layers=saved.get("num_decoder_layers") or saved["num_layers"],
        d_model=saved["d_model"],
        d_ff=saved["d_ff"],
        heads=saved["num_heads"],
        d_k=saved["d_kv"],
        d_v=saved["d_kv"],
        dropout=saved["dropout_rate"],
        norm_first=True,
        tie_output=scaled or "lm_head.weight" not in checkpoint.tensors,
        norm="rms",
        norm_epsilon=saved["layer_norm_epsilon"],
        positions="relative",
        relative_buckets=saved["relative_attention_num_buckets"],
        relative_max_distance=saved["relative_attention_max_distance"],
        scale_embeddings=scaled,
        bias=False,
    )
    description = _describe(checkpoint, config)
    weights = {}
    for ours, theirs in tensor_names(config):
        # T5 does not divide its scores by √d_k, so its queries take that factor.
        factor = math.sqrt(config.d_k) if ours.endswith("w_q") else 1
        weights[f"{ours}.weight"] = checkpoint.take(f"{theirs}.weight") * factor
    copies = ["shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"]
    outputs = ["lm_head.weight"] if config.tie_output else []
    embedding = checkpoint.take(*copies, *outputs)
    # T5 divides the output by √d_model where the paper multiplies the input: one table gives both.
    weights["target_embedding.weight"] = embedding / config.embedding_scale
    if not config.tie_output:
        weights["output.weight"] = checkpoint.take("lm_head.weight")
    checkpoint.ignore(
        "decoder.*.EncDecAttention.relative_attention_bias.weight"
    )  # T5 never reads it
    return description, weights


def _describe(checkpoint: Checkpoint, config: ModelConfig) -> Description:
    saved, file = DEFAULTS | checkpoint.config, "spiece.model"
    pad, end = saved["pad_token_id"], saved["eos_token_id"]
    start = saved.get("decoder_start_token_id") or pad
    special = TokenizerConfig(file, file, start, end, end, banned=[pad])
    if checkpoint.find(file) or not checkpoint.find("tokenizer.json"):
        tokenizer = Tokenizer(special, {file: checkpoint.bytes(file)})
    else:
        tokenizer = Tokenizer(
            special, {file: sentencepiece_model(checkpoint.json("tokenizer.json"))}
        )

    tasks = [
        (found[1], found[2], tokenizer.source.encode(task.get("prefix", "").strip()))
        for name, task in (saved.get("task_specific_params") or {}).items()
        if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
    ] or [("src", "tgt", [])]
    source = tasks[0][0]
    tasks.sort(key=lambda task: task[1] != "de")
    targets = {target: prefix for language, target, prefix in tasks if language == source}
    return Description(config, tokenizer, Task(source, targets, source_limit(saved["n_positions"])))
