"""Metrics of what a model's flags cost and gain, at some operating point."""

from collections.abc import Callable

import numpy as np

from evalreport.metrics.calibration import chances_of
from evalreport.metrics.metric import Formula
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import OfMeans, OfRows, ranking_of

# A share that is 0.9 on paper may be a hair less in floating point.
_ROUNDING = 1e-12
# From the weight of positive and of negative rows that is flagged, at each threshold from the top.
OfSweep = Callable[[Array, Array], float]


def swept(function: OfSweep) -> Formula:
    def formula(truth: Truth, prediction: Prediction) -> OfRows:
        levels = np.unique(-ranking_of(prediction)[:, truth.positive], return_inverse=True)[1]
        cells = 2 * (levels + 1) + (truth.values == truth.positive)

        def score(times: Array) -> float:
            table = np.bincount(cells, times * truth.relative_weights, 2 * (levels.max() + 2))
            false, found = table.reshape(-1, 2).cumsum(axis=0).T
            return float(function(found, false)) if found[-1] and false[-1] else np.nan

        return OfRows(len(truth), score)

    return formula


def ks(found: Array, false: Array) -> float:
    return float((found / found[-1] - false / false[-1]).max())


def lift(top: float) -> OfSweep:
    """Rows that tie at the edge count in proportion."""
    return lambda found, false: float(
        np.interp(top * (found + false)[-1], found + false, found) / found[-1] / top
    )


def recall_at_precision(precision: float) -> OfSweep:
    return lambda found, false: float(
        found[found >= (precision - _ROUNDING) * (found + false)].max() / found[-1]
    )


def recall_at_specificity(specificity: float) -> OfSweep:
    return lambda found, false: float(
        found[false <= (1 - specificity + _ROUNDING) * false[-1]].max() / found[-1]
    )


def net_benefit(threshold: float) -> Formula:
    """Vickers and Elkin's (2006): true positives a row, less false ones at the threshold's odds."""

    def formula(truth: Truth, prediction: Prediction) -> OfMeans:
        positive, chances = chances_of(truth, prediction)
        worth = np.where(positive, 1, -threshold / (1 - threshold))
        return OfMeans(truth, [worth * (chances >= threshold)])

    return formula


def prices(truth: Truth, false_positive: float | str, false_negative: float | str) -> Array:
    """What a mistake on each row costs. Each price is a number, or the name of a column."""
    alarm, miss = (
        truth.columns[p] if isinstance(p, str) else p for p in (false_positive, false_negative)
    )
    return np.where(truth.values == truth.positive, miss, alarm).astype(float)


def cost(false_positive: float | str, false_negative: float | str) -> Formula:
    return lambda truth, prediction: OfMeans(
        truth, [prices(truth, false_positive, false_negative) * (truth.values != prediction.values)]
    )
