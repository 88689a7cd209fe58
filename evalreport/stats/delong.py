"""The area under a ROC curve and its variance (DeLong, DeLong and Clarke-Pearson, 1988)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def placements(levels: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    """For each row, the fraction of `weights` on rows with a lower score rank. Ties count half."""
    by_level = np.bincount(levels, weights)
    return np.asarray(((by_level.cumsum() - by_level / 2) / by_level.sum())[levels])


def area(levels: NDArray[Any], high: NDArray[Any], low: NDArray[Any]) -> float:
    """The weighted ROC AUC. `levels` has the dense rank of each row's score.

    `high` has the positive rows' weights and `low` the negative rows'. Both are 0 elsewhere.
    """
    return float(placements(levels, low) @ high / high.sum())


def influence(levels: NDArray[Any], high: NDArray[Any], low: NDArray[Any]) -> NDArray[Any]:
    """Each row's influence on the AUC, with the arguments of `area`.

    Influences are linear: for a mean or a difference of AUCs, average or subtract them.
    """
    whole = area(levels, high, low)
    above, below = placements(levels, low) - whole, 1 - placements(levels, high) - whole
    return np.asarray(above * high / high.sum() + below * low / low.sum())


def corrected(influences: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
    """Influences with Bessel's correction in each class. Their squares sum to DeLong's variance."""
    counts = np.bincount(classes)
    return np.asarray(influences * np.sqrt(counts / np.maximum(counts - 1, 1))[classes])
