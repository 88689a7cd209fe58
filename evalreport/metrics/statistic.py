"""A metric on one set of predictions, in a form that is quick to compute again on resamples.

To resample, rows are gathered into units (single rows, blocks or groups), and each resample says
how many times each unit counts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from evalreport.core.errors import EvalreportError
from evalreport.metrics.prediction import Array, Prediction, Truth, unrepeated

# The relative step size of finite differences.
STEP = 1e-5

NO_CLASSES = "The model gives a score and predicts no class. Give it a threshold, or a column."
NO_POINTS = "The model gives only quantiles. Give it a column of predictions, or its median."


class NotAvailable(EvalreportError):
    """A metric has no value on these predictions. The message is a sentence that says why."""


class Statistic(Protocol):
    """A metric on one set of predictions: its value, its resamples and each row's influence."""

    def value(self) -> float: ...

    def resampled(self, units: Array, counts: Array) -> Array:
        """A score for each row of `counts`, NaN where undefined. `units` has each row's unit."""

    def influence(self) -> Array | None:
        """Each row's influence on the score, or None if there is no closed form.

        Influences sum to 0, and their squares sum to the variance of the score.
        """


# Runs `Statistic.resampled(units, counts)`, in this process or in workers.
Resample = Callable[[Statistic, Array, Array], Array]


def resample_here(statistic: Statistic, units: Array, counts: Array) -> Array:
    """Scores all the resamples in this process."""
    return statistic.resampled(units, counts)


@dataclass(frozen=True, eq=False)
class OfMeans:
    """A statistic that is a function, `finish`, of the weighted means of per-row `terms`."""

    truth: Truth
    terms: Sequence[Array]
    finish: Callable[..., Array] = np.asarray

    def value(self) -> float:
        return float(self.finish(*(np.float64(self.truth.mean(term)) for term in self.terms)))

    def resampled(self, units: Array, counts: Array) -> Array:
        def totals(term: Array | int) -> Array:
            by_unit = np.bincount(units, term * self.truth.relative_weights, counts.shape[1])
            return np.asarray(counts @ by_unit)

        weight = totals(1)
        return self.finish(*(totals(term) / weight for term in self.terms))

    def influence(self) -> Array:
        means = [np.float64(self.truth.mean(term)) for term in self.terms]
        total, largest = np.zeros(len(self.truth)), 0.0
        for index, (term, mean) in enumerate(zip(self.terms, means, strict=True)):
            if step := STEP * self.truth.mean(np.abs(term - mean)):
                up, down = (
                    self.finish(*means[:index], mean + move, *means[index + 1 :])
                    for move in (step, -step)
                )
                moves = (up - down) / (2 * step) * (term - mean)
                total, largest = total + moves, max(largest, float(np.abs(moves).max()))
        # Terms that cancel, as in a perfect model's ratio, leave the error of finite differences.
        total[np.abs(total) < 1e-7 * largest] = 0
        weights = self.truth.relative_weights
        return np.asarray(total * weights / weights.sum())

    @property
    def deviations(self) -> Array:
        """Each row's weighted deviation from the mean of the first term."""
        return np.asarray(
            (self.terms[0] - self.truth.mean(self.terms[0])) * self.truth.relative_weights
        )


@dataclass(frozen=True, eq=False)
class OfRows:
    """A statistic that calls `function(row counts)` for each resample: general, but slow.

    `influences` gives the rows' influences if they have a closed form. If `linear` is set,
    resamples are approximated from those influences, without calling `function`.
    """

    rows: int
    function: Callable[[Array], float]
    influences: Callable[[], Array | None] = lambda: None
    linear: bool = False

    def influence(self) -> Array | None:
        return self.influences()

    def value(self) -> float:
        return self.function(np.ones(self.rows, dtype=np.intp))

    def resampled(self, units: Array, counts: Array) -> Array:
        if self.linear and (influence := self.influence()) is not None:
            moves = (counts - 1) @ np.bincount(units, influence, counts.shape[1])
            # Each row counts for more in a resample with fewer rows, as in the jackknife.
            return np.asarray(self.value() + moves / counts.mean(axis=1))
        return np.array([self.function(times.astype(np.intp)[units]) for times in counts])


@dataclass(frozen=True, eq=False)
class Rescaled:
    """A statistic times `factor`, plus `shift`."""

    inner: Statistic
    factor: float
    shift: float

    def value(self) -> float:
        return self.factor * self.inner.value() + self.shift

    def resampled(self, units: Array, counts: Array) -> Array:
        return self.factor * self.inner.resampled(units, counts) + self.shift

    def influence(self) -> Array | None:
        influence = self.inner.influence()
        return None if influence is None else self.factor * influence


@dataclass(frozen=True, eq=False)
class OfRuns:
    """The mean of a statistic over a model's runs, which all predicted the same rows."""

    runs: Sequence[Statistic]

    def value(self) -> float:
        return float(np.mean([run.value() for run in self.runs]))

    def resampled(self, units: Array, counts: Array) -> Array:
        return np.asarray(np.mean([run.resampled(units, counts) for run in self.runs], axis=0))

    def influence(self) -> Array | None:
        known = [by_row for run in self.runs if (by_row := run.influence()) is not None]
        return np.mean(known, axis=0) if len(known) == len(self.runs) else None


def probabilities_of(prediction: Prediction) -> Array:
    if prediction.probabilities is None:
        raise NotAvailable("The model gives no probabilities.")
    if not np.isfinite(unrepeated(prediction.probabilities)).all():
        raise NotAvailable("Some of the model's probabilities are missing or infinite.")
    return prediction.probabilities


def ranking_of(prediction: Prediction) -> Array:
    if prediction.ranking is None:
        raise NotAvailable("The model gives neither probabilities nor scores to rank rows by.")
    if np.isnan(unrepeated(prediction.ranking)).any():
        raise NotAvailable("Some of the model's scores are missing.")
    return prediction.ranking


def quantiles_of(prediction: Prediction) -> Array:
    if prediction.quantiles is None:
        raise NotAvailable("The model gives no quantiles.")
    return prediction.quantiles
