"""Metrics of predicted quantiles, and of the interval from the lowest to the highest.

Quantiles are scored as the model gives them. If they cross, the interval holds nothing.
"""

from collections.abc import Callable, Sequence

import numpy as np

from evalreport.core.errors import Refused
from evalreport.metrics import counts, losses
from evalreport.metrics.metric import SMALL_FOLD, Metric, Requirements, loss
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import OfMeans, quantiles_of
from evalreport.results.scores import nominal
from evalreport.results.wording import as_percent


def _pinball(truth: Truth, prediction: Prediction) -> Array:
    """Each row's pinball loss at each level."""
    errors, levels = truth.values[:, None] - quantiles_of(prediction), np.array(truth.levels)
    return np.asarray(np.maximum(levels * errors, (levels - 1) * errors))


def quantile_loss(truth: Truth, prediction: Prediction) -> Array:
    return np.asarray(_pinball(truth, prediction).mean(axis=1))


def covered(truth: Truth, prediction: Prediction) -> Array:
    """1 where the interval holds the target, and 0 elsewhere."""
    quantiles = quantiles_of(prediction)
    low, high = quantiles[:, 0], quantiles[:, -1]
    return np.asarray((low <= truth.values) & (truth.values <= high), float)


def width(truth: Truth, prediction: Prediction) -> Array:
    quantiles = quantiles_of(prediction)
    return np.asarray(np.abs(quantiles[:, -1] - quantiles[:, 0]))


def winkler(truth: Truth, prediction: Prediction) -> Array:
    """The width, plus each miss divided by the chance that its side allows for."""
    quantiles, y = quantiles_of(prediction), truth.values
    low, high = quantiles[:, 0], quantiles[:, -1]
    below, above = np.maximum(low - y, 0), np.maximum(y - high, 0)
    return np.asarray(high - low + below / truth.levels[0] + above / (1 - truth.levels[-1]))


def _wql(truth: Truth, prediction: Prediction) -> OfMeans:
    return losses.over_target(truth, 2 * quantile_loss(truth, prediction))


def _interval(levels: Sequence[float]) -> str:
    """The nominal level of the interval, such as "80%". Refuses a single quantile."""
    if len(levels) < 2:
        raise Refused("is of an interval, which needs two quantiles, such as [0.1, 0.9].")
    return as_percent(nominal(levels))


def _coverage(levels: Sequence[float]) -> Metric:
    return Metric(
        title=f"Coverage ({_interval(levels)})",
        meaning=f"the share of true values that lie in the {_interval(levels)} interval",
        formula=losses.mean(covered),
        needs="quantiles",
        higher_is_better=False,
        ideal=nominal(levels),
        range=(0, 1),
        scale="share",
        size=counts.all_rows,
    )


# Each makes its metric for a study's levels.
QUANTILE_METRICS: dict[str, Callable[[Sequence[float]], Metric]] = {
    "coverage": _coverage,
    "interval_width": lambda levels: loss(
        f"Interval width ({_interval(levels)})",
        f"the mean width of the {_interval(levels)} interval, whether or not it holds the truth",
        losses.mean(width),
        needs="quantiles",
    ),
    "interval_score": lambda levels: loss(
        f"Interval score ({_interval(levels)})",
        f"the width of the {_interval(levels)} interval, plus a penalty for how far it misses",
        losses.mean(winkler),
        needs="quantiles",
        citation="Winkler, 1972",
    ),
    "quantile_loss": lambda _: loss(
        "Quantile loss",
        "the mean error of the quantiles, where a miss costs more on the side that should be rare",
        losses.mean(quantile_loss),
        needs="quantiles",
        citation="Koenker and Bassett, 1978",
    ),
    "wql": lambda _: loss(
        "WQL",
        "twice the mean error of the quantiles, as a share of the mean true value",
        _wql,
        needs="quantiles",
        requires=Requirements(rows=SMALL_FOLD),
        citation="Koenker and Bassett, 1978",
    ),
}
