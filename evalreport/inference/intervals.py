"""From a variance to an interval or a test that suits the metric."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from evalreport.inference.estimate import Estimate, NotEstimable, difference, pair_size
from evalreport.results.scores import Chances
from evalreport.stats import intervals
from evalreport.stats.intervals import Interval, Variance

# How much skew widens the worse limit, and the log-scale half-width past which a limit grows
# linearly. Both were set by simulation, on errors from normal to lognormal.
_SKEW_WIDENING = 3
_LINEAR_FROM = 2


@dataclass(frozen=True)
class Test:
    """The result of testing a difference. Methods with no p-value give `sign` or `chances`.

    `interval_at` gives the interval at any confidence. `explained` is the fraction of `variance`
    due to sampling the test rows, as opposed to variation between fits or a variance floor.
    """

    interval_at: Callable[[float], Interval] | None = None
    p: float | None = None
    variance: Variance | None = None
    explained: float = 1.0
    sign: int = 0
    chances: Chances | None = None
    a_interval: Interval | None = None
    b_interval: Interval | None = None
    note: str | None = None

    def interval(self, confidence: float) -> Interval | None:
        return self.interval_at(confidence) if self.interval_at else None


def score_interval(estimate: Estimate, variance: Variance) -> Interval:
    """The interval of one score, in the form that suits the metric's scale."""
    metric, value, confidence = estimate.metric, estimate.value, estimate.design.confidence
    if estimate.size:
        # Wilson's interval, for the score as a share of the metric's range.
        least, width = metric.range[0], metric.width
        scaled = replace(variance, value=variance.value / width**2)
        low, high = intervals.effective_wilson(
            (value - least) / width, scaled, estimate.size, confidence
        )
        return min(least + width * low, value), max(least + width * high, value)
    if metric.scale == "share":
        answer = "negative" if metric.builtin == "npv" else "positive"
        raise NotEstimable(f"No row was predicted {answer}, so no interval can be given.")
    if not variance.value:
        raise NotEstimable("The score does not vary, so no interval can be estimated.")
    # If a few rows dominate a loss, worse rows may be unsampled, so the worse limit is widened.
    reach = intervals.quantile(confidence, min(variance.df, estimate.tail_df))
    reach += _SKEW_WIDENING * estimate.skew**2 * intervals.quantile(confidence)
    worse = reach * math.sqrt(variance.value)
    better = variance.half_width(confidence)
    below, above = (worse, better) if metric.higher_is_better else (better, worse)
    if metric.scale != "positive" or value <= 0:
        return intervals.clip((value - below, value + above), metric.range)
    # A positive estimate is right-skewed, so its limits are set on a log scale.
    down, up = _factor(below / value), _factor(above / value)
    return intervals.clip((value / down, value * up), metric.range)


def _factor(arm: float) -> float:
    """exp of a relative half-width, but linear past `_LINEAR_FROM` to limit outliers' effect."""
    return math.exp(min(arm, _LINEAR_FROM)) * (1 + max(arm - _LINEAR_FROM, 0))


def t_test(gap: float, variance: Variance, width: float, least: float = 0) -> Test:
    """A t test of the difference `gap`. The variance is at least `least`; limits are in ±width."""
    floored = replace(variance, value=max(variance.value, least))
    if not floored.value:
        raise NotEstimable("The difference does not vary, so no interval can be estimated.")

    explained = (variance.value - variance.luck) / floored.value
    floored = floored.for_far_tails

    def interval_at(confidence: float) -> Interval:
        return intervals.clip(intervals.symmetric(gap, floored, confidence), (-width, width))

    return Test(interval_at, intervals.p_value(gap, floored), floored, min(max(explained, 0), 1))


def least_variance(gap: float, width: float, size: float) -> float:
    """The variance floor for a difference `gap` on `size` effective rows, or 0 if `size` is 0."""
    return width**2 * intervals.variance_floor(min(abs(gap) / width, 1), size) if size else 0


def floor_of(a: Estimate, b: Estimate) -> float:
    """The variance floor for the difference of two estimates."""
    if a.is_exact == b.is_exact:
        return least_variance(difference(a, b), a.metric.width, pair_size(a, b))
    # One score has no variance, so use Agresti and Coull's variance of the other proportion.
    model, width = b if a.is_exact else a, a.metric.width
    if not model.size:
        return 0
    share = ((model.value - model.metric.range[0]) / width * model.size + 2) / (model.size + 4)
    return width**2 * share * (1 - share) / (model.size + 4)
