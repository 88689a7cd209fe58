"""Metrics of how far predicted numbers and probabilities lie from the truth."""

from collections.abc import Callable

import numpy as np

from evalreport.metrics.metric import Formula
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, OfMeans, OfRows, probabilities_of
from evalreport.stats.weights import median

_BATCH_CELLS = 100_000
# One loss for each row.
Loss = Callable[[Truth, Prediction], Array]


def mean(loss: Loss) -> Formula:
    return lambda truth, prediction: OfMeans(truth, [loss(truth, prediction)])


def root_mean(loss: Loss) -> Formula:
    return lambda truth, prediction: OfMeans(truth, [loss(truth, prediction)], np.sqrt)


def summary(loss: Loss, function: Callable[[Array, Array], float]) -> Formula:
    """A formula that reduces per-row losses and weights with `function`, such as the median."""

    def formula(truth: Truth, prediction: Prediction) -> OfRows:
        losses = loss(truth, prediction)
        return OfRows(len(truth), lambda times: function(losses, times * truth.relative_weights))

    return formula


def largest(losses: Array, weights: Array) -> float:
    return float(losses[weights > 0].max(initial=0))


def _refuse(bad: Array, what: str, fault: str) -> None:
    """Raises `NotAvailable` if any row is `bad`, and says how many are."""
    if count := int(bad.sum()):
        verb = "is" if count == 1 else "are"
        raise NotAvailable(f"Undefined: {count:,} of {len(bad):,} {what} {verb} {fault}.")


def _numbers(prediction: Prediction) -> Array:
    values = np.asarray(prediction.values, dtype=float)
    _refuse(~np.isfinite(values), "predictions", "missing or infinite")
    return values


def absolute(truth: Truth, prediction: Prediction) -> Array:
    return np.asarray(np.abs(truth.values - _numbers(prediction)))


def squared(truth: Truth, prediction: Prediction) -> Array:
    return absolute(truth, prediction) ** 2


def pinball(quantile: float) -> Loss:
    def loss(truth: Truth, prediction: Prediction) -> Array:
        error = truth.values - _numbers(prediction)
        return np.asarray(np.maximum(quantile * error, (quantile - 1) * error))

    return loss


def relative(truth: Truth, prediction: Prediction) -> Array:
    _refuse(truth.values == 0, "true values", "zero")
    return np.asarray(absolute(truth, prediction) / np.abs(truth.values))


def signed(truth: Truth, prediction: Prediction) -> Array:
    return np.asarray(_numbers(prediction) - truth.values)


def _ratio(above: Array, below: Array) -> Array:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def wape(truth: Truth, prediction: Prediction) -> OfMeans:
    return over_target(truth, absolute(truth, prediction))


def over_target(truth: Truth, losses: Array) -> OfMeans:
    """The mean of these losses, over the mean absolute target."""
    if not truth.mean(sizes := np.abs(truth.values)):
        raise NotAvailable("Undefined: every true value of the scored rows is zero.")
    return OfMeans(truth, [losses, sizes], _ratio)


def mase(truth: Truth, prediction: Prediction) -> OfMeans:
    """The mean absolute scaled error (Hyndman and Koehler, 2006), over rows whose scale is > 0."""
    if truth.scales is None or not truth.mean(known := truth.scales > 0):
        raise NotAvailable(
            "Undefined: no scored series changes over a period in its training rows."
        )
    scaled = absolute(truth, prediction) / np.where(known, truth.scales, np.inf)
    return OfMeans(truth, [scaled, known.astype(float)], _ratio)


def squared_log(truth: Truth, prediction: Prediction) -> Array:
    values = _numbers(prediction)
    _refuse(truth.values <= -1, "true values", "−1 or less")
    _refuse(values <= -1, "predictions", "−1 or less")
    return np.asarray((np.log1p(truth.values) - np.log1p(values)) ** 2)


def poisson(truth: Truth, prediction: Prediction) -> Array:
    values = _numbers(prediction)
    _refuse(truth.values < 0, "true values", "negative")
    _refuse(values <= 0, "predictions", "zero or negative")
    y = truth.values
    return np.asarray(2 * (y * np.log(np.where(y > 0, y / values, 1)) - y + values))


def gamma(truth: Truth, prediction: Prediction) -> Array:
    values = _numbers(prediction)
    _refuse(truth.values <= 0, "true values", "zero or negative")
    _refuse(values <= 0, "predictions", "zero or negative")
    return np.asarray(2 * (np.log(values / truth.values) + truth.values / values - 1))


def _centred(truth: Truth) -> Array:
    if not truth.varies:
        raise NotAvailable("Undefined: the true values of the scored rows do not vary.")
    return np.asarray(truth.values - truth.mean(truth.values))


def _explained(loss: Array, of_constant: Array) -> Array:
    return np.asarray(1 - loss / np.where(of_constant > 0, of_constant, np.nan))


def _variance(first: Array, second: Array) -> Array:
    """A variance from the first two moments, or 0 if it is only rounding error."""
    variance = second - first**2
    return np.where(variance > 1e-12 * second, variance, 0)


def r2(truth: Truth, prediction: Prediction) -> OfMeans:
    y = _centred(truth)
    return OfMeans(
        truth,
        [squared(truth, prediction), y, y**2],
        lambda error, y1, y2: _explained(error, _variance(y1, y2)),
    )


def explained_variance(truth: Truth, prediction: Prediction) -> OfMeans:
    y, error = _centred(truth), truth.values - _numbers(prediction)
    error = error - truth.mean(error)
    return OfMeans(
        truth,
        [error, error**2, y, y**2],
        lambda e1, e2, y1, y2: _explained(_variance(e1, e2), _variance(y1, y2)),
    )


def d2_absolute(truth: Truth, prediction: Prediction) -> OfRows:
    y, errors = _centred(truth), absolute(truth, prediction)

    def explained(times: Array) -> float:
        weights = times * truth.relative_weights
        return float(_explained(errors @ weights, np.abs(y - median(y, weights)) @ weights))

    # The loss has zero derivative at the median, so influences can treat the median as fixed.
    linear = OfMeans(truth, [errors, np.abs(y - median(y, truth.relative_weights))], _explained)
    return OfRows(len(truth), explained, linear.influence)


def log_loss(truth: Truth, prediction: Prediction) -> Array:
    given = probabilities_of(prediction)[np.arange(len(truth)), truth.values]
    # Clips as scikit-learn does, which keeps the loss of a confident mistake finite.
    tiny = np.finfo(np.result_type(given, np.float32)).eps
    return np.asarray(-np.log(np.clip(given, tiny, 1 - tiny), dtype=float))


def brier(truth: Truth, prediction: Prediction) -> Array:
    probabilities, squares = probabilities_of(prediction), []
    # In batches, so that no second table of all rows by all classes is made.
    for rows in np.array_split(np.arange(len(truth)), probabilities.size // _BATCH_CELLS + 1):
        errors = probabilities[rows].astype(float, order="C")
        errors[np.arange(len(rows)), truth.values[rows]] -= 1
        squares.append((errors**2).sum(axis=1))
    return np.asarray(np.concatenate(squares) / _brier_divisor(truth))


def _brier_divisor(truth: Truth) -> int:
    return 2 if len(truth.classes) == 2 else 1


def _d2(loss: Loss, of_shares: Callable[[Truth, Array], Array]) -> Formula:
    """D²: 1 − loss / baseline loss. `of_shares` gives the loss of predicting class frequencies."""

    def formula(truth: Truth, prediction: Prediction) -> OfMeans:
        return OfMeans(
            truth,
            [loss(truth, prediction), *(truth.values == c for c in np.unique(truth.values))],
            lambda lost, *shares: _explained(lost, of_shares(truth, np.array(shares))),
        )

    return formula


d2_log_loss = _d2(log_loss, lambda _, p: -(p * np.log(np.where(p > 0, p, 1))).sum(axis=0))
d2_brier = _d2(brier, lambda truth, p: (1 - (p**2).sum(axis=0)) / _brier_divisor(truth))
