"""Metrics of predicted classes, from each class's true positives, actual and predicted counts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalreport.metrics.metric import Formula, Size
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import STEP, OfMeans
from evalreport.stats.weights import effective_size

Average = Literal["positive", "negative", "macro", "weighted"]
# Cells in a batch of finite differences. One batch for all would take O(classes²) memory.
_MOVED_AT_ONCE = 100_000
# With more classes than this, dense rows-by-classes arrays are worth avoiding.
MANY_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Counts:
    """Weighted counts of true positives (`right`), true rows and predictions, by class.

    Classes are on the last axis. A row whose prediction matches no class counts in `actual` only.
    """

    right: Array
    actual: Array
    predicted: Array

    @staticmethod
    def of(truth: Truth, prediction: Prediction) -> "Counts":
        return Counts.by_unit(truth, prediction, 0, lambda table: table[0], 1)

    @staticmethod
    def by_unit(
        truth: Truth,
        prediction: Prediction,
        units: Array | int,
        mix: Callable[[Array], Array],
        count: int,
    ) -> "Counts":
        """Counts by class in each of `count` resampling units, combined over units by `mix`."""
        classes, actual, values = len(truth.classes), truth.values, prediction.values

        def totals(codes: Array, rows: Array | slice) -> Array:
            cells = (units * classes + codes.astype(np.intp))[rows]
            table = np.bincount(cells, truth.relative_weights[rows], count * classes)
            return mix(table.reshape(count, classes).astype(float))

        return Counts(
            totals(actual, actual == values),
            totals(actual, slice(None)),
            totals(values, values >= 0),
        )


@dataclass(frozen=True, eq=False)
class OfCounts:
    """A statistic that is a function, `finish`, of the counts by class."""

    truth: Truth
    prediction: Prediction
    finish: Callable[[Truth, Counts], Array]

    def value(self) -> float:
        return float(self.finish(self.truth, Counts.of(self.truth, self.prediction)))

    def resampled(self, units: Array, counts: Array) -> Array:
        from scipy import sparse

        # With many classes a sparse product is faster. It sums in another order, which would change
        # the last digits of weighted counts, so it is used for unweighted counts only.
        is_sparse = len(self.truth.classes) > MANY_CLASSES and not self.truth.weighted

        def mix(table: Array) -> Array:
            return np.ascontiguousarray(counts @ (sparse.csc_array(table) if is_sparse else table))

        drawn = Counts.by_unit(self.truth, self.prediction, units, mix, counts.shape[1])
        has_two_classes = (drawn.actual > 0).sum(-1) > 1
        return np.where(has_two_classes, self.finish(self.truth, drawn), np.nan)

    def influence(self) -> Array:
        counts = np.array([*vars(Counts.of(self.truth, self.prediction)).values()])
        right, actual, predicted = self._slopes(counts)
        y, answers, weights = self.truth.values, self.prediction.values, self.truth.relative_weights
        slopes = actual[y] + right[y] * (y == answers) + predicted[answers] * (answers >= 0)
        # A derivative this small is rounding error from the finite differences.
        slopes[np.abs(slopes) * weights.sum() < 1e-7] = 0
        return np.asarray(slopes * weights)

    def _slopes(self, counts: Array) -> Array:
        """The score's derivative with respect to each nonzero count, by central differences."""
        slopes, moving = np.zeros(counts.size), np.flatnonzero(counts)
        for batch in np.array_split(moving, len(moving) * counts.size // _MOVED_AT_ONCE + 1):
            steps = STEP * counts.ravel()[batch]
            moves = np.zeros((len(batch), counts.size))
            moves[np.arange(len(batch)), batch] = steps
            moves = moves.reshape(-1, *counts.shape).swapaxes(0, 1)
            up, down = (
                self.finish(self.truth, Counts(*counts[:, None] + m)) for m in (moves, -moves)
            )
            slopes[batch] = (up - down) / (2 * steps)
        return slopes.reshape(counts.shape)


def from_counts(finish: Callable[[Truth, Counts], Array]) -> Formula:
    return lambda truth, prediction: OfCounts(truth, prediction, finish)


def _ratio(top: Array, bottom: Array) -> Array:
    """Divides, giving 0 for 0/0, as for precision when nothing is predicted positive."""
    return np.asarray(top / np.where(bottom == 0, 1, bottom))


# A per-class metric such as recall. Returns its value and its number of rows, for each class.
PerClass = Callable[[Counts], tuple[Array, Array]]


def precision(counts: Counts) -> tuple[Array, Array]:
    return _ratio(counts.right, counts.predicted), counts.predicted


def recall(counts: Counts) -> tuple[Array, Array]:
    return _ratio(counts.right, counts.actual), counts.actual


def f1(counts: Counts) -> tuple[Array, Array]:
    both = counts.actual + counts.predicted
    return _ratio(2 * counts.right, both), both - counts.right


def fbeta(beta: float) -> PerClass:
    def per_class(counts: Counts) -> tuple[Array, Array]:
        both = beta**2 * counts.actual + counts.predicted
        return _ratio((1 + beta**2) * counts.right, both), f1(counts)[1]

    return per_class


def jaccard(counts: Counts) -> tuple[Array, Array]:
    either = counts.actual + counts.predicted - counts.right
    return _ratio(counts.right, either), either


def specificity(counts: Counts) -> tuple[Array, Array]:
    """Each class's true-negative rate, one class against the rest."""
    others = counts.actual.sum(-1, keepdims=True) - counts.actual
    return _ratio(others - (counts.predicted - counts.right), others), others


def class_weights(truth: Truth, counts: Counts, average: Average) -> Array:
    """Each class's weight in the given kind of average."""
    if average == "weighted":
        return counts.actual
    if average == "macro":
        # As in scikit-learn, a class that neither occurs nor is predicted is left out.
        return counts.actual + counts.predicted > 0
    positive = np.arange(len(truth.classes)) == truth.positive
    return np.asarray(positive if average == "positive" else ~positive)


def mean_over_classes(shares: Array, weights: Array) -> Array:
    return np.asarray((shares * weights).sum(-1) / weights.sum(-1))


def averaged(per_class: PerClass, average: Average) -> Formula:
    return from_counts(
        lambda truth, counts: mean_over_classes(
            per_class(counts)[0], class_weights(truth, counts, average)
        )
    )


def accuracy(truth: Truth, prediction: Prediction) -> OfMeans:
    return OfMeans(truth, [truth.values == prediction.values])


def micro_jaccard(truth: Truth, prediction: Prediction) -> OfMeans:
    return OfMeans(truth, [truth.values == prediction.values], lambda right: right / (2 - right))


def balanced_accuracy(truth: Truth, counts: Counts) -> Array:
    return mean_over_classes(recall(counts)[0], counts.actual > 0)


def matthews(truth: Truth, counts: Counts) -> Array:
    rows = counts.actual.sum(-1)
    unmatched = rows - counts.predicted.sum(-1)
    covariance = counts.right.sum(-1) * rows - (counts.actual * counts.predicted).sum(-1)
    of_truth = rows**2 - (counts.actual**2).sum(-1)
    of_answers = rows**2 - (counts.predicted**2).sum(-1) - unmatched**2
    # MCC is 0 for a constant prediction, and must stay 0 when finite differences move a count.
    varied = ((counts.predicted > 0).sum(-1) > 1) | (unmatched > 2 * STEP * rows)
    return _ratio(covariance * varied, np.sqrt(of_truth * of_answers * varied))


def kappa(truth: Truth, counts: Counts) -> Array:
    rows = counts.actual.sum(-1)
    by_chance = (counts.actual * counts.predicted).sum(-1) / rows
    return np.asarray((counts.right.sum(-1) - by_chance) / (rows - by_chance))


def weighted_kappa(power: int) -> Formula:
    """Cohen's (1968) weighted kappa. A mistake costs the distance between classes, to a `power`."""

    def formula(truth: Truth, prediction: Prediction) -> OfMeans:
        codes = np.arange(len(truth.classes))
        # A prediction that matches no class (code -1) costs the largest possible distance.
        costs = np.column_stack([np.abs(codes[:, None] - codes), np.full(len(codes), codes[-1])])
        actual, answered = np.unique(truth.values), np.unique(prediction.values)
        by_chance = costs[np.ix_(actual, answered)] ** power

        def finish(cost: Array, *shares: Array) -> Array:
            sides = np.array(shares[: len(actual)]), np.array(shares[len(actual) :])
            return np.asarray(1 - cost / np.einsum("a...,ab,b...", sides[0], by_chance, sides[1]))

        terms = [
            costs[truth.values, prediction.values] ** power,
            *(truth.values == code for code in actual),
            *(prediction.values == code for code in answered),
        ]
        return OfMeans(truth, terms, finish)

    return formula


def _rates(truth: Truth, counts: Counts) -> tuple[Array, Array]:
    """The true-positive and true-negative rates."""
    recalls, positive = recall(counts)[0], class_weights(truth, counts, "positive")
    return recalls @ positive, recalls @ ~positive


def positive_likelihood_ratio(truth: Truth, counts: Counts) -> Array:
    true_positive, true_negative = _rates(truth, counts)
    return np.asarray(true_positive / (1 - true_negative))


def negative_likelihood_ratio(truth: Truth, counts: Counts) -> Array:
    true_positive, true_negative = _rates(truth, counts)
    return np.asarray((1 - true_positive) / true_negative)


def all_rows(truth: Truth, prediction: Prediction) -> float:
    return truth.effective_rows


def positive_rows(truth: Truth, prediction: Prediction) -> float:
    return truth.take(np.flatnonzero(truth.values == truth.positive)).effective_rows


def balanced_rows(truth: Truth, prediction: Prediction) -> float:
    """The effective sample size of a macro average over C classes of n rows each: C² / Σ(1/n)."""
    sizes = truth.effective_class_rows
    return float(len(sizes) ** 2 / (1 / sizes).sum())


def mixed_rows(truth: Truth, prediction: Prediction) -> float:
    """The effective sample size of an agreement, such as MCC, which needs a mix of classes.

    For two classes, or equal ones, it is `balanced_rows`. But one more tiny class costs nothing.
    """
    sizes = truth.effective_class_rows
    impurity = 1 - (sizes @ sizes) / sizes.sum() ** 2
    return float(sizes.sum() * impurity * len(sizes) / (len(sizes) - 1))


def size_of(per_class: PerClass, average: Average) -> Size:
    """A function that gives the effective sample size of a per-class metric under `average`."""
    if average == "macro":
        return balanced_rows
    if average == "weighted":
        return all_rows

    def denominator(truth: Truth, prediction: Prediction) -> float:
        counts = Counts.of(truth, prediction)
        return float(per_class(counts)[1] @ class_weights(truth, counts, average))

    return lambda truth, prediction: float(
        effective_size(denominator(truth, prediction), denominator(truth.squared, prediction))
    )
