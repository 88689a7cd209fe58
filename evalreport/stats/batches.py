"""Batch means for a series of test windows, which may overlap.

Two windows that share a fraction of their steps are taken to correlate by that fraction, as the
errors of good forecasts at most do (Diebold and Mariano, 1995). That gives how much the spread
between batches understates the variance of their mean, and Satterthwaite's degrees of freedom.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalreport.stats import tuned


class Batches(NamedTuple):
    """Each window's batch, and the `factor` and `df` that correct the variance between batches."""

    codes: NDArray[Any]
    factor: float
    df: float
    overlap: bool


def batches(origins: NDArray[Any], horizon: int) -> Batches | None:
    """Batches of the windows that begin at these rising steps, or None if each can stand alone."""
    count, overlap = len(origins), bool((np.diff(origins) < horizon).any())
    if not overlap and count <= tuned.MOST_LONE_WINDOWS:
        return None
    size = min(
        int(np.clip(np.ptp(origins) // horizon, tuned.FEWEST_BATCHES, tuned.MOST_BATCHES)), count
    )
    codes = np.arange(count) * size // count
    covariance = np.zeros((size, size))
    for origin, code in zip(origins, codes, strict=True):
        covariance[code] += np.bincount(
            codes, np.maximum(1 - np.abs(origins - origin) / horizon, 0)
        )
    centring = np.eye(size) - np.bincount(codes)[:, None] / count
    spread = centring @ covariance @ centring.T
    # Windows that all begin at one step have no spread to go by.
    if np.trace(spread) < 1e-9 * covariance.sum():
        return Batches(0 * codes, 1, 1, overlap)
    factor = covariance.sum() / np.trace(spread) * (size - 1) / size
    df = np.trace(spread) ** 2 / (spread**2).sum()
    return Batches(codes, float(tuned.BATCH_ALLOWANCE * factor), float(df), overlap)
