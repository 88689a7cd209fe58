"""Measures calibration: bins, a smoothed curve, slope, intercept and miscalibrated ranges."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, groupby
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
from evalreport.stats.disclosure import FEWEST_ROWS, joined_bins
from evalreport.stats.intervals import Variance, student
from evalreport.stats.shares import ShareEstimate, share_of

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
    """How well the `chance` given to an event agrees with whether it `happened`."""
    counted = np.flatnonzero(truth.relative_weights)
    chance, happened, truth = chance[counted].astype(float), happened[counted], truth.take(counted)
    weights, bins, error = truth.relative_weights, [], 0.0
    for rows in _bins(chance):
        part = _window(chance, happened, truth, rows, 1)
        error += weights[rows].sum() * abs(part.predicted - part.observed.value)
        low, high = part.observed.interval(confidence)
        bins.append(
            CalibrationBin(
                predicted=part.predicted,
                observed=part.observed.value,
                low=low,
                high=high,
                rows=len(rows),
            )
        )
    values, held = np.unique(chance, return_counts=True)
    smooth = len(values) > _STRETCHES
    if smooth:
        windows = testable = list(_sliding(chance, happened, truth))
    else:
        windows = [_window(chance, happened, truth, chance == value, 1) for value in values]
        # A fault would publish the outcomes of its rows.
        testable = list(compress(windows, held >= FEWEST_ROWS))
    points = [(w.predicted, w.observed.value, *w.observed.interval(confidence)) for w in windows]
    x, y, lows, highs = np.round(points, 5).T
    drawn = smooth and len(windows) > 1
    logits, finite = logistic.logits(chance)
    slope = intercept = None
    if event == "positive" and len(np.unique(logits[finite])) > 1:
        logits, outcomes, fitted = logits[finite], happened[finite], truth.take(finite)
        ones = np.ones((len(logits), 1))
        slope = _coefficient(np.column_stack([ones, logits]), outcomes, 0, fitted, confidence)
        intercept = _coefficient(ones, outcomes, logits, fitted, confidence)
    shares = np.histogram(chance.clip(0, 1), _SPREAD, weights=weights / weights.sum())[0]
    return Calibration(
        event=event,
        bins=bins,
        error=error / weights.sum(),
        smooth=Curve(x=x.tolist(), y=y.tolist()) if drawn else None,
        band=Band(x=x.tolist(), low=lows.tolist(), high=highs.tolist()) if drawn else None,
        spread=Spread(edges=_SPREAD.tolist(), shares=shares.round(6).tolist()),
        faults=list(_faults(testable, confidence)),
        margin=truth.mean(np.interp(chance, x, np.maximum(highs - x, x - lows))),
        cases=min(truth.take(rows).effective_rows for rows in (happened, ~happened)),
        slope=slope,
        intercept=intercept,
        certain=int((~finite).sum()),
        certain_and_wrong=int((happened != (chance > 0.5))[~finite].sum()),
    )


def _bins(chance: Array) -> list[Array]:
    """Row indices in ten equal-width bins of probability, with small bins merged.

    Quantile bins would hide a rare class's few high probabilities.
    """
    tenth = np.clip((chance * _BINS).astype(int), 0, _BINS - 1)
    bins: list[Array] = []
    for rows in (np.flatnonzero(tenth == index) for index in np.unique(tenth)):
        if bins and len(bins[-1]) < _ROWS_IN_BIN:
            rows = np.append(bins.pop(), rows)
        bins.append(rows)
    if len(bins) > 2 and len(bins[-1]) < _ROWS_IN_BIN:
        bins[-2:] = [np.concatenate(bins[-2:])]
    return joined_bins(bins)


def _window(
    chance: Array, happened: Array, truth: Truth, rows: Array, nearness: Array | float
) -> _Window:
    weights = truth.relative_weights[rows] * nearness
    groups = None if truth.groups is None else truth.groups[rows]
    predicted = float(np.average(chance[rows], weights=weights))
    return _Window(predicted, share_of(happened[rows], groups, weights))


def _sliding(chance: Array, happened: Array, truth: Truth) -> Iterator[_Window]:
    """Tricube kernel windows on the log-odds, which widen where rows are few.

    Each is plotted at its rows' mean probability, so smoothing does not bias a calibrated curve.
    """
    logits = special.logit(chance.clip(_EDGE, 1 - _EDGE))
    narrowest = 4 * max(min(happened.sum(), (~happened).sum()), 20) ** -0.2
    nearest, reached = min(_ROWS_IN_WINDOW, len(chance)) - 1, -1.0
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
    x: Array, happened: Array, offset: Array | float, truth: Truth, confidence: float
) -> Coefficient | None:
    """A logistic fit's last coefficient, with a sandwich interval that allows for groups."""
    if (fit := logistic.fit(x, happened, truth.relative_weights, offset)) is None:
        return None
    pulls = fit.influences[:, -1]
    if truth.groups is not None:
        pulls = np.bincount(np.unique(truth.groups, return_inverse=True)[1], pulls)
    if (units := len(pulls)) < 2:
        return None
    with np.errstate(over="ignore"):
        value, variance = float(fit.coefficients[-1]), units / (units - 1) * float(pulls @ pulls)
    low, high = student(value, Variance(variance, units - 1), confidence)
    return Coefficient(value=value, low=low, high=high) if np.isfinite(variance) else None


def measure(test_set: TestSet, model: str) -> Fields:
    """The calibration of the positive class or, past two classes, of the likeliest one."""
    truth, confidence = test_set.truth, test_set.design.confidence
    chances = test_set.predicted(model).probabilities
    if chances is None:
        return {}
    if test_set.dataset.task.is_binary:
        chance, happened = chances[:, truth.positive], truth.values == truth.positive
        return {"calibration": calibration("positive", chance, happened, truth, confidence)}
    # argmax would copy a constant's one row for every row.
    right = unrepeated(chances).argmax(axis=1) == truth.values
    return {"calibration": calibration("likeliest", chances.max(axis=1), right, truth, confidence)}


PARTS = [hooks.ON_CURVES.answered_by(measure)]
