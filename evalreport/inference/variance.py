"""The variance estimators: one for each design, behind every interval, test and power estimate."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from evalreport.inference.estimate import Estimate, NotEstimable, negligible, pair_size
from evalreport.metrics.counts import balanced_rows
from evalreport.metrics.prediction import Array
from evalreport.metrics.statistic import OfMeans, OfRows
from evalreport.stats import delong, folds, intervals, resampling
from evalreport.stats.intervals import Variance
from evalreport.stats.rows import Deviations

# With fewer rows than this in a class, DeLong's variance is too often far too small.
FEW_ROWS = 10
# The bootstrap uses fewer resamples for a user's metric, and for an `OfRows` one on many rows.
_MANY_ROWS, _FEWER_RESAMPLES = 20_000, 200


_Replicates = TypeVar("_Replicates", Array, Deviations)


class VarianceEstimator(ABC, Generic[_Replicates]):
    """Estimates a variance from replicates: split scores, resampled scores or rows' influences.

    Replicates are paired between models, so subtracting them gives the replicates of a difference.
    """

    @abstractmethod
    def replicate(self, estimate: Estimate) -> _Replicates: ...

    @abstractmethod
    def variance(self, replicates: _Replicates, estimate: Estimate) -> Variance: ...

    def pair_variance(self, gaps: _Replicates, a: Estimate, b: Estimate) -> Variance:
        return self.variance(gaps, a)

    def has_variance_floor(self, estimate: Estimate) -> bool:
        """Whether tests of a difference apply a lower bound to this estimator's variance."""
        return True

    def joint(self, estimate: Estimate) -> Array | None:
        """Centred replicates for estimating correlations between models, or None if too few."""
        return None

    def replicates(self, estimate: Estimate) -> _Replicates:
        if (key := type(self).__name__) not in estimate.replicates:
            with np.errstate(all="ignore"):
                estimate.replicates[key] = self.replicate(estimate)
        kept: _Replicates = estimate.replicates[key]
        return kept

    def of(self, a: Estimate, b: Estimate | None = None) -> Variance:
        """The variance of one estimate, or of the difference of two."""
        with np.errstate(all="ignore"):
            if b is None:
                variance = self.variance(self.replicates(a), a)
            else:
                variance = self.pair_variance(self.replicates(a) - self.replicates(b), a, b)
        if not math.isfinite(variance.value):
            raise NotEstimable(TOO_FEW)
        if math.sqrt(variance.value) <= negligible(a, b or a):
            return replace(variance, value=0.0)
        return variance


TOO_FEW = "There are too few test rows or groups to estimate an interval."


class CorrectedFolds(VarianceEstimator[Array]):
    """Nadeau and Bengio's (2003) corrected variance, from the scores of folds."""

    def replicate(self, estimate: Estimate) -> Array:
        return estimate.scores

    def variance(self, replicates: Array, estimate: Estimate) -> Variance:
        design, in_time = estimate.design, estimate.design.splits.kind == "time"
        ratio = design.test_per_train if in_time else 1 / (design.splits.folds - 1)
        return folds.corrected(replicates, ratio)


class CappedFolds(CorrectedFolds):
    """The corrected variance, with a cap on the number of splits that repeats can add."""

    def variance(self, replicates: Array, estimate: Estimate) -> Variance:
        design = estimate.design
        return folds.capped(replicates, design.splits.folds, grouped=design.grouped)


class TimeFolds(CorrectedFolds):
    """The corrected variance for time-series folds. Differences get a smaller correction."""

    def pair_variance(self, gaps: Array, a: Estimate, b: Estimate) -> Variance:
        splits = a.design.splits.splits
        tested = sum(len(s.test) for s in splits) / len(splits)
        return folds.corrected(gaps, tested / max(len(s.train) for s in splits))


class _OneTestSet(VarianceEstimator[Array]):
    def joint(self, estimate: Estimate) -> Array | None:
        replicates = self.replicates(estimate)
        known = np.isfinite(replicates)
        return np.where(known, replicates - replicates[known].mean(), 0) if known.any() else None


class Bootstrap(_OneTestSet):
    """The variance over bootstrap samples of the test rows."""

    def replicate(self, estimate: Estimate) -> Array:
        if estimate.metric.kind == "extreme":
            raise NotEstimable("One set of test rows cannot show how large an unseen error may be.")
        units = estimate.design.units(seed := estimate.design.seed)
        counts = resampling.bootstrap_weights(int(units.max()) + 1, seed)
        if estimate.metric.custom or (
            isinstance(estimate.statistic, OfRows) and len(units) > _MANY_ROWS
        ):
            counts = counts[:_FEWER_RESAMPLES]
        return estimate.design.resample(estimate.statistic, units, counts)

    def variance(self, replicates: Array, estimate: Estimate) -> Variance:
        # Wilson's interval allows for few rows by itself.
        df = math.inf if estimate.metric.size else max(estimate.truth.effective_rows - 1, 1)
        return _across_fits(Variance(resampling.bootstrap_variance(replicates), df), estimate)

    def pair_variance(self, gaps: Array, a: Estimate, b: Estimate) -> Variance:
        far_df = max(a.truth.effective_rows - 1, 1) if a.metric.heavy_tailed else None
        return replace(self.variance(gaps, a), df=_pair_df(a, b), far_df=far_df)


class Jackknife(_OneTestSet):
    """The variance from the scores with each group left out in turn."""

    def replicate(self, estimate: Estimate) -> Array:
        units = estimate.design.units(estimate.design.seed)
        if not units.any():
            raise NotEstimable(TOO_FEW)
        counts = resampling.jackknife_weights(int(units.max()) + 1)
        return estimate.design.resample(estimate.statistic, units, counts)

    def variance(self, replicates: Array, estimate: Estimate) -> Variance:
        return _across_fits(resampling.jackknife(replicates), estimate)


class DeLong(_OneTestSet):
    """DeLong's variance, from each row's influence on the area under a ROC curve."""

    def replicate(self, estimate: Estimate) -> Array:
        influence = estimate.statistic.influence()
        assert influence is not None
        return influence

    def variance(self, replicates: Array, estimate: Estimate) -> Variance:
        return _across_fits(Variance(delong.variance(replicates, estimate.truth.values)), estimate)

    def pair_variance(self, gaps: Array, a: Estimate, b: Estimate) -> Variance:
        return replace(
            self.variance(gaps, a), df=_pair_df(a, b) if self.has_variance_floor(a) else math.inf
        )

    def has_variance_floor(self, estimate: Estimate) -> bool:
        return bool(estimate.truth.effective_class_rows.min() < FEW_ROWS)


def _across_fits(variance: Variance, estimate: Estimate) -> Variance:
    """Inflates a pooled score's variance by Nadeau and Bengio's factor for shared training rows."""
    if not estimate.pooled:
        return variance
    design, count = estimate.design, estimate.design.splits.folds
    credited = folds.credited_splits(len(estimate.predictions), count, grouped=design.grouped)
    factor = folds.inflation(count, design.test_per_train, credited)
    return replace(variance, value=factor * variance.value)


def _pair_df(a: Estimate, b: Estimate) -> float:
    """The degrees of freedom of a difference on one test set."""
    if a.metric.size is balanced_rows:
        return intervals.balanced_df(a.truth.effective_class_rows)
    df = max((pair_size(a, b) or a.truth.effective_rows) - 1, 1)
    if a.metric.heavy_tailed and a.metric.scale == "positive":
        first, second = a.statistic, b.statistic
        if isinstance(first, OfMeans) and isinstance(second, OfMeans):
            return min(df, intervals.tail_df(first.deviations - second.deviations))
    return df
