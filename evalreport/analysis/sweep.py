"""A sweep of rows in the order of their scores, and bootstrap bands for the curves read from it."""

from dataclasses import dataclass

import numpy as np

from evalreport.metrics.prediction import Array, Truth
from evalreport.results.geometry import Band
from evalreport.stats.intervals import Variance, effective_wilson, wilson
from evalreport.stats.shares import share_of

_RESAMPLES = 200
_LEVELS = 150
_FEWEST_UNITS = 5
# More units are dealt at random into so many bundles, which are as independent as they are.
_MOST_UNITS = 400
# Closer together at both ends, where curves turn fastest.
_GRID = (1 - np.cos(np.linspace(0, np.pi, 33))) / 2


@dataclass(frozen=True, eq=False)
class Sweep:
    """At each distinct score, from the highest down: the weight that reaches it, and is right."""

    scores: Array
    flagged: Array
    found: Array

    @staticmethod
    def of(scores: Array, code: int | None, truth: Truth) -> "Sweep":
        counted = np.flatnonzero(truth.relative_weights)
        order = counted[np.argsort(-scores[counted])]
        ordered, weights = scores[order], truth.relative_weights[order]
        found = weights * (truth.values[order] == code)
        last = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(order) - 1)
        return Sweep(ordered[last], weights.cumsum()[last], found.cumsum()[last])

    def at(self, thresholds: Array) -> tuple[Array, Array]:
        """The weight that each threshold flags, and the part of it that is right."""
        reached = np.searchsorted(-self.scores.astype(float), -thresholds, side="right")
        return np.append(0, self.flagged)[reached], np.append(0, self.found)[reached]

    def quantiles(self, steps: int) -> Array:
        """The scores that cut the positive rows into equal parts, and those that so cut all."""
        shares = np.linspace(0, 1, steps + 1)
        cuts = [np.searchsorted(sums, shares * sums[-1]) for sums in (self.found, self.flagged)]
        return np.unique(self.scores[np.concatenate(cuts)])


def bands(
    truth: Truth, scores: Array, sweep: Sweep, confidence: float
) -> tuple[Band | None, Band | None]:
    """Those of the ROC curve and the precision–recall curve. Too few groups give none."""
    counted = np.flatnonzero(truth.relative_weights)
    truth, scores = truth.take(counted), scores[counted]
    positive = truth.values == truth.positive
    units = np.arange(len(truth)) if truth.groups is None else truth.groups
    units = np.unique(units, return_inverse=True)[1]
    fewest = min(len(np.unique(units[rows])) for rows in (positive, ~positive))
    if fewest < _FEWEST_UNITS:
        return None, None
    resampled = _resampled(truth, scores, sweep.quantiles(_LEVELS), units)
    recalls, precisions = _heights(sweep.flagged - sweep.found, sweep.found)
    variances = np.var([_heights(*each) for each in resampled], axis=0, ddof=1)
    variances *= fewest / (fewest - 1)
    (cases, surely), (_, controls) = (_sizes(truth, rows) for rows in (positive, ~positive))

    def limits(heights: Array, variances: Array, parts: Array) -> Array:
        # At 0 and 1 no resample varies, so nothing shows that a group's rows are independent.
        sizes = parts * np.where((heights > 0) & (heights < 1), cases, surely)
        points = zip(heights, variances, sizes, strict=True)
        return np.array(
            [effective_wilson(y, Variance(v, fewest - 1), n, confidence) for y, v, n in points]
        )

    roc = limits(recalls, variances[0], np.ones(len(_GRID)))
    # A threshold that raised no false alarm here may have a rate as high as this.
    roc[wilson(0, controls, confidence)[1] > _GRID, 0] = 0
    roc[-1] = 1
    # The true curve only rises, so the band is widened until it does too.
    roc[::-1, 0], roc[:, 1] = np.minimum.accumulate(roc[::-1, 0]), np.maximum.accumulate(roc[:, 1])
    flagged = np.maximum(_GRID / precisions, 1 / cases)
    return _band(_GRID, roc), _band(_GRID[1:], limits(precisions, variances[1], flagged)[1:])


def _sizes(truth: Truth, rows: Array) -> tuple[float, float]:
    """How many independent rows these are worth: at most, and if each group's are all alike."""
    part = truth.take(rows)
    alike = share_of(np.ones(len(part), bool), part.groups, part.relative_weights)
    return part.effective_rows, alike.size


def _resampled(truth: Truth, scores: Array, levels: Array, units: Array) -> list[Array]:
    """For each resample with both classes: the weight of each that is flagged, level by level."""
    random = np.random.default_rng(0)
    count = min(int(units.max()) + 1, _MOST_UNITS)
    bundles = random.permutation(units.max() + 1)[units] % count
    shape = (count, 2, len(levels))
    level = len(levels) - np.searchsorted(levels, scores, side="right").clip(1)
    cells = np.ravel_multi_index((bundles, truth.values == truth.positive, level), shape)
    table = np.bincount(cells, truth.relative_weights, np.prod(shape)).reshape(shape)
    times = random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return [sums for sums in np.tensordot(times, table, 1).cumsum(axis=2) if sums[:, -1].all()]


def _heights(false: Array, found: Array) -> tuple[Array, Array]:
    """Recall at the grid's false-positive rates, and precision at its recalls."""
    recall = found / found[-1]
    roc = np.interp(_GRID, np.append(0, false / false[-1]), np.append(0, recall))
    first = np.searchsorted(recall, _GRID.clip(1e-12))
    return roc, (found[first] / (found + false)[first]).clip(0, 1)


def _band(x: Array, limits: Array) -> Band:
    low, high = limits.round(4).T.tolist()
    return Band(x=x.round(4).tolist(), low=low, high=high)
