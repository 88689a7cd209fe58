"""Splits a forecast's rows into time series, and finds the columns that identify them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, combinations

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question, within
from evalreport.core.toml import toml
from evalreport.data.backtest import CUTOFF_NAME, Cutoffs, backtest_of
from evalreport.data.columns import Column, Columns
from evalreport.data.history import History
from evalreport.data.parsing.cells import Cells, as_categories
from evalreport.data.parsing.clock import clock_of
from evalreport.data.parsing.times import HOUR_NAME, Times, time_answer
from evalreport.data.schema import SchemaBuilder
from evalreport.metrics.prediction import Array
from evalreport.results.findings import Reading
from evalreport.results.wording import joined, quoted

# A plausible series has rows at this share of the times, or more.
_FILLED = 0.3
_MOST_PAIRED = 8
# If a smaller share of the rows repeats a time, those rows are mistakes and not other series.
SHARED = 0.1
# The share of repeated times that may remain, as data errors, within inferred series.
_MAX_REPEAT_SHARE = 0.02


def read_history(
    builder: SchemaBuilder,
    names: Sequence[str],
    times: Times,
    y: Array,
    period: int,
    table: str,
    cutoffs: Cutoffs | None = None,
) -> History:
    """The target as time series, which the columns in `names` identify.

    With no `names`, other columns that plainly identify series are used, or else there is one
    series. `table` is the dataset's key in the study.
    """
    cells, slots = builder.cells, times.ranks
    if cutoffs:
        # In a backtest, a series has one row for each time and cutoff.
        slots = crossed([Column(times.ranks), Column(cutoffs.ranks)])
    with within("series"):
        named = {name: as_categories(builder.names(name)) for name in names}
    columns = named or _inferred_series(cells, slots, y)
    series = crossed([*columns.values()]) if columns else np.zeros(len(y), np.int64)
    first = np.unique(series, return_index=True)[1]
    # Leave inferred series unnamed, so that no values of an unrequested column are published.
    titles = ("",) * len(first)
    if names:
        titles = tuple(map(", ".join, zip(*(columns[n].spelt[first] for n in names), strict=True)))
    repeats, readings = _repeat(cells, times, slots, series, titles), []
    if cutoffs and columns and not names and not cells.table.has("model"):
        repeats = _which_series(times, columns, table)
    elif cutoffs and columns and not names:
        repeats = _repeat(cells, times, slots, 0 * series, ("",))
    if (names or cutoffs) and repeats:
        message = f"a series has one row for each time{' and cutoff' * bool(cutoffs)}, "
        repeats.prefix(message)
        raise replace(
            repeats, key="series", suggestion=(repeats.answers and repeats.suggestion) or None
        )
    if columns and not names:
        repeats, listed = _which_series(times, columns, table), _listed(columns)
        text = (
            f"Rows share their times and differ in {listed}, which a naive forecast takes for "
            "their series. To change that, set series."
        )
        readings.append(Reading(text=text))
    # Ignore the period if times repeat, so that the clearer error about repeats is raised.
    clock = clock_of(times, series, 1 if repeats else period)
    if clock.reading:
        readings.insert(0, Reading(text=clock.reading, column=times.spec.column[0]))
    backtest = None
    if cutoffs:
        with within("cutoff"):
            backtest = backtest_of(cutoffs, cells.table, times, series, clock.steps, clock.off)
        earlier = len(y) - len(cutoffs.rows)
        if earlier:
            text = (
                f"Of the rows, {len(cutoffs.rows):,} are forecasts, and {earlier:,} only history."
            )
            readings.insert(0, Reading(text=text))
    return History(
        y=y,
        series=series,
        ranks=times.ranks,
        steps=clock.steps,
        off=clock.off,
        names=titles,
        columns=tuple(names),
        keys={name: column.spelt[first] for name, column in named.items()},
        unit=clock.unit,
        period=period,
        readings=tuple(readings),
        repeats=repeats,
        backtest=backtest,
    )


def _listed(columns: Columns) -> str:
    return joined([*map(quoted, columns)], "columns")


def _inferred_series(cells: Cells, times: Array, y: Array) -> Columns:
    """The columns that tell apart the rows of each time, whether or not they are features."""
    rows, distinct = len(y), int(times.max()) + 1
    if rows - distinct < SHARED * rows:
        return {}
    columns = {}
    for name in cells.table.names:
        try:
            if not 1 < cells.table.frame[name].nunique() <= rows / distinct / _FILLED:
                continue
        except TypeError:  # Its cells are lists.
            continue
        column = as_categories(cells.text(name))
        if column.missing.any():
            continue
        labels = pd.Series(column.categories).str.replace(",", ".")
        numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float)[column.values]
        if not np.array_equal(numbers, y):
            columns[name] = column if np.isnan(numbers).any() else Column(numbers)
    return {name: columns[name] for name in likely_series(times, columns, _MAX_REPEAT_SHARE)}


def _which_series(times: Times, columns: Columns, table: str) -> Refused:
    """Returns a `Refused` that suggests these columns as the `series`."""
    names = list(columns)
    answers = [Answer("that names the series", "series", names if names[1:] else names[0])]
    if len(names) == 1 and HOUR_NAME.fullmatch(names[0]):
        parts = [*times.spec.column, *names]
        answers.insert(0, time_answer("that is the hour", times.spec, column=parts, frequency=None))
    cause = f"but rows share their times, and differ in {_listed(columns)}."
    return question(cause, *(replace(answer, table=table) for answer in answers))


def _repeat(
    cells: Cells, times: Times, slots: Array, series: Array, titles: Sequence[str]
) -> Refused | None:
    """A `Refused` for the first row that repeats one of its series' `slots` in time, or None.

    Its message begins with "but", for the caller to prefix.
    """
    keys = series * (slots.max() + 1) + slots
    repeated = pd.Index(keys).duplicated()
    if not repeated.any():
        return None
    row = int(repeated.argmax())
    title, time = titles[series[row]], times.label(times.ranks[row])
    advice = "Add the column that tells them apart to series or to time, or make one row of them."
    if slots is not times.ranks and cells.table.has("model"):
        advice = "If they are of different models, give each model a column of its own."
    cutoff = next(filter(CUTOFF_NAME.fullmatch, cells.table.names), None)
    if cutoff and slots is times.ranks:
        advice = f"If it is a backtest, set cutoff = {toml(cutoff)}. If not, a{advice[1:]}"
    if repeated.mean() < SHARED and time[11:13] in ("01", "02", "03"):
        advice += (
            " If the clocks went back then, write the times in UTC, or with their offsets, as in "
            "2024-10-27 02:00+01:00."
        )
    return Refused(
        f"but {cells.table.place(row)} is a second one{f' for {quoted(title)}' if title else ''} "
        f"at {time}, after {cells.table.place(int((keys == keys[row]).argmax()))}. {advice}",
        suggestion="series",
    )


def crossed(columns: Sequence[Column]) -> Array:
    """A code for each row, which rows share if they agree in all these columns."""
    codes = np.zeros(len(columns[0].values), np.int64)
    for column in columns:
        distinct, levels = np.unique(column.values, return_inverse=True)
        codes = np.unique(codes * len(distinct) + levels, return_inverse=True)[1]
    return codes


def likely_series(times: Array, columns: Columns, slips: float = 0) -> tuple[str, ...]:
    """The one or two columns that tell apart the rows of each time, or (). `times` are codes.

    `slips` is the share of the repeated times that they may leave unexplained.
    """
    rows, distinct = len(times), int(times.max()) + 1
    most_series = rows / distinct / _FILLED
    if not 1 < distinct < rows:
        return ()
    sizes = {}
    for name, column in columns.items():
        if not column.missing.any() and not (column.values % 1).any():
            size = len(pd.unique(column.values))
            if 1 < size <= most_series:
                sizes[name] = size
    ordered = sorted(sizes, key=lambda name: (columns[name].categories is None, sizes[name]))
    for names in chain(combinations(ordered, 1), combinations(ordered[:_MOST_PAIRED], 2)):
        series = crossed([columns[name] for name in names])
        repeats = rows - len(pd.unique(series * distinct + times))
        if series.max() < most_series and repeats <= slips * (rows - distinct):
            return tuple(name for name in columns if name in names)
    return ()
