"""Measures calibration: bins, a smoothed curve, slope, intercept and miscalibrated ranges."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, groupby
from statistics import fmean
from typing import Literal

import numpy as np
from scipy import special

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet
from evalreport.metrics.prediction import Array, Truth, unrepeated
from evalreport.results.calibration import Calibration, CalibrationBin, Coefficient, Miscalibration
from evalreport.results.geometry import Band, Curve, Spread
from evalreport.stats import logistic
from evalreport.stats.disclosure import FEWEST_ROWS
from evalreport.stats.influence import Influences
from evalreport.stats.intervals import student
from evalreport.stats.runs import mean_count, mean_counts, share_over_runs
from evalreport.stats.shares import ShareEstimate

_BINS = 10
_ROWS_IN_BIN = 20
_WINDOWS = 30
_ROWS_IN_WINDOW = 40
# About how many independent windows a curve has, for the Bonferroni correction. A model with no
# more distinct probabilities than this gets no smoothed curve.
_STRETCHES = 10
# Probabilities are clipped to this distance from 0 and 1.
_EDGE = 0.001
# Miscalibration is reported only from this absolute gap or this ratio, however significant.
_GAP, _RATIO = 0.05, 1.5
_TAIL = np.array([0.001, 0.002, 0.005, 0.01, 0.02])
_SPREAD = np.unique(np.concatenate([_TAIL, np.linspace(0, 1, 21), 1 - _TAIL]).round(3))


@dataclass(frozen=True)
class _Window:
    """Rows with similar probabilities: their mean prediction and observed rate."""

    predicted: float
    observed: ShareEstimate

    @property
    def p(self) -> float:
        """The p-value of the two-sided exact binomial test, at the effective number of rows."""
        predicted, size = np.clip(self.predicted, _EDGE, 1 - _EDGE), self.observed.size
        hits = self.observed.value * size
        if hits < predicted * size:
            predicted, hits = 1 - predicted, size - hits
        return 2 * float(special.betainc(hits, size - hits + 1, predicted))

    def side(self, confidence: float) -> int:
        """1 if the probability is too high at this confidence, −1 if too low, and else 0."""
        predicted, observed = np.clip([self.predicted, self.observed.value], _EDGE, 1 - _EDGE)
        ratio = max(
            predicted / observed,
            observed / predicted,
            (1 - predicted) / (1 - observed),
            (1 - observed) / (1 - predicted),
        )
        matters = abs(predicted - observed) >= _GAP or ratio >= _RATIO
        return int(np.sign(predicted - observed)) if matters and self.p < 1 - confidence else 0


def calibration(
    event: Literal["positive", "likeliest"],
    chance: Array,
    happened: Array,
    truth: Truth,
    confidence: float,
) -> Calibration:
    """How well the `chance` given to an event agrees with whether it `happened`.

    Both may be tables of runs by rows. The runs' predictions are then binned together, while counts
    and intervals go by the rows.
    """
    counted = np.flatnonzero(truth.relative_weights)
    truth, by_run = truth.take(counted), np.atleast_2d(chance)[:, counted].astype(float)
    outcomes = np.broadcast_to(np.atleast_2d(happened)[:, counted], by_run.shape)
    chance, happened, runs = by_run.ravel(), outcomes.ravel(), len(by_run)
    weights, bins, error = np.tile(truth.relative_weights, runs), [], 0.0
    binned = _bins(chance, runs)
    for rows, size in zip(binned, mean_counts(np.array([*map(len, binned)]), runs), strict=True):
        part = _window(chance, happened, truth, rows, 1)
        error += weights[rows].sum() * abs(part.predicted - part.observed.value)
        low, high = part.observed.interval(confidence)
        bins.append(
            CalibrationBin(
                predicted=part.predicted,
                observed=part.observed.value,
                low=low,
                high=high,
                rows=int(size),
            )
        )
    values, held = np.unique(chance, return_counts=True)
    smooth = len(values) > _STRETCHES
    if smooth:
        windows = testable = list(_sliding(chance, happened, truth))
    else:
        of_values = (np.flatnonzero(chance == value) for value in values)
        windows = [_window(chance, happened, truth, rows, 1) for rows in of_values]
        # A fault would publish the outcomes of its rows.
        testable = list(compress(windows, held >= FEWEST_ROWS * runs))
    points = [(w.predicted, w.observed.value, *w.observed.interval(confidence)) for w in windows]
    x, y, lows, highs = np.round(points, 5).T
    drawn = smooth and len(windows) > 1
    finite = logistic.logits(chance)[1]
    slope = intercept = None
    if event == "positive":
        slope = _coefficient(by_run, outcomes[0], truth, confidence, is_slope=True)
        intercept = _coefficient(by_run, outcomes[0], truth, confidence, is_slope=False)
    shares = np.histogram(chance.clip(0, 1), _SPREAD, weights=weights / weights.sum())[0]
    return Calibration(
        event=event,
        bins=bins,
        error=error / weights.sum(),
        smooth=Curve(x=x.tolist(), y=y.tolist()) if drawn else None,
        band=Band(x=x.tolist(), low=lows.tolist(), high=highs.tolist()) if drawn else None,
        spread=Spread(edges=_SPREAD.tolist(), shares=shares.round(6).tolist()),
        faults=list(_faults(testable, confidence)),
        margin=fmean(map(truth.mean, np.interp(by_run, x, np.maximum(highs - x, x - lows)))),
        cases=fmean(min(truth.take(r).effective_rows for r in (run, ~run)) for run in outcomes),
        slope=slope,
        intercept=intercept,
        certain=int(mean_count((~finite).sum(), runs)),
        certain_and_wrong=int(mean_count((happened != (chance > 0.5))[~finite].sum(), runs)),
    )


def _bins(chance: Array, runs: int) -> list[Array]:
    """Row indices in ten equal-width bins of probability, with small bins merged.

    Quantile bins would hide a rare class's few high probabilities.
    """
    tenth = np.clip((chance * _BINS).astype(int), 0, _BINS - 1)
    bins: list[Array] = []
    for rows in (np.flatnonzero(tenth == index) for index in np.unique(tenth)):
        if bins and len(bins[-1]) < _ROWS_IN_BIN * runs:
            rows = np.append(bins.pop(), rows)
        bins.append(rows)
    if len(bins) > 1 and len(bins[-1]) < (_ROWS_IN_BIN if len(bins) > 2 else FEWEST_ROWS) * runs:
        bins[-2:] = [np.concatenate(bins[-2:])]
    return bins


def _window(
    chance: Array, happened: Array, truth: Truth, rows: Array, nearness: Array | float
) -> _Window:
    """The window of these places in `chance` and `happened`, whose runs lie end to end."""
    runs, (run, row) = len(chance) // len(truth), np.divmod(rows, len(truth))
    weights = truth.relative_weights[row] * nearness
    is_inside = np.bincount(row, minlength=len(truth)) > 0
    table = np.zeros((runs, is_inside.sum()))
    table[run, is_inside.cumsum()[row] - 1] = weights
    groups = None if truth.groups is None else truth.groups[is_inside]
    observed = share_over_runs(happened.reshape(runs, -1)[:, is_inside], groups, table)
    return _Window(float(np.average(chance[rows], weights=weights)), observed)


def _sliding(chance: Array, happened: Array, truth: Truth) -> Iterator[_Window]:
    """Tricube kernel windows on the log-odds, which widen where rows are few.

    Each is plotted at its rows' mean probability, so smoothing does not bias a calibrated curve.
    """
    logits = special.logit(chance.clip(_EDGE, 1 - _EDGE))
    runs = len(chance) // len(truth)
    narrowest = 4 * max(min(happened.sum(), (~happened).sum()) / runs, 20) ** -0.2
    nearest, reached = min(_ROWS_IN_WINDOW * runs, len(chance)) - 1, -1.0
    for centre in np.linspace(logits.min() - narrowest / 2, logits.max() + narrowest / 2, _WINDOWS):
        distances = np.abs(logits - centre)
        width = max(narrowest, 1.2 * np.partition(distances, nearest)[nearest])
        rows = np.flatnonzero(distances < width)
        window = _window(chance, happened, truth, rows, (1 - (distances[rows] / width) ** 3) ** 3)
        if window.predicted > reached + 1e-5:
            reached = window.predicted
            yield window


def _faults(windows: list[_Window], confidence: float) -> Iterator[Miscalibration]:
    """The runs of miscalibrated windows in which one is significant, by Bonferroni's rule."""
    for side, alike in groupby(windows, lambda window: window.side(confidence)):
        run = list(alike)
        clearest = min(run, key=lambda window: window.p)
        if side and clearest.p < (1 - confidence) / _STRETCHES:
            yield Miscalibration(
                start=run[0].predicted,
                end=run[-1].predicted,
                predicted=clearest.predicted,
                observed=clearest.observed.value,
            )


def _coefficient(
    by_run: Array, happened: Array, truth: Truth, confidence: float, *, is_slope: bool
) -> Coefficient | None:
    """The runs' mean slope or intercept, with a sandwich interval that allows for groups."""
    groups = np.arange(len(truth)) if truth.groups is None else truth.groups
    unit, values, runs = np.unique(groups, return_inverse=True)[1], [], []
    for chance in by_run:
        logits, finite = logistic.logits(chance)
        logits, units = logits[finite], len(np.unique(unit[finite]))
        if len(np.unique(logits)) < 2 or units < 2:
            return None
        ones, weights = np.ones((len(logits), 1)), truth.take(finite).relative_weights
        x, offset = (np.column_stack([ones, logits]), 0) if is_slope else (ones, logits)
        if (fit := logistic.fit(x, happened[finite], weights, offset)) is None:
            return None
        pulls = np.bincount(unit[finite], fit.influences[:, -1], unit.max() + 1)
        values.append(float(fit.coefficients[-1]))
        runs.append(Influences(np.sqrt(units / (units - 1)) * pulls, units - 1, cube_weight=0))
    with np.errstate(all="ignore"):
        value, variance = fmean(values), Influences.of_runs(np.array(values), runs).variance
    low, high = student(value, variance, confidence)
    return Coefficient(value=value, low=low, high=high) if np.isfinite(variance.value) else None


def measure(test_set: TestSet, model: str) -> Fields:
    """The calibration of the positive class or, past two classes, of the likeliest one."""
    truth, confidence = test_set.truth, test_set.design.confidence
    runs = [r.probabilities for r in test_set.predicted(model).runs if r.probabilities is not None]
    if not runs:
        return {}
    if test_set.dataset.task.is_binary:
        chance = np.array([run[:, truth.positive] for run in runs])
        happened = truth.values == truth.positive
        return {"calibration": calibration("positive", chance, happened, truth, confidence)}
    # argmax would copy a constant's one row for every row.
    right = np.array([unrepeated(run).argmax(axis=1) == truth.values for run in runs])
    chance = np.array([run.max(axis=1) for run in runs])
    return {"calibration": calibration("likeliest", chance, right, truth, confidence)}


PARTS = [hooks.ON_CURVES.answered_by(measure)]
