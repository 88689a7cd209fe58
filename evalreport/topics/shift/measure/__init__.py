"""Measures shift in the data and in the predictions, and the scores period by period."""

from contextlib import suppress

import numpy as np

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet, TestSets
from evalreport.data.slicing import bins_of
from evalreport.metrics.prediction import Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.shift import Period, Shift
from evalreport.stats.disclosure import FEWEST_ROWS
from evalreport.topics.shift.measure.predictions import (
    judge_stability,
    moved_in_cohort,
    moved_in_split,
)
from evalreport.topics.shift.measure.stability import is_shifted, measured_shifts

_PERIODS = 18
_ROWS_IN_PERIOD = 40


def shifts(test_sets: TestSets) -> list[Shift]:
    """The shifts in the data, each with how far every model's predictions moved."""
    with_predictions = []
    for shift in measured_shifts(test_sets.ranking.experiment):
        moved = {
            name: moved_in_cohort(name, shift.name, test_sets)
            if shift.kind == "cohort"
            else moved_in_split(name, int(shift.name), test_sets)
            for name in test_sets.ranking.runs
            if name != BASELINE
        }
        with_predictions.append(
            shift.model_copy(update={"predictions": {n: m for n, m in moved.items() if m}})
        )
    return with_predictions


def periods(test_set: TestSet) -> list[Period]:
    """The target and scores in periods of about equal size.

    Train-only rows get their own periods.
    """
    dataset, tested = test_set.dataset, test_set.design.splits.tested
    if (timeline := dataset.timeline) is None:
        return []
    size = max(len(dataset.y) / _PERIODS, _ROWS_IN_PERIOD)
    first = timeline.ranks[tested].min()
    earlier = np.flatnonzero(timeline.ranks < first)
    predictions = {name: once for name in test_set.runs if (once := test_set.once(name))}
    measured = []
    for rows, scored in ((earlier, {}), (tested, predictions)):
        if len(rows) < FEWEST_ROWS:
            continue
        ranks = timeline.ranks[rows]
        for positions in bins_of(ranks, max(round(len(rows) / size), 1)):
            truth, scores = test_set.design.truth.take(rows[positions]), dict[str, float | None]()
            for name, prediction in scored.items():
                scores[name] = None
                with suppress(NotAvailable):
                    scores[name] = test_set.experiment.metrics[0].score(
                        truth, prediction.take(positions)
                    )
            with np.errstate(invalid="ignore"):
                level = _level(truth)
            start, end = map(
                timeline.rounded.label, (ranks[positions].min(), ranks[positions].max())
            )
            measured.append(
                Period(start=start, end=end, rows=len(positions), target=level, scores=scores)
            )
    return measured if len(measured) > 2 else []


def _level(truth: Truth) -> float:
    """The target in one number: its mean, or the share of the positive or else the first class."""
    return truth.mean(truth.values == (truth.positive or 0) if truth.classes else truth.values)


def measure(test_sets: TestSets, result: DatasetResult) -> Fields:
    return {"shifts": shifts(test_sets), "periods": periods(test_sets.ranking)}


PARTS = [
    hooks.ON_DATASET.answered_by(measure),
    hooks.IS_SHIFTED.answered_by(is_shifted),
    hooks.JUDGE_GATE.answered_by(judge_stability),
]
