"""The variance of a cross-validated score, from every row's influence on it in every repeat.

With five folds, V = A + min(3W, A) + T. A is the variance from sampling the test rows (Bayle,
Bayle, Janson and Mackey, 2020). W is the variance of the rows' influences between repeats, and the
second term allows for overlapping training sets. T is the variance between whole fits, as from a
seed. The sum is evalreport's own rule, checked by benchmarks/calibration.py.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.intervals import Variance

_FEWEST_DF = 3
_MOST_FOLDS = 20


@dataclass(frozen=True, eq=False)
class Deviations:
    """The inputs of the module's formula for one score. Subtract two for a difference of scores.

    The squares of `mean` sum to A, those of `between_repeats` to W, and those of `strata` to the
    between-class part of A, which stratification removes. `scores` has each split's score.
    """

    mean: NDArray[Any]
    between_repeats: NDArray[Any]
    strata: NDArray[Any]
    scores: NDArray[Any]

    @staticmethod
    def of(by_repeat: NDArray[Any], strata: NDArray[Any], scores: NDArray[Any]) -> "Deviations":
        mean = by_repeat.mean(axis=0)
        between_repeats = (by_repeat - mean).ravel() / math.sqrt(max(len(by_repeat) - 1, 1))
        return Deviations(mean, between_repeats, strata, scores)

    def __sub__(self, other: "Deviations") -> "Deviations":
        return Deviations(*map(np.subtract, vars(self).values(), vars(other).values()))


def tail_df(deviations: NDArray[Any]) -> float:
    """The degrees of freedom of a sum of squared deviations: 2n / (kurtosis − 1)."""
    squares = (deviations / (np.abs(deviations).max() or 1)) ** 2
    return df_of_moments(float(squares.sum()), float(squares @ squares), len(squares))


def df_of_moments(second: float, fourth: float, units: int) -> float:
    """As `tail_df`, from the sums of the deviations' second and fourth powers."""
    kurtosis = units * fourth / second**2 if second else 1
    return min(max(2 * units / max(kurtosis - 1, 0.1), _FEWEST_DF), units - 1)


@dataclass(frozen=True)
class TrainingRule:
    """The allowance for shared training rows: `cap` times A, or `slope` times W if that is less."""

    repeats: int
    cap: float
    slope: float | None = None

    @staticmethod
    def of(folds: int, repeats: int, *, few: bool = False) -> "TrainingRule":
        """The rule for a k-fold. `few` raises the allowance, for grouped data or a rare class."""
        # Training sets differ in 1/k of their rows, so W falls with k. The slope offsets that.
        has_slope = repeats > 1 and folds <= _MOST_FOLDS
        slope = (1.2 if few else 0.6) * max(folds, 5) if has_slope else None
        return TrainingRule(repeats, 1.25 if few else 1, slope)


def variance(
    deviations: Deviations, rule: TrainingRule, rows_df: float, most_df: float | None = None
) -> Variance:
    """The variance V of the module's formula. T is 0 with fewer than two split scores.

    `rows_df` is the degrees of freedom of V − T, and `most_df` its value from the row count alone.
    """
    tested, between_repeats, between = (
        float(part @ part)
        for part in (deviations.mean, deviations.between_repeats, deviations.strata)
    )
    repeats, most = rule.repeats, rule.cap * tested
    rows = tested + (most if rule.slope is None else min(rule.slope * between_repeats, most))
    if (splits := len(deviations.scores)) < 2:
        return Variance(rows, rows_df, far_df=most_df)
    within_repeat = max(tested + between_repeats * (repeats - 1) / repeats - between, 0)
    luck = max(float(deviations.scores.var(ddof=1)) - splits / repeats * within_repeat, 0) / splits
    if not (total := rows + luck):
        return Variance(0, rows_df, far_df=most_df)

    def satterthwaite(df: float) -> float:
        return 1 / ((rows / total) ** 2 / df + (luck / total) ** 2 / (splits - 1))

    return Variance(total, satterthwaite(rows_df), luck, most_df and satterthwaite(most_df))
