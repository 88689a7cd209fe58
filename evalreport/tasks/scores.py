"""The task of items that were graded elsewhere: each has a pass or a grade, and no target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalreport.core.errors import Refused
from evalreport.metrics.grades import GradeScale, mean_grade
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Label, Truth
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class Scores(Task):
    """The task of graded items. A row's true value only identifies its item, for the data hash."""

    name = "scores"
    cells = "numbers"
    default_metrics = ()
    predictions = ()
    unit = "item"
    unitless = True

    scales: tuple[GradeScale, ...] = ()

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
        column = [scale.name for scale in self.scales].index(name)
        return mean_grade(column, self.scales[column], truth)


TASK = Scores
