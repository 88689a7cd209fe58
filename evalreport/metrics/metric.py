"""What a metric knows about itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from evalreport.metrics.prediction import Array, Needs, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, Statistic
from evalreport.results.scores import MetricInfo

Formula = Callable[[Truth, Prediction], Statistic]
Size = Callable[[Truth, Prediction], float]
# Decides the form of an interval: Wilson's, symmetric on a log scale, or symmetric.
Scale = Literal["share", "positive", "plain"]
# Hold-out methods differ by what is estimated. No resample can exceed an observed extreme.
Kind = Literal["accuracy", "auc", "extreme", "other"]
# With fewer rows in a fold, a mean of folds' R² leaves over a third more unexplained than is so.
SMALL_FOLD = 10


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A way to score predictions. `name` is what the study calls it."""

    name: str = ""
    title: str
    formula: Formula
    higher_is_better: bool = True
    needs: Needs = "values"
    range: tuple[float, float] = (-math.inf, math.inf)
    scale: Scale = "plain"
    kind: Kind = "other"
    # Such a metric changes its meaning on rows that lack a class.
    depends_on_classes: bool = False
    # Such a metric has no meaning on rows whose target does not vary.
    depends_on_spread: bool = False
    # On a fold of fewer rows it is another quantity, as the RMSE of one row is its absolute error.
    fewest_rows: int = 1
    needs_order: bool = False
    # Whether it is a user's function, each call of which is slow.
    custom: bool = False
    # Whether the best constant is the target's mean or its median.
    best_at_centre: bool = False
    # A few rows can make most of such a score.
    heavy_tailed: bool = False
    # How many rows' worth of evidence stand behind the score. Every share has this.
    size: Size | None = None

    @cached_property
    def info(self) -> MetricInfo:
        return MetricInfo(
            title=self.title,
            higher_is_better=self.higher_is_better,
            perfect=self.range[self.higher_is_better],
        )

    @property
    def sign(self) -> int:
        return self.info.sign

    @property
    def width(self) -> float:
        return self.range[1] - self.range[0]

    def statistic(self, truth: Truth, prediction: Prediction) -> Statistic:
        if len(truth) == 0:
            raise NotAvailable("There are no rows to score.")
        if truth.weights is not None and not truth.weights.any():
            raise NotAvailable("Every scored row has a weight of 0.")
        if self.depends_on_classes and len(present := np.flatnonzero(truth.class_weights)) < 2:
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
        if len(folds) > 1 and min(map(len, folds)) < self.fewest_rows:
            return True
        if self.depends_on_spread:
            return not all(truth.take(rows).varies for rows in folds)
        return self.depends_on_classes and any(truth.take(rows).lacks_class for rows in folds)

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
        return [self.score(truth.take(np.concatenate(folds)), Prediction.join(predictions))]
