"""Intervals and tests for graded items, which may come in groups, with weights and in runs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalreport.inference.estimate import Estimate, NotEstimable, difference
from evalreport.inference.intervals import Test
from evalreport.inference.variance import TOO_FEW, VarianceEstimator
from evalreport.metrics.grades import GradeMetric, weighed
from evalreport.metrics.prediction import Array, Truth
from evalreport.stats import intervals, rows, skew
from evalreport.stats.intervals import Interval, Variance


@dataclass(frozen=True)
class _Units:
    """The independent units, items or groups. By item: its unit's code and its share of weight."""

    codes: Array
    shares: Array

    @staticmethod
    def of(estimate: Estimate) -> "_Units":
        truth = weighed_truth(estimate)
        groups = np.arange(len(truth)) if truth.groups is None else truth.groups
        shares = truth.relative_weights / truth.relative_weights.sum()
        return _Units(np.unique(groups, return_inverse=True)[1], shares)

    @property
    def sizes(self) -> Array:
        return np.bincount(self.codes, self.shares)

    @property
    def effective(self) -> float:
        return float(1 / (self.sizes @ self.sizes))

    def influences(self, grades: Array) -> Array:
        """Each unit's jackknife influence. Their squares add up to the variance of the mean."""
        sizes, moves = self.sizes, self.shares * (grades - self.shares @ grades)
        count = np.count_nonzero(sizes)
        if count < 2:
            raise NotEstimable(TOO_FEW)
        return np.asarray(np.bincount(self.codes, moves) / (1 - sizes) * math.sqrt(1 - 1 / count))


def weighed_truth(estimate: Estimate) -> Truth:
    """The items' truth, with the weight that each has in this model's score."""
    assert isinstance(estimate.metric, GradeMetric)
    return weighed(estimate.metric.column, estimate.truth, estimate.once)


def _by_run(estimate: Estimate) -> Array:
    grades = estimate.metric.reads(estimate.once)
    assert grades is not None
    return grades


def run_variance(estimate: Estimate) -> Variance:
    """The variance that differences between runs add to a score, beyond item-level noise."""
    if "runs" not in estimate.replicates:
        grades, units, extra = _by_run(estimate), _Units.of(estimate), 0.0
        if (runs := grades.shape[1]) > 1:
            apart = (grades - grades.mean(axis=1, keepdims=True)).T
            by_items = sum((units.influences(run) ** 2).sum() for run in apart) / (runs - 1)
            extra = max(float((units.shares @ grades).var(ddof=1) - by_items), 0) / runs
        estimate.replicates["runs"] = Variance(extra, max(runs - 1, 1))
    variance: Variance = estimate.replicates["runs"]
    return variance


def with_runs(items: Variance, *runs: Variance) -> Variance:
    """Adds between-run variances to the item variance, scaled to Banerjee's (1961) 95% interval.

    Satterthwaite's interval is too narrow when there are few runs.
    """
    if not (luck := sum(run.value for run in runs)):
        return items
    parts, total = (items, *runs), items.value + luck
    width = math.sqrt(sum(part.half_width(0.95) ** 2 for part in parts))
    df = total**2 / sum(part.value**2 / part.df for part in parts)
    scale = (width / Variance(total, df).half_width(0.95)) ** 2
    return Variance(total * scale, df, total * scale - items.value)


class ItemVariance(VarianceEstimator[Array]):
    """The variance of a mean grade: the jackknife over items or groups, plus the spread of runs."""

    def replicate(self, estimate: Estimate) -> Array:
        return _Units.of(estimate).influences(_by_run(estimate).mean(axis=1))

    def variance(self, replicates: Array, estimate: Estimate) -> Variance:
        df = max(self.units(estimate) - 1, 1)
        variance = Variance(float(replicates @ replicates), df)
        if not estimate.metric.heavy_tailed:
            return variance
        return replace(variance, df=min(rows.tail_df(replicates), df), far_df=df).for_far_tails

    def joint(self, estimate: Estimate) -> Array | None:
        return self.replicates(estimate)

    def units(self, estimate: Estimate) -> float:
        if "units" not in estimate.replicates:
            estimate.replicates["units"] = _Units.of(estimate).effective
        return float(estimate.replicates["units"])

    def interval(self, model: Estimate) -> Interval:
        items, value, confidence = self.of(model), model.value, model.design.confidence
        centre = value
        if model.metric.scale == "share":
            if value in (0, 1):
                return intervals.wilson(value, self.units(model), confidence)
            # Agresti and Coull's adjustment: add z²/2 passes and as many failures.
            size = weighed_truth(model).effective_rows
            added = intervals.quantile(confidence) ** 2 / 2
            centre = (size * value + added) / (size + 2 * added)
            squares = size**2 * items.value + added * (centre**2 + (1 - centre) ** 2)
            items = replace(items, value=squares / (size + 2 * added) ** 2)
        if not (variance := with_runs(items, run_variance(model))).value:
            raise NotEstimable("Every item has the same mark, so no interval can be estimated.")
        lean = self._lean(self.replicates(model), variance, model)
        low, high = skew.interval(centre, variance, lean, confidence)
        return intervals.clip((min(low, value), max(high, value)), model.metric.range)

    def test(self, a: Estimate, b: Estimate) -> Test:
        items, gap, width = self.of(a, b), difference(a, b), a.metric.width
        shown = items.value
        if a.metric.scale == "share":
            # Bonett and Price's adjustment: add one discordant item in each direction.
            size = min(weighed_truth(model).effective_rows for model in (a, b))
            items = replace(items, value=shown + 2 / (size + 2) ** 2)
        if not (variance := with_runs(items, run_variance(a), run_variance(b))).value:
            raise NotEstimable("The difference does not vary, so no interval can be estimated.")
        lean = self._lean(self.replicates(a) - self.replicates(b), variance, a)

        def interval_at(confidence: float) -> Interval:
            return intervals.clip(skew.interval(gap, variance, lean, confidence), (-width, width))

        return Test(
            interval_at, skew.p_value(gap, variance, lean), variance, shown / variance.value
        )

    def _lean(self, influences: Array, variance: Variance, model: Estimate) -> float:
        """The skewness for Hall's correction. Ungrouped pass rates get 0: pseudo-counts suffice."""
        if model.metric.scale == "share" and not model.design.grouped:
            return 0.0
        return skew.lean(influences) * math.sqrt(influences @ influences / variance.value) ** 3
