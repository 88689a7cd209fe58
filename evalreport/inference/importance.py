"""The interval of a column's permutation importance, which is a difference of two scores."""

import math

import numpy as np

from evalreport.inference.estimate import Design
from evalreport.metrics.prediction import Array
from evalreport.stats import folds, intervals, rows
from evalreport.stats.intervals import Interval, Variance
from evalreport.stats.rows import Deviations, TrainingRule


def importance_interval(design: Design, losses: Array, moments: Array | None) -> Interval | None:
    """From the first repeat: each split's mean loss, and the moments of the influences on it."""
    count = len(losses)
    if moments is not None and design.splits.kind != "time" and not design.periods:
        units = int(design.units(design.seed).max()) + 1
        second, fourth = moments.sum(axis=0) / (count**2, count**4)
        if not second or units <= count:
            return None
        # Each split's influences were centred on their own mean.
        tested, none = second * units / (units - count), np.zeros(0)
        variance = Variance(tested, rows.df_of_moments(second, fourth, units))
        if count > 1:
            deviations = Deviations(np.array([math.sqrt(tested)]), none, none, losses)
            variance = rows.variance(
                deviations, TrainingRule.of(count, 1, few=design.grouped), variance.df
            )
    elif count > 1:
        variance = folds.corrected(losses, design.test_per_train)
    else:
        return None
    if not 0 < variance.value < math.inf:
        return None
    return intervals.symmetric(float(losses.mean()), variance, design.confidence)
