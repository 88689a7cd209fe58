"""The designs that are simulated."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from benchmarks.learners import LINE_UPS, LineUp
from benchmarks.worlds import Table, World
from evalreport.metrics.custom import CustomFormula
from evalreport.metrics.metric import Metric
from evalreport.tasks.custom_metrics import metric_arguments
from evalreport.tasks.task import Task

# Metrics as a user would write them.
_CUSTOM = {
    "own cost": lambda y, answer: np.mean(5 * (y > answer) + (y < answer)),
    "own 80th percentile": lambda y, answer: np.quantile(np.abs(y - answer), 0.8),
}


def _custom(task: Task, name: str) -> Metric:
    formula = CustomFormula(name, _CUSTOM[name], partial(metric_arguments, task, "values"))
    return Metric(
        name=name, title=name.capitalize(), formula=formula, higher_is_better=False, custom=True
    )


@dataclass(frozen=True)
class Scenario:
    """One simulated design. `rows` are a hold-out's test rows, or else all rows."""

    kind: Literal["kfold", "holdout", "time"]
    data: str
    rows: int
    models: str
    metrics: tuple[str, ...]
    folds: int = 5
    repeats: int = 3

    @property
    def world(self) -> World:
        return WORLDS[self.data]

    @property
    def line_up(self) -> LineUp:
        return LINE_UPS[self.models]

    @cached_property
    def measures(self) -> list[Metric]:
        task = self.world.task
        return [
            _custom(task, name) if name in _CUSTOM else task.metric(name) for name in self.metrics
        ]

    @property
    def in_time(self) -> bool:
        return bool(self.world.autocorrelation)

    @property
    def split(self) -> str:
        if self.kind == "time":
            return f"{self.folds} time folds"
        name = f"{self.folds}×{self.repeats}" if self.kind == "kfold" else "hold-out"
        return ("grouped " if self.world.group_size > 1 else "") + name + " in time" * self.in_time

    @property
    def name(self) -> str:
        return f"{self.split}, {self.rows} rows, {self.data}, {self.models}"


_BINARY, _NUMBER = World((0.5, 0.5)), World()
_RARE = World((0.95, 0.05), separation=2.2)
WORLDS = {
    "binary": _BINARY,
    "3 classes": World((0.6, 0.3, 0.1), separation=2),
    "5% positive": _RARE,
    "5% positive, alike": replace(_RARE, likeness=0.8),
    "2% positive": replace(_RARE, shares=(0.98, 0.02)),
    "near-perfect": World((0.7, 0.3), separation=4.5),
    "normal": _NUMBER,
    "heavy tails": World(errors="lognormal"),
    "binary by 5": replace(_BINARY, group_size=5),
    "normal by 10": World(group_size=10),
    "binary weighted": replace(_BINARY, weight_spread=0.7),
    "normal weighted": World(weight_spread=0.7),
    "binary AR": replace(_BINARY, autocorrelation=0.7),
    "normal AR": World(autocorrelation=0.7),
    "normal, long memory": World(autocorrelation=0.9),
    "breast cancer": Table((0.37, 0.63), name="breast_cancer"),
    "odd or even digits": Table((0.5, 0.5), name="digits"),
    "diabetes": Table(name="diabetes"),
}

_BALANCED, _RMSE = ("balanced_accuracy",), ("rmse",)
_OF_RARE = (*_BALANCED, "precision", "recall", "f1", "mcc")
_OF_RANKS = ("roc_auc", "average_precision", "log_loss")
_OF_CLASSES = (*_BALANCED, "f1_macro", "f1_weighted")
_OF_NUMBERS = (*_RMSE, "mae", "r2")

_SAME = "same features"

SCENARIOS = (
    Scenario("kfold", "binary", 150, _SAME, ("accuracy", "f1", "roc_auc", "brier", "own cost")),
    Scenario("kfold", "3 classes", 150, _SAME, (*_BALANCED, "f1_macro", "kappa_quadratic")),
    Scenario("kfold", "5% positive", 600, _SAME, (*_BALANCED, "average_precision")),
    Scenario("kfold", "normal", 150, _SAME, (*_OF_NUMBERS, "own 80th percentile")),
    Scenario("kfold", "heavy tails", 150, _SAME, (*_RMSE, "mae")),
    Scenario("kfold", "breast cancer", 200, _SAME, (*_BALANCED, "roc_auc")),
    Scenario("kfold", "odd or even digits", 200, _SAME, ("accuracy", "log_loss")),
    Scenario("kfold", "diabetes", 150, _SAME, (*_RMSE, "r2")),
    Scenario("kfold", "binary", 150, "near twins", ("accuracy", "roc_auc")),
    Scenario("kfold", "diabetes", 150, "near twins", _RMSE),
    Scenario("kfold", "binary", 150, "tuned", ("accuracy", "roc_auc")),
    Scenario("kfold", "diabetes", 150, "tuned", _RMSE),
    Scenario("kfold", "binary", 3000, "same features, linear", ("accuracy", "roc_auc")),
    Scenario("kfold", "binary", 3000, "lucky fits", ("accuracy",)),
    Scenario("kfold", "normal", 3000, "lucky fits", _RMSE),
    Scenario("kfold", "binary weighted", 200, _SAME, ("accuracy", "roc_auc")),
    Scenario("kfold", "normal by 10", 300, _SAME, _RMSE),
    Scenario("kfold", "binary by 5", 200, _SAME, _BALANCED),
    Scenario("kfold", "binary", 150, _SAME, ("accuracy", "roc_auc"), repeats=1),
    Scenario("kfold", "diabetes", 150, _SAME, _RMSE, repeats=1),
    Scenario("kfold", "normal", 3000, "lucky fits", _RMSE, repeats=1),
    Scenario("kfold", "binary", 150, _SAME, ("accuracy",), folds=2, repeats=5),
    Scenario("kfold", "normal", 150, _SAME, _RMSE, folds=10, repeats=1),
    Scenario("kfold", "normal", 40, _SAME, _RMSE, folds=40, repeats=1),
    Scenario("kfold", "binary", 150, "LDA", ("accuracy", *_BALANCED, "log_loss")),
    Scenario("kfold", "binary", 150, "1-NN", ("accuracy", *_BALANCED)),
    Scenario("kfold", "binary", 150, "tree", _BALANCED),
    Scenario("kfold", "3 classes", 150, "LDA", _OF_CLASSES),
    Scenario("kfold", "3 classes", 150, "1-NN", _BALANCED),
    Scenario("kfold", "5% positive", 300, "LDA", (*_OF_RARE, *_OF_RANKS)),
    Scenario("kfold", "5% positive", 300, "1-NN", (*_BALANCED, "specificity")),
    Scenario("kfold", "near-perfect", 150, "LDA", (*_BALANCED, "mcc", "log_loss")),
    Scenario("kfold", "normal", 150, "least squares", _OF_NUMBERS),
    Scenario("kfold", "normal", 150, "1-NN", _RMSE),
    Scenario("kfold", "heavy tails", 150, "least squares", _OF_NUMBERS),
    Scenario("kfold", "binary", 150, "LDA", _BALANCED, folds=10),
    Scenario("kfold", "binary", 300, "1-NN", _BALANCED, folds=10),
    Scenario("kfold", "normal", 150, "1-NN", _RMSE, folds=10),
    Scenario("kfold", "binary by 5", 200, "1-NN", _BALANCED),
    Scenario("kfold", "normal by 10", 200, "least squares", _RMSE),
    Scenario("kfold", "normal by 10", 200, "1-NN", _RMSE),
    # Most of these datasets have fewer positives than folds, so their metrics are pooled.
    Scenario("kfold", "2% positive", 150, "balanced LDA", (*_BALANCED, "f1", "roc_auc")),
    Scenario("kfold", "5% positive", 120, "1-NN", (*_BALANCED, "mcc"), folds=10, repeats=1),
    Scenario("holdout", "binary", 100, "LDA", ("accuracy", *_BALANCED, "roc_auc", "log_loss")),
    Scenario("holdout", "3 classes", 100, "LDA", _OF_CLASSES),
    Scenario("holdout", "5% positive", 160, "LDA", (*_OF_RARE, *_OF_RANKS)),
    Scenario("holdout", "5% positive", 160, "1-NN", (*_BALANCED, "mcc", "specificity")),
    Scenario("holdout", "5% positive, alike", 160, "balanced LDA", (*_BALANCED, "recall")),
    Scenario("holdout", "near-perfect", 100, "LDA", (*_BALANCED, "mcc", "log_loss")),
    Scenario("holdout", "normal", 100, "least squares", _OF_NUMBERS),
    Scenario("holdout", "heavy tails", 100, "least squares", _OF_NUMBERS),
    Scenario("holdout", "binary by 5", 100, "LDA", _BALANCED),
    Scenario("holdout", "normal by 10", 100, "least squares", _RMSE),
    Scenario("kfold", "binary weighted", 300, "LDA", ("accuracy", "f1", "roc_auc")),
    Scenario("kfold", "normal weighted", 300, "least squares", ("rmse", "mae")),
    Scenario("holdout", "binary weighted", 200, "LDA", ("accuracy", "f1", "roc_auc")),
    Scenario("holdout", "normal weighted", 200, "least squares", ("rmse", "mae")),
    Scenario("time", "binary AR", 300, "LDA", _BALANCED),
    Scenario("time", "binary AR", 300, "1-NN", _BALANCED),
    Scenario("time", "normal AR", 300, "least squares", _RMSE),
    Scenario("time", "normal AR", 300, "1-NN", _RMSE),
    Scenario("time", "normal AR", 600, _SAME, (*_RMSE, "mae")),
    Scenario("time", "normal, long memory", 600, _SAME, _RMSE),
    Scenario("holdout", "binary AR", 200, _SAME, _BALANCED),
    Scenario("holdout", "normal AR", 200, _SAME, _RMSE),
)
