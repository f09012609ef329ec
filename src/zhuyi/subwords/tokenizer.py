"""A tokenizer turns text into token ids and back."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby

from sentencepiece import SentencePieceProcessor

from zhuyi.base.checks import check_types
from zhuyi.errors import ZhuyiError, require
from zhuyi.languages.chinese import Conversion
from zhuyi.text.sentences import normalize, normalize_source

UNKNOWN = "\ufffd"  # stands for the unknown token, and for bytes that spell no character
_RAISED = re.compile("[²³¹¼-¾\u2070-\u209c\u2150-\u215f]")  # and lowered, and fractions


@dataclass(frozen=True)
class TokenizerConfig:
    source_model: str  # file names of SentencePiece models, which may be the same
    target_model: str
    start: int  # the decoder's first input
    end: int
    source_end: int
    banned: list[int]  # never produced
    # File names of {piece: id} tables, where the model's ids are not SentencePiece's.
    source_ids: str = ""
    target_ids: str = ""

    def __post_init__(self) -> None:
        check_types(self)


class Vocabulary:
    """One side's subwords, numbered by SentencePiece."""

    def __init__(self, model: bytes) -> None:
        require(model, "the tokenizer's file is empty.")
        try:
            self._model = SentencePieceProcessor(model_proto=model)
        except RuntimeError as error:
            raise ZhuyiError("the tokenizer is not a SentencePiece model.") from error
        self.unknown: int = self._model.unk_id()
        self._size: int = self._model.get_piece_size()
        self.piece, self.spelling = cache(self._piece), cache(self._spelling)
        first_byte = self._model.piece_to_id("<0x00>")
        self._bytes = range(first_byte, first_byte + 256 * self._model.is_byte(first_byte))
        self._foreign = frozenset([self.unknown, *self._bytes])
        self._to_model: Callable[[str], str] = str
        self._from_model: Callable[[str], str] = str

    def converting(self, conversion: Conversion) -> "Vocabulary":
        """Return a copy that reads and writes the other script of Chinese."""
        other = copy(self)
        _, other._to_model, other._from_model = conversion  # noqa: SLF001
        return other

    def __len__(self) -> int:
        return self._size

    def encode(self, text: str) -> list[int]:
        return self._model.encode(self._to_model(text))

    def encode_all(self, texts: list[str], threads: int) -> list[list[int]]:
        return self._model.encode([*map(self._to_model, texts)], num_threads=threads)

    def id_of(self, piece: str) -> int:
        return self._model.piece_to_id(piece)

    def has_word(self, word: str) -> bool:
        """Tell whether a word is one piece, as only those are that the model saw often."""
        word = self._to_model(word)
        return self.id_of(f"▁{word}") != self.unknown or (
            not word.isascii() and self.id_of(word) != self.unknown
        )

    def _piece(self, token: int) -> str:
        # A model may have more rows than the tokenizer has pieces.
        return self._model.id_to_piece(token if token < self._size else self.unknown)

    def _spelling(self, token: int) -> bytes:
        """Return the bytes that a token adds to a text."""
        if token in self._bytes:
            return bytes([token - self._bytes.start])
        piece = self._piece(token)
        return b"" if piece in ("</s>", "<unk>") else piece.replace("▁", " ").encode()

    def spellings(self, size: int) -> list[bytes]:
        return [*map(self._spelling, range(size))]

    def pieces(self, size: int) -> list[str]:
        """Return a distinct name for each of a model's `size` rows."""
        names = enumerate(map(self.piece, range(size)))
        return [name if self.id_of(name) == token else f"<unused_{token}>" for token, name in names]

    def decode(self, ids: Sequence[int]) -> str:
        if max(ids := [*ids], default=0) >= self._size:
            ids = [token if token < self._size else self.unknown for token in ids]
        text = self._from_model(self._model.decode(ids))
        return text.replace(" ⁇ ", UNKNOWN) if self.unknown in ids else text

    def unknown_spans(self, text: str, ids: Sequence[int]) -> list[str]:
        """Return the runs of `text` that the vocabulary lacks. `ids` is `encode(text)`."""
        if self._foreign.isdisjoint(ids):
            return []
        spans = []
        # An unknown piece is the text itself.
        pieces = self._model.encode(self._to_model(text), out_type=str)
        for foreign, run in groupby(pieces, lambda piece: self.id_of(piece) in self._foreign):
            if foreign and self._bytes:
                spans.append(self._model.decode_pieces(list(run)))
            elif foreign:
                spans += run
        return spans

    def flattened(self, text: str) -> list[str]:
        """Return the characters whose meaning normalisation changes: 10² reads as 102."""
        raised = [] if text.isascii() else _RAISED.findall(text)
        return [c for c in raised if c not in self._model.normalize(c)]

    @cached_property
    def blanks(self) -> list[int]:
        """Tokens that write nothing, or only a space."""
        spaces = [self._bytes[byte] for byte in range(33)] if self._bytes else []
        return sorted({self.id_of("▁"), *spaces} - {self.unknown})


class RenumberedVocabulary(Vocabulary):
    """Subwords that SentencePiece finds and a table numbers, as in Marian."""

    def __init__(self, model: bytes, table: bytes) -> None:
        super().__init__(model)
        self._ids: dict[str, int] = json.loads(table)
        numbered = all(type(token) is int and token >= 0 for token in self._ids.values())
        require(numbered and "<unk>" in self._ids, "the table of ids is damaged, or lacks <unk>.")
        self._pieces = {token: piece for piece, token in self._ids.items()}
        self.unknown, self._size = self._ids["<unk>"], max(self._pieces) + 1
        self._bytes, self._foreign = range(0), frozenset([self.unknown])

    def encode(self, text: str) -> list[int]:
        return [*map(self.id_of, self._model.encode(self._to_model(text), out_type=str))]

    def encode_all(self, texts: list[str], threads: int) -> list[list[int]]:
        texts = [*map(self._to_model, texts)]
        sentences = self._model.encode(texts, out_type=str, num_threads=threads)
        return [[*map(self.id_of, pieces)] for pieces in sentences]

    def id_of(self, piece: str) -> int:
        return self._ids.get(piece, self.unknown)

    def _piece(self, token: int) -> str:
        return self._pieces.get(token, "<unk>")

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [UNKNOWN if piece == "<unk>" else piece for piece in map(self.piece, ids)]
        return self._from_model(self._model.decode_pieces(pieces).replace("▁", " "))


class Tokenizer:
    def __init__(self, config: TokenizerConfig, files: Mapping[str, bytes]) -> None:
        def load(model: str, ids: str) -> Vocabulary:
            if ids:
                return RenumberedVocabulary(files[model], files[ids])
            return Vocabulary(files[model])

        self.config, self.files = config, dict(files)
        source = config.source_model, config.source_ids
        target = config.target_model, config.target_ids
        self.source = load(*source)
        self.target = self.source if source == target else load(*target)

    def encode_source(self, text: str, prefix: Sequence[int] = ()) -> list[int]:
        return self.encode_sources([text], prefix, 1)[0]

    def encode_target(self, text: str) -> list[int]:
        return self.encode_targets([text], 1)[0]

    def encode_sources(
        self, texts: list[str], prefix: Sequence[int], threads: int
    ) -> list[list[int]]:
        sentences = self.source.encode_all([*map(normalize_source, texts)], threads)
        return [[*prefix, *ids, self.config.source_end] for ids in sentences]

    def encode_targets(
        self, texts: list[str], threads: int, opening: Sequence[int] = ()
    ) -> list[list[int]]:
        sentences = self.target.encode_all([*map(normalize, texts)], threads)
        return [[*opening, *ids, self.config.end] for ids in sentences]
