"""Regression: the target is a number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalreport.core.errors import Refused, prefixed
from evalreport.metrics.arguments import REGRESSION_MAKERS
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Label, Needs, quantile_header
from evalreport.metrics.quantiles import QUANTILE_METRICS
from evalreport.metrics.table import REGRESSION, canonical
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class Regression(Task):
    name = "regression"
    cells = "numbers"
    metrics = REGRESSION
    makers = REGRESSION_MAKERS
    default_metrics = ("rmse", "mae", "mse", "r2")
    predictions = ("values", "quantiles")
    forecasts = True

    @classmethod
    def of(cls, values: Array, categories: Sequence[Label] | None) -> tuple[Task, Array]:
        if np.abs(values).max() > 1e100:
            raise Refused("has values past the limit of ±1e100.", "target", "past-limit")
        return cls(), values

    def with_levels(self, levels: Sequence[float]) -> Task:
        return replace(self, levels=tuple(levels))

    @property
    def usual_metrics(self) -> tuple[str, ...]:
        of_interval = ("coverage", "interval_width") if self.levels[1:] else ()
        return (*self.default_metrics, *(("quantile_loss", *of_interval) if self.levels else ()))

    def headers(self, kind: Needs) -> list[str]:
        return [*map(quantile_header, self.levels)]

    def metric(self, name: str, params: Mapping[str, Any] | None = None) -> Metric:
        if (key := canonical(name)) not in QUANTILE_METRICS:
            return super().metric(name, params)
        with prefixed(f'The metric "{name}" '):
            if params:
                raise Refused("takes no params. Its levels are the quantiles of [evaluation].")
            if not self.levels:
                raise Refused(
                    "needs quantiles. For an 80% interval, set quantiles = [0.1, 0.9] in "
                    "[evaluation].",
                    suggestion="quantiles",
                )
            metric = QUANTILE_METRICS[key](self.levels)
        return replace(metric, name=key, builtin=key, params={"quantiles": [*self.levels]})

    def spelt(self, values: Array) -> Array:
        return values

    def misfit(self, metric: str) -> str:
        return "is for classification, but this task is regression"


TASK = Regression
