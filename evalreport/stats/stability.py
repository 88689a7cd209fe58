"""The population stability index of two samples, and its test (Yurdakul and Naranjo, 2020)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

# A bin must expect this many rows of the smaller sample, or the test's law does not hold.
FEWEST_EXPECTED = 5


def psi(first: NDArray[Any], second: NDArray[Any]) -> float:
    """From each sample's rows by bin. Half a row in each keeps an empty bin's term finite."""
    a, b = ((counts + 0.5) / (counts + 0.5).sum() for counts in (first, second))
    return float((a - b) @ np.log(a / b))


def p_value(first: NDArray[Any], second: NDArray[Any], inflation: float = 1.0) -> float:
    """Pearson's test of the same table. `inflation` is the design effect of groups and weights."""
    table = np.array([first, second], dtype=float)
    table = table[:, table.sum(axis=0) > 0]
    if table.shape[1] < 2 or not table.sum(axis=1).all():
        return 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = ((table - expected) ** 2 / expected).sum() / inflation
    return float(special.chdtrc(table.shape[1] - 1, statistic))
