"""The search for the one answer that does best on a metric."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.metrics.statistic import NotAvailable

_QUANTILES = 21


def _loss(constant: Any, truth: Truth, metric: Metric) -> float:
    try:
        return -metric.oriented(metric.score(truth, Prediction(np.full(len(truth), constant))))
    except NotAvailable:
        return np.inf


def best_of(constants: Sequence[Any], truth: Truth, metric: Metric) -> Any:
    """The best of these constants. Ties go to the first."""
    least, best = np.inf, constants[0]
    for constant in constants:
        if least - (loss := _loss(constant, truth, metric)) > 1e-12 * abs(loss):
            least, best = loss, constant
    return best


def best_number(truth: Truth, metric: Metric) -> float:
    """The best of the target's quantiles, refined between its neighbours by Brent's method."""
    from scipy.optimize import minimize_scalar

    grid = np.unique(np.quantile(truth.values, np.linspace(0, 1, _QUANTILES))).tolist()
    at = grid.index(best_of(grid, truth, metric))
    low, high = grid[max(at - 1, 0)], grid[min(at + 1, len(grid) - 1)]
    with np.errstate(all="ignore"):
        options = {"xatol": 1e-6 * (high - low), "maxiter": 40}
        refined = minimize_scalar(_loss, None, (low, high), (truth, metric), options=options)
    return float(best_of([grid[at], refined.x], truth, metric))
