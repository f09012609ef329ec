"""Marian (OPUS-MT) as Transformers stores it."""

import math
import re
from typing import Any

import numpy as np

from zhuyi.config import ModelConfig
from zhuyi.interop import bart
from zhuyi.interop.bart import OUTPUT, SHARED, SINUSOIDS, SOURCE, TARGET
from zhuyi.interop.checkpoint import Checkpoint
from zhuyi.interop.plain import source_limit
from zhuyi.interop.tensors import Stored
from zhuyi.languages import base_language, is_language, match_language, ordinary_code
from zhuyi.store.description import UNNAMED, Description, Task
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
