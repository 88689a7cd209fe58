"""Adapts the target and predictions to a user's metric function, which gets the original labels."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from evalreport.metrics.prediction import Array, Needs, Prediction, Truth
from evalreport.metrics.statistic import probabilities_of
from evalreport.tasks.labels import find_label
from evalreport.tasks.task import Task

Function = Callable[..., Any]


def metric_arguments(
    task: Task, needs: Needs, truth: Truth, prediction: Prediction
) -> tuple[Array, Array]:
    """The y_true and y_pred for a user's metric. Binary tasks pass only the positive probability.

    Otherwise the columns of probabilities are in sorted label order, as in scikit-learn.
    """
    y_true = task.spelt(truth.values)
    if needs == "values":
        return y_true, task.spelt(prediction.values)
    if task.positive is not None:
        return y_true, probabilities_of(prediction)[:, task.positive]
    in_sorted_order = [*map(task.classes.index, task.unarranged.classes)]
    return y_true, probabilities_of(prediction)[:, in_sorted_order]


def with_positive_class(
    task: Task, metric: Function, needs: Needs, params: Mapping[str, Any], unset: Collection[str]
) -> Function:
    """Wraps a scikit-learn metric so that it uses the task's positive class.

    `params` has the arguments that the study gives the metric, and `unset` names the others.
    """
    if task.positive is None:
        return metric
    positive = task.classes[task.positive]
    if needs == "values":
        of_one_class = "pos_label" in unset and params.get("average", "binary") == "binary"
        return partial(metric, pos_label=positive) if of_one_class else metric
    # Some metrics take the last label as positive, and some take 1. Booleans suit both.
    boolean = {"labels": [False, True], "pos_label": True}
    on_booleans = partial(metric, **{key: boolean[key] for key in boolean.keys() & params.keys()})
    if task.classes[find_label(task.labels, params.get("pos_label", positive))] == positive:
        return lambda y, chance, **more: on_booleans(y == positive, chance, **more)
    return lambda y, chance, **more: on_booleans(y != positive, 1 - chance, **more)
