"""Metrics of whether probabilities mean what they say (Van Calster and others, 2019)."""

import math

import numpy as np

from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, OfMeans, OfRows, probabilities_of
from evalreport.stats import logistic


def chances_of(truth: Truth, prediction: Prediction) -> tuple[Array, Array]:
    """Whether each row is positive, and the probability that it was given of that."""
    return truth.values == truth.positive, probabilities_of(prediction)[:, truth.positive]


def _coefficient(truth: Truth, x: Array, y: Array, offset: Array | float) -> OfRows:
    """The last coefficient of a logistic fit."""
    if (whole := logistic.fit(x, y, truth.relative_weights, offset)) is None:
        raise NotAvailable("Undefined: the probabilities part the classes without a mistake.")

    def refitted(times: Array) -> float:
        fit = (
            whole
            if (times == 1).all()
            else logistic.fit(x, y, times * truth.relative_weights, offset)
        )
        return float(fit.coefficients[-1]) if fit else math.nan

    return OfRows(len(truth), refitted, lambda: whole.influences[:, -1], linear=True)


def slope(truth: Truth, prediction: Prediction) -> OfRows:
    y, chances = chances_of(truth, prediction)
    # The baseline's probabilities differ a little by fold, and its scores do not.
    if prediction.ranking is not None and not np.ptp(prediction.ranking[:, truth.positive]):
        raise NotAvailable("Undefined: every row has the same probability.")
    return _coefficient(truth, np.column_stack([np.ones(len(y)), logistic.logit(chances)]), y, 0.0)


def intercept(truth: Truth, prediction: Prediction) -> OfRows:
    y, chances = chances_of(truth, prediction)
    return _coefficient(truth, np.ones((len(y), 1)), y, logistic.logit(chances))


def observed_expected(truth: Truth, prediction: Prediction) -> OfMeans:
    return OfMeans(truth, chances_of(truth, prediction), np.divide)
