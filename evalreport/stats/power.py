"""Power analysis: the minimum detectable difference, and the sample size that is needed."""

import math
from collections.abc import Callable

from evalreport.stats.intervals import Variance, quantile

POWER = 0.8


def reach(alpha: float, df: float, power: float = POWER) -> float:
    """The true difference, in standard errors, that a two-sided t test detects with this power."""
    return quantile(1 - alpha, df) + quantile(2 * power - 1, df)


def detectable(variance: Callable[[float], float], df: float, alpha: float) -> float:
    """The minimum detectable difference at `POWER`. `variance` is a function of the difference."""
    errors, gap = reach(alpha, df), 0.0
    # The variance may grow with the difference, so iterate to a fixed point.
    for _ in range(50):
        gap, before = max(gap, errors * math.sqrt(variance(gap))), gap
        if gap - before <= 1e-4 * gap:
            break
    return gap


def growth(
    distance: float,
    variance: Variance,
    alpha: float,
    power: float = POWER,
    *,
    df_grows: bool = False,
) -> float:
    """The factor by which n must grow to detect the difference `distance`, if variance ∝ 1/n."""
    if distance <= 0:
        return math.inf
    factor = 1.0
    # The degrees of freedom depend on the factor, so iterate to a fixed point.
    for _ in range(20 if df_grows else 1):
        df = (variance.df + 1) * max(factor, 1) - 1
        needed = (reach(alpha, df, power) * math.sqrt(variance.value) / distance) ** 2
        factor = math.sqrt(factor * needed) if df_grows else needed
    return factor
