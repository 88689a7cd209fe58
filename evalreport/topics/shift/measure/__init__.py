"""Measures shift in the data and in the predictions, and the scores period by period."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet, TestSets
from evalreport.data.columns import Column
from evalreport.data.slicing import bins_of
from evalreport.metrics.prediction import Prediction, Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.shift import Period, Shift, Stability
from evalreport.stats.disclosure import FEWEST_ROWS
from evalreport.tasks.task import Task
from evalreport.topics.shift.measure.stability import (
    Sample,
    is_shifted,
    measured_shifts,
    stability_of,
)

_PERIODS = 18
_ROWS_IN_PERIOD = 40


def shifts(test_set: TestSet, cohorts: Mapping[str, TestSet]) -> list[Shift]:
    found = []
    for shift in measured_shifts(test_set.experiment):
        moved = {
            name: _moved(name, shift, test_set, cohorts)
            for name in test_set.runs
            if name != BASELINE
        }
        found.append(
            shift.model_copy(update={"predictions": {n: m for n, m in moved.items() if m}})
        )
    return found


def _moved(
    model: str, shift: Shift, test_set: TestSet, cohorts: Mapping[str, TestSet]
) -> Stability | None:
    """A cohort is set against the test rows of the splits, which the model has not seen either."""
    fits, dataset = test_set.fits(model), test_set.dataset
    if shift.kind == "cohort":
        cohort = cohorts[shift.name]
        before, after = test_set.once(model), cohort.once(model)
        train, test = (
            Sample(each.dataset, each.design.splits.tested) for each in (test_set, cohort)
        )
    elif fits.train:
        (rows, before), after = fits.train[at := int(shift.name)], fits.test[at]
        train, test = Sample(dataset, rows), Sample(dataset, fits.fits[at].split.test)
    else:
        return None
    if before is None or after is None:
        return None
    task = dataset.task
    first, second = (_in_one_column(task, each) for each in (before, after))
    return stability_of(model, first, second, train, test, task.positive)[0]


def _in_one_column(task: Task, prediction: Prediction) -> Column:
    """One value for each row: the positive class's probability, or else the answer."""
    if task.is_binary and prediction.probabilities is not None:
        return Column(prediction.probabilities[:, task.positive].copy(), None)
    return Column(prediction.values.copy(), tuple(task.labels) or None)


def periods(test_set: TestSet) -> list[Period]:
    """Of about equally many rows. None holds both rows that are tested and rows that are not."""
    dataset, tested = test_set.dataset, test_set.design.splits.tested
    if (timeline := dataset.timeline) is None:
        return []
    size = max(len(dataset.y) / _PERIODS, _ROWS_IN_PERIOD)
    first = timeline.ranks[tested].min()
    earlier = np.flatnonzero(timeline.ranks < first)
    predictions = {name: own for name in test_set.runs if (own := test_set.once(name))}
    found = []
    for rows in (earlier, tested):
        if len(rows) < FEWEST_ROWS:
            continue
        ranks = timeline.ranks[rows]
        for at in bins_of(ranks, max(round(len(rows) / size), 1)):
            truth, scores = test_set.design.truth.take(rows[at]), dict[str, float | None]()
            for name, prediction in predictions.items() if rows is tested else ():
                scores[name] = None
                with suppress(NotAvailable):
                    scores[name] = test_set.experiment.metrics[0].score(truth, prediction.take(at))
            with np.errstate(invalid="ignore"):
                level = _level(truth)
            start, end = map(timeline.rounded.label, (ranks[at].min(), ranks[at].max()))
            found.append(Period(start=start, end=end, rows=len(at), target=level, scores=scores))
    return found if len(found) > 2 else []


def _level(truth: Truth) -> float:
    """The target in one number: its mean, or the share of the positive or else the first class."""
    return truth.mean(truth.values == (truth.positive or 0) if truth.classes else truth.values)


def measure(test_sets: TestSets, result: DatasetResult) -> Fields:
    return {"shifts": shifts(*test_sets), "periods": periods(test_sets.ranking)}


PARTS = [hooks.ON_DATASET.answered_by(measure), hooks.IS_SHIFTED.answered_by(is_shifted)]
