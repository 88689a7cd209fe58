"""Unpenalised linear, Poisson and multinomial logistic regression, on columns of any rank."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

_Array = NDArray[Any]
Family = Literal["linear", "poisson", "logistic"]

BATCH_CELLS = 2_000_000
_MOST_STEPS = 100
# A direction with less than this share of the information that it could have is undetermined.
_FLAT = 1e-10
_SETTLED = 1e-7


@dataclass(frozen=True, eq=False)
class Observations:
    """Weighted rows to fit. `y` has a column for each output.

    A logistic model's outputs are indicators of the classes other than its reference. Coefficients
    are one vector: the first output's, then the second's.
    """

    family: Family
    x: _Array
    y: _Array
    weights: _Array

    def take(self, rows: _Array | slice) -> "Observations":
        return replace(self, x=self.x[rows], y=self.y[rows], weights=self.weights[rows])

    def batches(self, width: int = 0) -> Iterator["Observations"]:
        """The rows in parts whose `roots` fit in memory, even if mapped to `width` columns."""
        outputs = self.y.shape[1]
        step = max(BATCH_CELLS // (outputs * max(outputs * self.x.shape[1], width)), 1)
        return (self.take(slice(start, start + step)) for start in range(0, len(self.x), step))

    def residuals(self, coefficients: _Array) -> _Array:
        return np.asarray(self.y - self._means(coefficients))

    def loss(self, coefficients: _Array) -> float:
        """The negative log-likelihood, but for a constant."""
        linear = self._linear(coefficients)
        if self.family == "linear":
            return float(self.weights @ (self.y - linear)[:, 0] ** 2)
        with np.errstate(over="ignore"):
            normaliser = np.exp(linear) if self.family == "poisson" else _log_total(linear)
        return float(self.weights @ (normaliser[:, 0] - (self.y * linear).sum(axis=1)))

    def scores(self, coefficients: _Array) -> _Array:
        """Each row's gradient of the log-likelihood."""
        weighted = self.residuals(coefficients) * self.weights[:, None]
        return np.asarray(weighted[:, :, None] * self.x[:, None, :]).reshape(len(self.x), -1)

    def roots(self, coefficients: _Array) -> _Array:
        """For each row, a matrix R of outputs by coefficients, such that R'R is its information."""
        means = self._means(coefficients)
        if self.family == "logistic":
            # A square root of the multinomial covariance, diag(p) - pp'.
            reference = np.exp(-_log_total(self._linear(coefficients)))
            centred = np.eye(means.shape[1]) - (means / (1 + np.sqrt(reference)))[:, None, :]
            root = np.sqrt(means)[:, :, None] * centred
        else:
            root = (np.sqrt(means) if self.family == "poisson" else np.ones_like(means))[:, None]
        root = root * np.sqrt(self.weights)[:, None, None]
        return np.asarray(root[..., None] * self.x[:, None, None, :]).reshape(*means.shape, -1)

    def information(self, coefficients: _Array) -> _Array:
        total = np.zeros((len(coefficients),) * 2)
        for batch in self.batches():
            roots = batch.roots(coefficients).reshape(-1, len(coefficients))
            total += roots.T @ roots
        return total

    def _linear(self, coefficients: _Array) -> _Array:
        return np.asarray(self.x @ coefficients.reshape(self.y.shape[1], -1).T)

    def _means(self, coefficients: _Array) -> _Array:
        linear = self._linear(coefficients)
        if self.family == "linear":
            return linear
        return np.asarray(np.exp(linear - (_log_total(linear) if self.family == "logistic" else 0)))


def _log_total(log_odds: _Array) -> _Array:
    """The logarithm of the sum of all classes' odds, the reference's included."""
    if log_odds.shape[1] == 1:
        return np.asarray(np.logaddexp(0, log_odds))
    return np.asarray(np.logaddexp(0, special.logsumexp(log_odds, axis=1, keepdims=True)))


def whitener(information: _Array, scale: float | None = None) -> tuple[_Array, _Array]:
    """Returns W, for which W' `information` W is the identity, and a basis of the flat directions.

    Flatness is judged against `scale`, or else against the largest eigenvalue.
    """
    values, vectors = np.linalg.eigh(information)
    kept = values > _FLAT * (scale or values[-1])
    return vectors[:, kept] / np.sqrt(values[kept]), vectors[:, ~kept]


@dataclass(frozen=True, eq=False)
class Solution:
    """The coefficients of greatest likelihood, with the `whitener` of their information.

    Along the `unbounded` directions the likelihood rises for ever, as where a column separates the
    classes. There the coefficients mean nothing.
    """

    coefficients: _Array
    whitener: _Array
    unbounded: _Array


def solve(observed: Observations) -> Solution | None:
    """Fits by Newton's method, or returns None. The weighted columns must be orthonormal."""
    coefficients = np.zeros(observed.x.shape[1] * observed.y.shape[1])
    least = observed.loss(coefficients)
    scale = 1.0 if observed.family == "logistic" else None
    for _ in range(_MOST_STEPS):
        white, flat = whitener(observed.information(coefficients), scale)
        weighted = observed.residuals(coefficients) * observed.weights[:, None]
        step = white @ (white.T @ (weighted.T @ observed.x).ravel())
        if np.abs(step).max() <= _SETTLED * max(np.abs(coefficients).max(), _size(observed)):
            return Solution(coefficients + step, white, flat)
        # Far from the optimum, a whole step overshoots.
        limit = least + 1e-12 * abs(least)
        while not (reached := observed.loss(coefficients + step)) <= limit and step.any():
            step /= 2
        coefficients, least = coefficients + step, reached
    return None


def _size(observed: Observations) -> float:
    """The size of an ordinary coefficient, against which a step counts as small."""
    return float(np.abs(observed.y).max()) if observed.family == "linear" else 1.0
