"""Variance estimators for cross-validation that use each row's influence in every repeat."""

import math
from collections.abc import Iterator

import numpy as np

from evalreport.inference.estimate import Design, Estimate, NotEstimable
from evalreport.inference.variance import TOO_FEW, VarianceEstimator
from evalreport.metrics.prediction import Array, Prediction, unrepeated
from evalreport.stats import resampling, rows
from evalreport.stats.intervals import Variance
from evalreport.stats.rows import Deviations, TrainingRule

_RARE_CLASS = 40


class KFoldVariance(VarianceEstimator[Deviations]):
    """k-fold variance: test-row sampling (influences or bootstrap) plus variation between fits."""

    def units(self, design: Design) -> Array:
        """A code for each row, such that rows with different codes are independent."""
        return design.units(design.seed)

    def rule(self, estimate: Estimate) -> TrainingRule:
        design = estimate.design
        few = design.grouped or has_few(estimate, _RARE_CLASS)
        return TrainingRule.of(design.splits.folds, design.splits.repeats, few=few)

    def replicate(self, estimate: Estimate) -> Deviations:
        design = estimate.design
        units, between = self.units(design), np.zeros(0)
        if not units.any():
            raise NotEstimable(TOO_FEW)
        statistics = [estimate.metric.statistic(estimate.truth, p) for p in _by_repeat(estimate)]
        influences = [influence for s in statistics if (influence := s.influence()) is not None]
        count = int(units.max()) + 1
        if influences:
            by_row = np.array(influences) * (design.fold_shares if estimate.by_split else 1)
            by_repeat = np.array([np.bincount(units, influence) for influence in by_row])
            between = _between_strata(by_row.mean(axis=0), design)
            by_repeat -= by_repeat.mean(axis=1, keepdims=True)
        else:
            counts = resampling.bootstrap_weights(count, design.seed, design.resamples)
            by_repeat = np.array(
                [_bootstrap_deviations(design.resample(s, units, counts)) for s in statistics]
            )
        # Bessel's correction.
        by_repeat = by_repeat * math.sqrt(count / (count - 1))
        return Deviations.of(
            by_repeat, between, estimate.scores if estimate.by_split else np.zeros(0)
        )

    def variance(self, replicates: Deviations, estimate: Estimate) -> Variance:
        # Wilson's interval allows for few rows by itself.
        df = self.most_df(replicates, estimate) if estimate.size else self._df(replicates, estimate)
        return rows.variance(replicates, self.rule(estimate), df)

    def pair_variance(self, gaps: Deviations, a: Estimate, b: Estimate) -> Variance:
        return rows.variance(gaps, self.rule(a), self._df(gaps, a), self.most_df(gaps, a))

    def joint(self, estimate: Estimate) -> Array:
        return self.replicates(estimate).mean

    def has_variance_floor(self, estimate: Estimate) -> bool:
        # Metrics of scores or probabilities can differ by less than one row, so they get no floor.
        return estimate.metric.needs == "values"

    def most_df(self, replicates: Deviations, estimate: Estimate) -> float:
        return min(len(replicates.mean), int(self.units(estimate.design).max()) + 1) - 1

    def _df(self, replicates: Deviations, estimate: Estimate) -> float:
        return min(rows.tail_df(replicates.mean), self.most_df(replicates, estimate))


class Stretches(KFoldVariance):
    """The variance for time-series folds, with blocks of time as the independent units."""

    def units(self, design: Design) -> Array:
        return design.stretches

    def rule(self, estimate: Estimate) -> TrainingRule:
        # This allows for correlation between neighbouring blocks, not for shared training rows.
        return TrainingRule(repeats=1, cap=0.5)


def has_few(estimate: Estimate, rows: int) -> bool:
    """Whether the metric needs every class, and one has fewer than this many effective rows."""
    return estimate.metric.requires.two_classes and estimate.truth.effective_class_rows.min() < rows


def _by_repeat(estimate: Estimate) -> Iterator[Prediction]:
    """Each repeat's prediction, with the rows in one order."""
    folds = estimate.design.splits.folds
    for repeat, order in enumerate(estimate.design.orders):
        predictions = estimate.predictions[repeat * folds : (repeat + 1) * folds]
        if estimate.by_split and estimate.metric.needs == "scores":
            # Each fit's scores have their own scale, so convert them to ranks before joining folds.
            predictions = [*map(_ranked, predictions)]
        yield estimate.metric.joined(predictions, order)


def _ranked(prediction: Prediction) -> Prediction:
    """The prediction with each score replaced by its quantile among all the fold's scores."""
    assert prediction.ranking is not None
    ranking = unrepeated(prediction.ranking)
    _, level, counts = np.unique(ranking, return_inverse=True, return_counts=True)
    below = (counts.cumsum() - counts / 2) / ranking.size
    return Prediction(prediction.values, scores=below[level].reshape(ranking.shape))


def _between_strata(influences: Array, design: Design) -> Array:
    if not design.splits.stratified or design.grouped:
        return np.zeros(0)
    y, sizes = design.truth_once.values, design.truth_once.class_rows
    return np.asarray(np.bincount(y, influences, len(sizes)) / np.sqrt(np.maximum(sizes, 1)))


def _bootstrap_deviations(resampled: Array) -> Array:
    """Deviations whose squares add up to the variance of resampled scores. A NaN adds nothing."""
    known = np.isfinite(resampled)
    if 2 * known.sum() <= len(known):
        raise NotEstimable(TOO_FEW)
    return np.where(known, resampled - resampled[known].mean(), 0) / math.sqrt(known.sum() - 1)
