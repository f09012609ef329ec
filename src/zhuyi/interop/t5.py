"""T5 (Raffel et al., 2020) as Transformers stores it, with T5 1.1, Flan-T5, mT5 and MADLAD-400."""

import math
import re
from collections.abc import Iterator
from typing import Any

from zhuyi.config import ModelConfig
from zhuyi.interop.checkpoint import Checkpoint
from zhuyi.interop.pieces import sentencepiece_model
from zhuyi.interop.plain import activation_named, plain_weights, source_limit
from zhuyi.interop.tensors import Stored
from zhuyi.store.description import SEVERAL, UNNAMED, Description, Task
from zhuyi.store.weights import Floats, WeightFile
from zhuyi.subwords.tokenizer import Tokenizer, TokenizerConfig, Vocabulary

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
MT5_DEFAULTS: dict[str, Any] = {"feed_forward_proj": "gated-gelu", "scale_decoder_outputs": False}


def tensor_names(config: ModelConfig) -> Iterator[tuple[str, str]]:
    """Yield our name and T5's for each matrix and gain of the stacks, less `.weight`."""
    attention = {f"w_{letter}": letter for letter in "qkvo"}
    first = ("self_attention", "SelfAttention", attention)
    middle = ("cross_attention", "EncDecAttention", attention)
    inputs = {"w_1": "wi_0", "w_3": "wi_1"} if config.gated else {"w_1": "wi"}
    last = ("feed_forward", "DenseReluDense", inputs | {"w_2": "wo"})
    for stack, depth, sublayers in (
        ("encoder", config.encoder_layers, [first, last]),
        ("decoder", config.decoder_layers, [first, middle, last]),
    ):
        yield f"{stack}.norm", f"{stack}.final_layer_norm"
        first_attention = f"{stack}.block.0.layer.0.SelfAttention"
        yield f"{stack}.position_bias", f"{first_attention}.relative_attention_bias"
        for i in range(depth):
            for j, (sublayer, module, matrices) in enumerate(sublayers):
                ours, theirs = f"{stack}.layers.{i}.{sublayer}", f"{stack}.block.{i}.layer.{j}"
                yield f"{ours}_block.norm", f"{theirs}.layer_norm"
                for matrix, name in matrices.items():
                    yield f"{ours}.{matrix}", f"{theirs}.{module}.{name}"


def read(checkpoint: Checkpoint) -> tuple[Description, dict[str, Stored]]:
    multilingual = checkpoint.config["model_type"] == "mt5"
    saved = DEFAULTS | (MT5_DEFAULTS if multilingual else {}) | checkpoint.config
    feed_forward = saved["feed_forward_proj"]
    if feed_forward == "gated-gelu":  # this one name has always meant the approximation
        feed_forward = "gated-gelu_new"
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
        activation=activation_named(feed_forward.removeprefix("gated-")),
        gated=feed_forward.startswith("gated-"),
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
        weights[f"{ours}.weight"] = checkpoint.take(f"{theirs}.weight")._replace(factor=factor)
    copies = ["shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"]
    outputs = ["lm_head.weight"] if config.tie_output else []
    embedding = checkpoint.take(*copies, *outputs)
    # T5 divides the output by √d_model where the paper multiplies the input: one table gives both.
    weights["target_embedding.weight"] = embedding._replace(factor=1 / config.embedding_scale)
    if not config.tie_output:
        weights["output.weight"] = checkpoint.take("lm_head.weight")
    # T5 never reads these.
    checkpoint.ignore("decoder.*.EncDecAttention.relative_attention_bias.weight")
    return description, weights


def _describe(checkpoint: Checkpoint, config: ModelConfig) -> Description:
    saved, file = DEFAULTS | checkpoint.config, "spiece.model"
    pad, end = saved["pad_token_id"], saved["eos_token_id"]
    start = pad if saved.get("decoder_start_token_id") is None else saved["decoder_start_token_id"]
    special = TokenizerConfig(file, file, start, end, end, banned=[pad])
    if checkpoint.find(file) or not checkpoint.find("tokenizer.json"):
        model = checkpoint.bytes(file)
    else:
        model = sentencepiece_model(checkpoint.json("tokenizer.json"))
    tokenizer = Tokenizer(special, {file: model})
    return Description(config, tokenizer, _task(saved, tokenizer.source))


def _task(saved: dict[str, Any], vocabulary: Vocabulary) -> Task:
    limit = source_limit(saved["n_positions"])
    tasks = [
        (found[1], found[2], vocabulary.encode(task.get("prefix", "").strip()))
        for name, task in (saved.get("task_specific_params") or {}).items()
        if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
    ]
    if tasks:
        source = tasks[0][0]
        tasks.sort(key=lambda task: task[1] != "de")
        return Task(source, {to: ids for language, to, ids in tasks if language == source}, limit)

    # MADLAD-400 has a piece such as <2de> for each target, and reads them all without being told.
    pieces = map(vocabulary.piece, range(len(vocabulary)))
    codes = [piece[2:-1] for piece in pieces if re.fullmatch(r"<2[a-z]{2,3}([-_]\w+)*>", piece)]
    if not codes:
        return Task(UNNAMED[0], {UNNAMED[1]: []}, limit)
    codes.sort(key=lambda code: (code != "en", len(code), code))
    targets = {code: vocabulary.encode(f"<2{code}>") for code in codes}
    return Task(SEVERAL, targets, limit, sources={code: [] for code in codes})


def obstacles(config: ModelConfig) -> dict[str, bool]:
    """Return each limit of T5's layers, and whether the model is past it."""
    return {
        "it is pre-norm (--set norm_first=true)": not config.norm_first,
        "it has RMSNorm (--set norm=rms)": config.norm != "rms",
        "its layers have no biases (--set bias=false)": config.bias,
    }


def exported(config: ModelConfig, file: WeightFile) -> tuple[dict[str, Any], dict[str, Floats]]:
    """Return a model's settings and tensors under T5's names. This undoes `read`'s factors."""
    d_head, activation = max(config.d_k, config.d_v), config.activation.replace("_tanh", "_new")
    tied = config.tie_output and config.scale_embeddings  # T5 has one switch for both
    settings = {
        "vocab_size": config.vocab_size,
        "num_layers": config.encoder_layers,
        "num_decoder_layers": config.decoder_layers,
        "decoder_layers": config.decoder_layers,  # `generate` sizes its cache by this name
        "d_model": config.d_model,
        "d_ff": config.d_ff,
        "num_heads": config.heads,
        "d_kv": d_head,
        "dropout_rate": config.dropout,
        "feed_forward_proj": f"gated-{activation}" if config.gated else activation,
        "dense_act_fn": activation,  # or "gated-gelu" would mean the approximation
        "layer_norm_epsilon": config.norm_epsilon,
        "relative_attention_num_buckets": config.relative_buckets,
        "relative_attention_max_distance": config.relative_max_distance,
        "tie_word_embeddings": tied,
    }
    weights = plain_weights(config, file, d_head)
    tensors = {"shared.weight": weights["target_embedding.weight"] * config.embedding_scale}
    for ours, theirs in tensor_names(config):
        factor = d_head**-0.5 if ours.endswith("w_q") else 1
        tensors[f"{theirs}.weight"] = weights[f"{ours}.weight"] * factor
    return settings, tensors | ({} if tied else {"lm_head.weight": weights["output.weight"]})
