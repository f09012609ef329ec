"""Word alignment links each word of a translation to the source's word that it attended to."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zhuyi.base.lines import checked_text
from zhuyi.languages import UNSPACED
from zhuyi.search.stepper import Backend
from zhuyi.store.description import MAX_LENGTH, Description
from zhuyi.subwords.tokenizer import Vocabulary
from zhuyi.text.coded import MARKERS
from zhuyi.text.sentences import normalize_source, split_sentences
from zhuyi.translation.planning import choose_target

# In a script without spaces each character counts as a word.
WORD = re.compile(
    rf"(?:(?!{UNSPACED.pattern})[^\s.,;:!?()\"“”„«»{MARKERS}]|(?<=\w)[.,:](?=\w))+|\S"
)
_BYTE = re.compile("<0x([0-9A-F]{2})>")


class Alignment(NamedTuple):
    source_words: list[str]
    target_words: list[str]
    links: list[tuple[int, int]]  # places in the two lists, at most one for each target word


def align(
    description: Description, backend: Backend, source: str, target: str, language: str
) -> Alignment:
    """Link the words sentence by sentence. A pair that is too long for the model gets no links."""
    task, result = description.task, Alignment([], [], [])
    language, source = choose_target(task, checked_text(source), language)
    source, target = normalize_source(source), normalize_source(checked_text(target))
    sentences = [*split_sentences(source, task.source)], [*split_sentences(target, language)]
    if len(sentences[0]) != len(sentences[1]):
        sentences = [source], [target]
    for first, second in zip(*sentences, strict=True):
        words = WORD.findall(first), WORD.findall(second)
        by_word = word_weights(description, backend, language, first, second, *words)
        if by_word is not None:
            before = len(result.source_words), len(result.target_words)
            result.links.extend(
                (before[0] + int(row.argmax()), before[1] + j)
                for j, row in enumerate(by_word)
                if row.any()
            )
        result.source_words.extend(words[0])
        result.target_words.extend(words[1])
    return result


def word_weights(
    description: Description,
    backend: Backend,
    language: str,
    source: str,
    target: str,
    source_words: list[str],
    target_words: list[str],
) -> np.ndarray | None:
    """Return the attention as [target word, source word], or None if a side is too long."""
    tokenizer, task = description.tokenizer, description.task
    prefix, opening = task.prefix(language), task.opening(language)
    ids = tokenizer.encode_source(source, prefix), opening + tokenizer.encode_target(target)
    if not (source_words and target_words) or max(map(len, ids)) > MAX_LENGTH:
        return None
    # The end token draws attention that has nowhere else to go, so it is left out.
    weights = next(backend.cross_attention([ids]))[len(opening) : -1, len(prefix) : -1]
    columns = _membership(tokenizer.source, ids[0][len(prefix) : -1], source_words)
    rows = _membership(tokenizer.target, ids[1][len(opening) : -1], target_words)
    return rows.T @ weights @ (columns / np.maximum(1, columns.sum(1, keepdims=True)))


def _membership(vocabulary: Vocabulary, ids: Sequence[int], words: list[str]) -> np.ndarray:
    """Return [tokens, words], with 1 where they overlap. A token may overlap no word."""
    spelled = [word.encode() for word in words]
    text, owners = b"".join(spelled), np.arange(len(words)).repeat([*map(len, spelled)])
    table, cursor, skipped = np.zeros((len(ids), len(words))), 0, 0
    for row, piece in enumerate(map(vocabulary.piece, ids)):
        byte = _BYTE.fullmatch(piece)
        surface = bytes.fromhex(byte[1]) if byte else piece.replace("▁", "").encode()
        start = text.find(surface, cursor, cursor + len(surface) + 64 * skipped)
        if start < 0:
            skipped += 1
        elif surface:
            cursor, skipped = start + len(surface), 0
            table[row, owners[start:cursor]] = 1
    return table
