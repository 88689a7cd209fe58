"""Counts and shares over several training runs, which all predicted the same rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.influence import Influences
from evalreport.stats.shares import ShareEstimate, share_of
from evalreport.stats.weights import effective_size


def mean_count(total: Any, runs: int) -> NDArray[Any]:
    """Totals over all runs as whole counts for one. What any run has is never rounded to 0."""
    rounded = (2 * np.asarray(total, np.int64) + runs) // (2 * runs)
    return np.asarray(np.maximum(rounded, np.asarray(total) > 0))


def mean_counts(totals: NDArray[Any], runs: int) -> NDArray[Any]:
    """As `mean_count`, for the parts of a whole, which still add up to it."""
    return np.diff(mean_count(np.cumsum(totals), runs), prepend=0)


def share_over_runs(
    hits: NDArray[Any], groups: NDArray[Any] | None, weights: NDArray[Any]
) -> ShareEstimate:
    """The proportion of hits in a table of runs by rows, with `weights` of that shape or by row.

    A row is one unit however many runs predicted it, and the spread between runs lowers the size.
    """
    weights = np.broadcast_to(weights, hits.shape)
    if len(hits) == 1:
        return share_of(hits[0], groups, weights[0])
    by_row = weights.mean(axis=0)
    unit = np.arange(len(by_row)) if groups is None else np.unique(groups, return_inverse=True)[1]
    hit, missed = (hits * weights).sum(), (~hits * weights).sum()
    value, count = float(hit / (hit + missed)), int(unit.max()) + 1
    rows = float(effective_size(by_row.sum(), by_row @ by_row))
    if count < 2 or value in (0, 1):
        return ShareEstimate(value, min(count, rows))
    pulls = (hits - value) * weights / by_row.sum()
    moves = pulls.sum(axis=1, keepdims=True)
    pulls -= moves * weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    scale = math.sqrt(count / (count - 1))
    runs = [Influences(scale * np.bincount(unit, of_run), count - 1) for of_run in pulls]
    variance = Influences.of_runs(value + moves[:, 0], runs).variance
    size = min(rows, value * (1 - value) / variance.value) if variance.value else rows
    return ShareEstimate(value, size, variance.df)
