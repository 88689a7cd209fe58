"""A typed column: the form in which data reaches the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evalreport.core.hashing import digest
from evalreport.metrics.prediction import Array


@dataclass(frozen=True, eq=False)
class Column:
    """A column of floats with NaN for missing, or of codes into `categories` with -1 for missing.

    The categories of the dataset's main table come first, sorted. `unseen` counts the rest, which
    occur only in other files.
    """

    values: Array
    categories: tuple[str, ...] | None = field(default=None, repr=False)
    unseen: int = 0

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @cached_property
    def hash(self) -> str:
        return digest(self.values, self.categories)

    @property
    def missing(self) -> Array:
        missing: Array = np.isnan(self.values) if self.categories is None else self.values < 0
        return missing

    @property
    def spelt(self) -> Array:
        """The numbers, or the categories as text with None for missing."""
        if self.categories is None:
            return self.values
        return np.asarray(np.array([*self.categories, None], dtype=object)[self.values])

    def extended(self, more: "Column") -> "Column":
        """The column with `more` rows below, whose categories must begin with this column's."""
        return Column(np.concatenate([self.values, more.values]), more.categories, more.unseen)

    def take(self, rows: Array | slice) -> "Column":
        return Column(self.values[rows], self.categories, self.unseen)


Columns = Mapping[str, Column]
