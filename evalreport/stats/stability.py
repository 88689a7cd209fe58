"""The population stability index of two samples, and its test (Yurdakul and Naranjo, 2020)."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evalreport.stats import resampling
from evalreport.stats.weights import effective_size

# The smallest expected count in a bin for which the chi-squared approximation holds.
FEWEST_EXPECTED = 5
_MOST_UNITS = 1000


def psi(first: NDArray[Any], second: NDArray[Any]) -> float:
    """The PSI of two samples' bin counts. An empty bin counts as 0.5, to keep the PSI finite."""
    a, b = (counts / counts.sum() for counts in np.maximum([first, second], 0.5))
    return float((a - b) @ np.log(a / b))


class DesignEffect(NamedTuple):
    """The design effect of groups and weights on a sample's bin proportions (Rao and Scott, 1984).

    `inflation` multiplies the variance. `dimensions` is the effective degrees of freedom, which is
    low if groups vary in one way only, as when all of a group's values shift up together.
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
    units = resampling.units(group_count, most=_MOST_UNITS)[groups]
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
    """Pearson's chi-squared test on two samples' bin counts, corrected for their design effects."""
    table = np.array([first, second], dtype=float)
    table = table[:, table.sum(axis=0) > 0]
    if table.shape[1] < 2 or not table.sum(axis=1).all():
        return 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    inflation = np.average([effect.inflation for effect in effects], weights=1 / table.sum(axis=1))
    statistic, df = ((table - expected) ** 2 / expected).sum() / inflation, table.shape[1] - 1
    kept = min(df, *(effect.dimensions for effect in effects))
    return float(special.chdtrc(kept, statistic * kept / df))
