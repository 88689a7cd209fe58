"""ROC and precision–recall curves, computed on all rows and then thinned, with bootstrap bands.

The curve of several runs has their mean height at each point, and so their mean area.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from evalreport.analysis.testset import TestSet
from evalreport.metrics.prediction import Array, Truth
from evalreport.metrics.ranking import present_classes
from evalreport.results.curves import ClassCurves, Curves
from evalreport.results.geometry import Band, Curve, thinned
from evalreport.stats.influence import Influences
from evalreport.stats.intervals import Variance, effective_wilson, wilson
from evalreport.stats.shares import share_of

_POINTS = 120
_FEWEST_POINTS = 24
_ALL_POINTS = 600
_RESAMPLES = 200
_LEVELS = 150
_FEWEST_UNITS = 5
# Above this many rows or groups, the bootstrap resamples this many random bundles of them.
_MOST_UNITS = 400
# Closer together at both ends, where curves turn fastest.
_GRID = (1 - np.cos(np.linspace(0, np.pi, 33))) / 2


@dataclass(frozen=True, eq=False)
class Sweep:
    """Cumulative weights at each distinct score as a threshold, from the highest down.

    `flagged` is the weight of the predicted positives, and `caught` that of the true positives.
    """

    scores: Array
    flagged: Array
    caught: Array

    @staticmethod
    def of(scores: Array, code: int | None, truth: Truth) -> "Sweep":
        """The sweep in which the class of that `code` is the positive one."""
        counted = np.flatnonzero(truth.relative_weights)
        order = counted[np.argsort(-scores[counted])]
        ordered, weights = scores[order], truth.relative_weights[order]
        caught = weights * (truth.values[order] == code)
        last = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(order) - 1)
        return Sweep(ordered[last], weights.cumsum()[last], caught.cumsum()[last])

    def at(self, thresholds: Array) -> tuple[Array, Array]:
        """The weights of the predicted positives and of the true positives at each threshold."""
        reached = np.searchsorted(-self.scores.astype(float), -thresholds, side="right")
        return np.append(0, self.flagged)[reached], np.append(0, self.caught)[reached]

    def quantiles(self, steps: int) -> Array:
        """The quantiles of the positive rows' scores and of all rows' scores, merged."""
        shares = np.linspace(0, 1, steps + 1)
        cuts = [np.searchsorted(sums, shares * sums[-1]) for sums in (self.caught, self.flagged)]
        return np.unique(self.scores[np.concatenate(cuts)])


def curves(test_set: TestSet, model: str) -> Curves | None:
    """A model's curves, if it gives each row a score for each class."""
    task, truth, runs = test_set.dataset.task, test_set.truth, test_set.predicted(model).runs
    if not (rankings := [run.ranking for run in runs if run.ranking is not None]):
        return None
    if task.is_binary:
        return positive_curves(truth, rankings[0], test_set.design.confidence, *rankings[1:])
    return class_curves(truth, *rankings)


def positive_curves(
    truth: Truth, ranking: Array, confidence: float, *other_runs: Array
) -> Curves | None:
    """The positive class's curves with confidence bands, or None if a class has no rows."""
    if truth.lacks_class:
        return None
    positive = truth.positive or 0
    scores = np.array([run[:, positive] for run in (ranking, *other_runs)])
    sweeps = [Sweep.of(run, positive, truth) for run in scores]
    plain = _mean_curves(str(truth.classes[positive]), sweeps, _POINTS)
    roc, precision = _bands(truth, scores, sweeps, confidence)
    return Curves(
        classes=[plain.model_copy(update={"roc_band": roc, "precision_recall_band": precision})]
    )


def class_curves(truth: Truth, *runs: Array) -> Curves | None:
    """One-vs-rest curves for each class, or None if fewer than two classes have rows."""
    present = present_classes(truth)
    return Curves(classes=_by_class(truth, runs, present)) if len(present) > 1 else None


def _by_class(truth: Truth, runs: Sequence[Array], codes: Sequence[int]) -> list[ClassCurves]:
    points = int(np.clip(_ALL_POINTS // len(codes), _FEWEST_POINTS, _POINTS))
    by_code = ((code, [Sweep.of(run[:, code], code, truth) for run in runs]) for code in codes)
    return [_mean_curves(str(truth.classes[code]), sweeps, points) for code, sweeps in by_code]


def _mean_curves(label: str, sweeps: Sequence[Sweep], points: int) -> ClassCurves:
    runs = [_class_curves(label, sweep, points) for sweep in sweeps]
    if len(runs) == 1:
        return runs[0]
    return ClassCurves(
        label=label,
        share=runs[0].share,
        roc=_mean_curve([run.roc for run in runs], points),
        roc_auc=fmean(run.roc_auc for run in runs),
        precision_recall=_mean_curve([run.precision_recall for run in runs], points),
        average_precision=fmean(run.average_precision for run in runs),
    )


def _mean_curve(runs: Sequence[Curve], points: int) -> Curve:
    corners = np.unique(np.concatenate([run.x for run in runs]))
    # A curve may be upright at a corner, so it is read on both sides.
    sides = (corners[:, None] + [-1e-12, 1e-12]).ravel()
    heights = np.mean([np.interp(sides, run.x, run.y) for run in runs], axis=0)
    return _thinned(corners.repeat(2), heights, points)


def _class_curves(label: str, sweep: Sweep, points: int) -> ClassCurves:
    rows, positives = sweep.flagged[-1], sweep.caught[-1]
    recall = np.append(0, sweep.caught / positives)
    alarms = np.append(0, (sweep.flagged - sweep.caught) / (rows - positives))
    precision = sweep.caught / sweep.flagged
    return ClassCurves(
        label=label,
        share=positives / rows,
        roc=_thinned(alarms, recall, points),
        roc_auc=float(np.trapezoid(recall, alarms)),
        precision_recall=_thinned(*_steps(recall, precision), points),
        average_precision=float(np.diff(recall) @ precision),
    )


def _steps(recall: Array, precision: Array) -> tuple[Array, Array]:
    """The curve as steps, since no threshold attains a point on a slope between two precisions."""
    rises = np.flatnonzero(np.diff(recall))
    ends = np.column_stack([recall[rises], recall[rises + 1]])
    return ends.ravel(), precision[rises].repeat(2)


def _thinned(x: Array, y: Array, points: int) -> Curve:
    # The tolerance drops only points that lie on a straight stretch.
    return thinned(x, y, points, tolerance=1e-9, places=5)


def _bands(
    truth: Truth, scores: Array, sweeps: Sequence[Sweep], confidence: float
) -> tuple[Band | None, Band | None]:
    """The bands of the ROC curve and the precision–recall curve. Too few groups give none.

    `scores` and `sweeps` are by run.
    """
    counted = np.flatnonzero(truth.relative_weights)
    truth, scores = truth.take(counted), scores[:, counted]
    positive = truth.values == truth.positive
    units = np.arange(len(truth)) if truth.groups is None else truth.groups
    units = np.unique(units, return_inverse=True)[1]
    fewest = min(len(np.unique(units[rows])) for rows in (positive, ~positive))
    if fewest < _FEWEST_UNITS:
        return None, None
    by_run = np.array([_heights(sweep.flagged - sweep.caught, sweep.caught) for sweep in sweeps])
    resampled = np.array(
        [
            [_heights(*sums) for sums in _resampled(truth, run, sweep.quantiles(_LEVELS), units)]
            for run, sweep in zip(scores, sweeps, strict=True)
        ]
    )
    recalls, precisions = by_run.mean(axis=0)
    variances = [_variances(by_run[:, curve], resampled[:, :, curve], fewest) for curve in (0, 1)]
    (cases, grouped_cases), (_, controls) = (
        np.mean([_effective_sizes(truth, run, rows) for run in scores], axis=0)
        for rows in (positive, ~positive)
    )

    def limits(heights: Array, variances: Sequence[Variance], parts: Array) -> Array:
        # At 0 and 1 the bootstrap variance is 0, and says nothing of how alike a group's rows are.
        sizes = parts * np.where((heights > 0) & (heights < 1), cases, grouped_cases)
        points = zip(heights, variances, sizes, strict=True)
        return np.array([effective_wilson(*point, confidence) for point in points])

    roc = limits(recalls, variances[0], np.ones(len(_GRID)))
    # Below the Wilson upper bound for zero false positives, recall's lower bound is 0.
    roc[wilson(0, controls, confidence)[1] > _GRID, 0] = 0
    roc[-1] = 1
    # The true curve only rises, so the band is widened until it does too.
    roc[::-1, 0], roc[:, 1] = np.minimum.accumulate(roc[::-1, 0]), np.maximum.accumulate(roc[:, 1])
    flagged = np.maximum(_GRID / precisions, 1 / cases)
    return _band(_GRID, roc), _band(_GRID[1:], limits(precisions, variances[1], flagged)[1:])


def _variances(heights: Array, resampled: Array, units: int) -> list[Variance]:
    """The variance at each point, from `heights` by run and `resampled` by run and resample."""
    scale = np.sqrt(units / (units - 1) / (resampled.shape[1] - 1))
    deviations = scale * (resampled - resampled.mean(axis=1, keepdims=True))
    return [
        Influences.of_runs(at_point, [Influences(run, units - 1) for run in runs]).variance
        for at_point, runs in zip(heights.T, deviations.transpose(2, 0, 1), strict=True)
    ]


def _effective_sizes(truth: Truth, scores: Array, rows: Array) -> tuple[float, float]:
    """The effective sample size of `rows`: if independent, and given how alike groups score.

    Likeness is measured at the median score, where it is usually greater than in the tails.
    """
    part, scores = truth.take(rows), scores[rows]
    middle = np.median(scores)
    above = scores > middle if scores.max() > middle else scores >= middle
    return part.effective_rows, share_of(above, part.groups, part.relative_weights).size


def _resampled(truth: Truth, scores: Array, levels: Array, units: Array) -> list[Array]:
    """For each resample with both classes: the false- and true-positive weights by threshold."""
    bundle_of_unit, times = _draws(int(units.max()) + 1)
    bundles, shape = bundle_of_unit[units], (times.shape[1], 2, len(levels))
    level = len(levels) - np.searchsorted(levels, scores, side="right").clip(1)
    cells = np.ravel_multi_index((bundles, truth.values == truth.positive, level), shape)
    table = np.bincount(cells, truth.relative_weights, np.prod(shape)).reshape(shape)
    return [sums for sums in np.tensordot(times, table, 1).cumsum(axis=2) if sums[:, -1].all()]


@lru_cache(maxsize=4)
def _draws(units: int) -> tuple[Array, Array]:
    """Each unit's bundle, and each resample's count of each bundle. All models share the draws."""
    random, count = np.random.default_rng(0), min(units, _MOST_UNITS)
    bundles = random.permutation(units) % count
    return bundles, random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)


def _heights(false_positives: Array, true_positives: Array) -> tuple[Array, Array]:
    """Recall at the grid's false-positive rates, and precision at its recalls."""
    recall = true_positives / true_positives[-1]
    roc = np.interp(
        _GRID, np.append(0, false_positives / false_positives[-1]), np.append(0, recall)
    )
    first = np.searchsorted(recall, _GRID.clip(1e-12))
    return roc, (true_positives[first] / (true_positives + false_positives)[first]).clip(0, 1)


def _band(x: Array, limits: Array) -> Band:
    low, high = limits.round(4).T.tolist()
    return Band(x=x.round(4).tolist(), low=low, high=high)
