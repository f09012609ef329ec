"""M2M100 (Fan et al., 2020) and NLLB-200, which has its architecture, as Transformers stores them.

A tag for the source's language opens the source, and one for the target's opens the output.
"""

import json
import re
from typing import Any

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.interop import bart
from zhuyi.interop.checkpoint import Checkpoint
from zhuyi.interop.pieces import sentencepiece_model
from zhuyi.interop.plain import source_limit
from zhuyi.interop.tensors import Stored
from zhuyi.languages import match_language
from zhuyi.store.description import SEVERAL, Description, Task
from zhuyi.subwords.tokenizer import Tokenizer, TokenizerConfig

# What Transformers assumes for a key that config.json leaves out.
DEFAULTS: dict[str, Any] = bart.DEFAULTS | {
    "activation_function": "relu",
    "scale_embedding": True,
    "pad_token_id": 1,
    "eos_token_id": 2,
    "decoder_start_token_id": 2,
}
PIECES, IDS = "sentencepiece.bpe.model", "vocab.json"
# M2M100's files do not number its tags. They follow vocab.json's pieces, in these orders.
TAG_ORDERS = {
    "m2m100": (
        "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl "
        "gu ha he hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml "
        "mn mr ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th "
        "tl tn tr uk ur uz vi wo xh yi yo zh zu"
    ),
    "wmt21": "en ha is ja cs ru zh de",
}


# SentencePiece's model, the id of each piece, and the piece for each language's code.
_Pieces = tuple[bytes, dict[str, int], dict[str, str]]


def read(checkpoint: Checkpoint) -> tuple[Description, dict[str, Stored]]:
    saved = DEFAULTS | checkpoint.config
    require(saved["tie_word_embeddings"], f"{checkpoint.name} is an M2M100 with untied embeddings.")
    require(saved["pad_token_id"] == 1, "M2M100's positions need a pad_token_id of 1.")
    config = ModelConfig(
        saved["vocab_size"], norm_first=True, positions="fairseq", **bart.layer_settings(saved)
    )
    description = _describe(checkpoint, config)
    weights = {ours: checkpoint.take(theirs) for ours, theirs in bart.layer_names(config)}
    copies = bart.SHARED, bart.SOURCE, bart.TARGET, bart.OUTPUT
    weights["target_embedding.weight"] = checkpoint.take(*copies)
    checkpoint.ignore(bart.SINUSOIDS)
    return description, weights


def _describe(checkpoint: Checkpoint, config: ModelConfig) -> Description:
    saved = DEFAULTS | checkpoint.config
    model, ids, tags = _m2m100(checkpoint) if checkpoint.find(IDS) else _nllb(checkpoint)
    require(tags, f"The tokenizer of {checkpoint.name} has no tags for languages.")
    unwritten = [ids[piece] for piece in ("<s>", "<mask>", *tags.values()) if piece in ids]
    start, end = saved["decoder_start_token_id"], saved["eos_token_id"]
    banned = [saved["pad_token_id"], *unwritten]
    special = TokenizerConfig(PIECES, PIECES, start, end, end, banned, IDS, IDS)
    table = json.dumps(ids, ensure_ascii=False).encode()

    languages = {code: [ids[piece]] for code, piece in tags.items()}
    default = match_language("en", languages) or next(iter(languages))
    task = Task(
        SEVERAL,
        {default: languages[default]} | languages,
        source_limit(saved["max_position_embeddings"]),
        sources=languages,
        tagged_output=True,
    )
    return Description(config, Tokenizer(special, {PIECES: model, IDS: table}), task)


def _m2m100(checkpoint: Checkpoint) -> _Pieces:
    ids, options = checkpoint.json(IDS), checkpoint.json("tokenizer_config.json", optional=True)
    codes = TAG_ORDERS[options.get("language_codes", "m2m100")].split()
    tags = {code: f"__{code}__" for code in codes}
    ids |= {piece: token for token, piece in enumerate(tags.values(), len(ids))}
    return checkpoint.bytes(PIECES), ids, tags


def _nllb(checkpoint: Checkpoint) -> _Pieces:
    saved = checkpoint.json("tokenizer.json")
    added = {token["content"]: token["id"] for token in saved["added_tokens"]}
    tags = {piece: piece for piece in added if re.fullmatch("[a-z]{3}_[A-Z][a-z]{3}", piece)}
    model = checkpoint.bytes(PIECES) if checkpoint.find(PIECES) else sentencepiece_model(saved)
    return model, saved["model"]["vocab"] | added, tags
