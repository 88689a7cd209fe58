"""Regression: the target is a number."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalreport.core.errors import Refused
from evalreport.metrics.arguments import REGRESSION_MAKERS
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Label, Truth
from evalreport.metrics.table import REGRESSION
from evalreport.results.rounding import number
from evalreport.stats.weights import median
from evalreport.tasks.constants import best_number, best_of
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class Regression(Task):
    name = "regression"
    cells = "numbers"
    metrics = REGRESSION
    makers = REGRESSION_MAKERS
    default_metrics = ("rmse", "mae", "mse", "r2")
    dummy = "DummyRegressor"
    strategies = ("mean", "median", "quantile", "constant", "naive", "seasonal_naive")
    forecasts = True

    @classmethod
    def of(cls, values: Array, categories: Sequence[Label] | None) -> tuple[Task, Array]:
        if np.abs(values).max() > 1e100:
            raise Refused("has values past the limit of ±1e100.", "target", "past-limit")
        return cls(), values

    def spelt(self, values: Array) -> Array:
        return values

    def misfit(self, metric: str) -> str:
        return "is for classification, but this task is regression"

    def best_constant(self, truth: Truth, metric: Metric) -> Any:
        constants = [truth.mean(truth.values), median(truth.values, truth.relative_weights)]
        if not metric.best_at_centre:
            constants.append(best_number(truth, metric))
        return best_of(constants, truth, metric)

    def check_constant(self, constant: Label) -> None:
        if isinstance(constant, str | bool):
            raise Refused("must be a number in regression.", "constant")

    def describe_constants(self, constants: Array) -> str:
        # With more figures, a median would be one row's own value.
        return f"about {number(float(f'{constants.mean():.3g}'))}"


TASK = Regression
