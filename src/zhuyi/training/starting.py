"""Fine-tuning starts from the description and weights of a model that already translates."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from zhuyi.config import ModelConfig
from zhuyi.errors import require
from zhuyi.languages import same_language
from zhuyi.store.description import SKILLS, Description
from zhuyi.store.folder import STARTERS, open_model
from zhuyi.store.weights import Floats, weight_shapes
from zhuyi.subwords.learning import is_learned, with_characters
from zhuyi.training.directions import Languages, with_directions

RAREST = 200  # pieces, whose mean is a new piece's first embedding


def starter_for(source: str, target: str) -> str | None:
    """Return the name of the starter model for these languages, if there is one."""
    for name in STARTERS:
        if all(map(same_language, name.split("-"), (source, target))):
            return name
    return None


def adapted(start: Description, languages: Languages, alphabet: str, dropout: float) -> Description:
    """Return `start` with the corpus's languages and, if Zhuyi made it, its new pieces."""
    config, tokenizer = replace(start.config, dropout=dropout), start.tokenizer
    same_size = config.source_vocab_size == config.vocab_size == len(tokenizer.target)
    task = replace(start.task, taught=SKILLS)
    if is_learned(tokenizer) and same_size:
        task, tokenizer = with_directions(task, tokenizer, languages.directions)
        tokenizer = with_characters(tokenizer, alphabet)
        size = len(tokenizer.target)
        return Description(
            replace(config, vocab_size=size, source_vocab_size=size), tokenizer, task
        )
    require(
        not languages.tag_count or any(task.targets.values()),
        "The model of --init has no tags for languages, so it can learn only one direction.",
    )
    require(
        not languages.both_ways or task.sources,
        "The model of --init reads only one language, so it cannot learn both ways.",
    )
    for direction in reversed(languages.directions):  # the first ends as the default
        task = task.directed(*direction)
    return Description(config, tokenizer, task)


class FirstWeights:
    """The weights of the model in `folder`, with new rows for the pieces that `config` adds."""

    def __init__(self, folder: Path, config: ModelConfig) -> None:
        self.folder = folder
        self._stored, self._shapes = open_model(folder)[1], weight_shapes(config)

    def read(self, name: str) -> Floats:
        old, shape = self._stored.read(name), self._shapes[name]
        if len(old) == shape[0]:
            return old
        rare = old[-RAREST:]
        noise = np.random.default_rng(0).standard_normal((shape[0] - len(old), *shape[1:]))
        return np.concatenate([old, rare.mean(0) + 0.5 * rare.std(0) * noise], dtype=np.float32)

    def blended(self, tuned: Mapping[str, Floats], share: float) -> dict[str, Floats]:
        """Return `tuned` moved `share` of the way back to these weights (Wortsman et al., 2022)."""
        return {name: weight + share * (self.read(name) - weight) for name, weight in tuned.items()}
