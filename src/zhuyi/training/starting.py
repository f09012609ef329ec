"""Starting from a model that already translates."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from zhuyi.config import ModelConfig
from zhuyi.corpus.pairs import CorpusOptions
from zhuyi.languages import same_language
from zhuyi.store.description import SKILLS, Description
from zhuyi.store.folder import STARTERS, STARTERS_FOLDER, open_model
from zhuyi.store.weights import Floats, weight_shapes
from zhuyi.subwords.learning import is_learned, with_characters

SMALL = 200_000  # pairs; with fewer, a model from nothing is far behind one from a starter
RAREST = 200  # pieces, whose mean is a new piece's first embedding

# The digests of the weights of starters that an earlier release shipped, and their credit.
RETIRED = {
    "d11853f6740be710f7ddd464d816da92c39f8c294e96f00a378d707a438d5a89": "en-de",
    "4d21a43039b31460abe15d11764aa56f9939021d7ddd64929b4fe669dd6e3e61": "en-zh",
    "69ea03782574e8ad9643a5b2817d73541e5beabed09ebda939d0792f6d9b48af": "zh-en",
}
RETIRED_CREDIT = (
    "\nIt was fine-tuned from an earlier starter, which learned from sentences by the contributors "
    "of Tatoeba (https://tatoeba.org), under CC BY 2.0.\n"
)


def was_replaced(init: Path, digest: str | None) -> bool:
    """Whether `init` is the starter that has taken the place of the one with this digest."""
    return digest in RETIRED and init == STARTERS_FOLDER / RETIRED[digest]


def starter_for(options: CorpusOptions, pairs: int) -> str | None:
    """One that a small corpus would do better to start from."""
    for name in STARTERS:
        if pairs < SMALL and all(map(same_language, name.split("-"), options[:2])):
            return name
    return None


def adapted(
    start: Description, options: CorpusOptions, alphabet: str, dropout: float
) -> Description:
    """With the corpus's languages and, if Zhuyi made its vocabulary, the corpus's characters."""
    config, tokenizer = replace(start.config, dropout=dropout), start.tokenizer
    if is_learned(tokenizer) and config.source_vocab_size == config.vocab_size == len(
        tokenizer.target
    ):
        tokenizer = with_characters(tokenizer, alphabet)
        size = len(tokenizer.target)
        config = replace(config, vocab_size=size, source_vocab_size=size)
    task = replace(start.task.directed(*options[:2]), taught=SKILLS)
    return Description(config, tokenizer, task)


class FirstWeights:
    """Those of the model in `folder`, with rows for the pieces that `config` has more."""

    def __init__(self, folder: Path, config: ModelConfig) -> None:
        self._stored, self._shapes = open_model(folder)[1], weight_shapes(config)

    def read(self, name: str) -> Floats:
        old, shape = self._stored.read(name), self._shapes[name]
        if len(old) == shape[0]:
            return old
        rare = old[-RAREST:]
        noise = np.random.default_rng(0).standard_normal((shape[0] - len(old), *shape[1:]))
        return np.concatenate([old, rare.mean(0) + 0.5 * rare.std(0) * noise], dtype=np.float32)

    def blended(self, tuned: Mapping[str, Floats], share: float) -> dict[str, Floats]:
        """Part of the way back, which restores more than it undoes (Wortsman et al., 2022)."""
        return {name: weight + share * (self.read(name) - weight) for name, weight in tuned.items()}
