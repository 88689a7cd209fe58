"""The Metric: a formula, with its direction, its range and the predictions that it needs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from evalreport.metrics.prediction import Array, Needs, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, Rescaled, Statistic
from evalreport.results.scores import MetricInfo

Formula = Callable[[Truth, Prediction], Statistic]
Size = Callable[[Truth, Prediction], float]
# Decides the form of an interval: Wilson's, symmetric on a log scale, or symmetric.
Scale = Literal["share", "positive", "plain"]
# Hold-out methods differ by what is estimated. No resample can exceed an observed extreme.
# Graded items have `passes` where exact methods can count them, and else `grades`.
Kind = Literal["accuracy", "auc", "extreme", "passes", "grades", "other"]
# With fewer rows in a fold, a mean of folds' R² leaves over a third more unexplained than is so.
SMALL_FOLD = 10
FEW_CASES = 10


@dataclass(frozen=True)
class Requirements:
    """What rows must offer for a metric to keep its meaning on them."""

    # Rows of every class. With fewer than two classes it has no value at all.
    two_classes: bool = False
    # A target that varies.
    spread: bool = False
    # On a fold of fewer rows it is another quantity, as the RMSE of one row is its absolute error.
    rows: float = 1
    # The fewest rows of any one class in a fold.
    cases: int = 1
    # An order among the classes.
    order: bool = False
    # The truth's `scales`, which come from each split's training rows.
    scales: bool = False


TWO_CLASSES = Requirements(two_classes=True)
ENOUGH_CASES = Requirements(two_classes=True, cases=FEW_CASES)


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A way to score predictions. `name` is what the study calls it.

    With an `ideal`, a score is better the nearer it is to that, and higher is not better.
    """

    name: str = ""
    # The name of the built-in metric that it is, and the arguments that it was made with.
    builtin: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    title: str
    # The words that follow "TITLE is". In the tables, "{rows}" stands for the positive class's.
    meaning: str = ""
    # The paper that defines it, as the methods cite it.
    citation: str = ""
    formula: Formula
    needs: Needs = "values"
    # The dataset's columns that it reads as numbers.
    columns: tuple[str, ...] = ()
    requires: Requirements = Requirements()
    higher_is_better: bool = True
    ideal: float | None = None
    range: tuple[float, float] = (-math.inf, math.inf)
    scale: Scale = "plain"
    kind: Kind = "other"
    # Whether the best constant is the target's mean or its median.
    best_at_centre: bool = False
    # Whether a few rows can make most of a score.
    heavy_tailed: bool = False
    # How many rows' worth of evidence stand behind the score. Every share has this.
    size: Size | None = None
    # Whether it is a user's function, each call of which is slow.
    custom: bool = False

    @cached_property
    def info(self) -> MetricInfo:
        """What the results record of the metric."""
        return MetricInfo(
            title=self.title,
            higher_is_better=self.higher_is_better,
            ideal=self.ideal,
            perfect=self.range[self.higher_is_better] if self.ideal is None else self.ideal,
            builtin=self.builtin,
            params=dict(self.params),
            meaning=self.meaning,
            citation=self.citation,
        )

    def oriented(self, score: float) -> float:
        """The score turned so that more is better."""
        return self.info.oriented(score)

    def as_distance(self, score: float) -> "Metric":
        """The metric as a distance from its ideal, on the side where this score lies."""
        side, ideal = math.copysign(1, score - (self.ideal or 0)), self.ideal or 0

        def formula(truth: Truth, prediction: Prediction) -> Statistic:
            return Rescaled(self.formula(truth, prediction), side, -side * ideal)

        return replace(
            self, formula=formula, ideal=None, range=(-math.inf, math.inf), scale="plain"
        )

    @property
    def sign(self) -> int:
        return self.info.sign

    @property
    def width(self) -> float:
        return self.range[1] - self.range[0]

    def reads(self, prediction: Prediction) -> Array | None:
        """The part of a prediction that decides the score."""
        parts = {"values": prediction.values, "scores": prediction.ranking}
        return parts.get(self.needs, prediction.probabilities)

    def needed(self, prediction: Prediction) -> Prediction:
        """The prediction without the large tables by class that this metric never reads."""
        if self.needs == "values":
            return prediction.without_tables
        if self.needs == "scores" and prediction.scores is not None:
            return replace(prediction, probabilities=None)
        return prediction

    def joined(self, predictions: Sequence[Prediction], rows: Array | None = None) -> Prediction:
        """Several splits' predictions in one, as `Prediction.join`, with only what is `needed`."""
        return Prediction.join([*map(self.needed, predictions)], rows)

    def statistic(self, truth: Truth, prediction: Prediction) -> Statistic:
        """The metric on these rows, ready to be resampled, or `NotAvailable`."""
        if len(truth) == 0:
            raise NotAvailable("There are no rows to score.")
        if truth.weights is not None and not truth.weights.any():
            raise NotAvailable("Every scored row has a weight of 0.")
        if self.requires.two_classes and len(present := np.flatnonzero(truth.class_weights)) < 2:
            raise NotAvailable(
                f'Every scored row is of the class "{truth.titles[present[0]]}", and this metric '
                "needs rows of two classes."
            )
        return self.formula(truth, prediction)

    def score(self, truth: Truth, prediction: Prediction) -> float:
        """The score, with its natural sign, or `NotAvailable`."""
        with np.errstate(all="ignore"):
            value = self.statistic(truth, prediction).value()
        if not math.isfinite(value):
            raise NotAvailable("The score is undefined or infinite for these predictions.")
        return value

    def is_pooled(self, truth: Truth, folds: Sequence[Array]) -> bool:
        """Whether these folds of rows are scored together, since one cannot be scored alone."""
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
                # The reason that all the rows give, if they give one, has the whole count.
                self.over_folds(truth, folds, predictions, pooled=True)
                raise
        return [self.score(truth.take(np.concatenate(folds)), self.joined(predictions))]


def share(title: str, meaning: str, formula: Formula, size: Size, **more: Any) -> Metric:
    """A metric from 0 to 1, of which more is better."""
    more = {"requires": TWO_CLASSES, "range": (0, 1), "scale": "share", **more}
    return Metric(title=title, meaning=meaning, formula=formula, size=size, **more)


def loss(title: str, meaning: str, formula: Formula, **more: Any) -> Metric:
    """A metric from 0 upwards, of which less is better unless `more` says otherwise."""
    more = {"higher_is_better": False, "range": (0, math.inf), "scale": "positive", **more}
    return Metric(title=title, meaning=meaning, formula=formula, **more)
