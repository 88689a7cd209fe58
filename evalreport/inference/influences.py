"""Each independent unit's influence on a score: one mechanism for every design and metric."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalreport.inference.estimate import TOO_FEW, Design, Estimate, NotEstimable
from evalreport.metrics.grades import GradeMetric, weighed
from evalreport.metrics.prediction import Array, Prediction, Truth, unrepeated
from evalreport.metrics.statistic import OfRows, Statistic
from evalreport.stats import influence, resampling, tuned
from evalreport.stats.influence import Influences, TrainingRule

# One test set gets fewer resamples for a user's metric, and for an `OfRows` one on many rows.
_MANY_ROWS, _FEWER_RESAMPLES = 20_000, 200


def of_design(estimate: Estimate) -> Influences:
    """The influences in every repeat, with the terms for training and for whole fits."""
    design = estimate.design
    if design.splits.folds == 1:
        return of_one_test_set(estimate)
    statistics = [estimate.metric.statistic(estimate.truth, p) for p in _by_repeat(estimate)]
    shares, by_row = _shares(estimate), [statistic.influence() for statistic in statistics]
    if by_row[0] is None:
        influences = _resampled(design, statistics, shares, design.resamples)
    else:
        table = np.array(by_row) * (design.fold_shares if estimate.by_split else 1)
        by_repeat = np.array([influence.by_unit(rows, design.units, shares) for rows in table])
        strata = _between_strata(table.mean(axis=0), design)
        influences = replace(Influences.of_repeats(by_repeat, _df(shares)), strata=strata)
    scores = estimate.scores if estimate.by_split else np.zeros(0)
    if estimate.pooled and design.splits.kind == "time" and by_row[0] is not None:
        # A forecast's luck at its cutoff moves a whole fold, also where folds are scored together.
        scores = estimate.value + design.splits.folds * np.bincount(design.fold_codes, by_row[0])
    return replace(influences, split_scores=scores, training=training(design, estimate.rarest))


def of_batches(estimate: Estimate) -> Influences:
    """The influences of batches of folds in time, scaled for what their windows share."""
    batches = estimate.design.batches
    assert batches is not None
    if not batches.codes.any():
        raise NotEstimable(
            "One cutoff cannot show how forecasts from another would do. Add earlier cutoffs."
        )
    influences = of_units(estimate).scaled(math.sqrt(batches.factor))
    return replace(influences, df=min(influences.df, batches.df))


def of_units(estimate: Estimate) -> Influences:
    """The influences of the design's units alone, with no term for training or for whole fits."""
    return replace(of_design(estimate), split_scores=np.zeros(0), training=TrainingRule())


def of_one_test_set(estimate: Estimate) -> Influences:
    """The influences in the first repeat, as if one fitted model had predicted all its rows."""
    if (by_row := estimate.statistic.influence()) is None:
        return of_resamples(estimate)
    shares = _shares(estimate)
    by_unit = influence.by_unit(by_row, estimate.design.units, shares)
    return _with_runs(Influences(by_unit, _df(shares)), estimate, shares)


def of_resamples(estimate: Estimate, seed: int = 0) -> Influences:
    """As `of_one_test_set`, from a bootstrap of the units, which needs no formula."""
    if estimate.metric.kind == "extreme":
        raise NotEstimable("One set of test rows cannot show how large an unseen error may be.")
    is_slow = estimate.metric.custom or (
        isinstance(estimate.statistic, OfRows) and len(estimate.truth) > _MANY_ROWS
    )
    count = _FEWER_RESAMPLES if is_slow else resampling.RESAMPLES
    return _resampled(estimate.design, [estimate.statistic], _shares(estimate), count, seed)


def training(design: Design, rarest: float = math.inf) -> TrainingRule:
    """What to allow for folds that share training rows. `rarest` is as in `Estimate`."""
    splits = design.splits
    if splits.folds == 1:
        return TrainingRule()
    if splits.kind == "time":
        return TrainingRule(tuned.TIME_CAP)
    sparse = design.grouped or rarest < tuned.RARE_CLASS
    rule = TrainingRule.of_folds(splits.folds, splits.repeats, sparse=sparse)
    return replace(rule, fewest_fits=tuned.FEWEST_FITS) if splits.shuffled else rule


def weighed_truth(estimate: Estimate) -> Truth:
    """The truth, with the weight that each row or item has in this model's score."""
    if isinstance(estimate.metric, GradeMetric):
        return weighed(estimate.metric.column, estimate.truth, estimate.once)
    return estimate.truth


def _shares(estimate: Estimate) -> Array:
    """Each unit's share of the weight."""
    weights = np.bincount(estimate.design.units, weighed_truth(estimate).relative_weights)
    if np.count_nonzero(weights) < 2:
        raise NotEstimable(TOO_FEW)
    return np.asarray(weights / weights.sum())


def _df(shares: Array) -> float:
    """One less than Kish's effective number of units."""
    return max(float(1 / (shares @ shares)) - 1, 1)


def _resampled(
    design: Design, statistics: Sequence[Statistic], shares: Array, count: int, seed: int = 0
) -> Influences:
    """Each repeat's resampled scores, in place of the influences of units."""
    weights = resampling.bootstrap_weights(len(shares), seed, count)
    by_repeat = [
        influence.by_resample(design.resample(statistic, design.units, weights))
        for statistic in statistics
    ]
    bessel = math.sqrt(len(shares) / (len(shares) - 1))
    # A resample's deviation is of the whole score, so the cubes are averaged, not summed.
    return Influences.of_repeats(bessel * np.array(by_repeat), _df(shares), math.sqrt(count))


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


def _between_strata(by_row: Array, design: Design) -> Array:
    if not design.splits.stratified or design.grouped:
        return np.zeros(0)
    y, sizes = design.truth_once.values, design.truth_once.class_rows
    return np.asarray(np.bincount(y, by_row, len(sizes)) / np.sqrt(np.maximum(sizes, 1)))


def _with_runs(influences: Influences, estimate: Estimate, shares: Array) -> Influences:
    """The influences, with what the runs of graded items add to the variance."""
    if not isinstance(estimate.metric, GradeMetric):
        return influences
    grades = estimate.metric.reads(estimate.once)
    assert grades is not None
    if grades.shape[1] == 1:
        return influences
    weights = weighed_truth(estimate).relative_weights
    scores = weights @ grades / weights.sum()
    by_row = (grades - scores).T * weights / weights.sum()
    by_run = (influence.by_unit(rows, estimate.design.units, shares) for rows in by_row)
    return influences.with_runs(scores, [Influences(run, influences.df) for run in by_run])
