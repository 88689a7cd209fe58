"""Regression: the target is a number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.core.errors import Refused
from evalreport.metrics.arguments import REGRESSION_MAKERS
from evalreport.metrics.prediction import Array, Label
from evalreport.metrics.table import REGRESSION
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class Regression(Task):
    name = "regression"
    cells = "numbers"
    metrics = REGRESSION
    makers = REGRESSION_MAKERS
    default_metrics = ("rmse", "mae", "mse", "r2")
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


TASK = Regression
