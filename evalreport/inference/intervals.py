"""From influences to an interval or a test that suits the metric's range."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evalreport.inference.estimate import TOO_FEW, Estimate, NotEstimable, negligible
from evalreport.inference.gold import unseen_errors
from evalreport.inference.influences import weighed_truth
from evalreport.metrics.counts import balanced_rows, mixed_rows
from evalreport.metrics.folds import FoldMetric
from evalreport.metrics.grades import GradeMetric, is_corrected, item_grades
from evalreport.results.scores import Chances
from evalreport.stats import intervals, tuned
from evalreport.stats.influence import Influences
from evalreport.stats.intervals import Floor, Interval, Variance


@dataclass(frozen=True)
class Test:
    """The result of testing a difference. Methods with no p-value give `sign` or `chances`.

    `interval_at` gives the interval at any confidence.
    """

    interval_at: Callable[[float], Interval] | None = None
    p: float | None = None
    variance: Variance | None = None
    sign: int = 0
    chances: Chances | None = None
    a_interval: Interval | None = None
    b_interval: Interval | None = None
    note: str | None = None

    def interval(self, confidence: float) -> Interval | None:
        return self.interval_at(confidence) if self.interval_at else None


def variance_of(influences: Influences, rounding: float) -> Variance:
    """The influences' variance, which is 0 if its root is no more than this rounding error."""
    variance = influences.variance
    if not math.isfinite(variance.value):
        raise NotEstimable(TOO_FEW)
    return Variance(0, variance.df) if math.sqrt(variance.value) <= rounding else variance


def floor_of(estimate: Estimate) -> Floor:
    """The least variance that a difference from this score can have."""
    metric, size = estimate.metric, estimate.size
    if isinstance(metric, FoldMetric):
        # The rows behind a fold's score are unknown.
        return Floor(metric.width)
    if is_corrected(metric):
        return Floor(metric.width, unseen=unseen_errors(estimate), binds=metric.scale == "share")
    if not size:
        return _of_grades(estimate) if isinstance(metric, GradeMetric) else Floor(metric.width)
    is_rare = estimate.design.splits.kind == "kfold" and estimate.rarest < tuned.RARE_CLASS
    rows = tuned.RARE_UNSEEN_ROWS if is_rare else tuned.UNSEEN_ROWS
    classes = np.array([size])
    if metric.size is balanced_rows or (
        metric.size is mixed_rows and len(estimate.truth.classes) == 2
    ):
        # Each class counts alike, so the rows of the rarest move the score most.
        classes = estimate.truth.effective_class_rows
    unseen = intervals.unseen(classes.min(), rows) * (metric.width / len(classes)) ** 2
    # Ranks can differ by much less than one row does, unless a class has very few.
    binds = metric.needs == "values" or estimate.rarest < tuned.FEW_ROWS
    # One class of several can move the score only so far, however few rows it has.
    df = intervals.balanced_df(classes.clip(tuned.FEW_ROWS) if len(classes) > 2 else classes)
    return Floor(metric.width, size, unseen, df, binds)


def floor_of_pair(a: Estimate, b: Estimate) -> Floor:
    """The floor of `a` minus `b`. Against an exact score, it is the other's binomial variance."""
    floor = floor_of(a) | floor_of(b)
    if not floor.size or a.is_exact == b.is_exact:
        return floor
    least = a.metric.range[0]
    return replace(floor, offset=b.value - least if b.is_exact else least - a.value)


def _of_grades(estimate: Estimate) -> Floor:
    """The floor for grades that are more than one pass or fail for each item."""
    truth, metric = weighed_truth(estimate), estimate.metric
    unseen = intervals.unseen(truth.effective_rows)
    if metric.scale == "share":
        # A mean of several samples moves by less than an item, but an unseen item may flip whole.
        return Floor(metric.width, unseen=unseen)
    # Marks have no range, so an unseen disagreement is of two standard deviations.
    assert isinstance(metric, GradeMetric)
    spread = truth.mean((item_grades(metric.column, estimate.once) - estimate.value) ** 2)
    is_constant = math.sqrt(spread) <= negligible(estimate)
    return Floor(metric.width, unseen=0 if is_constant else 4 * spread * unseen, binds=False)


def score_interval(estimate: Estimate, influences: Influences, confidence: float) -> Interval:
    """The interval of one score: Wilson's for a bounded metric, and otherwise Student's."""
    metric, value = estimate.metric, estimate.value
    variance = variance_of(influences, negligible(estimate))
    if size := _most_trials(estimate, influences):
        least, width = metric.range[0], metric.width
        scaled = replace(variance, value=_few_rows(estimate, variance) * variance.value / width**2)
        low, high = intervals.effective_wilson((value - least) / width, scaled, size, confidence)
        return min(least + width * low, value), max(least + width * high, value)
    if metric.scale == "share":
        answer = "negative" if metric.builtin == "npv" else "positive"
        raise NotEstimable(f"No row was predicted {answer}, so no interval can be given.")
    if not variance.value:
        raise NotEstimable("The score does not vary, so no interval can be estimated.")
    return intervals.clip(intervals.student(value, variance, confidence), metric.range)


def _few_rows(estimate: Estimate, variance: Variance) -> float:
    """Korn and Graubard's (1998) factor for a variance over folds that rests on a few rows."""
    if estimate.design.splits.folds == 1 or estimate.rarest >= tuned.FEW_ROWS:
        return 1.0
    fewer = min(floor_of(estimate).df, variance.df)
    return (intervals.quantile(0.95, fewer) / intervals.quantile(0.95, variance.df)) ** 2


def _most_trials(estimate: Estimate, influences: Influences) -> float:
    """The largest sample size that Wilson's interval may take, or 0 if it does not apply."""
    if not isinstance(estimate.metric, GradeMetric) or estimate.metric.scale != "share":
        return estimate.size
    if (share := estimate.value) in (0, 1):
        # Nothing shows how alike a group's items are.
        return influences.df + 1
    items = weighed_truth(estimate).effective_rows
    return estimate.size or max(items, share * (1 - share) / floor_of(estimate).unseen)


def t_test(gap: float, variance: Variance, floor: Floor) -> Test:
    """A t test of the difference `gap`, whose variance is first raised to its floor."""
    variance = floor.under(gap, variance)
    if not variance.value:
        raise NotEstimable("The difference does not vary, so no interval can be estimated.")

    def interval_at(confidence: float) -> Interval:
        limits = intervals.student(gap, variance, confidence)
        return intervals.clip(limits, floor.limits)

    return Test(interval_at, intervals.p_value(gap, variance), variance)


def difference_test(
    gap: float, gaps: Influences, floor: Floor, rounding: float, margin: float | None = None
) -> Test:
    """The test of a difference from its influences.

    If most of its variance comes from a few fits, it is withheld unless its outcome is plain:
    the difference is far from 0, or far inside the `margin`.
    """
    variance, fits = variance_of(gaps, rounding), len(gaps.split_scores)
    test = t_test(gap, variance, floor)
    luck = variance.luck - sum(runs.luck for runs in gaps.runs)
    if 0 < fits < gaps.training.fewest_fits and luck > tuned.MOST_LUCK * variance.value:
        low, high = test.interval(tuned.PLAIN_CONFIDENCE) or (0, 0)
        if low <= 0 <= high and max(-low, high) > (margin or 0):
            raise NotEstimable(
                f"The difference changes from fit to fit, and {fits} fits are too few to say by "
                f"how much. Raise `split.repeats`, for {tuned.FEWEST_FITS} fits or more."
            )
    return test
