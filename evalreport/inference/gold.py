"""What the variance of a score is made from, if gold labels correct it.

Each item moves the score by its judge's grade, and a labelled one by its residual too. The second
part rests on the few labelled units, so these set the degrees of freedom.
"""

import math
from dataclasses import replace

import numpy as np

from evalreport.inference.estimate import TOO_FEW, Estimate, NotEstimable
from evalreport.metrics.gold import Correction
from evalreport.metrics.grades import GradeMetric, correction
from evalreport.metrics.prediction import Array
from evalreport.stats import influence, intervals
from evalreport.stats.influence import Influences
from evalreport.stats.intervals import Variance

# Very uneven weights can leave so few effective labels that the widening would have no bound.
_FEWEST_FITTED = 4


def correction_of(estimate: Estimate) -> Correction:
    assert isinstance(estimate.metric, GradeMetric)
    return correction(estimate.metric.column, estimate.truth, estimate.once)


def of_mean(values: Array, weights: Array, units: Array) -> Array:
    """By run and unit: the influences on each run's mean of `values`, which are by item and run."""
    by_run = []
    for of_run, shares in zip(values.T, np.broadcast_to(weights, values.shape).T, strict=True):
        held = np.bincount(units, shares)
        if np.count_nonzero(held) < 2:
            raise NotEstimable(TOO_FEW)
        by_run.append(influence.by_unit(shares * (of_run - shares @ of_run), units, held))
    return np.array(by_run)


def labelled_units(corrected: Correction, units: Array) -> float:
    """Kish's effective number of the independent units that have labels."""
    shares = np.bincount(units, corrected.label_weights.mean(axis=1))
    return float(1 / (shares @ shares))


def of_corrected(estimate: Estimate) -> Influences:
    """The influences on a corrected score, with its runs' spread and the judge's unseen errors."""
    corrected = correction_of(estimate)
    seen = _seen(corrected, estimate.design.units)
    # Leaning on a judge is never worse than the labels alone, so the allowance stops there.
    alone = _seen(corrected.without_judge, estimate.design.units).variance.value
    if estimate.metric.scale == "share":
        alone = max(alone, estimate.value * (1 - estimate.value) / corrected.effective_items)
    room = max(alone - seen.variance.value, 0)
    return _plus(seen, min(_allowance(estimate), room))


def of_bias(estimate: Estimate) -> Influences:
    """As `of_corrected`, for the corrected score less the judge's own."""
    seen = _seen(correction_of(estimate), estimate.design.units, less_judge=True)
    return _plus(seen, _allowance(estimate))


def unseen_errors(estimate: Estimate) -> float:
    """The variance from two errors of the judge, one each way, that the labels happen to lack.

    A judge that agrees with 30 labels may still be wrong one time in ten. An error is a whole pass
    or, for marks, two standard deviations of the labels.
    """
    corrected = correction_of(estimate)
    size = 1 if estimate.metric.scale == "share" else 4 * corrected.spread(corrected.labels.gold)
    return size * intervals.unseen(corrected.effective_items)


def _allowance(estimate: Estimate) -> float:
    """What unseen errors add to a score's variance. It fades as the labels show more errors."""
    corrected, unseen = correction_of(estimate), unseen_errors(estimate)
    seen = corrected.spread(corrected.residuals) / corrected.effective_items
    unlabelled = 1 - float(corrected.coverage.mean())
    return unlabelled * unseen**2 / (unseen + seen) if unseen else 0


def _seen(corrected: Correction, units: Array, *, less_judge: bool = False) -> Influences:
    """The influences that the items show, on the corrected score or on that less the judge's."""
    judge = of_mean(corrected.grades, corrected.weights[:, None], units)
    by_run = (corrected.slope - less_judge) * judge + _of_residuals(corrected, units)
    influences = Influences(by_run.mean(axis=0), max(labelled_units(corrected, units) - 1, 1))
    if len(by_run) == 1:
        return influences
    judge_scores = corrected.weights @ corrected.grades
    scores = corrected.run_scores - less_judge * judge_scores
    runs = _between_runs(scores, by_run)
    if corrected.slope and not less_judge:
        # A few labels in each run can hide a spread that the judge's many grades show plainly.
        gold, judged = map(corrected.spread, corrected.labels[:2])
        rescale = math.sqrt(gold / judged)
        of_judge = _between_runs(rescale * judge_scores, rescale * judge)
        runs = max(runs, of_judge, key=lambda variance: variance.value)
    return replace(influences, runs=(runs,), run_scores=scores)


def _of_residuals(corrected: Correction, units: Array) -> Array:
    """By run and unit: the labels' influences, widened since the slope was fitted to them."""
    labels = max(corrected.effective_items, _FEWEST_FITTED)
    widening = math.sqrt((labels - 1) / (labels - 3)) if corrected.slope else 1
    return np.asarray(widening * of_mean(corrected.residuals, corrected.label_weights, units))


def _between_runs(scores: Array, by_run: Array) -> Variance:
    explained = float(np.square(by_run - by_run.mean(axis=0)).sum()) / (len(by_run) - 1)
    return influence.between_runs(scores, explained)


def _plus(influences: Influences, variance: float) -> Influences:
    """The influences with a variance that is this model's own, as that between its runs is."""
    own = intervals.total([*influences.runs, Variance(variance, influences.df)])
    return replace(influences, runs=(own,))


def label_variances(*models: Estimate) -> Array:
    """For each model, the variance of their difference that falls in proportion to its labels.

    With one model, it is of that model's score.
    """
    units, corrections = models[0].design.units, [*map(correction_of, models)]

    def of_residuals(units: Array) -> tuple[float, Array]:
        parts = [_of_residuals(corrected, units).mean(axis=0) for corrected in corrections]
        gap = parts[0] - sum(parts[1:])
        return float(gap @ gap), np.square(parts).sum(axis=1)

    together, alone = of_residuals(units)
    if models[0].design.grouped and not all(_whole_units(c, units) for c in corrections):
        # What a group's residuals have in common stays, however many of its items get a label.
        together = min(together, of_residuals(np.arange(len(units)))[0])
    own = np.array([model.influences(of_corrected).runs[0] for model in models])
    unseen = np.array([variance.value - variance.luck for variance in own])
    return np.asarray(together * alone / (alone.sum() or 1) + unseen)


def _whole_units(corrected: Correction, units: Array) -> bool:
    is_labelled = corrected.coverage.any(axis=1)
    return not np.isin(units[~is_labelled], units[is_labelled]).any()
