"""Cuts rows into slices by a column's values."""

from dataclasses import dataclass

import numpy as np

from evalreport.data.columns import Column, Columns
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, range_text
from evalreport.stats.disclosure import FEWEST_ROWS, SHORT_FIGURES, Ends, bin_ends, joined_bins

MOST_SLICES = 20
_MOST_CROSSED = 40
_BINS = 5
_FEW_NUMBERS = 10

# A label, and the positions of its rows.
_Slice = tuple[str, Array]


@dataclass(frozen=True)
class Slicing:
    """A column to slice rows by, or several whose slices are crossed."""

    columns: tuple[str, ...]
    protected: bool = False

    @property
    def name(self) -> str:
        return " × ".join(self.columns)

    def cut(self, columns: Columns, rows: Array) -> list[_Slice]:
        """Each slice's label, and its positions among `rows`."""
        first, *others = (slices_of(columns[name].take(rows)) for name in self.columns)
        for other in others:
            crossed = (
                (f"{a}, {b}", np.intersect1d(a_rows, b_rows))
                for a, a_rows in first
                for b, b_rows in other
            )
            first = _pooled([pair for pair in crossed if len(pair[1])], _MOST_CROSSED, "other pair")
        return _without_lone_rows(first)


def _pooled(slices: list[_Slice], most: int, noun: str) -> list[_Slice]:
    """At most `most` slices. The last pools the smallest, and all that are too rare to name."""
    order = sorted(range(len(slices)), key=lambda index: -len(slices[index][1]))
    named = sum(len(rows) >= FEWEST_ROWS for _, rows in slices)
    if named == len(slices) <= most:
        return slices
    kept, rest = np.split(order, [min(named, most - 1)])
    pooled = np.sort(np.concatenate([slices[index][1] for index in rest]))
    return [*(slices[index] for index in sorted(kept)), (f"({count(len(rest), noun)})", pooled)]


def _without_lone_rows(slices: list[_Slice]) -> list[_Slice]:
    """Pools the slices that are too small to publish, or merges them into the smallest other one.

    Hiding their scores is not enough: they could be derived from the total and the other slices.
    """
    small = [rows for _, rows in slices if len(rows) < FEWEST_ROWS]
    others = [(label, rows) for label, rows in slices if len(rows) >= FEWEST_ROWS]
    if not small:
        return slices
    lone = np.sort(np.concatenate(small))
    if len(lone) >= FEWEST_ROWS or not others:
        return [*others, (f"({count(len(lone), 'other row')})", lone)]
    smallest = min(range(len(others)), key=lambda smallest: len(others[smallest][1]))
    label, rows = others[smallest]
    label += f" (plus {count(len(lone), 'other row')}, pooled for privacy)"
    others[smallest] = label, np.union1d(rows, lone)
    return others


def _number_text(value: float, figures: int | None = None) -> str:
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return np.format_float_positional(value, figures, fractional=False, trim="-")


def bins_of(values: Array, bins: int) -> list[Array]:
    """Quantile bins, as the positions of the values in each. Equal values stay together."""
    distinct, level, rows = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) > bins:
        middle = (rows.cumsum() - rows / 2) / len(values)
        level = (middle * bins).astype(int)[level]
    return joined_bins(_positions(level))


def _positions(values: Array) -> list[Array]:
    """The positions of each distinct value, in the order of the values."""
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(values[order])) + 1) if len(order) else []


def slices_of(column: Column) -> list[_Slice]:
    """A column's slices, each as its label and row positions. Every row is in one slice."""
    known = np.flatnonzero(~column.missing)
    values = column.values[known]
    if column.categories is None:
        slices = _of_numbers(values)
    else:
        slices = [
            (column.categories[values[positions[0]]], positions) for positions in _positions(values)
        ]
    slices = [
        (label, known[positions])
        for label, positions in _pooled(slices, MOST_SLICES, "other value")
    ]
    if len(known) < len(column.values):
        slices.append(("(missing)", np.flatnonzero(column.missing)))
    return slices


def _of_numbers(values: Array) -> list[_Slice]:
    """Slices of numbers: one for each value if they are few, and else quantile bins."""
    bins = _positions(values) if len(np.unique(values)) <= _FEW_NUMBERS else bins_of(values, _BINS)
    ranges = bin_ends(values, bins)
    # Range ends are printed exactly. Single values are rounded if their labels stay distinct.
    lone = [low for low, high in ranges if low is not None and low == high]
    figures = (
        SHORT_FIGURES if len({_number_text(v, SHORT_FIGURES) for v in lone}) == len(lone) else None
    )
    return [
        (_label(ends, figures), positions) for ends, positions in zip(ranges, bins, strict=True)
    ]


def _label(ends: Ends, figures: int | None) -> str:
    """A slice's label: a range with its exact ends, or one value to so many `figures`."""
    low, high = ends
    if low is not None and low == high:
        return _number_text(low, figures)
    return range_text(*(None if end is None else _number_text(end) for end in ends))
