"""Published intervals for a model's error, written apart from the product's own code."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from evalreport.metrics.prediction import Array


class Estimate(NamedTuple):
    """An estimate with its standard error and degrees of freedom."""

    value: float
    error: float
    df: float = math.inf

    def interval(self, confidence: float) -> tuple[float, float]:
        half = self.error * stats.t.ppf((1 + confidence) / 2, self.df)
        return self.value - half, self.value + half


def corrected_t(scores: Array, test_per_train: float) -> Estimate:
    """Nadeau and Bengio's (2003) corrected resampled t, from each split's score."""
    variance = (1 / len(scores) + test_per_train) * scores.var(ddof=1)
    return Estimate(scores.mean(), math.sqrt(variance), len(scores) - 1)


def wald(losses: Array) -> Estimate:
    """The interval of Bayle and others (2020), from each row's loss in one cross-validation."""
    return Estimate(losses.mean(), losses.std() / math.sqrt(len(losses)))


def _losses(x: Array, y: Array, train: Array, test: Array) -> Array:
    """The squared errors of least squares."""
    known, new = (np.column_stack([np.ones(len(rows)), x[rows]]) for rows in (train, test))
    return (y[test] - new @ np.linalg.solve(known.T @ known, known.T @ y[train])) ** 2


def _subsampled(x: Array, y: Array, tested: int, count: int, rng: np.random.Generator) -> Array:
    orders = (rng.permutation(len(y)) for _ in range(count))
    return np.array([_losses(x, y, order[tested:], order[:tested]).mean() for order in orders])


def _subsampled_t(x: Array, y: Array, rng: np.random.Generator) -> Estimate:
    return corrected_t(_subsampled(x, y, len(y) // 10, 25, rng), 1 / 9)


def _conservative_z(x: Array, y: Array, rng: np.random.Generator) -> Estimate:
    """Nadeau and Bengio's other method: ten pairs of disjoint halves, of five subsamples each."""
    tested = len(y) // 10
    by_half = np.array(
        [
            [_subsampled(x[half], y[half], tested, 5, rng).mean() for half in halves]
            for halves in (np.split(rng.permutation(len(y)), 2) for _ in range(10))
        ]
    )
    error = math.sqrt((np.diff(by_half) ** 2).mean() / 2)
    return Estimate(_subsampled(x, y, tested, 5, rng).mean(), error)


def _nested(x: Array, y: Array, rng: np.random.Generator) -> Estimate:
    """The nested cross-validation of Bates and others (2024): ten repeats of five folds."""
    k, inner, outer, excess = 5, [], [], []
    for _ in range(10):
        folds = np.array(np.split(rng.permutation(len(y)), k))
        for out in range(k):
            held = _losses(x, y, np.delete(folds, out, 0).ravel(), folds[out])
            within = [
                _losses(x, y, np.delete(folds, [out, fold], 0).ravel(), folds[fold])
                for fold in range(k)
                if fold != out
            ]
            excess.append((np.mean(within) - held.mean()) ** 2 - held.var(ddof=1) / len(held))
            inner += within
            outer.append(held)
    least = np.std(inner, ddof=1) / math.sqrt(len(y))
    error = np.clip(math.sqrt(max(np.mean(excess), 0) * (k - 1) / k), least, least * math.sqrt(k))
    bias = (1 + (k - 2) / k) * (np.mean(inner) - np.mean(outer))
    return Estimate(np.mean(inner) - bias, error)


REFITTING = {
    "Corrected t, 25 subsamples": _subsampled_t,
    "Conservative z, 105 fits": _conservative_z,
    "Nested CV, 250 fits": _nested,
}
