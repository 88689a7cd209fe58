"""Ranking metrics, such as ROC AUC and average precision. Averages skip classes with no rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import cast

import numpy as np

from evalreport.metrics.counts import MANY_CLASSES, Counts, OfCounts
from evalreport.metrics.metric import Formula
from evalreport.metrics.prediction import Array, Prediction, Truth, unrepeated
from evalreport.metrics.statistic import (
    NotAvailable,
    OfMeans,
    OfRows,
    Rescaled,
    Statistic,
    probabilities_of,
    ranking_of,
)
from evalreport.stats import delong

# Returns the codes of the classes that each get a curve.
Judged = Callable[[Truth], list[int]]
# One ROC curve's data: its rows, the dense rank of each row's score, and which rows are positive.
_Curve = tuple[Array | slice, Array, Array]


def positive_class(truth: Truth) -> list[int]:
    return [cast(int, truth.positive)]


def present_classes(truth: Truth) -> list[int]:
    return [int(code) for code in np.flatnonzero(truth.class_weights)]


@dataclass(frozen=True, eq=False)
class Auc:
    """ROC AUC averaged over classes: one-vs-rest, or one-vs-one if `pairwise`."""

    truth: Truth
    ranking: Array
    judged: Judged
    pairwise: bool
    weighted: bool

    def _curves(self) -> Iterator[_Curve]:
        """Yields the curves one at a time, since together they are far larger than the ranking."""
        y, classes = self.truth.values, self.judged(self.truth)
        by_pair = self.pairwise and len(classes) > 1
        for high, low in permutations(classes, 2) if by_pair else ((c, None) for c in classes):
            rows = np.flatnonzero((y == high) | (y == low)) if by_pair else slice(None)
            levels = np.unique(self.ranking[rows, high], return_inverse=True)[1]
            yield rows, levels, y[rows] == high

    def _weighed(
        self, curves: Iterable[_Curve], weights: Array
    ) -> Iterator[tuple[float, Array | slice, tuple[Array, Array, Array]]]:
        """Yields (weight in the mean, rows, DeLong arguments) for each curve with both classes."""
        for rows, levels, is_high in curves:
            high, low = weights[rows] * is_high, weights[rows] * ~is_high
            if high.any() and low.any():
                share = high.sum() + low.sum() * self.pairwise if self.weighted else 1
                yield share, rows, (levels, high, low)

    def value(self) -> float:
        curves = self._weighed(self._curves(), self.truth.relative_weights)
        areas = [(share, share * delong.area(*curve)) for share, _, curve in curves]
        return sum(a for _, a in areas) / sum(share for share, _ in areas) if areas else np.nan

    def influence(self) -> Array:
        total, shares, value = np.zeros(len(self.truth)), 0.0, self.value() if self.weighted else 0
        curves = self._weighed(self._curves(), self.truth.relative_weights)
        for share, rows, (levels, high, low) in curves:
            total[rows] += share * delong.influence(levels, high, low)
            if self.weighted:
                # A row also changes its curve's weight in the mean.
                total[rows] += (high + low * self.pairwise) * (
                    delong.area(levels, high, low) - value
                )
            shares += share
        return total / shares

    def resampled(self, units: Array, counts: Array) -> Array:
        totals, shares = np.zeros((2, len(counts)))
        for curve in self._curves():
            for resample, times in enumerate(counts):
                weights = times[units] * self.truth.relative_weights
                for share, _, data in self._weighed([curve], weights):
                    totals[resample] += share * delong.area(*data)
                    shares[resample] += share
        return np.asarray(totals / np.where(shares > 0, shares, np.nan))


def auc(
    judged: Judged, *, calibrated: bool, pairwise: bool = False, weighted: bool = False
) -> Formula:
    """The ROC AUC formula. It needs probabilities if `calibrated`, and else takes any scores."""
    read = probabilities_of if calibrated else ranking_of

    def formula(truth: Truth, prediction: Prediction) -> Statistic:
        ranking = read(prediction)
        if len(truth.classes) > MANY_CLASSES and len(unrepeated(ranking)) == 1:
            return OfCounts(truth, prediction, _tied_area)
        return Auc(truth, ranking, judged, pairwise, weighted)

    return formula


def _tied_area(truth: Truth, counts: Counts) -> Array:
    """The AUC when all rows have the same score, which is 0.5."""
    return np.full(counts.right.shape[:-1], 0.5)


def gini(truth: Truth, prediction: Prediction) -> Rescaled:
    return Rescaled(auc(positive_class, calibrated=False)(truth, prediction), 2, -1)


def average_precision(judged: Judged, truth: Truth, prediction: Prediction) -> OfRows:
    ranking = ranking_of(prediction)
    curves = []
    for code in judged(truth):
        # Levels run from the highest score down; tied rows share a level.
        distinct, level = np.unique(-ranking[:, code], return_inverse=True)
        hits = np.flatnonzero(truth.values == code)
        curves.append((len(distinct), level, hits))

    def mean_precision(times: Array) -> float:
        means, weights = [], times * truth.relative_weights
        for levels, level, hits in curves:
            caught = np.bincount(level[hits], weights[hits], levels)
            if caught.any():
                flagged = np.maximum(np.bincount(level, weights, levels).cumsum(), 1e-300)
                means.append((caught * caught.cumsum() / flagged).sum() / caught.sum())
        return float(np.mean(means)) if means else np.nan

    def influences() -> Array:
        weights, total = truth.relative_weights, np.zeros(len(truth))
        for levels, level, hits in curves:
            caught = np.bincount(level[hits], weights[hits], levels)
            flagged = np.maximum(np.bincount(level, weights, levels).cumsum(), 1e-300)
            share, precision = caught / caught.sum(), caught.cumsum() / flagged
            # A row is predicted positive at its own threshold and at every lower one.
            gain, loss = (
                (part / flagged)[::-1].cumsum()[::-1] for part in (share, share * precision)
            )
            total -= loss[level]
            total[hits] += (gain + (precision - share @ precision) / caught.sum())[level[hits]]
        return np.asarray(total * weights / len(curves))

    return OfRows(len(truth), mean_precision, influences)


def top_k_accuracy(truth: Truth, prediction: Prediction, k: int = 2) -> OfMeans:
    if k >= len(truth.classes):
        raise NotAvailable(
            f"With {len(truth.classes)} classes, the top {k} always have the true one."
        )
    # As in scikit-learn, a tie goes to the later class.
    ranking, y = ranking_of(prediction), truth.values[:, None]
    own = np.take_along_axis(ranking, y, axis=1)
    ahead = (ranking > own) | ((ranking == own) & (np.arange(ranking.shape[1]) > y))
    return OfMeans(truth, [ahead.sum(axis=1) < k])
