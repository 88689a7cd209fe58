"""How well a model did on each row, by which examples are chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.metrics.grades import GradeMetric, item_grades
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.results.examples import Grading, Value
from evalreport.tasks.labels import UNMATCHED
from evalreport.tasks.task import Task


@dataclass(frozen=True, eq=False)
class RowGrades:
    """A grade for each row, on the scale that `grading` describes.

    Among equal mistakes, higher `confidence` ranks as worse. `unmatched` flags the answers that
    match no class. With several runs, a grade is their mean, and `worst_run` has the run that did
    worst on each row, whose answer is shown.
    """

    grading: Grading
    values: Array
    confidence: Array | None = None
    unmatched: Array | None = None
    worst_run: Array | None = None


def grade_rows(task: Task, truth: Truth, prediction: Prediction, metric: Metric) -> RowGrades:
    """Each row's grade: a graded item's score, 1 or 0 for a class, or the absolute error."""
    if isinstance(metric, GradeMetric):
        return _of_items(item_grades(metric.column, prediction), metric)
    if prediction.other_runs:
        return _of_runs([grade_rows(task, truth, run, metric) for run in prediction.runs])
    if task.classes:
        return _of_classes(truth, prediction)
    grading = Grading(title="Error", worst="Largest errors", higher_is_better=False, perfect=0)
    return RowGrades(grading, np.abs(truth.values - prediction.values))


def shown_values(task: Task, values: Array) -> Sequence[Value]:
    """Values of the target or of predictions, as examples show them. Graded items have none."""
    if task.classes:
        titles = task.titles
        return [None if code == UNMATCHED else titles[code] for code in values]
    return values.astype(float).tolist() if task.has_target else [None] * len(values)


def _of_runs(runs: Sequence[RowGrades]) -> RowGrades:
    grading, grades = runs[0].grading, np.array([run.values for run in runs])
    worst = (grading.sign * grades).argmin(axis=0)

    def of_worst(arrays: Sequence[Array | None]) -> Array | None:
        return None if arrays[0] is None else np.array(arrays)[worst, np.arange(len(worst))]

    if grading.words:
        changes = {"title": "Share right", "worst": "Worst rows", "words": None}
        grading = grading.model_copy(update=changes)
    confidence = of_worst([run.confidence for run in runs])
    unmatched = of_worst([run.unmatched for run in runs])
    return RowGrades(grading, grades.mean(axis=0), confidence, unmatched, worst)


def _of_items(grades: Array, metric: GradeMetric) -> RowGrades:
    if metric.ideal is not None:
        title = f"Distance of {metric.title} from {metric.ideal:g}"
        grading = Grading(title=title, worst="Worst items", higher_is_better=False, perfect=0)
        return RowGrades(grading, np.abs(grades - metric.ideal))
    grading = Grading(
        title=metric.title,
        worst="Failed items" if metric.grading.whole else "Worst items",
        higher_is_better=metric.sign > 0,
        perfect=float(metric.sign > 0) if metric.grading.shares else None,
        words=("passing", "failing") if metric.grading.whole else None,
        by_judge=metric.grading.gold is not None,
    )
    return RowGrades(grading, grades)


def _of_classes(truth: Truth, prediction: Prediction) -> RowGrades:
    answers, title, confidence = prediction.values, None, None
    unmatched, rows = answers == UNMATCHED, np.arange(len(answers))
    for name, table in (
        ("Decision score", prediction.scores),
        ("Probability", prediction.probabilities),
    ):
        if table is not None:
            title, confidence = name, np.where(unmatched, np.nan, table[rows, answers])
    grading = Grading(
        title="Outcome",
        worst="Most confident mistakes" if title else "Mistakes",
        higher_is_better=True,
        perfect=1,
        words=("right", "wrong"),
        confidence=title,
    )
    return RowGrades(grading, (answers == truth.values).astype(float), confidence, unmatched)
