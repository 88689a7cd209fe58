"""Intervals and tests from an estimate and its variance."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Interval = tuple[float, float]


@dataclass(frozen=True)
class Variance:
    """An estimate's variance, with its degrees of freedom.

    `luck` is the part of `value` due to variation between fits or runs, not to sampling rows. If
    heavy tails lowered `df`, `far_df` is the degrees of freedom from the row count alone.
    """

    value: float
    df: float = math.inf
    luck: float = 0.0
    far_df: float | None = None

    @property
    def for_far_tails(self) -> "Variance":
        """A variance with the same 95% interval, but with `far_df` degrees of freedom.

        Outliers widen an interval, but do not fatten the t statistic's far tails (Efron, 1969).
        With df = 3, an interval adjusted for many comparisons would be seven times too wide.
        """
        if self.far_df is None or self.far_df <= self.df:
            return self
        factor = (quantile(0.95, self.df) / quantile(0.95, self.far_df)) ** 2
        return Variance(self.value * factor, self.far_df, self.luck * factor)

    def half_width(self, confidence: float) -> float:
        return quantile(confidence, self.df) * math.sqrt(self.value)


def quantile(confidence: float, df: float = math.inf) -> float:
    """Student's two-sided critical value; by default, the normal one."""
    level = (1 + confidence) / 2
    return float(special.ndtri(level) if math.isinf(df) else special.stdtrit(df, level))


def widening(confidence: float, looks: int) -> float:
    """The factor by which Bonferroni's correction for `looks` tests widens a normal interval."""
    return quantile(1 - (1 - confidence) / looks) / quantile(confidence)


def balanced_df(sizes: NDArray[Any]) -> float:
    """Welch–Satterthwaite's degrees of freedom for a plain mean over classes of these sizes."""
    variances = 1 / sizes
    return float(variances.sum() ** 2 / (variances**2 / np.maximum(sizes - 1, 1)).sum())


def tail_df(values: NDArray[Any]) -> float:
    """The degrees of freedom of a sample variance, 2n / (kurtosis − 1): low for heavy tails."""
    deviations = values - values.mean()
    if not deviations.any():
        return math.inf
    squares = (deviations / np.abs(deviations).max()) ** 2
    unevenness = float(squares.var() / squares.mean() ** 2)
    return 2 * len(values) / unevenness if unevenness else math.inf


def p_value(estimate: float, variance: Variance) -> float:
    """The two-sided p-value of a t test, against a true value of 0."""
    t = -abs(estimate) / math.sqrt(variance.value)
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


def symmetric(estimate: float, variance: Variance, confidence: float) -> Interval:
    half = variance.half_width(confidence)
    return estimate - half, estimate + half


def variance_floor(difference: float, size: float) -> float:
    """A lower bound on the variance of a paired difference of two proportions on `size` rows.

    It assumes that all discordant rows favour one model, and adds one discordant row each way.
    """
    disagreements, rows = abs(difference) * size, size + 2
    return ((disagreements + 2) / rows - (disagreements / rows) ** 2) / rows
