"""A typed column: the form in which data reaches the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evalreport.core.hashing import digest
from evalreport.data.own_cells import OwnCells
from evalreport.metrics.prediction import Array


@dataclass(frozen=True, eq=False)
class Column:
    """A column of floats with NaN for missing, or of codes into `categories` with -1 for missing.

    The categories of the dataset's main table come first, sorted. `unseen` counts the rest, which
    occur only in other files. `own` has the same cells as the caller's frame holds them.
    """

    values: Array
    categories: tuple[str, ...] | None = field(default=None, repr=False)
    unseen: int = 0
    own: OwnCells | None = field(default=None, repr=False)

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
        own = self.own and self.own.take(rows)
        return Column(self.values[rows], self.categories, self.unseen, own)

    def changed(self, rows: Array, values: Array) -> "Column":
        """These rows with other values, as a model is given them to see what it does."""
        column = Column(values, self.categories, self.unseen)
        if self.own is None:
            return column
        distinct, firsts = np.unique(self.values, return_index=True)
        places = pd.Index(distinct).get_indexer(values)
        made = (
            self.own.take(firsts[places])
            if (places >= 0).all()
            else self.own.like(column.spelt, {})
        )
        return replace(column, own=self.own.holding(made.series, self.own.series.index[rows]))

    @property
    def own_labels(self) -> dict[str, object]:
        """The caller's first cell for each category."""
        if self.own is None or self.categories is None:
            return {}
        codes, firsts = np.unique(self.values, return_index=True)
        cells = zip(codes, self.own.take(firsts).series, strict=True)
        return {self.categories[code]: cell for code, cell in cells if code >= 0}


Columns = Mapping[str, Column]
