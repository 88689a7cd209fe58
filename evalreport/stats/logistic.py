"""Logistic regression on a few columns, with each row's influence on the coefficients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_STEPS = 60


def logits(chances: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Returns the log-odds and a mask of the finite ones. Probabilities of 0 or 1 get log-odds 0.

    Clipping those probabilities instead would make a fit depend on where they are clipped.
    """
    finite = (chances > 0) & (chances < 1)
    safe = np.where(finite, chances, 0.5).astype(float)
    return np.log(safe) - np.log1p(-safe), finite


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """Coefficients, and each row's influence on each. Squared influences sum to the variance."""

    coefficients: NDArray[Any]
    influences: NDArray[Any]


def fit(
    x: NDArray[Any], y: NDArray[Any], weights: NDArray[Any], offset: NDArray[Any] | float = 0.0
) -> LogisticFit | None:
    """A weighted fit by Newton's method, or None where the columns separate the classes."""

    def deviance(coefficients: NDArray[Any]) -> float:
        log_odds = x @ coefficients + offset
        return float(weights @ np.logaddexp(0, np.where(y, -log_odds, log_odds)))

    coefficients = np.zeros(x.shape[1])
    least = deviance(coefficients)
    for _ in range(_MOST_STEPS):
        chances = np.exp(-np.logaddexp(0, -(x @ coefficients + offset)))
        scores = x * (weights * (y - chances))[:, None]
        try:
            inverse = np.linalg.inv((x.T * (weights * chances * (1 - chances))) @ x)
        except np.linalg.LinAlgError:
            return None
        step = inverse @ scores.sum(axis=0)
        if np.abs(step).max() < 1e-9:
            separated = least < 1e-8 * weights.sum()
            return None if separated else LogisticFit(coefficients, scores @ inverse)
        # Far from the optimum, a whole step overshoots.
        while (reached := deviance(coefficients + step)) > least * (1 + 1e-12) and step.any():
            step /= 2
        coefficients, least = coefficients + step, reached
    return None
