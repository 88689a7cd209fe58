"""The metrics of graded items: means of passes or of marks."""

import math
from dataclasses import dataclass
from functools import partial

from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, OfMeans


@dataclass(frozen=True)
class Mark:
    """What one metric's marks are like, over all models.

    They are `shares` if every sample passed or failed, and `whole` if every item did too.
    """

    name: str
    shares: bool
    whole: bool
    negative: bool
    has_runs: bool


def item_marks(at: int, prediction: Prediction) -> Array:
    """Each item's mark on the metric at that place, as the mean of its runs."""
    if prediction.marks is None:
        raise NotAvailable("The model has no marks.")
    marks: Array = prediction.marks[:, at].mean(axis=1)
    return marks


def _mean(at: int, truth: Truth, prediction: Prediction) -> OfMeans:
    return OfMeans(truth, [item_marks(at, prediction)])


def mean_mark(at: int, mark: Mark, truth: Truth) -> Metric:
    counted = mark.whole and not (mark.has_runs or truth.weighted) and truth.groups is None
    return Metric(
        name=mark.name,
        title=mark.name,
        builtin="pass_rate" if mark.shares else "mean_mark",
        formula=partial(_mean, at),
        range=(-math.inf if mark.negative else 0, 1 if mark.shares else math.inf),
        scale="share" if mark.shares else "plain",
        kind="passes" if counted else "marks",
        size=(lambda truth, _: truth.effective_rows) if mark.whole else None,
        heavy_tailed=not mark.shares,
        mark=at,
        has_runs=mark.has_runs,
    )
