"""Intervals for a mean of skewed values, by Hall's (1992) transformation of the t statistic."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.stats import intervals
from evalreport.stats.intervals import Interval, Variance


def lean(influences: NDArray[Any]) -> float:
    """The skewness of a sum of influences: 0 if they are symmetric, ±1 if one dominates the sum."""
    if not influences.any():
        return 0.0
    scaled = influences / np.abs(influences).max()
    return float((scaled**3).sum() / (scaled @ scaled) ** 1.5)


def _hall(t: float, skew: float) -> float:
    """Hall's transformation of a t statistic, which removes its skew."""
    return t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6


def _inverse_hall(z: float, skew: float) -> float:
    """The inverse of `_hall`, in a form that holds as the skew nears 0."""
    root = math.cbrt(1 + skew * (z - skew / 6))
    return 3 * (z - skew / 6) / (root**2 + root + 1)


def interval(mean: float, variance: Variance, skew: float, confidence: float) -> Interval:
    """Student's t interval, with each limit replaced by Hall's where Hall's lies further out."""
    q, error = intervals.quantile(confidence, variance.df), math.sqrt(variance.value)
    return mean - error * max(q, _inverse_hall(q, skew)), mean + error * max(
        q, -_inverse_hall(-q, skew)
    )


def p_value(mean: float, variance: Variance, skew: float) -> float:
    """The p-value against a true mean of 0. It is significant just where `interval` excludes 0."""
    side, t = math.copysign(1, mean), abs(mean) / math.sqrt(variance.value)
    least = max(min(t, _hall(t, side * skew)), 0)
    return intervals.p_value(least, Variance(1, variance.df))
