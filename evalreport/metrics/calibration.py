"""Calibration slope, intercept and observed/expected ratio (Van Calster and others, 2019)."""

import math

import numpy as np

from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, OfMeans, OfRows, probabilities_of
from evalreport.stats import logistic


def chances_of(truth: Truth, prediction: Prediction) -> tuple[Array, Array]:
    """Returns, for each row, whether it is positive and its predicted probability of being so."""
    return truth.values == truth.positive, probabilities_of(prediction)[:, truth.positive]


def _coefficient(truth: Truth, prediction: Prediction, *, slope: bool) -> OfRows:
    """The slope of a logistic fit on the log-odds, or its intercept with the slope fixed at 1."""
    y, chances = chances_of(truth, prediction)
    logits, finite = logistic.logits(chances)
    weights, ones = truth.relative_weights * finite, np.ones((len(y), 1))
    if not weights.any():
        raise NotAvailable("Undefined: every probability is exactly 0 or 1.")
    but = "" if finite.all() else "apart from those of exactly 0 or 1, "
    if slope and not np.ptp(logits[weights > 0]):
        raise NotAvailable(f"Undefined: {but}every row has the same probability.")
    x, offset = (np.column_stack([ones, logits]), 0.0) if slope else (ones, logits)
    if (whole := logistic.fit(x, y, weights, offset)) is None:
        raise NotAvailable(f"Undefined: {but}the probabilities part the classes without a mistake.")

    def refitted(times: Array) -> float:
        fit = whole if (times == 1).all() else logistic.fit(x, y, times * weights, offset)
        return float(fit.coefficients[-1]) if fit else math.nan

    return OfRows(len(truth), refitted, lambda: whole.influences[:, -1], linear=True)


def slope(truth: Truth, prediction: Prediction) -> OfRows:
    """The calibration slope: 1 is ideal, and less means that probabilities are too extreme."""
    # Raises first if the model has no probabilities, since that is the more useful reason.
    probabilities_of(prediction)
    # A baseline's probabilities differ a little by fold, so test its scores, which are constant.
    if prediction.ranking is not None and not np.ptp(prediction.ranking[:, truth.positive]):
        raise NotAvailable("Undefined: every row has the same probability.")
    return _coefficient(truth, prediction, slope=True)


def intercept(truth: Truth, prediction: Prediction) -> OfRows:
    """The calibration intercept: 0 is ideal, and less means that probabilities are too high."""
    return _coefficient(truth, prediction, slope=False)


def observed_expected(truth: Truth, prediction: Prediction) -> OfMeans:
    return OfMeans(truth, chances_of(truth, prediction), np.divide)
