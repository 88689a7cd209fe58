"""Summaries of rows that have sampling weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def effective_size(total: Any, squares: Any) -> Any:
    """Kish's (1965) effective number of rows, from the sum of the weights and of their squares."""
    return total**2 / np.where(squares > 0, squares, 1)


def median(values: NDArray[Any], weights: NDArray[Any]) -> float:
    """The weighted median. Where two values have half of the weight on each side, their mean."""
    order = np.argsort(values[weights > 0])
    ordered, below = values[weights > 0][order], weights[weights > 0][order].cumsum()
    if not len(ordered):
        return np.nan
    # A sum of weights that is half on paper may be a hair off in floating point.
    ends = np.searchsorted(below, below[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(ordered[ends].mean())
