"""The check for a mean loss that a few rows make most of.

Such a mean also depends on rarer and larger losses, which the test rows may have missed. No
interval can allow for those.
"""

import math
from collections.abc import Iterator

import numpy as np

from evalreport.analysis.checks.check import Evaluated, Remarks, model_check, warning
from evalreport.analysis.testset import TestSet, make_test_sets
from evalreport.metrics import losses
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, OfMeans
from evalreport.results.cohorts import FINAL
from evalreport.results.wording import count, joined

# Half of a sum of squared normal errors comes from 12% of the rows, and of lognormal ones from 3%.
_FEW_SHARE, _FEW = 0.05, 20
# Among too few losses for that share to be one row, a single one must make nearly all of the sum.
_DOMINANT, _DOMINATED = 0.9, 10
# Groups with more of the rows than this make much of the loss by their size alone.
_SMALL_GROUPS = 0.1
# Of n calibrated probabilities, one as small as 1/n is expected to come true, but not one this
# many times smaller.
_SURPRISE = 100
# A loss this small beside the largest is no mistake, as for a clipped probability of 1.
_NIL = 1e-12

LOG_LOSSES = ("log_loss", "d2_log_loss_score")
# The metrics whose statistic's first term is each row's loss. Bounded losses, such as Brier's, are
# left out: they are concentrated only where mistakes are few.
MEAN_LOSSES = (
    *("mean_squared_error", "root_mean_squared_error", "r2", "mean_absolute_error"),
    *("mean_squared_log_error", "root_mean_squared_log_error", "mean_absolute_percentage_error"),
    *("mean_poisson_deviance", "mean_gamma_deviance", "mase", "wape", "pinball", "cost"),
    *LOG_LOSSES,
    "mean_mark",
)
_ABSOLUTE = ("mean_absolute_error", "d2_absolute_error_score", "mase", "wape", "pinball")


@model_check("concentrated-loss")
def concentrated_loss(evaluated: Evaluated) -> Remarks:
    metric, name = evaluated.metric, evaluated.name
    if not evaluated.experiment.dataset.task.has_items:
        return None
    ranking, cohorts = make_test_sets(evaluated.experiment, {name: evaluated.run})
    places = {"": ranking} | {
        " on the final test set" if key == FINAL else f" in {cohort.dataset.title}": cohort
        for key, cohort in cohorts.items()
    }
    weighed = {
        place: (test_set, *measured)
        for place, test_set in places.items()
        if (measured := _losses_on(test_set, name, metric))
    }
    if not weighed:
        return None
    clauses = [
        f"{few}{place}"
        for place, (test_set, by_row, weights) in weighed.items()
        for few in _few(test_set, metric, by_row, weights)
    ]
    if not clauses:
        return []
    what = "total" if metric.builtin == "mean_mark" else "loss"
    return [
        warning(
            f"Over half of the {what} behind {metric.title} comes from "
            f"{joined(clauses, 'sets')}, so its interval may be too short. {_advice(metric)}"
        )
    ]


def _losses_on(test_set: TestSet, model: str, metric: Metric) -> tuple[Array, Array] | None:
    prediction = test_set.once(model)
    try:
        return None if prediction is None else row_losses(metric, test_set.truth, prediction)
    except NotAvailable:
        return None


def row_losses(metric: Metric, truth: Truth, prediction: Prediction) -> tuple[Array, Array] | None:
    """Each row's loss and weight, or None unless the metric is built on a mean of losses."""
    if prediction.other_runs:
        runs = [*filter(None, (row_losses(metric, truth, run) for run in prediction.runs))]
        return (np.mean([by_row for by_row, _ in runs], axis=0), runs[0][1]) if runs else None
    if metric.builtin == "d2_absolute_error_score":
        return losses.absolute(truth, prediction), truth.relative_weights
    if metric.builtin == "explained_variance":
        errors = losses.signed(truth, prediction)
        return (errors - truth.mean(errors)) ** 2, truth.relative_weights
    # At fixed prices, a cost is bounded too.
    if metric.builtin not in MEAN_LOSSES or (metric.builtin == "cost" and not metric.columns):
        return None
    statistic = metric.statistic(truth, prediction)
    assert isinstance(statistic, OfMeans)
    # Marks may be negative, as log-likelihoods are.
    return np.abs(statistic.terms[0]), statistic.truth.relative_weights


def _few(test_set: TestSet, metric: Metric, by_row: Array, weights: Array) -> Iterator[str]:
    """Yields how many rows or else groups make over half of the loss, if they are few."""
    dataset, noun = test_set.dataset, "test row" if test_set.dataset.task.has_target else "item"
    if rows := len(heaviest(by_row, weights, is_log_loss=metric.builtin in LOG_LOSSES)):
        yield f"{rows} of {count(len(by_row), noun)}"
    elif dataset.groups is not None and not dataset.groups_are_copies:
        tested = dataset.groups.values[test_set.design.splits.tested]
        groups = np.unique(tested, return_inverse=True)[1]
        top = heaviest(by_row, weights, groups, is_log_loss=metric.builtin in LOG_LOSSES)
        if len(top):
            yield f"{len(top)} of {count(int(groups.max()) + 1, 'group')}"


def heaviest(
    by_row: Array, weights: Array, groups: Array | None = None, *, is_log_loss: bool = False
) -> Array:
    """The few rows, or groups, that make over half of the weighted loss. Empty if it takes many.

    "Few" is judged among those with any loss, so that a model is not blamed for making few
    mistakes. With log loss, which every row has, each must hold a mistake of undue confidence.
    """
    units, none = np.arange(len(by_row)) if groups is None else groups, np.array([], int)
    sums = np.bincount(units, by_row * weights)
    if not 0 < sums.sum() < math.inf:
        return none
    order, losing = np.argsort(-sums), np.count_nonzero(sums > _NIL * sums.max())
    shares = sums[order].cumsum() / sums.sum()
    top = order[: np.count_nonzero(shares <= 0.5) + 1]
    dominates = shares[0] >= _DOMINANT and losing >= _DOMINATED
    if len(top) > min(_FEW_SHARE * losing, _FEW) and not dominates:
        return none
    if groups is not None and np.isin(groups, top).mean() > _SMALL_GROUPS:
        return none
    if is_log_loss and not np.isin(top, units[by_row > math.log(_SURPRISE * len(by_row))]).all():
        return none
    return top


def _advice(metric: Metric) -> str:
    if metric.builtin in LOG_LOSSES:
        return 'They are confident mistakes: check their labels, calibrate, or rank by "brier".'
    if metric.builtin == "mean_mark":
        return "Check their marks, and grade more items."
    if metric.builtin == "cost":
        return "Check their labels and prices, and test on more rows."
    steadier = "median_absolute_error" if metric.builtin in _ABSOLUTE else "mae"
    return f'Check them for errors in the data. Then test on more rows, or rank by "{steadier}".'
