"""Constant predictions for baselines, and the search for the constant that scores best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from evalreport.core.errors import Refused
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Label, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, probabilities_of
from evalreport.results.rounding import number
from evalreport.stats.weights import median
from evalreport.tasks.labels import find_label

_QUANTILES = 21


@dataclass(frozen=True)
class Constants:
    """Constant baselines for a numeric target."""

    # scikit-learn's estimator that ignores the features, and the strategies that a study may name.
    dummy: ClassVar[str] = "DummyRegressor"
    strategies: ClassVar[tuple[str, ...]] = (
        "mean",
        "median",
        "quantile",
        "constant",
        "naive",
        "seasonal_naive",
    )

    def best(self, truth: Truth, metric: Metric) -> Any:
        """The constant prediction that scores best on `metric`."""
        constants = [truth.mean(truth.values), median(truth.values, truth.relative_weights)]
        if metric.needs == "values" and not metric.best_at_centre:
            constants.append(_best_number(truth, metric))
        return _best_of(constants, truth, metric)

    def prediction(self, training: Truth, values: Array) -> Prediction:
        """The constant `values` as a prediction, with any other kinds from the training rows."""
        if not training.levels:
            return Prediction(values)
        return Prediction(values, quantiles=training_quantiles(training)[None])

    def check(self, constant: Label) -> None:
        """Refuses a constant that the target cannot take."""
        if isinstance(constant, str | bool):
            raise Refused("must be a number in regression.", "constant")

    def describe(self, tests: Sequence[Prediction], metric: Metric | None = None) -> str:
        """What a baseline does, as `metric` scores it, as a clause after "it"."""
        if metric and metric.needs == "quantiles":
            return "gives every row the quantiles of the training rows"
        # Three significant figures, since an exact median would disclose one row's value.
        return f"always predicts about {number(float(f'{_constants(tests).mean():.3g}'))}"


@dataclass(frozen=True)
class ClassConstants(Constants):
    """Constant baselines for classification, where a constant is a class's code."""

    dummy = "DummyClassifier"
    strategies = ("most_frequent", "prior", "stratified", "uniform", "constant")

    labels: Sequence[str]
    titles: Sequence[str]
    positive: int | None

    def best(self, truth: Truth, metric: Metric) -> Any:
        weights = truth.class_weights
        commonest = [code for code in np.argsort(-weights, kind="stable") if weights[code]]
        if metric.needs != "values":
            return commonest[0]
        if not (metric.custom or metric.columns):
            # A constant treats a class's rows alike, so one weighted row for each class is enough.
            truth = replace(truth, values=np.arange(len(weights)), weights=weights, groups=None)
        return _best_of(commonest, truth, metric)

    def prediction(self, training: Truth, values: Array) -> Prediction:
        shares = (training.class_weights / training.class_weights.sum())[None]
        # Scores are all 0: class frequencies differ by fold, and would rank pooled rows falsely.
        return Prediction(values, shares, np.zeros_like(shares))

    def check(self, constant: Label) -> None:
        find_label(self.labels, constant)

    def describe(self, tests: Sequence[Prediction], metric: Metric | None = None) -> str:
        if metric is None or metric.needs == "values":
            first, *others = np.unique(_constants(tests))
            if others:
                return "gives all rows one class, which differs between splits"
            return f"always predicts “{self.titles[first]}”"
        if metric.needs == "scores":
            return "ranks all rows alike"
        shares = "gives every row the classes' shares as its probabilities"
        if metric.builtin != "net_benefit" or self.positive is None:
            return shares
        chances = np.array([probabilities_of(test)[0, self.positive] for test in tests])
        treats = chances >= metric.params["threshold"]
        whom = "everyone" if treats.all() else "everyone or no one" if treats.any() else "no one"
        return f"{shares}, and so treats {whom}"


def training_quantiles(truth: Truth) -> Array:
    """The target's weighted quantiles, which are the constants with the least quantile loss."""
    weights = truth.relative_weights
    return np.asarray(
        np.quantile(truth.values, truth.levels, weights=weights, method="inverted_cdf")
    )


def _constants(tests: Sequence[Prediction]) -> Array:
    return np.array([test.values[0] for test in tests])


def _loss(constant: Any, truth: Truth, metric: Metric) -> float:
    try:
        return -metric.oriented(metric.score(truth, Prediction(np.full(len(truth), constant))))
    except NotAvailable:
        return np.inf


def _best_of(constants: Sequence[Any], truth: Truth, metric: Metric) -> Any:
    """The best of these constants. Ties go to the first."""
    least, best = np.inf, constants[0]
    for constant in constants:
        if least - (loss := _loss(constant, truth, metric)) > 1e-12 * abs(loss):
            least, best = loss, constant
    return best


def _best_number(truth: Truth, metric: Metric) -> float:
    """The best of the target's quantiles, refined between its neighbours by Brent's method."""
    from scipy.optimize import minimize_scalar

    grid = np.unique(np.quantile(truth.values, np.linspace(0, 1, _QUANTILES))).tolist()
    best = grid.index(_best_of(grid, truth, metric))
    low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    with np.errstate(all="ignore"):
        options = {"xatol": 1e-6 * (high - low), "maxiter": 40}
        refined = minimize_scalar(_loss, None, (low, high), (truth, metric), options=options)
    return float(_best_of([grid[best], refined.x], truth, metric))
