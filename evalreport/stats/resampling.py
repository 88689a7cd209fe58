"""Bootstrap resamples, as weights on units: single rows or blocks of rows."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
MOST_UNITS = 2000


def units(count: int, most: int = MOST_UNITS) -> NDArray[Any]:
    """Assigns `count` rows or groups to resampling units: their own, or `most` random blocks.

    Random blocks of independent rows are independent too, so they estimate the same variance.
    They ignore the study's seed, so that any two builds can be paired.
    """
    if count <= most:
        return np.arange(count)
    return np.random.default_rng(0).permutation(count) % most


@lru_cache(maxsize=4)
def bootstrap_weights(count: int, seed: int, resamples: int = RESAMPLES) -> NDArray[Any]:
    """How often each resample draws each unit. One seed gives all models the same resamples."""
    draws = np.random.default_rng(seed).integers(count, size=(resamples, count))
    draws += count * np.arange(resamples)[:, None]
    weights = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
    weights.flags.writeable = False
    return weights
