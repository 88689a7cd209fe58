"""Bootstrap and jackknife resamples, as weights on units: single rows or blocks of rows."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.intervals import Variance

RESAMPLES = 1000
MOST_UNITS = 2000


def units(count: int, seed: int, most: int = MOST_UNITS) -> NDArray[Any]:
    """Assigns `count` rows or groups to resampling units: their own, or `most` random blocks.

    Random blocks of independent rows are independent too, so they estimate the same variance.
    """
    if count <= most:
        return np.arange(count)
    return np.random.default_rng(seed).permutation(count) % most


@lru_cache(maxsize=4)
def bootstrap_weights(count: int, seed: int, resamples: int = RESAMPLES) -> NDArray[Any]:
    """How often each resample draws each unit. One seed gives all models the same resamples."""
    draws = np.random.default_rng(seed).integers(count, size=(resamples, count))
    draws += count * np.arange(resamples)[:, None]
    weights = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
    weights.flags.writeable = False
    return weights


def bootstrap_variance(scores: NDArray[Any]) -> float:
    """The variance of the scores that are not NaN. NaN if half or more are, or if any is inf."""
    defined = scores[~np.isnan(scores)]
    return float(defined.var(ddof=1)) if 2 * len(defined) > len(scores) else math.nan


def jackknife_weights(count: int) -> NDArray[Any]:
    return 1 - np.eye(count)


def jackknife(scores: NDArray[Any]) -> Variance:
    """The jackknife's variance, from the scores with each unit left out in turn."""
    return Variance((len(scores) - 1) * float(scores.var()), len(scores) - 1)
