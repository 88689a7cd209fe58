"""The tasks with no target: items that were graded elsewhere, and folds that were scored there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalreport.core.errors import Refused
from evalreport.metrics.folds import mean_of_folds
from evalreport.metrics.grades import GradeScale, mean_grade
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Label, Truth
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class _Untargeted(Task):
    """A task of scores from elsewhere. A row's true value only identifies it, for the data hash."""

    name = "scores"
    cells = "numbers"
    default_metrics = ()
    predictions = ()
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


@dataclass(frozen=True)
class Scores(_Untargeted):
    """The task of graded items, each of which has a pass or a grade."""

    unit = "item"

    def mean_of(self, name: str, truth: Truth) -> Metric:
        column = [scale.name for scale in self.scales].index(name)
        return mean_grade(column, self.scales[column], truth)


@dataclass(frozen=True)
class FoldScores(_Untargeted):
    """The task of scores by fold. One score for each model is read as a single fold."""

    unit = "fold"
    has_items = False

    # The most that each of the `scales` can be.
    ceilings: tuple[float, ...] = ()
    test_share: float | None = None

    def mean_of(self, name: str, truth: Truth) -> Metric:
        column = [scale.name for scale in self.scales].index(name)
        scale, most = self.scales[column], self.ceilings[column]
        return mean_of_folds(column, scale, truth, self.test_share, most)


TASK = Scores
