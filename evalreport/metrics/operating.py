"""Metrics of what a model's flags cost and gain, at some operating point."""

from collections.abc import Callable

import numpy as np

from evalreport.metrics.calibration import chances_of
from evalreport.metrics.metric import Formula
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import OfMeans, OfRows, ranking_of

# A share that is 0.9 on paper may be a hair less in floating point.
_ROUNDING = 1e-12
# A score from the weight of true and of false positives at each threshold, from the highest down.
OfSweep = Callable[[Array, Array], float]


def swept(function: OfSweep) -> Formula:
    """The formula that sweeps a threshold over the scores, and applies a function to the counts."""

    def formula(truth: Truth, prediction: Prediction) -> OfRows:
        levels = np.unique(-ranking_of(prediction)[:, truth.positive], return_inverse=True)[1]
        cells = 2 * (levels + 1) + (truth.values == truth.positive)

        def score(times: Array) -> float:
            table = np.bincount(cells, times * truth.relative_weights, 2 * (levels.max() + 2))
            false, caught = table.reshape(-1, 2).cumsum(axis=0).T
            return float(function(caught, false)) if caught[-1] and false[-1] else np.nan

        return OfRows(len(truth), score)

    return formula


def ks(caught: Array, false: Array) -> float:
    """The Kolmogorov–Smirnov statistic: the largest gap between true- and false-positive rates."""
    return float((caught / caught[-1] - false / false[-1]).max())


def lift(top: float) -> OfSweep:
    """The lift in the `top` share of the rows. Rows that tie at the edge count in proportion."""
    return lambda caught, false: float(
        np.interp(top * (caught + false)[-1], caught + false, caught) / caught[-1] / top
    )


def recall_at_precision(precision: float) -> OfSweep:
    return lambda caught, false: float(
        caught[caught >= (precision - _ROUNDING) * (caught + false)].max() / caught[-1]
    )


def recall_at_specificity(specificity: float) -> OfSweep:
    return lambda caught, false: float(
        caught[false <= (1 - specificity + _ROUNDING) * false[-1]].max() / caught[-1]
    )


def net_benefit(threshold: float) -> Formula:
    """Net benefit (Vickers and Elkin, 2006): true positives less weighted false ones, per row."""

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
