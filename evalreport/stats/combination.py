"""The variance of a weighted sum of several datasets' scores, which may share rows or runs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.intervals import Variance


class Summand(NamedTuple):
    """One dataset's part of a sum.

    Terms of one `cluster` may have units in common. `by_unit` has the influences of the units at
    these `places` of the cluster, at any scale. If it is None, the term is taken to move in step
    with the rest of its cluster, which errs on the wide side.
    """

    variance: Variance
    cluster: int
    places: NDArray[Any] | None = None
    by_unit: NDArray[Any] | None = None


def of_sum(terms: Sequence[Summand]) -> Variance:
    """The variance of the terms' sum. Clusters are independent, with Satterthwaite's df."""
    clusters: dict[int, list[Summand]] = {}
    for term in terms:
        if term.variance.value:
            clusters.setdefault(term.cluster, []).append(term)
    parts = [part for part in map(_of_cluster, clusters.values()) if part.value]
    if len(parts) < 2:
        return parts[0] if parts else Variance(0)
    value = sum(part.value for part in parts)
    skew = sum(part.skew * (part.value / value) ** 1.5 for part in parts)
    return Variance(value, _satterthwaite(parts), skew=skew)


def _satterthwaite(parts: Sequence[Variance]) -> float:
    value = sum(part.value for part in parts)
    inverse = sum((part.value / value) ** 2 / part.df for part in parts)
    return 1 / inverse if inverse else math.inf


def _of_cluster(terms: Sequence[Summand]) -> Variance:
    """Adds each unit's influences over the datasets before squaring, as for a group of rows."""
    if len(terms) == 1:
        return terms[0].variance
    errors = [math.sqrt(term.variance.value) for term in terms]
    places, influences, in_step = [np.zeros(0, int)], [np.zeros(0)], 0.0
    for term, error in zip(terms, errors, strict=True):
        if term.places is None or term.by_unit is None or not term.by_unit.any():
            in_step += error
        else:
            places.append(term.places)
            influences.append(term.by_unit * (error / np.linalg.norm(term.by_unit)))
    sums = np.bincount(np.concatenate(places), np.concatenate(influences))
    error = float(np.linalg.norm(sums)) + in_step
    # The same units give no more degrees of freedom by being counted twice.
    df = min(_satterthwaite([t.variance for t in terms]), max(t.variance.df for t in terms))
    skew = sum(t.variance.skew * part for t, part in zip(terms, errors, strict=True)) / sum(errors)
    return Variance(error**2, df, skew=skew * error / sum(errors))


class Runs(NamedTuple):
    """One model's weighted score in each run on one dataset, and what the runs add to its mean."""

    scores: NDArray[Any]
    variance: float


def between_runs(datasets: Sequence[Runs]) -> Variance:
    """What one model's runs add to the variance of a sum over datasets.

    A lucky run may be lucky on every dataset, so the runs' sums are compared. That is also right
    for runs that were trained apart. Unequal numbers of runs cannot be paired, and count in step.
    """
    by_count: dict[int, list[Runs]] = {}
    for runs in datasets:
        by_count.setdefault(len(runs.scores), []).append(runs)
    error = 0.0
    for count, paired in by_count.items():
        explained = sum(runs.scores.var(ddof=1) / count - runs.variance for runs in paired)
        spread = np.sum([runs.scores for runs in paired], axis=0).var(ddof=1) / count
        error += math.sqrt(max(spread - max(explained, 0), 0))
    return Variance(error**2, min(by_count, default=2) - 1, error**2)
