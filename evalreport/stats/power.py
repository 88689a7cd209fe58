"""What a test could detect, and how much more data a difference would need."""

import math
from collections.abc import Callable

from evalreport.stats.intervals import Variance, quantile

POWER = 0.8


def reach(alpha: float, df: float, power: float = POWER) -> float:
    """The true difference, in standard errors, that a two-sided t test finds with this power."""
    return quantile(1 - alpha, df) + quantile(2 * power - 1, df)


def detectable(variance: Callable[[float], float], df: float, alpha: float) -> float:
    """The smallest difference found with `POWER`, given the variance at each difference."""
    errors, gap = reach(alpha, df), 0.0
    # A larger difference may vary more, so the two are raised in turn until they agree.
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
    """By what factor the data must grow to resolve `distance`, if variance falls as 1/n."""
    if distance <= 0:
        return math.inf
    factor = 1.0
    # The degrees of freedom depend on the answer, so the two are settled in turn.
    for _ in range(20 if df_grows else 1):
        df = (variance.df + 1) * max(factor, 1) - 1
        needed = (reach(alpha, df, power) * math.sqrt(variance.value) / distance) ** 2
        factor = math.sqrt(factor * needed) if df_grows else needed
    return factor
