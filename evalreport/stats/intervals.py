"""Intervals and tests from an estimate and its variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evalreport.stats import tuned

Interval = tuple[float, float]


@dataclass(frozen=True)
class Variance:
    """An estimate's variance, with its degrees of freedom and the estimate's skewness.

    `luck` is the part of `value` due to variation between fits or runs, not to sampling rows.
    """

    value: float
    df: float = math.inf
    luck: float = 0.0
    skew: float = 0.0

    def scaled(self, factor: float) -> "Variance":
        """The variance of the estimate times a factor."""
        square, skew = factor**2, self.skew if factor > 0 else -self.skew
        return Variance(self.value * square, self.df, self.luck * square, skew)

    def error(self, side: float) -> float:
        """The standard error above the estimate if `side` is positive, and else below it.

        This is the rule for skew. A sample that a few extreme units pull to one side may lack
        further ones, so the truth can lie further out on that side.
        """
        stretch = 1 + tuned.SKEW * self.skew**2 if self.skew * side > 0 else 1
        return math.sqrt(self.value) * min(stretch, tuned.MOST_STRETCH)


def total(parts: Sequence[Variance]) -> Variance:
    """The sum of independent variances, with the df that gives Banerjee's (1961) 95% interval.

    Satterthwaite's is too short when a part rests on a few fits or runs.
    """
    first, parts = parts[0], [part for part in parts if part.value]
    if len(parts) < 2:
        return parts[0] if parts else first
    value = sum(part.value for part in parts)
    reach = math.sqrt(sum(part.value / value * quantile(0.95, part.df) ** 2 for part in parts))
    return Variance(
        value,
        float(special.stdtridf(0.975, reach)),
        sum(part.luck for part in parts),
        sum(part.skew * (part.value / value) ** 1.5 for part in parts),
    )


def quantile(confidence: float, df: float = math.inf) -> float:
    """Student's two-sided critical value; by default, the normal one."""
    level = (1 + confidence) / 2
    return float(special.ndtri(level) if math.isinf(df) else special.stdtrit(df, level))


def p_value(estimate: float, variance: Variance) -> float:
    """The two-sided p-value against a true 0. It is significant just where `student` excludes 0."""
    t = -abs(estimate) / variance.error(-estimate)
    return 2 * float(special.ndtr(t) if math.isinf(variance.df) else special.stdtr(variance.df, t))


def clip(interval: Interval, limits: Interval) -> Interval:
    return max(interval[0], limits[0]), min(interval[1], limits[1])


def wald(share: float, n: float, confidence: float) -> Interval:
    """Wald's interval for a share, with the textbook's literal 1.96. It has no width at 0 and 1."""
    z = 1.96 if confidence == 0.95 else quantile(confidence)
    half = z * math.sqrt(share * (1 - share) / n)
    return clip((share - half, share + half), (0, 1))


def wilson(share: float, n: float, confidence: float, df: float = math.inf) -> Interval:
    """Wilson's (1927) interval. Unlike SciPy's, it takes a fractional `n` and a t quantile."""
    pull = quantile(confidence, df) ** 2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave a score of 0 or 1 outside its own interval.
    return clip((min(centre - half, share), max(centre + half, share)), (0, 1))


def effective_wilson(share: float, variance: Variance, size: float, confidence: float) -> Interval:
    """Wilson's interval at the effective sample size that `variance` implies, capped at `size`."""
    if variance.value > 0 and 0 < share < 1:
        size = min(size, share * (1 - share) / variance.value)
    return wilson(share, size, confidence, variance.df)


def student(estimate: float, variance: Variance, confidence: float) -> Interval:
    """Student's t interval, which reaches further on the side to which the estimate is skewed."""
    reach = quantile(confidence, variance.df)
    return estimate - reach * variance.error(-1), estimate + reach * variance.error(1)


def balanced_df(sizes: NDArray[Any]) -> float:
    """Welch–Satterthwaite's degrees of freedom for a plain mean over classes of these sizes."""
    variances = 1 / sizes
    return float(variances.sum() ** 2 / (variances**2 / np.maximum(sizes - 1, 1)).sum())


def unseen(size: float, rows: float = tuned.UNSEEN_ROWS) -> float:
    """The variance that so many more disagreements, half each way, give a difference of shares."""
    # More of them than there are rows would lower it again.
    rows = min(rows, max(size, tuned.UNSEEN_ROWS))
    return float(rows / (size + rows) ** 2)


@dataclass(frozen=True)
class Floor:
    """The least variance of a difference between two scores that have a range of this `width`.

    It supposes that on `size` rows every disagreement favoured one model, and adds `unseen`, the
    variance of a few more (Bonett and Price, 2012). So few rows have at most `df` degrees of
    freedom. A floor that does not `bind` stands in only where a difference never varies.
    """

    width: float = math.inf
    size: float = 0.0
    unseen: float = 0.0
    df: float = math.inf
    binds: bool = True
    # Against an exact score: what turns the gap into the other score's distance from its least.
    offset: float = 0.0

    @property
    def limits(self) -> Interval:
        """How far a difference can reach."""
        return -self.width - min(self.offset, 0), self.width - max(self.offset, 0)

    def __or__(self, other: "Floor") -> "Floor":
        """The floor of a pair, from those of its two scores."""
        if not (self.unseen and other.unseen):
            return self if self.unseen else other
        size, df = min(self.size, other.size), min(self.df, other.df)
        return replace(self, size=size, unseen=max(self.unseen, other.unseen), df=df)

    def at(self, gap: float) -> float:
        """The least variance of this difference."""
        if not self.unseen:
            return 0.0
        seen, rows = (
            min(abs(gap + self.offset) / self.width, 1) * self.size,
            self.size + tuned.UNSEEN_ROWS,
        )
        return self.unseen + (self.width**2 * seen * (rows - seen) / rows**3 if seen else 0)

    def under(self, gap: float, variance: Variance) -> Variance:
        """The variance of this difference, raised to the floor. What is added has no skew."""
        if variance.value and not self.binds:
            return variance
        value = max(variance.value, self.at(gap))
        skew = variance.skew * (variance.value / value) ** 1.5 if value else 0
        return Variance(value, min(variance.df, self.df), variance.luck, skew)
