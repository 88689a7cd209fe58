"""Adjusting for several tests at once: Holm's method, and the distribution of the largest t."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

_DRAWS = 20_000
_FEWEST_IN_TAIL = 100


class Errors:
    """Seeded normal draws of models' sampling errors, with the covariance of their `deviations`."""

    def __init__(self, deviations: Mapping[str, NDArray[Any]]) -> None:
        # Sorted by name, so that the draws do not depend on the order of the models.
        names = sorted(deviations)
        table = np.array([deviations[name] for name in names])
        table -= table.mean(axis=0)
        table /= np.abs(table).max() or 1
        values, vectors = np.linalg.eigh(table @ table.T)
        root = vectors * np.sqrt(values.clip(0)) @ vectors.T
        joint, independent = np.random.default_rng(0).standard_normal((2, len(names), _DRAWS))
        self._joint = dict(zip(names, root @ joint, strict=True))
        self._independent = dict(zip(names, independent, strict=True))

    def of_pair(self, a: str, b: str, explained: float) -> NDArray[Any]:
        """Draws of |z| for the difference of models `a` and `b`, under the null hypothesis.

        The fraction `explained` of the variance is correlated between models; the rest is not.
        """
        joint = self._joint[a] - self._joint[b]
        # Avoids a dot product: at this length, starting BLAS's threads costs more than it saves.
        spread = math.sqrt(np.square(joint).mean())
        explained = explained if spread > 1e-6 else 0
        z = joint * math.sqrt(explained) / (spread or 1)
        if explained < 1:
            z += (self._independent[a] - self._independent[b]) * math.sqrt((1 - explained) / 2)
        return np.asarray(np.abs(z))


def effective_counts(groups: Iterable[Iterable[NDArray[Any]]], alpha: float) -> Iterator[float]:
    """Yields the effective number of independent tests in the first group, first two, and so on.

    A test is an array of simulated |z|. Its family's count is the Bonferroni divisor that gives the
    critical value of the largest |z|.
    """
    largest, count, effective = np.zeros(_DRAWS), 0, 1.0
    tail = round(alpha * _DRAWS)
    for group in groups:
        for z in group:
            np.maximum(largest, z, out=largest)
            count += 1
        if tail < _FEWEST_IN_TAIL:
            effective = count
        else:
            critical = np.partition(largest, -tail)[-tail]
            effective = min(max(alpha / (2 * float(special.ndtr(-critical))), effective), count)
        yield effective


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjusted p-values, in the given order. A None is no test and is not counted."""
    tests = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tests):
        highest = max(highest, min(1.0, (len(tests) - rank) * p))
        adjusted[place] = highest
    return adjusted
