"""The log-probability of given translations, by the steps that search would take."""

from collections.abc import Sequence

import numpy as np

from zhuyi.search.stepper import Stepper


def score_batch(
    stepper: Stepper, start: int, pairs: Sequence[tuple[list[int], list[int]]]
) -> list[list[float]]:
    """Return the log-probability of each token of each target. The stepper must be new."""
    stepper.admit([source for source, _ in pairs])
    lengths = np.array([len(target) for _, target in pairs])
    tokens = np.full((len(pairs), lengths.max() + 1), start, np.int32)
    for row, (_, target) in zip(tokens, pairs, strict=True):
        row[1 : len(target) + 1] = target
    log_probs = np.zeros(tokens.shape)
    live = np.arange(len(pairs))
    for position in range(lengths.max()):
        parents = np.flatnonzero(lengths[live] > position).astype(np.int32)
        live = live[parents]
        step = stepper.score(tokens[live, position], parents, tokens[live, position + 1])
        log_probs[live, position] = step[:, 0]
    return [log_probs[row, :length].tolist() for row, length in enumerate(lengths)]
