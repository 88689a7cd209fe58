"""The automatic encoding: typed columns to a matrix, learnt from training rows alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from evalreport.data.columns import Column, Columns
from evalreport.learners.plain_steps import calling, chained, one_hot
from evalreport.metrics.prediction import Array
from evalreport.results.base import Params
from evalreport.results.models import Step

MAX_CATEGORIES = 50


@dataclass(frozen=True)
class _Median:
    fill: float
    width = 1

    def write(self, values: Array, out: Array) -> None:
        out[:, 0] = np.where(np.isnan(values), self.fill, values)


@dataclass(frozen=True, eq=False)
class _OneHot:
    # The output column of each category code, or -1 for none. The last entry is for missing.
    places: Array
    width: int
    categories: tuple[str, ...]

    def plain(self) -> Any:
        placed = zip((*self.categories, ""), self.places.tolist(), strict=True)
        places = {label: place for label, place in placed if place >= 0}
        return chained(calling("map", places), *one_hot(range(self.width)))

    def write(self, values: Array, out: Array) -> None:
        known = values < len(self.places) - 1
        places = np.where(known, self.places[values * known], -1)
        rows = np.flatnonzero(places >= 0)
        out[rows, places[rows]] = 1


def _learn(column: Column) -> _Median | _OneHot:
    if column.categories is None:
        known = column.values[~np.isnan(column.values)]
        return _Median(float(np.median(known)) if len(known) else 0.0)
    size = len(column.categories) + 1
    counts = np.bincount(column.values % size, minlength=size)
    seen = np.flatnonzero(counts)
    places = np.full(size, -1)
    if len(seen) > MAX_CATEGORIES:
        places[seen] = MAX_CATEGORIES - 1
        kept = np.sort(seen[np.argsort(counts[seen], kind="stable")[1 - MAX_CATEGORIES :]])
        places[kept] = np.arange(len(kept))
        return _OneHot(places, MAX_CATEGORIES, column.categories)
    kept = seen[1:] if len(seen) == 2 else seen
    places[kept] = np.arange(len(kept))
    return _OneHot(places, len(kept), column.categories)


def encoded_width(column: Column) -> int:
    """The most columns that the encoding can make of this one."""
    return 1 if column.categories is None else min(len(column.categories) + 1, MAX_CATEGORIES)


class Encoder:
    """Median imputation and one-hot encoding as in scikit-learn, with columns kept in order."""

    def __init__(self, training: Columns) -> None:
        self._parts = {name: _learn(column) for name, column in training.items()}

    @property
    def sources(self) -> list[str]:
        """The feature behind each column of the matrix."""
        return [name for name, part in self._parts.items() for _ in range(part.width)]

    def plain(self) -> Iterator[tuple[Any, str | list[str]]]:
        """Yields the fitted encoding as (transformer, columns) pairs for a ColumnTransformer."""
        for _, run in groupby(self._parts.items(), lambda pair: type(pair[1])):
            parts = dict(run)
            if fills := {n: part.fill for n, part in parts.items() if isinstance(part, _Median)}:
                yield calling("fillna", fills), list(fills)
            yield from ((p.plain(), name) for name, p in parts.items() if isinstance(p, _OneHot))

    def transform(self, columns: Columns) -> Array:
        rows = len(next(iter(columns.values())).values)
        matrix = np.zeros((rows, sum(part.width for part in self._parts.values())))
        start = 0
        for name, part in self._parts.items():
            part.write(columns[name].values, matrix[:, start : start + part.width])
            start += part.width
        return matrix


def describe_encoding(columns: Sequence[Column]) -> Step:
    """Describes the automatic encoding of these columns, for the model card."""
    categories = sum(column.categories is not None for column in columns)
    params: Params = {}
    if numbers := len(columns) - categories:
        params["numbers"] = f"{numbers:,}; a missing value takes the median"
    if categories:
        params["categories"] = f"{categories:,}; one-hot, at most {MAX_CATEGORIES} columns each"
    return Step(name="encoding", estimator="Automatic encoding", role="encoding", params=params)
