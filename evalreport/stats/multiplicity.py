"""Adjusting for several tests at once: Holm's method, and the distribution of the largest t."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_DRAWS = 20_000
_FEWEST_IN_TAIL = 100


def errors(covariance: ArrayLike) -> NDArray[Any]:
    """Seeded draws of several scores' normal errors, by score and draw. Each has its mirror."""
    values, vectors = np.linalg.eigh(np.asarray(covariance, dtype=float))
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T
    draws = root @ np.random.default_rng(0).standard_normal((len(values), _DRAWS))
    return np.hstack([draws, -draws])


def standardised(draws: NDArray[Any]) -> NDArray[Any]:
    """Draws of one error, divided by their spread."""
    # Avoids a dot product: at this length, starting BLAS's threads costs more than it saves.
    return np.asarray(draws / (math.sqrt(np.square(draws).mean()) or 1))


def effective_count(tests: Iterable[NDArray[Any]], alpha: float) -> float:
    """How many independent tests some correlated ones are worth: the max-t method.

    Each test is given as `errors` draws it. The count is the Bonferroni divisor that gives the
    critical value of the largest t (Westfall and Young, 1993).
    """
    largest, count = np.zeros(_DRAWS), 0
    for draws in tests:
        np.maximum(largest, np.abs(standardised(draws[:_DRAWS])), out=largest)
        count += 1
    if (tail := round(alpha * _DRAWS)) < _FEWEST_IN_TAIL:
        return count
    critical = np.partition(largest, -tail)[-tail]
    # The last digits of a matrix product depend on the number of threads.
    return round(min(max(alpha / (2 * NormalDist().cdf(-critical)), 1), count), 6)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjusted p-values, in the given order. A None is no test and is not counted."""
    tests = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tests):
        highest = max(highest, min(1.0, (len(tests) - rank) * p))
        adjusted[place] = highest
    return adjusted
