"""Measures how often true values fall below each quantile, and between the outer two."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.horizon import means_by, step_runs
from evalreport.analysis.testset import TestSet
from evalreport.metrics.counts import all_rows
from evalreport.metrics.metric import ANY_ROWS, Metric, share
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.metrics.quantiles import covered
from evalreport.metrics.statistic import OfMeans, quantiles_of
from evalreport.results.base import BASELINE
from evalreport.results.quantiles import LevelShare, QuantileCheck, StepCoverage, Trust
from evalreport.results.scores import Score, nominal
from evalreport.stats.disclosure import FEWEST_ROWS

# Coverage is close within this many points of its level, and within half of the misses it allows.
_TOLERANCE = 0.05


def measure(test_set: TestSet, model: str) -> Fields:
    prediction, task = test_set.predicted(model), test_set.dataset.task
    if prediction.quantiles is None or model == BASELINE or len(test_set.truth) < FEWEST_ROWS:
        return {}
    by_level = [_share_below(test_set, model, index) for index in range(len(task.levels))]
    tables = [quantiles_of(run) for run in prediction.runs]
    crossed = np.any([(np.diff(table) < 0).any(axis=1) for table in tables], axis=0)
    check = QuantileCheck(rows=len(crossed), crossed=int(crossed.sum()), by_level=by_level)
    if len(task.levels) < 2:
        return {"quantiles": check}
    coverage, width = (
        _score(test_set, model, task.metric(n)) for n in ("coverage", "interval_width")
    )
    level = nominal(task.levels)
    tolerance = min(_TOLERANCE, (1 - level) / 2)
    interval = {
        "coverage": coverage,
        "width": width.value,
        "tolerance": tolerance,
        "trust": trust_in(coverage, level, tolerance),
        "lopsided": _lopsided(by_level[0], by_level[-1], tolerance),
        "by_step": [*_by_step(test_set, prediction)],
    }
    return {"quantiles": check.with_fields(interval)}


def trust_in(coverage: Score, level: float, tolerance: float) -> Trust:
    """The verdict on a coverage, which is off only if its whole interval is, and not by a hair."""
    value, low, high = coverage.value, coverage.low, coverage.high
    if value is None or low is None or high is None:
        return "untested"
    if level - tolerance <= low and high <= level + tolerance:
        return "close"
    if high < level and value < level - tolerance / 2:
        return "narrow"
    return "wide" if low > level and value > level + tolerance / 2 else "unsure"


def _score(test_set: TestSet, model: str, metric: Metric) -> Score:
    # A study may give one of its own metrics the same name, by which scores are cached.
    return test_set.scorer.score(replace(metric, name=f"{metric.name} "), test_set.fits(model).test)


def _below(index: int, with_ties: bool, truth: Truth, prediction: Prediction) -> OfMeans:
    compare = np.less_equal if with_ties else np.less
    return OfMeans(truth, [compare(truth.values, quantiles_of(prediction)[:, index]).astype(float)])


def _share_below(test_set: TestSet, model: str, index: int) -> LevelShare:
    """The share below a quantile. Values that equal it, as counts often do, are on either side."""

    def scored(with_ties: bool) -> Score:
        formula = partial(_below, index, with_ties)
        metric = share("", "", formula, all_rows, needs="quantiles", requires=ANY_ROWS)
        return _score(test_set, model, replace(metric, name=f"below {index} {with_ties}"))

    level, under = test_set.dataset.task.levels[index], scored(False)
    truth, runs = test_set.truth, test_set.predicted(model).runs
    has_ties = any((quantiles_of(run)[:, index] == truth.values).any() for run in runs)
    up_to = scored(True) if has_ties else under
    value = None
    if under.value is not None and up_to.value is not None:
        value = min(max(level, under.value), up_to.value)
    return LevelShare(level=level, value=value, low=under.low, high=up_to.high)


def _lopsided(
    low: LevelShare, high: LevelShare, tolerance: float
) -> Literal["below", "above"] | None:
    below = (low.low or 0) > low.level and (low.value or 0) > low.level + tolerance
    above = (high.high or 1) < high.level and (high.value or 0) < high.level - tolerance
    return None if below == above else "below" if below else "above"


def _by_step(test_set: TestSet, prediction: Prediction) -> Iterator[StepCoverage]:
    history, truth = test_set.design.history, test_set.truth
    if history is None:
        return
    codes, runs = step_runs(test_set, history)
    hits = np.mean([covered(truth, run) for run in prediction.runs], axis=0)
    for run, value in zip(runs, means_by(codes, hits, truth), strict=False):
        yield StepCoverage(first=run.first, last=run.last, rows=run.rows, value=value)


PARTS = [hooks.ON_TEST_SET.answered_by(measure)]
