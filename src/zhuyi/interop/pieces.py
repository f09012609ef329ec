"""A SentencePiece model from tokenizer.json, which is all that Transformers 5 saves of most."""

import base64
import struct
from typing import Any

from zhuyi.errors import require

NORMAL, UNKNOWN, CONTROL = 1, 2, 3  # kinds of piece in sentencepiece_model.proto
TYPES = {"Unigram": 1, "BPE": 2}  # and of model


def sentencepiece_model(saved: dict[str, Any]) -> bytes:
    model = saved["model"]
    require(model["type"] in TYPES, f"A {model['type']} tokenizer is not SentencePiece's.")
    scored, unknown = model["vocab"], model.get("unk_id")
    if model["type"] == "BPE":  # the earlier a piece, the sooner it is merged
        scored = [(piece, -i) for i, piece in enumerate(sorted(scored, key=scored.get))]
        unknown = model["vocab"][model["unk_token"]]
    kinds = {token["id"]: CONTROL for token in saved["added_tokens"] if token["special"]}
    kinds[unknown] = UNKNOWN
    ordinary = [token for token in saved["added_tokens"] if not token["special"]]
    added = [token["content"] for token in ordinary if token["id"] >= len(model["vocab"])]
    require(not added, f"Tokens were added to the tokenizer, and cannot be imported: {added[:3]}.")
    pieces = bytearray()
    for i, (piece, score) in enumerate(scored):
        # ModelProto.pieces: the text, then a float score (field 2) and the kind (field 3).
        numbers = struct.pack("<BfBB", 0x15, score, 0x18, kinds.get(i, NORMAL))
        pieces += _field(1, _field(1, piece.encode()) + numbers)
    normalizer = saved.get("normalizer") or {}
    steps = normalizer.get("normalizers", [normalizer])
    tables = [step.get("precompiled_charsmap") for step in steps]
    table = base64.b64decode(next(filter(None, tables), ""))
    kind = _field(2, bytes([0x18, TYPES[model["type"]]]))  # ModelProto.trainer_spec.model_type
    charsmap = _field(3, _field(2, table))  # ModelProto.normalizer_spec.precompiled_charsmap
    return bytes(pieces) + kind + charsmap


def _field(number: int, content: bytes) -> bytes:
    """Protocol Buffers' length-delimited field."""
    head, length = bytearray([number << 3 | 2]), len(content)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + content
