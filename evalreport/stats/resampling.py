"""Resamples as weights on units of rows, so that memory does not grow with the rows."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.intervals import Variance

RESAMPLES = 1000
MOST_UNITS = 2000


def units(count: int, seed: int, most: int = MOST_UNITS) -> NDArray[Any]:
    """A unit for each of `count` independent things. If they are many, they share units at random.

    Random blocks of independent things are independent too, so they show the same variance.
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
    """The variance of the resamples that have a score; NaN if most lack one or any is inf."""
    defined = scores[~np.isnan(scores)]
    return float(defined.var(ddof=1)) if 2 * len(defined) > len(scores) else math.nan


def jackknife_weights(count: int) -> NDArray[Any]:
    return 1 - np.eye(count)


def jackknife(scores: NDArray[Any]) -> Variance:
    """The jackknife's variance, from the scores with each unit left out in turn."""
    return Variance((len(scores) - 1) * float(scores.var()), len(scores) - 1)
