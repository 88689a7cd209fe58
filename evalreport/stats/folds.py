"""Corrected variance and Bayesian posterior of a mean over cross-validation splits."""

import math
from typing import Any

from numpy.typing import NDArray
from scipy import special

from evalreport.stats.intervals import Variance

# Repeats reuse the same rows, so all of them add at most this many splits' worth of evidence. Both
# limits were set with benchmarks/calibration.py, on unstable learners.
_MOST_EXTRA_SPLITS = 5
_MOST_EXTRA_GROUPED_SPLITS = 1


def corrected(scores: NDArray[Any], ratio: float, credited: int | None = None) -> Variance:
    """Nadeau and Bengio's (2003) corrected variance of a mean over splits.

    `ratio` is test rows over training rows. `credited`, if given, replaces the number of splits.
    """
    count = credited or len(scores)
    return Variance((1 / count + ratio) * float(scores.var(ddof=1)), count - 1)


def credited_splits(splits: int, folds: int, *, grouped: bool) -> int:
    """The effective number of splits in a repeated k-fold, which is at most two repeats' worth."""
    extra = _MOST_EXTRA_GROUPED_SPLITS if grouped else _MOST_EXTRA_SPLITS
    return min(splits, folds + min(folds, extra))


def capped(scores: NDArray[Any], folds: int, *, grouped: bool = False) -> Variance:
    """The corrected variance of a repeated k-fold, with its splits capped by `credited_splits`."""
    return corrected(scores, 1 / (folds - 1), credited_splits(len(scores), folds, grouped=grouped))


def inflation(folds: int, ratio: float, credited: int) -> float:
    """The corrected variance, as a multiple of the variance that the test rows alone give."""
    return folds * (1 / credited + ratio)


def chances(estimate: float, variance: Variance, margin: float) -> tuple[float, float, float]:
    """The probabilities that the true difference lies above, within and below ±margin."""
    error = math.sqrt(variance.value)
    above = float(special.stdtr(variance.df, (estimate - margin) / error))
    below = float(special.stdtr(variance.df, (-estimate - margin) / error))
    return above, max(1 - above - below, 0.0) if margin else 0.0, below
