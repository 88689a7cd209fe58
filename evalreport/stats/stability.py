"""The population stability index of two samples, and its test (Yurdakul and Naranjo, 2020)."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evalreport.stats import resampling
from evalreport.stats.weights import effective_size

# A bin must expect this many rows of the smaller sample, or the test's law does not hold.
FEWEST_EXPECTED = 5
_MOST_UNITS = 1000


def psi(first: NDArray[Any], second: NDArray[Any]) -> float:
    """The index, from each sample's rows by bin. Half a row in an empty bin keeps it finite."""
    a, b = (counts / counts.sum() for counts in np.maximum([first, second], 0.5))
    return float((a - b) @ np.log(a / b))


class DesignEffect(NamedTuple):
    """How groups and weights change the variance of a sample's shares by bin (Rao and Scott, 1984).

    Groups tend to move along one direction, such as all their values up. `dimensions` counts the
    directions that the variance is spread over.
    """

    inflation: float
    dimensions: float = math.inf


def design_effect(
    bins: NDArray[Any], weights: NDArray[Any], groups: NDArray[Any] | None
) -> DesignEffect:
    """A sample's design effect, from each row's bin, weight (with a mean of 1) and group number."""
    if groups is None:
        return DesignEffect(float((weights**2).mean()))
    group_count, count = int(groups.max()) + 1, bins.max() + 1
    units = resampling.units(group_count, seed=0, most=_MOST_UNITS)[groups]
    table = np.bincount(units * count + bins, weights, (units.max() + 1) * count).reshape(-1, count)
    table = table[:, table.any(axis=0)]
    if min(table.shape) < 2:
        return DesignEffect(len(bins) / group_count)
    shares = table.sum(axis=0) / len(bins)
    pulls = table - table.sum(axis=1, keepdims=True) * shares
    variance = (pulls**2).sum() * len(table) / (len(table) - 1) / len(bins)
    moments = np.linalg.svd(pulls / np.sqrt(shares), compute_uv=False) ** 2
    return DesignEffect(
        max(float(variance / (shares @ (1 - shares))), 1.0),
        float(effective_size(moments.sum(), moments @ moments)) or math.inf,
    )


def p_value(
    first: NDArray[Any], second: NDArray[Any], effects: tuple[DesignEffect, DesignEffect]
) -> float:
    """Pearson's chi-squared test of two samples' rows by bin, with each sample's design effect."""
    table = np.array([first, second], dtype=float)
    table = table[:, table.sum(axis=0) > 0]
    if table.shape[1] < 2 or not table.sum(axis=1).all():
        return 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    inflation = np.average([effect.inflation for effect in effects], weights=1 / table.sum(axis=1))
    statistic, df = ((table - expected) ** 2 / expected).sum() / inflation, table.shape[1] - 1
    kept = min(df, *(effect.dimensions for effect in effects))
    return float(special.chdtrc(kept, statistic * kept / df))
