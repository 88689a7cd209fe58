"""Whether rows of one group are more alike than rows of different groups."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

_ALPHA, _SHUFFLES = 0.001, 500


def intraclass_correlation(values: NDArray[np.float64], groups: NDArray[np.intp]) -> float:
    """ICC(1) of a one-way ANOVA over the columns of `values`, or 0 if it is not significant.

    Groups are numbered from 0. The F test is unreliable for rare classes, so a permutation test
    must confirm it.
    """
    sizes, centred = np.bincount(groups), values - values.mean(axis=0)
    rows, count, total = len(groups), len(sizes), float((centred**2).sum())
    if not 1 < count < rows or not total:
        return 0.0

    def between(assigned: NDArray[np.intp]) -> float:
        return sum(float((np.bincount(assigned, x) ** 2 / sizes).sum()) for x in centred.T)

    observed = between(groups)
    among, within = observed / (count - 1), max(total - observed, 0) / (rows - count)
    if special.betaincc((count - 1) / 2, (rows - count) / 2, min(observed / total, 1)) > _ALPHA:
        return 0.0
    rng = np.random.default_rng(0)
    if any(between(rng.permutation(groups)) >= observed * (1 - 1e-9) for _ in range(_SHUFFLES)):
        return 0.0
    size = (rows - (sizes**2).sum() / rows) / (count - 1)
    return float((among - within) / (among + (size - 1) * within))
