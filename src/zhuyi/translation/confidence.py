"""Confidence says how sure a model is of a translation."""

import math
from collections.abc import Sequence

MARKED_SHARE = 0.03  # of lines like the validation text
HIGHEST_THRESHOLD = 0.5  # however easy that text was, a line above this is no cause for a warning


def confidence(log_probs: Sequence[float]) -> float:
    """Return the geometric mean of the tokens' probabilities."""
    return math.exp(sum(log_probs) / len(log_probs))


def calibrated_threshold(confidences: Sequence[float]) -> float:
    """Return the confidence below which a line is marked, from those of the validation lines."""
    import numpy as np

    return round(min(float(np.quantile(confidences, MARKED_SHARE)), HIGHEST_THRESHOLD), 4)
