"""From a variance to an interval or a test that suits the metric."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from evalreport.inference.estimate import Estimate, NotEstimable, difference, pair_size
from evalreport.results.scores import Chances
from evalreport.stats import intervals
from evalreport.stats.intervals import Interval, Variance

# Found by simulation, on errors from normal to lognormal.
_SKEW = 3
_BEND = 2


@dataclass(frozen=True)
class Test:
    """A method's test of a difference. One with no p-value may give a `sign` or `chances`.

    `interval_at` gives the interval at any confidence. `explained` is the share of the `variance`
    that comes from the rows' joint deviations, and not from luck in the fits or from a floor.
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
        raise NotEstimable("No row was predicted positive, so no interval can be given.")
    if not variance.value:
        raise NotEstimable("The score does not vary, so no interval can be estimated.")
    # Where a few rows make most of a loss, worse ones may be unseen: the worse limit grows.
    reach = intervals.quantile(confidence, min(variance.df, estimate.tail_df))
    reach += _SKEW * estimate.skew**2 * intervals.quantile(confidence)
    worse = reach * math.sqrt(variance.value)
    better = variance.half_width(confidence)
    below, above = (worse, better) if metric.higher_is_better else (better, worse)
    if metric.scale != "positive" or value <= 0:
        return intervals.clip((value - below, value + above), metric.range)
    # A positive estimate's errors lean upwards, and are even on a log scale.
    down, up = _factor(below / value), _factor(above / value)
    return intervals.clip((value / down, value * up), metric.range)


def _factor(arm: float) -> float:
    """How far a limit lies on a log scale. It bends, so that one outlier cannot make it explode."""
    return math.exp(min(arm, _BEND)) * (1 + max(arm - _BEND, 0))


def t_test(gap: float, variance: Variance, width: float, least: float = 0) -> Test:
    """Tests a difference on a metric of that width, with a variance of at least `least`."""
    floored = replace(variance, value=max(variance.value, least))
    if not floored.value:
        raise NotEstimable("The difference does not vary, so no interval can be estimated.")

    explained = (variance.value - variance.luck) / floored.value
    floored = floored.for_far_tails

    def interval_at(confidence: float) -> Interval:
        return intervals.clip(intervals.symmetric(gap, floored, confidence), (-width, width))

    return Test(interval_at, intervals.p_value(gap, floored), floored, min(max(explained, 0), 1))


def least_variance(gap: float, width: float, size: float) -> float:
    """The floor for a difference in a metric that has a `size`, and else 0."""
    return width**2 * intervals.variance_floor(min(abs(gap) / width, 1), size) if size else 0


def floor_of(a: Estimate, b: Estimate) -> float:
    """The least variance to believe for the difference of two estimates."""
    if a.is_exact == b.is_exact:
        return least_variance(difference(a, b), a.metric.width, pair_size(a, b))
    # Against a fixed number, it is one share's: Agresti and Coull's.
    model, width = b if a.is_exact else a, a.metric.width
    if not model.size:
        return 0
    share = ((model.value - model.metric.range[0]) / width * model.size + 2) / (model.size + 4)
    return width**2 * share * (1 - share) / (model.size + 4)
