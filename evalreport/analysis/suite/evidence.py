"""What a suite needs of one dataset. It describes single rows, so only the cache holds it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalreport.analysis.cost import fixed_price
from evalreport.analysis.testset import TestSet
from evalreport.core.hashing import digest
from evalreport.data.scores.groups import StatedWeight
from evalreport.inference.choices import for_interval, for_pair
from evalreport.inference.estimate import Estimate, NotEstimable, negligible
from evalreport.inference.intervals import floor_of, variance_of
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array
from evalreport.metrics.statistic import NotAvailable
from evalreport.results.datasets import DatasetResult
from evalreport.results.scores import Score
from evalreport.stats.influence import Influences
from evalreport.stats.intervals import Floor, Variance, quantile


@dataclass(frozen=True, eq=False)
class ScoreSpread:
    """How far one model's score on one metric may be off.

    `influences` are for differences, and `alone` is the score's own variance, without its runs.
    `by_row` has each row's influence in the first repeat, if the metric has a formula for that.
    """

    influences: Influences
    alone: Variance
    floor: Floor
    by_row: Array | None
    # A hash of the predictions that the metric reads.
    predictions: str
    is_exact: bool
    # Whether it comes from the splits' scores alone.
    by_split: bool
    # Why no difference from it can be tested, if so.
    untested: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """A dataset's uncertainties by metric and model, and the ids and groups of their rows."""

    scores: dict[str, dict[str, ScoreSpread]]
    ids: Array
    groups: Array | None
    # The models whose cost is the same for every item.
    fixed_prices: list[str]
    # The name of each metric that a suite's gate judges, by the gate's spelling of it.
    gated: dict[str, str]
    stated_weight: StatedWeight | None = None
    # For graded items: the largest grade on the primary metric, and a hash of each question.
    largest_mark: float | None = None
    questions: Array | None = None
    # If it is tested forward in time: its first and last test time, in seconds if they are dates.
    period: tuple[float, float] | None = None


def evidence_of(test_set: TestSet, result: DatasetResult) -> Evidence:
    experiment, dataset, rows = test_set.experiment, test_set.dataset, test_set.design.once[0]
    cost, gated = experiment.cost, experiment.suite_metrics
    metrics = [experiment.metrics[0], *filter(None, [cost]), *gated.values()]
    prices = test_set.predictions(cost).items() if cost else ()
    grades = dataset.metadata.grades if dataset.task.has_items else None
    marks = (np.abs(m.prediction.values).max() for m in (grades.models.values() if grades else ()))
    return Evidence(
        {metric.name: _of_metric(test_set, metric, result) for metric in metrics},
        dataset.ids[rows].astype(str),
        None if dataset.groups is None else dataset.groups.values[rows],
        [name for name, made in prices if cost and fixed_price(cost, made) is not None],
        {spelling: metric.name for spelling, metric in gated.items()},
        grades.stated_weight if grades else None,
        max(map(float, marks), default=None),
        None if grades is None or grades.questions is None else grades.questions[rows],
        _period(test_set),
    )


def _period(test_set: TestSet) -> tuple[float, float] | None:
    times = test_set.dataset.timeline
    if times is None or not test_set.design.periods:
        return None
    tested = times.values[0][times.ranks[test_set.design.once[0]]]
    numbers = tested.astype("datetime64[s]").astype(float) if tested.dtype.kind == "M" else tested
    return float(numbers.min()), float(numbers.max())


def _of_metric(test_set: TestSet, metric: Metric, result: DatasetResult) -> dict[str, ScoreSpread]:
    by_model = {}
    for name, predictions in test_set.predictions(metric).items():
        try:
            estimate = test_set.scorer.estimate(metric, predictions)
            by_model[name] = uncertainty_of(estimate, result.models[name].metrics[metric.name])
        except (NotAvailable, NotEstimable):
            continue
    return by_model


def uncertainty_of(estimate: Estimate, score: Score) -> ScoreSpread:
    """Raises `NotEstimable` if the estimate has no variance."""
    method = for_pair(estimate)
    influences = estimate.influences(method.measure)
    with np.errstate(all="ignore"):
        by_row = estimate.statistic.influence()
    runs = (run for part in estimate.predictions for run in part.runs)
    is_usable = by_row is not None and np.isfinite(by_row).all()
    return ScoreSpread(
        influences,
        _alone(estimate, score),
        floor_of(estimate),
        np.asarray(by_row, np.float32) if is_usable else None,
        digest(*(np.asarray(estimate.metric.reads(run)) for run in runs)),
        estimate.is_exact,
        method.wording.by_split,
        method.obstacle(estimate),
    )


def _alone(estimate: Estimate, score: Score) -> Variance:
    """A score's variance without its runs, and no less than its own interval implies.

    The influences of a perfect score are all 0, though the next row may be missed.
    """
    influences, rounding = estimate.influences(for_interval(estimate).measure), negligible(estimate)
    whole, variance = (variance_of(i, rounding) for i in (influences, influences.without_runs))
    if score.low is None or score.high is None:
        return variance
    arms = estimate.value - score.low, score.high - estimate.value
    # The longer arm of a score with no bounds is for its skew, which the variance keeps.
    arm = sum(arms) / 2 if math.isfinite(estimate.metric.width) else min(arms)
    implied = (arm / quantile(estimate.design.confidence, whole.df)) ** 2
    return replace(variance, value=variance.value + max(implied - whole.value, 0))
