"""Scores: items that were graded elsewhere, with a pass or a mark each and no target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalreport.core.errors import Refused
from evalreport.metrics.marks import Mark, item_marks, mean_mark
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Label, Prediction, Truth
from evalreport.results.examples import Grading, Value
from evalreport.tasks.grades import Grades
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class Scores(Task):
    """An item's true value only stands for the item, so that other items are other data."""

    name = "scores"
    cells = "numbers"
    default_metrics = ()
    predictions = ()
    unit = "item"
    unitless = True

    marks: tuple[Mark, ...] = ()

    @classmethod
    def of(cls, values: Array, categories: Sequence[Label] | None) -> tuple[Task, Array]:
        return cls(), values

    def spelt(self, values: Array) -> Array:
        return values

    def metric(self, name: str, params: Mapping[str, Any] | None = None) -> Metric:
        raise Refused(
            f'The metric "{name}" needs a target, and scores have none. Name the column that '
            'holds them: [metrics] NAME = { column = "COLUMN", higher_is_better = true }.'
        )

    def mean_of(self, name: str, truth: Truth) -> Metric:
        at = [mark.name for mark in self.marks].index(name)
        return mean_mark(at, self.marks[at], truth)

    def grades(self, truth: Truth, prediction: Prediction, metric: Metric) -> Grades:
        assert metric.mark is not None
        mark, marks = self.marks[metric.mark], item_marks(metric.mark, prediction)
        if metric.ideal is not None:
            title = f"Distance of {metric.title} from {metric.ideal:g}"
            grading = Grading(title=title, worst="Worst items", higher_is_better=False, perfect=0)
            return Grades(grading, np.abs(marks - metric.ideal))
        grading = Grading(
            title=metric.title,
            worst="Failed items" if mark.whole else "Worst items",
            higher_is_better=metric.sign > 0,
            perfect=float(metric.sign > 0) if mark.shares else None,
            words=("passing", "failing") if mark.whole else None,
        )
        return Grades(grading, marks)

    def shown(self, values: Array) -> Sequence[Value]:
        return [None] * len(values)


TASK = Scores
