"""The metrics of graded items: means of passes or of grades."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, OfMeans


@dataclass(frozen=True)
class GradeScale:
    """What one metric's grades are like, over all models.

    They are `shares` if every sample passed or failed, and `whole` if every item did too.
    """

    name: str
    shares: bool
    whole: bool
    negative: bool
    has_runs: bool
    higher_is_better: bool
    # How it is computed, where it is no plain mean.
    params: Mapping[str, object]
    # Whether a share is one of items, and not of tasks or of parts.
    counts_items: bool


def item_grades(at: int, prediction: Prediction) -> Array:
    """Each item's mark on the metric at that place, as the mean of its runs."""
    if prediction.grades is None:
        raise NotAvailable("The model has no grades.")
    grades: Array = prediction.grades[:, at].mean(axis=1)
    return grades


def weighed(at: int, truth: Truth, prediction: Prediction) -> Truth:
    """The truth, with what each item weighs in this model's score on the metric at that place."""
    if prediction.grade_weights is None:
        return truth
    return replace(truth, weights=truth.relative_weights * prediction.grade_weights[:, at])


def _mean(at: int, truth: Truth, prediction: Prediction) -> OfMeans:
    return OfMeans(weighed(at, truth, prediction), [item_grades(at, prediction)])


def _size(at: int, truth: Truth, prediction: Prediction) -> float:
    return weighed(at, truth, prediction).effective_rows


def mean_grade(at: int, mark: GradeScale, truth: Truth) -> Metric:
    uneven = truth.weighted or not mark.counts_items
    counted = mark.whole and not (mark.has_runs or uneven) and truth.groups is None
    return Metric(
        name=mark.name,
        title=mark.name,
        builtin="pass_rate" if mark.shares and mark.counts_items else "mean_mark",
        params=mark.params,
        higher_is_better=mark.higher_is_better,
        formula=partial(_mean, at),
        range=(-math.inf if mark.negative else 0, 1 if mark.shares else math.inf),
        scale="share" if mark.shares else "plain",
        kind="passes" if counted else "marks",
        size=partial(_size, at) if mark.whole else None,
        heavy_tailed=not mark.shares,
        grade_column=at,
        has_runs=mark.has_runs,
    )
