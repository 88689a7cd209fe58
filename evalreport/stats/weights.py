"""Summaries of rows that have sampling weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def effective_size(total: Any, squares: Any) -> Any:
    """Kish's (1965) effective number of rows, from the sum of the weights and of their squares."""
    return total**2 / np.where(squares > 0, squares, 1)


def median(values: NDArray[Any], weights: NDArray[Any]) -> float:
    """The weighted median. If the weight splits evenly between two values, their mean."""
    order = np.argsort(values[weights > 0])
    ordered, below = values[weights > 0][order], weights[weights > 0][order].cumsum()
    if not len(ordered):
        return np.nan
    # The tolerance allows for floating-point error in the cumulative weights.
    ends = np.searchsorted(below, below[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(ordered[ends].mean())
