"""Shares of rows, such as a recall, and the gaps between them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.intervals import Interval, wilson


@dataclass(frozen=True)
class Share:
    """`size` is the number of independent rows that would pin `value` down as well."""

    value: float
    size: float

    def interval(self, confidence: float) -> Interval:
        return wilson(self.value, self.size, confidence)


def share_of(hits: NDArray[Any], groups: NDArray[Any] | None) -> Share:
    """With groups, the size comes from how much their shares differ (Rao and Scott, 1992)."""
    value, rows = float(hits.mean()), len(hits)
    if groups is None:
        return Share(value, rows)
    names, group = np.unique(groups, return_inverse=True)
    count = len(names)
    if count < 2 or value in (0, 1):
        return Share(value, count)
    variance = count / (count - 1) * float((np.bincount(group, hits - value) ** 2).sum()) / rows**2
    return Share(value, min(rows, value * (1 - value) / variance) if variance else rows)


def gap_interval(a: Share, b: Share, confidence: float) -> Interval:
    """For `a` minus `b`, on different rows: Newcombe (1998), method 10."""
    (a_low, a_high), (b_low, b_high) = a.interval(confidence), b.interval(confidence)
    gap = a.value - b.value
    return (
        gap - math.hypot(a.value - a_low, b_high - b.value),
        gap + math.hypot(a_high - a.value, b.value - b_low),
    )
