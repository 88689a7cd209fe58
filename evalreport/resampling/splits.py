"""Splits as values: which rows train and which rows test."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from evalreport.core.hashing import digest
from evalreport.metrics.prediction import Array

# Training scores only show overfitting, so past this many rows a sample does.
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
        """The training rows that are scored too."""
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

    @property
    def folds(self) -> int:
        return len(self.splits) // self.repeats

    @cached_property
    def tested(self) -> Array:
        """The first repeat's test rows, in which each row counts once."""
        return np.concatenate([split.test for split in self.first_repeat])

    @property
    def first_repeat(self) -> tuple[Split, ...]:
        return self.splits[: self.folds]


def split_names(splits: Splits, final: Split | None) -> dict[str, Split]:
    """Splits by the names that files give them: their position from 0, and then "final"."""
    named = {str(index): split for index, split in enumerate(splits.splits)}
    return named if final is None else {**named, "final": final}
