"""The Metric: a formula, with its direction, its range and the predictions that it needs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from evalreport.metrics.prediction import Array, Needs, Prediction, Truth
from evalreport.metrics.statistic import (
    NO_CLASSES,
    NO_POINTS,
    NotAvailable,
    OfRuns,
    Rescaled,
    Statistic,
)
from evalreport.results.scores import MetricInfo

Formula = Callable[[Truth, Prediction], Statistic]
Size = Callable[[Truth, Prediction], float]
# What a score is: a share of rows, a quantity that cannot be negative, or neither.
Scale = Literal["share", "positive", "plain"]
# Selects the method for intervals and tests. `extreme` is a maximum, which cannot be bootstrapped.
# Graded items are `passes` if exact binomial methods apply, and `grades` otherwise.
Kind = Literal["accuracy", "auc", "extreme", "passes", "grades", "other"]
# With fewer rows in a fold, the mean of the folds' R² overstates 1 − R² by more than a third.
SMALL_FOLD = 10
FEW_CASES = 10


@dataclass(frozen=True)
class Requirements:
    """What a set of rows, such as a test fold, must have for a metric to be meaningful on it."""

    # Every class in each fold, or else folds are pooled. With one class the metric is undefined.
    two_classes: bool = False
    # A target that varies.
    spread: bool = False
    # The fewest rows in a fold. Smaller folds are pooled: the RMSE of one row is just its MAE.
    rows: float = 1
    # The fewest rows of any one class in a fold.
    cases: int = 1
    # An order among the classes.
    order: bool = False
    # `Truth.scales`, the MASE divisors, which come from each split's training rows.
    scales: bool = False


ANY_ROWS = Requirements()
TWO_CLASSES = Requirements(two_classes=True)
ENOUGH_CASES = Requirements(two_classes=True, cases=FEW_CASES)


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A way to score predictions. `name` is what the study calls it.

    If `ideal` is set, as for the calibration slope, the best score is the one nearest to it.
    """

    name: str = ""
    # The canonical name of a built-in metric (None for a user's), and the metric's arguments.
    builtin: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    title: str
    # Whether the title is the study's own, and so is never put in lower case.
    keeps_case: bool = False
    # Completes "TITLE is ...". "{rows}" is a placeholder for the positive class's rows.
    meaning: str = ""
    # The paper that defines the metric, as the report cites it.
    citation: str = ""
    formula: Formula
    needs: Needs = "values"
    # Other numeric columns of the dataset that the metric reads, such as per-row costs.
    columns: tuple[str, ...] = ()
    requires: Requirements = Requirements()
    higher_is_better: bool = True
    ideal: float | None = None
    range: tuple[float, float] = (-math.inf, math.inf)
    scale: Scale = "plain"
    kind: Kind = "other"
    # Whether the constant prediction that scores best is the target's mean or its median.
    best_at_centre: bool = False
    # Gives the score's effective sample size, for Wilson's interval.
    size: Size | None = None
    # Whether the metric is a user's function, which is assumed to be slow.
    custom: bool = False

    @cached_property
    def info(self) -> MetricInfo:
        """What the results record of the metric."""
        return MetricInfo(
            title=self.title,
            higher_is_better=self.higher_is_better,
            ideal=self.ideal,
            perfect=self.range[self.higher_is_better] if self.ideal is None else self.ideal,
            worst=self.range[not self.higher_is_better] if self.ideal is None else None,
            builtin=self.builtin,
            params=dict(self.params),
            meaning=self.meaning,
            citation=self.citation,
            keeps_case=self.keeps_case,
        )

    def oriented(self, score: float) -> float:
        """The score transformed so that higher is better."""
        return self.info.oriented(score)

    def as_distance(self, score: float) -> "Metric":
        """The metric as a signed distance from `ideal`, positive on the side where `score` lies."""
        side, ideal = math.copysign(1, score - (self.ideal or 0)), self.ideal or 0

        def formula(truth: Truth, prediction: Prediction) -> Statistic:
            return Rescaled(self.formula(truth, prediction), side, -side * ideal)

        unbounded = (-math.inf, math.inf)
        return replace(self, formula=formula, ideal=None, range=unbounded, scale="plain", size=None)

    @property
    def sign(self) -> int:
        return self.info.sign

    @property
    def width(self) -> float:
        return self.range[1] - self.range[0]

    def reads(self, prediction: Prediction) -> Array | None:
        """The array of a prediction that the metric reads."""
        array: Array | None = getattr(prediction, self.needs)
        return prediction.ranking if self.needs == "scores" else array

    def needed(self, prediction: Prediction) -> Prediction:
        """The prediction without the probabilities or scores that this metric does not read."""
        if self.needs == "values":
            return prediction.without_tables
        if self.needs == "scores" and prediction.scores is not None:
            return prediction.in_each_run(lambda run: replace(run, probabilities=None))
        return prediction

    def joined(self, predictions: Sequence[Prediction], rows: Array | None = None) -> Prediction:
        """Concatenates splits' predictions as `Prediction.join` does, dropping unread arrays."""
        return Prediction.join([*map(self.needed, predictions)], rows)

    def statistic(self, truth: Truth, prediction: Prediction) -> Statistic:
        """The metric on these rows as a `Statistic`. Raises `NotAvailable` if it is undefined."""
        if len(truth) == 0:
            raise NotAvailable("There are no rows to score.")
        if self.needs == "values" and not prediction.has_values:
            raise NotAvailable(NO_CLASSES if truth.classes else NO_POINTS)
        if truth.weights is not None and not truth.weights.any():
            raise NotAvailable("Every scored row has a weight of 0.")
        if self.requires.two_classes and len(present := np.flatnonzero(truth.class_weights)) < 2:
            raise NotAvailable(
                f'Every scored row is of the class "{truth.titles[present[0]]}", and this metric '
                "needs rows of two classes."
            )
        if prediction.other_runs:
            return OfRuns([self.formula(truth, run) for run in prediction.runs])
        return self.formula(truth, prediction)

    def score(self, truth: Truth, prediction: Prediction) -> float:
        """The score, never negated. Raises `NotAvailable` if it is undefined or infinite."""
        with np.errstate(all="ignore"):
            value = self.statistic(truth, prediction).value()
        if not math.isfinite(value):
            raise NotAvailable("The score is undefined or infinite for these predictions.")
        return value

    def is_pooled(self, truth: Truth, folds: Sequence[Array]) -> bool:
        """Whether the folds must be scored together, because one fails the metric's `requires`."""
        if len(folds) > 1 and min(map(len, folds)) < self.requires.rows:
            return True
        if self.requires.spread:
            return not all(truth.take(rows).varies for rows in folds)
        if (
            self.requires.cases > 1
            and min(truth.take(r).class_rows.min() for r in folds) < self.requires.cases
        ):
            return True
        return self.requires.two_classes and any(truth.take(rows).lacks_class for rows in folds)

    def over_folds(
        self, truth: Truth, folds: Sequence[Array], predictions: Sequence[Prediction], pooled: bool
    ) -> list[float]:
        """A score for each fold of rows or, if `pooled`, one for them all.

        Raises `NotAvailable` if any fold has none: a mean of the others would flatter the model.
        """
        if not pooled:
            try:
                pairs = zip(folds, predictions, strict=True)
                return [self.score(truth.take(rows), prediction) for rows, prediction in pairs]
            except NotAvailable:
                # Prefer the error from all folds pooled, whose message counts the bad rows of all.
                self.over_folds(truth, folds, predictions, pooled=True)
                raise
        return [self.score(truth.take(np.concatenate(folds)), self.joined(predictions))]


def share(title: str, meaning: str, formula: Formula, size: Size, **more: Any) -> Metric:
    """Builds a metric that is a proportion: from 0 to 1, where higher is better."""
    more = {"requires": TWO_CLASSES, "range": (0, 1), "scale": "share", **more}
    return Metric(title=title, meaning=meaning, formula=formula, size=size, **more)


def loss(title: str, meaning: str, formula: Formula, **more: Any) -> Metric:
    """Builds a non-negative metric, where lower is better unless `more` overrides that."""
    more = {"higher_is_better": False, "range": (0, math.inf), "scale": "positive", **more}
    return Metric(title=title, meaning=meaning, formula=formula, **more)
