"""The variance of a score, from the influence of each independent unit on it.

V = A + min(slope × W, cap × A) + T. A is the sum of the units' squared influences, as in the
sandwich estimator and in Bayle, Bayle, Janson and Mackey (2020). W is their variance between
repeats, which shows how far a fit depends on its training rows. T is the variance between whole
fits or runs that the units do not explain. The last two terms are evalreport's own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.stats import tuned
from evalreport.stats.intervals import Variance, total


@dataclass(frozen=True)
class TrainingRule:
    """The allowance for shared training rows: `cap` times A, or `slope` times W if that is less.

    `fewest_fits` is set if the study could have more fits, and T needs that many for a verdict.
    """

    cap: float = 0.0
    slope: float | None = None
    repeats: int = 1
    fewest_fits: int = 0

    @staticmethod
    def of_folds(folds: int, repeats: int, *, sparse: bool) -> "TrainingRule":
        """The allowance for a k-fold. It is larger if `sparse`: with groups or a rare class."""
        cap = tuned.SPARSE_CAP if sparse else tuned.TRAINING_CAP
        if repeats == 1 or folds > tuned.MOST_FOLDS:
            return TrainingRule(cap, None, repeats)
        # Training sets differ in 1/k of their rows, so W falls with k. The slope offsets that.
        slope = tuned.SPARSE_SLOPE if sparse else tuned.TRAINING_SLOPE
        return TrainingRule(cap, slope * max(folds, tuned.FEWEST_FOLDS), repeats)

    def allowance(self, tested: float, between_repeats: float) -> float:
        most = self.cap * tested
        return most if self.slope is None else min(self.slope * between_repeats, most)


def _empty() -> NDArray[Any]:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Influences:
    """What a score's variance is made from. Subtract two for the difference of two scores.

    The squares of `by_unit` sum to A, with `df` degrees of freedom, and its cubes times
    `cube_weight` to A's third moment. The squares of `between_repeats` sum to W, and those of
    `strata` to the part of A that stratified folds lack. `split_scores` has each fit's score, and
    `runs` the variance between the runs of each model that was run several times elsewhere.
    """

    by_unit: NDArray[Any]
    df: float
    cube_weight: float = 1.0
    between_repeats: NDArray[Any] = field(default_factory=_empty)
    strata: NDArray[Any] = field(default_factory=_empty)
    split_scores: NDArray[Any] = field(default_factory=_empty)
    training: TrainingRule = field(default_factory=TrainingRule)
    runs: tuple[Variance, ...] = ()
    # One model's score in each of those runs, in the order of their names.
    run_scores: NDArray[Any] = field(default_factory=_empty)

    @staticmethod
    def of_repeats(by_repeat: NDArray[Any], df: float, cube_weight: float = 1.0) -> "Influences":
        """From a table of influences by repeat and unit."""
        mean, repeats = by_repeat.mean(axis=0), len(by_repeat)
        between = (by_repeat - mean).ravel() / math.sqrt(repeats - 1) if repeats > 1 else _empty()
        return Influences(mean, df, cube_weight, between)

    @staticmethod
    def mean(runs: Sequence["Influences"]) -> "Influences":
        """The influences on the mean of several runs' scores, from those on each."""
        arrays = ("by_unit", "between_repeats", "strata", "split_scores")
        means = {name: np.mean([getattr(run, name) for run in runs], axis=0) for name in arrays}
        return replace(runs[0], **means)

    @staticmethod
    def of_runs(scores: NDArray[Any], runs: Sequence["Influences"]) -> "Influences":
        """What the variance of the mean of these `scores` is made from, given each one's."""
        return Influences.mean(runs).with_runs(scores, runs) if len(runs) > 1 else runs[0]

    def with_runs(self, scores: NDArray[Any], runs: Sequence["Influences"]) -> "Influences":
        """These influences of a mean of runs, with the spread of their `scores` added.

        `runs` are the influences on each score. They tell how much of it is already counted,
        since runs that are equally good still err on different rows.
        """
        mean = Influences.mean(runs)
        explained = sum((run - mean).variance.value for run in runs) / (len(runs) - 1)
        return replace(self, runs=(between_runs(scores, explained),), run_scores=scores)

    def __sub__(self, other: "Influences") -> "Influences":
        # One model's first run has nothing in common with another's.
        runs = (*self.runs, *(replace(spread, skew=-spread.skew) for spread in other.runs))
        if self.runs and other.runs:
            runs = tuple(map(in_pair, runs))
        return replace(
            self,
            by_unit=self.by_unit - other.by_unit,
            df=min(self.df, other.df),
            between_repeats=self.between_repeats - other.between_repeats,
            strata=self.strata - other.strata,
            split_scores=self.split_scores - other.split_scores,
            runs=runs,
            run_scores=_empty(),
        )

    def scaled(self, factor: float) -> "Influences":
        """The influences of the score times a factor."""
        return replace(
            self,
            by_unit=factor * self.by_unit,
            between_repeats=factor * self.between_repeats,
            strata=factor * self.strata,
            split_scores=factor * self.split_scores,
            runs=tuple(variance.scaled(factor) for variance in self.runs),
            run_scores=factor * self.run_scores,
        )

    @property
    def without_runs(self) -> "Influences":
        """The influences less the luck of runs. What else is a model's own stays."""
        rest = (Variance(max(own.value - own.luck, 0), self.df) for own in self.runs)
        return replace(self, runs=tuple(rest), run_scores=_empty())

    @property
    def variance(self) -> Variance:
        tested, between_repeats = _squares(self.by_unit), _squares(self.between_repeats)
        of_units = Variance(
            tested + self.training.allowance(tested, between_repeats),
            self.df,
            skew=self.cube_weight * skewness(self.by_unit),
        )
        repeats = self.training.repeats
        within_repeat = tested + between_repeats * (1 - 1 / repeats) - _squares(self.strata)
        folds = len(self.split_scores) / repeats
        of_fits = between_fits(self.split_scores, folds * max(within_repeat, 0))
        return total([of_units, of_fits, *self.runs])


def between_runs(scores: NDArray[Any], explained: float) -> Variance:
    """As `between_fits`, with a least value for two runs, which often agree by chance."""
    spread = between_fits(scores, explained)
    least = tuned.TWO_RUNS * explained / 2 if len(scores) == 2 else 0
    return replace(spread, value=max(spread.value, least))


def in_pair(spread: Variance) -> Variance:
    """The spread of two runs beside another model's. Four runs seldom all agree by chance."""
    if spread.df > 1:
        return spread
    return replace(spread, value=max(spread.luck, tuned.TWO_RUNS_IN_PAIR * spread.value))


def _squares(deviations: NDArray[Any]) -> float:
    return float(deviations @ deviations)


def skewness(deviations: NDArray[Any]) -> float:
    """The skewness of a sum of independent terms: 0 if they are symmetric, ±1 if one dominates."""
    if not deviations.any():
        return 0.0
    scaled = deviations / np.abs(deviations).max()
    return float((scaled * scaled) @ scaled / (scaled @ scaled) ** 1.5)


def between_fits(scores: NDArray[Any], explained: float) -> Variance:
    """What whole fits add to the variance of their mean score, as a seed does.

    `explained` is the variance between the `scores` that their test units alone would give.
    """
    if (count := len(scores)) < 2:
        return Variance(0)
    deviations = scores - scores.mean()
    luck = max(_squares(deviations) / (count - 1) - explained, 0) / count
    return Variance(luck, count - 1, luck, skewness(deviations))


def by_unit(by_row: NDArray[Any], units: NDArray[Any], shares: NDArray[Any]) -> NDArray[Any]:
    """Rows' influences, summed in their `units`, which hold these `shares` of the weight.

    A large unit hides part of its own influence, so each sum is scaled up (Bell and McCaffrey,
    2002). For a mean, the squares then add up to the variance of the jackknife.
    """
    held = shares > 0
    sums = np.bincount(units, by_row, len(shares)) / (1 - shares)
    return np.asarray((sums - held * sums[held].mean()) * math.sqrt(1 - 1 / held.sum()))


def by_resample(scores: NDArray[Any]) -> NDArray[Any]:
    """Deviations whose squares add up to the variance of resampled scores.

    A score that is NaN adds nothing. If half of them are, so is every deviation.
    """
    known = ~np.isnan(scores)
    if 2 * known.sum() <= len(known):
        return np.full(len(scores), np.nan)
    return np.where(known, scores - scores[known].mean(), 0) / math.sqrt(known.sum() - 1)


def covariance(models: Sequence[Influences]) -> NDArray[Any]:
    """The covariance of several scores' errors that gives each difference its own variance."""
    variances = np.array([model.variance.value for model in models])
    doubled = variances[:, None] + variances
    for a, b in combinations(range(len(models)), 2):
        doubled[[a, b], [b, a]] -= (models[a] - models[b]).variance.value
    return np.asarray(doubled / 2)
