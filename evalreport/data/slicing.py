"""Cuts rows into slices by a column's values."""

from dataclasses import dataclass

import numpy as np

from evalreport.data.columns import Column, Columns
from evalreport.metrics.prediction import Array

MOST_SLICES = 20
_MOST_CROSSED = 40
_BINS = 5
_FEW_NUMBERS = 10


@dataclass(frozen=True)
class Slicing:
    """A column to slice rows by, or several whose slices are crossed."""

    columns: tuple[str, ...]
    protected: bool = False

    @property
    def name(self) -> str:
        return " × ".join(self.columns)

    def cut(self, columns: Columns, rows: Array) -> list[tuple[str, Array]]:
        """Each slice's label, and its positions among `rows`."""
        first, *others = (slices_of(columns[name].take(rows)) for name in self.columns)
        for other in others:
            crossed = (
                (f"{a}, {b}", np.intersect1d(mine, theirs))
                for a, mine in first
                for b, theirs in other
            )
            first = _largest([(label, at) for label, at in crossed if len(at)])
        return first


def _largest(slices: list[tuple[str, Array]]) -> list[tuple[str, Array]]:
    if len(slices) <= _MOST_CROSSED:
        return slices
    order = sorted(range(len(slices)), key=lambda at: -len(slices[at][1]))
    kept, rest = sorted(order[: _MOST_CROSSED - 1]), order[_MOST_CROSSED - 1 :]
    pooled = np.sort(np.concatenate([slices[at][1] for at in rest]))
    return [*(slices[at] for at in kept), (f"({len(rest):,} other pairs)", pooled)]


def spelt(value: float, figures: int = 4) -> str:
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return np.format_float_positional(value, figures, fractional=False, trim="-")


def bins_of(values: Array, count: int) -> list[Array]:
    """Positions of about equally many values in each bin. Equal values stay together."""
    distinct, level, rows = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) > count:
        middle = (rows.cumsum() - rows / 2) / len(values)
        level = (middle * count).astype(int)[level]
    return [np.flatnonzero(level == each) for each in np.unique(level)]


def slices_of(column: Column) -> list[tuple[str, Array]]:
    """Each slice's label and positions. Every row is in one slice."""
    known = np.flatnonzero(~column.missing)
    values = column.values[known]
    if column.categories is None:
        slices = _of_numbers(values)
    else:
        slices = _of_categories(values, column.categories)
    slices = [(label, known[at]) for label, at in slices]
    if len(known) < len(column.values):
        slices.append(("(missing)", np.flatnonzero(column.missing)))
    return slices


def _of_numbers(values: Array) -> list[tuple[str, Array]]:
    bins = bins_of(values, _FEW_NUMBERS if len(np.unique(values)) <= _FEW_NUMBERS else _BINS)
    ranges = [(float(values[at].min()), float(values[at].max())) for at in bins]
    ends = {end for pair in ranges for end in pair}
    # The fewest figures that keep one bin's end apart from the next one's start.
    figures = next((n for n in range(3, 17) if len({spelt(e, n) for e in ends}) == len(ends)), 17)
    return [
        (" to ".join(dict.fromkeys(spelt(end, figures) for end in pair)), at)
        for pair, at in zip(ranges, bins, strict=True)
    ]


def _of_categories(codes: Array, categories: tuple[str, ...]) -> list[tuple[str, Array]]:
    seen, rows = np.unique(codes, return_counts=True)
    kept = seen
    if len(seen) > MOST_SLICES:
        kept = np.sort(seen[np.argsort(-rows, kind="stable")[: MOST_SLICES - 1]])
    slices = [(categories[code], np.flatnonzero(codes == code)) for code in kept]
    if others := len(seen) - len(kept):
        slices.append((f"({others:,} other values)", np.flatnonzero(~np.isin(codes, kept))))
    return slices
