"""Corrected variance and Bayesian posterior of a mean over cross-validation splits."""

import math
from typing import Any

from numpy.typing import NDArray
from scipy import special

from evalreport.stats import tuned
from evalreport.stats.influence import Influences
from evalreport.stats.intervals import Variance


def corrected(scores: NDArray[Any], ratio: float, credited: int | None = None) -> Influences:
    """Splits' scores as the units of Nadeau and Bengio's (2003) corrected variance.

    `ratio` is test rows over training rows. `credited`, if given, replaces the number of splits.
    """
    count = credited or len(scores)
    scale = math.sqrt((1 / count + ratio) / (len(scores) - 1))
    return Influences(scale * (scores - scores.mean()), count - 1, cube_weight=0)


def credited_splits(splits: int, folds: int, *, grouped: bool) -> int:
    """The effective number of splits in a repeated k-fold, which is at most two repeats' worth."""
    extra = tuned.EXTRA_GROUPED_SPLITS if grouped else tuned.EXTRA_SPLITS
    return min(splits, folds + min(folds, extra))


def chances(estimate: float, variance: Variance, margin: float) -> tuple[float, float, float]:
    """The probabilities that the true difference lies above, within and below ±margin."""
    error = math.sqrt(variance.value)
    above = float(special.stdtr(variance.df, (estimate - margin) / error))
    below = float(special.stdtr(variance.df, (-estimate - margin) / error))
    return above, max(1 - above - below, 0.0) if margin else 0.0, below
