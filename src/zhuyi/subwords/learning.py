"""Learning one subword vocabulary for both languages (§5.1)."""

import io
from collections.abc import Sequence
from dataclasses import replace

from sentencepiece import SentencePieceTrainer

from zhuyi.errors import require
from zhuyi.subwords.tokenizer import Tokenizer, TokenizerConfig
from zhuyi.text.masking.stand_ins import STAND_INS

FILE = "tokenizer.model"
PAD, UNKNOWN, START, END = range(4)
# Those, a token for each stand-in, and a piece for each byte, so that any text can be spelled.
RESERVED = 4 + len(STAND_INS) + 256
_CONFIG = TokenizerConfig(FILE, FILE, START, END, END, banned=[PAD, UNKNOWN, START])
_CONTROL = bytes([0x18, 3])  # field 3 of a piece is its type


def minimum_size(sentences: Sequence[str]) -> int:
    """Return the smallest vocabulary size that gives each character a piece of its own."""
    alphabet = {" "}
    for sentence in sentences:
        alphabet.update(sentence)
    return RESERVED + len(alphabet)


def learn_tokenizer(sentences: Sequence[str], ceiling: int, threads: int) -> Tokenizer:
    """Learn a byte-pair encoding of normalised sentences, with at most `ceiling` pieces."""
    minimum = minimum_size(sentences)
    require(
        ceiling >= minimum,
        f"vocab_size={ceiling} is too small for this corpus's {minimum - RESERVED:,} characters. "
        f"The minimum is {minimum}.",
    )
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        model_type="bpe",
        vocab_size=ceiling,
        hard_vocab_limit=False,
        character_coverage=1.0,
        byte_fallback=True,
        normalization_rule_name="identity",  # the default turns Chinese punctuation into ASCII
        max_sentence_length=1 << 16,
        pad_id=PAD,
        unk_id=UNKNOWN,
        bos_id=START,
        eos_id=END,
        user_defined_symbols=STAND_INS,
        num_threads=threads,
        minloglevel=2,
    )
    return learned_tokenizer(model.getvalue())


def learned_tokenizer(model: bytes) -> Tokenizer:
    return Tokenizer(_CONFIG, {FILE: model})


def is_learned(tokenizer: Tokenizer) -> bool:
    return replace(tokenizer.config, banned=tokenizer.config.banned[:3]) == _CONFIG


def with_characters(tokenizer: Tokenizer, alphabet: str) -> Tokenizer:
    """Return a learned tokenizer with a new piece for each character that it spells in bytes."""
    known = tokenizer.target
    new = [_piece(c) for c in alphabet if c not in " \0" and known.id_of(c) == UNKNOWN]
    return Tokenizer(tokenizer.config, {FILE: tokenizer.files[FILE] + b"".join(new)})


def with_tags(tokenizer: Tokenizer, tags: Sequence[str]) -> Tokenizer:
    """Return a learned tokenizer with a piece for each tag, which no text is encoded as."""
    size = len(tokenizer.target)
    new = [_piece(tag, _CONTROL) for tag in tags if tokenizer.target.id_of(tag) == UNKNOWN]
    banned = [*tokenizer.config.banned, *range(size, size + len(new))]
    model = tokenizer.files[FILE] + b"".join(new)
    return Tokenizer(replace(tokenizer.config, banned=banned), {FILE: model})


def _piece(text: str, kind: bytes = b"") -> bytes:
    """Return the bytes that add a piece when they are appended to a SentencePiece model."""
    # In protobuf, to append a repeated field is to add to it. Field 1 of the model is its pieces,
    # and field 1 of a piece is its text.
    piece = bytes([0x0A, len(text.encode())]) + text.encode() + kind
    return bytes([0x0A, len(piece)]) + piece
