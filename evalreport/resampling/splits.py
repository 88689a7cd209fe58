"""`Split` and `Splits`: the row indices of training and test sets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from evalreport.core.hashing import digest
from evalreport.metrics.prediction import Array

# Training scores serve only to show overfitting, so at most this many rows are sampled for them.
TRAIN_ROWS_SCORED = 50_000


@dataclass(frozen=True, eq=False)
class Split:
    """Training and test rows, as positions in the dataset, in the splitter's order."""

    train: Array
    test: Array

    @cached_property
    def hash(self) -> str:
        return digest(self.train, self.test)

    @property
    def scored_train(self) -> Array:
        """The rows for the training score: all training rows, or a fixed sample of many."""
        if len(self.train) <= TRAIN_ROWS_SCORED:
            return self.train
        chosen = np.random.default_rng(0).choice(len(self.train), TRAIN_ROWS_SCORED, replace=False)
        return np.asarray(self.train[np.sort(chosen)])


@dataclass(frozen=True, eq=False)
class Splits:
    """One dataset's splits, fold by fold and then repeat by repeat, shared by all its models.

    `kind` is what decides the statistics: in `kfold` every row is tested once in each repeat, in
    `time` each fold trains on the past, and `holdout` is one split.
    """

    kind: Literal["kfold", "holdout", "time"]
    splits: tuple[Split, ...]
    repeats: int = 1
    description: str = ""
    stratified: bool = False
    # Whether folds were dealt at random, so that they could be dealt again.
    shuffled: bool = False

    @property
    def folds(self) -> int:
        return len(self.splits) // self.repeats

    @cached_property
    def tested(self) -> Array:
        """The first repeat's test rows, concatenated. No row occurs twice."""
        return np.concatenate([split.test for split in self.first_repeat])

    @property
    def first_repeat(self) -> tuple[Split, ...]:
        return self.splits[: self.folds]


def split_names(splits: Splits, final: Split | None) -> dict[str, Split]:
    """Splits by their names in files: "0", "1", ..., and "final" for the final test."""
    named = {str(index): split for index, split in enumerate(splits.splits)}
    return named if final is None else {**named, "final": final}
