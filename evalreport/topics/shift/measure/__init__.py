"""Measures shift in the data and in the predictions, and the scores period by period."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evalreport.analysis import hooks
from evalreport.analysis.hooks import Fields
from evalreport.analysis.testset import TestSet, TestSets
from evalreport.data.slicing import bins_of
from evalreport.metrics.prediction import Array, Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.base import BASELINE
from evalreport.results.cohorts import FINAL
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
_ROWS_IN_PERIOD, _ROWS_IN_FOLD = 40, 10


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


def periods(test_sets: TestSets) -> list[Period]:
    """The target and scores in periods. In time, there are at least as many as folds.

    Rows that are never tested get their own periods, as does a final test set that comes last.
    """
    ranking, final = test_sets.ranking, test_sets.cohorts.get(FINAL)
    timeline, tested = ranking.dataset.timeline, ranking.design.splits.tested
    if timeline is None:
        return []
    earlier = np.flatnonzero(timeline.ranks < timeline.ranks[tested].min())
    is_later = final is not None and (
        timeline.ranks[final.design.splits.tested].min() >= timeline.ranks[tested].max()
    )
    if final:
        earlier = np.setdiff1d(earlier, final.design.splits.tested)
    size = max(len(tested) / _PERIODS, _ROWS_IN_PERIOD)
    untested_size = max(len(ranking.dataset.y) / _PERIODS, _ROWS_IN_PERIOD)
    if ranking.design.splits.kind == "time":
        size = min(size, max(len(tested) / ranking.design.splits.folds, _ROWS_IN_FOLD))
    measured = [
        *_periods(ranking, earlier, untested_size, scored=False),
        *_periods(ranking, tested, size),
    ]
    if final and is_later:
        rows = final.design.splits.tested
        measured += _periods(final, rows, max(size, len(rows) / _PERIODS))
    return measured if len(measured) > 2 else []


def _periods(
    test_set: TestSet, rows: Array, size: float, *, scored: bool = True
) -> Iterator[Period]:
    """These rows in periods of about `size`. If `scored`, they are the test set's, in order."""
    timeline = test_set.dataset.timeline
    if timeline is None or len(rows) < FEWEST_ROWS:
        return
    ranks = timeline.ranks[rows]
    predictions = {name: test_set.once(name) for name in test_set.runs if scored}
    for positions in bins_of(ranks, max(round(len(rows) / size), 1)):
        truth, scores = test_set.design.truth.take(rows[positions]), dict[str, float | None]()
        for name, prediction in predictions.items():
            if prediction is None:
                continue
            scores[name] = None
            with suppress(NotAvailable):
                scores[name] = test_set.experiment.metrics[0].score(
                    truth, prediction.take(positions)
                )
        with np.errstate(invalid="ignore"):
            level = _level(truth)
        start, end = map(timeline.rounded.label, (ranks[positions].min(), ranks[positions].max()))
        yield Period(
            start=start,
            end=end,
            rows=len(positions),
            target=level,
            scores=scores,
            final=test_set.is_cohort,
        )


def _level(truth: Truth) -> float:
    """The target in one number: its mean, or the share of the positive or else the first class."""
    return truth.mean(truth.values == (truth.positive or 0) if truth.classes else truth.values)


def measure(test_sets: TestSets, result: DatasetResult) -> Fields:
    return {"shifts": shifts(test_sets), "periods": periods(test_sets)}


PARTS = [
    hooks.ON_DATASET.answered_by(measure),
    hooks.IS_SHIFTED.answered_by(is_shifted),
    hooks.JUDGE_GATE.answered_by(judge_stability),
]
