"""Binary metrics at an operating point or over thresholds: KS, lift, net benefit and cost."""

from collections.abc import Callable

import numpy as np

from evalreport.metrics.calibration import chances_of
from evalreport.metrics.metric import Formula
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import OfMeans, OfRows, ranking_of

# Tolerance for floating-point error when a rate is compared with its target.
_ROUNDING = 1e-12
# Computes a score from the weighted true and false positives (tp, fp) at falling thresholds.
OfSweep = Callable[[Array, Array], float]


def swept(function: OfSweep) -> Formula:
    """The formula that sweeps a threshold over the scores, and applies a function to the counts."""

    def formula(truth: Truth, prediction: Prediction) -> OfRows:
        levels = np.unique(-ranking_of(prediction)[:, truth.positive], return_inverse=True)[1]
        cells = 2 * (levels + 1) + (truth.values == truth.positive)

        def score(times: Array) -> float:
            table = np.bincount(cells, times * truth.relative_weights, 2 * (levels.max() + 2))
            fp, tp = table.reshape(-1, 2).cumsum(axis=0).T
            return float(function(tp, fp)) if tp[-1] and fp[-1] else np.nan

        return OfRows(len(truth), score)

    return formula


def ks(tp: Array, fp: Array) -> float:
    """The Kolmogorov–Smirnov statistic: the largest gap between true- and false-positive rates."""
    return float((tp / tp[-1] - fp / fp[-1]).max())


def lift(top: float) -> OfSweep:
    """Lift in the highest-scoring `top` fraction of rows. Ties at the cutoff count pro rata."""
    return lambda tp, fp: float(np.interp(top * (tp + fp)[-1], tp + fp, tp) / tp[-1] / top)


def recall_at_precision(precision: float) -> OfSweep:
    return lambda tp, fp: float(tp[tp >= (precision - _ROUNDING) * (tp + fp)].max() / tp[-1])


def recall_at_specificity(specificity: float) -> OfSweep:
    return lambda tp, fp: float(tp[fp <= (1 - specificity + _ROUNDING) * fp[-1]].max() / tp[-1])


def net_benefit(threshold: float) -> Formula:
    """Net benefit (Vickers and Elkin, 2006): (TP − FP × the threshold's odds) / rows."""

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
