"""Metrics of items that were graded elsewhere, as in an LLM benchmark: pass rate, mean grade."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from evalreport.metrics.gold import Correction, Labels
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, OfMeans


@dataclass(frozen=True)
class GoldScale:
    """Properties of the gold labels in a `column`, which correct the grades in `judge`.

    `shares`: every label is a pass or a fail. `shared`: the models are judges of the same answers.
    """

    column: str
    judge: str
    shares: bool
    negative: bool
    shared: bool
    # The metrics that read the same grades, and have no gold.
    uncorrected: tuple[str, ...] = ()
    on_judges_scale: bool = True


@dataclass(frozen=True)
class GradeScale:
    """Properties of one metric's grades, over all models.

    `shares`: every sample is a pass or a fail. `whole`: every item's mean grade is 0 or 1 too.
    """

    name: str
    shares: bool
    whole: bool
    negative: bool
    has_runs: bool
    higher_is_better: bool
    # Options that make the metric more than a plain mean, such as `pass_at`.
    params: Mapping[str, object]
    # Whether the score averages over items, and not over tasks or parts of items.
    counts_items: bool
    # Set if the grades are a judge's, and gold labels correct their mean.
    gold: GoldScale | None = None


@dataclass(frozen=True, kw_only=True)
class GradeMetric(Metric):
    """A mean grade over items. `column` is the metric's index on axis 1 of `Prediction.grades`."""

    column: int
    grading: GradeScale

    def reads(self, prediction: Prediction) -> Array | None:
        return None if prediction.grades is None else prediction.grades[:, self.column]


def has_runs(metric: Metric) -> bool:
    """Whether the metric is of graded items, and some model has several runs of them."""
    return isinstance(metric, GradeMetric) and metric.grading.has_runs


def is_corrected(metric: Metric) -> bool:
    """Whether the metric is of a judge's grades, and gold labels correct it."""
    return isinstance(metric, GradeMetric) and metric.grading.gold is not None


def item_grades(column: int, prediction: Prediction) -> Array:
    """Each item's grade on the metric at index `column`, averaged over runs."""
    if prediction.grades is None:
        raise NotAvailable("The model has no marks.")
    grades: Array = prediction.grades[:, column].mean(axis=1)
    return grades


def weighed(column: int, truth: Truth, prediction: Prediction) -> Truth:
    """`truth` with its weights multiplied by the prediction's `grade_weights` for one metric."""
    if prediction.grade_weights is None:
        return truth
    return replace(truth, weights=truth.relative_weights * prediction.grade_weights[:, column])


def _mean(column: int, truth: Truth, prediction: Prediction) -> OfMeans:
    return OfMeans(weighed(column, truth, prediction), [item_grades(column, prediction)])


def correction(column: int, truth: Truth, prediction: Prediction) -> Correction:
    """The correction by gold labels of the metric at index `column`."""
    if prediction.grades is None or prediction.gold is None:
        raise NotAvailable("The model has no marks.")
    labels = Labels.of(prediction.gold[:, column])
    return Correction(weighed(column, truth, prediction), prediction.grades[:, column], labels)


def _corrected_mean(
    column: int, limits: tuple[float, float], truth: Truth, prediction: Prediction
) -> OfMeans:
    corrected = correction(column, truth, prediction)
    if corrected.lack:
        raise NotAvailable(corrected.lack)
    return corrected.statistic(limits)


def _size(column: int, truth: Truth, prediction: Prediction) -> float:
    return weighed(column, truth, prediction).effective_rows


def mean_grade(column: int, scale: GradeScale, truth: Truth) -> GradeMetric:
    """Builds the metric that averages the grades at index `column`, and corrects it by any gold."""
    if scale.gold is None:
        return _plain_mean(column, scale, truth)
    # The score is on the labels' scale, which need not be the judge's.
    of_gold = replace(scale, shares=scale.gold.shares, whole=False, negative=scale.gold.negative)
    metric = _plain_mean(column, of_gold, truth)
    return replace(
        metric,
        params={**scale.params, "gold": scale.gold.column},
        meaning=f"{metric.meaning}, as a judge's grades give it once gold labels correct them",
        formula=partial(_corrected_mean, column, metric.range),
        grading=scale,
    )


def uncorrected(metric: GradeMetric, truth: Truth) -> GradeMetric:
    """The mean of the judge's own grades."""
    return _plain_mean(metric.column, replace(metric.grading, gold=None), truth)


def _plain_mean(column: int, scale: GradeScale, truth: Truth) -> GradeMetric:
    uneven = truth.weighted or not scale.counts_items
    counted = scale.whole and not (scale.has_runs or uneven) and truth.groups is None
    is_pass_rate = scale.shares and scale.counts_items
    meaning = "the share of items that pass" if is_pass_rate else "a mean over the items"
    if tries := scale.params.get("pass_at"):
        meaning = f"the chance that at least one of {tries} tries at an item passes"
    return GradeMetric(
        name=scale.name,
        title=scale.name,
        builtin="pass_rate" if is_pass_rate else "mean_mark",
        params=scale.params,
        meaning=meaning,
        citation="Chen et al., 2021" if tries else "",
        higher_is_better=scale.higher_is_better,
        formula=partial(_mean, column),
        range=(-math.inf if scale.negative else 0, 1 if scale.shares else math.inf),
        scale="share" if scale.shares else "plain",
        kind="passes" if counted else "grades",
        size=partial(_size, column) if scale.whole else None,
        column=column,
        grading=scale,
    )
