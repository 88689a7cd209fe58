"""A fit, which is one row of the plan, and what comes of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.data.columns import Columns
from evalreport.data.splits import Split
from evalreport.metrics.predicted import Array, Needs, Predicted, Target
from evalreport.study.code import Code
from evalreport.study.hashing import digest
from evalreport.study.metrics import NamedMetric
from evalreport.study.recipes import Recipe

# Training scores only show overfitting, so past this many rows a sample does.
TRAIN_ROWS_SCORED = 50_000


@dataclass(frozen=True, eq=False)
class Workload:
    """All that a worker needs of a dataset."""

    columns: Columns
    y: Array
    target: Target
    code: Code


@dataclass(frozen=True, eq=False)
class Fit:
    """`needs` is the one kind of prediction to keep, or None for every kind that the model has.

    `importance` is the metric on which to measure each feature's importance.
    """

    recipe: Recipe
    split: Split
    needs: Needs | None = None
    on_train: bool = True
    importance: NamedMetric | None = None

    @cached_property
    def key(self) -> str:
        """The same for fits that give the same outcome, within one dataset."""
        kept = self.needs, self.on_train, self.importance
        return digest(self.recipe.prefixes[-1], self.split.hash, kept)


@dataclass(frozen=True, eq=False)
class Shuffled:
    """`losses[feature][shuffle]` is how much worse the metric got, on so many test `rows`."""

    losses: Array | None
    rows: int
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Fitted:
    """`train` is for the rows that `scored_train_rows` gives. Times include the steps."""

    test: Predicted
    train: Predicted | None
    fit_time: float
    predict_time: float
    warnings: tuple[str, ...] = ()
    shuffled: Shuffled | None = None


@dataclass(frozen=True)
class Failed:
    error: str


Outcome = Fitted | Failed


def scored_train_rows(split: Split) -> Array:
    if len(split.train) <= TRAIN_ROWS_SCORED:
        return split.train
    chosen = np.random.default_rng(0).choice(len(split.train), TRAIN_ROWS_SCORED, replace=False)
    return split.train[np.sort(chosen)]
