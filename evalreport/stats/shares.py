"""Proportions, such as a recall, with intervals for their differences and ratios."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evalreport.stats.intervals import Interval, wilson
from evalreport.stats.weights import effective_size


@dataclass(frozen=True)
class ShareEstimate:
    """A proportion (`value`) and its effective sample size (`size`).

    For grouped rows, `size` is an estimate with `df` degrees of freedom (Korn and Graubard, 1998).
    """

    value: float
    size: float
    df: float = math.inf

    def interval(self, confidence: float) -> Interval:
        return wilson(self.value, self.size, confidence, self.df)

    def cautious_interval(self, confidence: float) -> Interval:
        """The interval, widened to Clopper and Pearson's, which holds for a few rare hits too."""
        low, high = self.interval(confidence)
        hits, misses = self.value * self.size, (1 - self.value) * self.size
        tail = (1 - confidence) / 2
        return (
            min(low, float(special.betaincinv(hits, misses + 1, tail))) if hits else 0,
            max(high, float(special.betaincinv(hits + 1, misses, 1 - tail))) if misses else 1,
        )

    @property
    def complement(self) -> "ShareEstimate":
        return ShareEstimate(1 - self.value, self.size, self.df)


def share_of(
    hits: NDArray[Any], groups: NDArray[Any] | None, weights: NDArray[Any] | None = None
) -> ShareEstimate:
    """The proportion of hits. Groups and weights lower its effective size (Rao and Scott, 1992)."""
    weights = np.ones(len(hits)) if weights is None else weights
    hit, missed = hits @ weights, (1 - hits) @ weights
    value, rows = float(hit / (hit + missed)), effective_size(weights.sum(), weights @ weights)
    if groups is None and not np.ptp(weights):
        return ShareEstimate(value, len(hits))
    unit = np.arange(len(hits)) if groups is None else np.unique(groups, return_inverse=True)[1]
    count = int(unit.max()) + 1
    if count < 2 or value in (0, 1):
        return ShareEstimate(value, float(min(count, rows)))
    pulls = np.bincount(unit, (hits - value) * weights) / weights.sum()
    variance = count / (count - 1) * float(pulls @ pulls)
    size = float(min(rows, value * (1 - value) / variance) if variance else rows)
    return ShareEstimate(value, size, math.inf if groups is None else count - 1)


def gap_interval(a: ShareEstimate, b: ShareEstimate, confidence: float) -> Interval:
    """The interval of `a` minus `b`, on different rows: Newcombe (1998), method 10."""
    (a_low, a_high), (b_low, b_high) = a.interval(confidence), b.interval(confidence)
    gap = a.value - b.value
    return (
        gap - math.hypot(a.value - a_low, b_high - b.value),
        gap + math.hypot(a_high - a.value, b.value - b_low),
    )


def ratio_interval(a: ShareEstimate, b: ShareEstimate, confidence: float) -> Interval:
    """The interval of `a` over `b`, on different rows: Donner and Zou (2012)."""
    (a_low, a_high), (b_low, b_high) = a.interval(confidence), b.interval(confidence)

    def lower(top: float, top_low: float, bottom: float, bottom_high: float) -> float:
        both, constant = top * bottom, top_low * (2 * top - top_low)
        root = math.sqrt(max(both**2 - constant * bottom_high * (2 * bottom - bottom_high), 0))
        return constant / (both + root) if constant > 0 else 0.0

    inverse = lower(b.value, b_low, a.value, a_high)
    return lower(a.value, a_low, b.value, b_high), 1 / inverse if inverse else math.inf
