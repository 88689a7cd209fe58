"""The area under a ROC curve and its variance (DeLong, DeLong and Clarke-Pearson, 1988)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def placements(scores: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """For each score, the share of `others` below it. A tie counts half."""
    ordered = np.sort(others)
    twice = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    return twice / (2 * len(others))


def influence(scores: NDArray[Any], high: NDArray[Any], low: NDArray[Any]) -> NDArray[Any]:
    """How far each row moves the area. The masks mark the rows that should rank high and low.

    Influences add: those of an average or a difference of areas are their average or difference.
    """
    above = placements(scores[high], scores[low])
    below = 1 - placements(scores[low], scores[high])
    result = np.zeros(len(scores))
    result[high] = (above - above.mean()) / len(above)
    result[low] = (below - below.mean()) / len(below)
    return result


def variance(influences: NDArray[Any], classes: NDArray[Any]) -> float:
    """DeLong's variance, from each row's influence and its class code."""
    counts = np.bincount(classes)
    return float(np.bincount(classes, influences**2) @ (counts / np.maximum(counts - 1, 1)))
