"""A stored model becomes a PyTorch module with a tokenizer. This is `zhuyi.model.load`."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any, SupportsInt

from zhuyi.base.lines import checked_text
from zhuyi.interop.fetching import fetch_model
from zhuyi.model import Transformer
from zhuyi.store.description import Description
from zhuyi.store.folder import open_model
from zhuyi.store.parameters import load_transformer
from zhuyi.subwords.tokenizer import Tokenizer


def load_module(name: str | os.PathLike[str]) -> Transformer:
    description, weights = open_model(fetch_model(name))
    model = load_transformer(description.config, weights.read)
    model.tokenizer = ModelTokenizer(description)
    return model


class ModelTokenizer:
    """Text becomes the very ids that a model reads, with its special tokens and language tags.

    `source` and `to` choose among a model's languages, as they do for `Translator`.
    """

    def __init__(self, description: Description) -> None:
        self._config, self._task = description.config, description.task
        self._saved = description.tokenizer.config, description.tokenizer.files

    @cached_property
    def _description(self) -> Description:
        return Description(self._config, Tokenizer(*self._saved), self._task)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what cannot be pickled, so that `torch.save` and data loaders work."""
        return {key: value for key, value in vars(self).items() if key != "_description"}

    def encode_source(
        self, text: str, *, source: str | None = None, to: str | None = None
    ) -> list[int]:
        """Return the encoder's input: any tags, the text, and the end token."""
        chosen, language = self._description.choose(source, to)
        return chosen.tokenizer.encode_source(checked_text(text), chosen.task.prefix(language))

    def encode_target(
        self, text: str, *, source: str | None = None, to: str | None = None
    ) -> list[int]:
        """Return the start token, any tag, the text, and the end token."""
        chosen, language = self._description.choose(source, to)
        opening = [chosen.tokenizer.config.start, *chosen.task.opening(language)]
        return [*opening, *chosen.tokenizer.encode_target(checked_text(text))]

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        """Return the text of the decoder's ids, without special tokens."""
        tokenizer = self._description.tokenizer
        special = {tokenizer.config.start, tokenizer.config.end, *tokenizer.config.banned}
        return tokenizer.target.decode([token for token in map(int, ids) if token not in special])

    def source_tokens(self, ids: Iterable[SupportsInt]) -> list[str]:
        """Return the piece that each of the encoder's ids stands for."""
        return [self._description.tokenizer.source.piece(int(token)) for token in ids]

    def target_tokens(self, ids: Iterable[SupportsInt]) -> list[str]:
        """Return the piece that each of the decoder's ids stands for."""
        return [self._description.tokenizer.target.piece(int(token)) for token in ids]
