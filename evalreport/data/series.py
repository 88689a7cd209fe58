"""Reads the series of a forecast, and finds the columns that would name them."""

from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np
import pandas as pd

from evalreport.data.columns import Column, Columns
from evalreport.data.history import History
from evalreport.data.parsing.cells import Cells, as_categories
from evalreport.data.parsing.clock import clock_of
from evalreport.data.parsing.times import Times
from evalreport.data.schema import SchemaBuilder
from evalreport.errors import Refused
from evalreport.metrics.prediction import Array
from evalreport.results.wording import quoted

# Series that are likely have rows at this share of the times, or more.
_FILLED = 0.3
_MOST_PAIRED = 8


def read_history(
    cells: Cells, names: Sequence[str], times: Times, y: Array, period: int
) -> History:
    """With no `names`, all rows are one series."""
    clock = clock_of(times)
    columns = [as_categories(SchemaBuilder(cells).names(name)) for name in names]
    series = crossed(columns) if columns else np.zeros(len(y), np.int64)
    first = np.unique(series, return_index=True)[1]
    titles = tuple(map(", ".join, zip(*(each.spelt[first] for each in columns), strict=True)))
    steps = clock.steps[times.ranks]
    history = History(y, series, steps, titles or ("",), tuple(names), clock.unit, period)
    if names and history.shares_times:
        row = int(pd.Series(history.places).duplicated().to_numpy().argmax())
        raise Refused(
            f"a series has one row for each time, but {cells.table.place(row)} is a second one "
            f"for {quoted(titles[series[row]])} at {times.label(times.ranks[row])}. Add the column "
            "that tells them apart to series or to time, or add such rows up."
        )
    return history


def crossed(columns: Sequence[Column]) -> Array:
    """A code for each row, which rows share if they agree in all these columns."""
    codes = np.zeros(len(columns[0].values), np.int64)
    for column in columns:
        distinct, own = np.unique(column.values, return_inverse=True)
        codes = np.unique(codes * len(distinct) + own, return_inverse=True)[1]
    return codes


def likely_series(times: Array, columns: Columns) -> tuple[str, ...]:
    """The column, or else the two, that tell apart the rows of each time. `times` are codes."""
    rows, distinct = len(times), int(times.max()) + 1
    most = rows / distinct / _FILLED
    sizes = {
        name: size
        for name, column in (columns.items() if 1 < distinct < rows else ())
        if not column.missing.any() and not (column.values % 1).any()
        if 1 < (size := len(pd.unique(column.values))) <= most
    }
    ordered = sorted(sizes, key=lambda name: (columns[name].categories is None, sizes[name]))
    for names in chain(combinations(ordered, 1), combinations(ordered[:_MOST_PAIRED], 2)):
        series = crossed([columns[name] for name in names])
        if series.max() < most and len(pd.unique(series * distinct + times)) == rows:
            return tuple(name for name in columns if name in names)
    return ()
