"""Detects whether a table is a time series, and chooses a starter study's forecast settings."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.times import HOUR_NAME, YEARS, read_times
from evalreport.data.schema import SchemaBuilder
from evalreport.data.series import read_history
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import TimeSpec

_FEWEST_TIMES = 12
# Seasonal period in steps, keyed by the length of a step in days.
_PERIODS = {1 / 24: 24, 1: 7, 7: 52, 30.4: 12, 91.3: 4}
# Column names for the parts of a date: a year, then month, day and hour, or a quarter or week.
_YEAR, _MONTH, _DAY = "(?i)year|yr", "(?i)month|mnth|mon?", "(?i)day"
_OTHER_PERIOD = "(?i)quarter|qtr|week|wk"
_TIME_OF_DAY = r"(?i)[0-2]?\d(:[0-5]\d){1,2}( ?[ap]m)?"
_MOST_FOLDS, _LONGEST_HORIZON = 10, 24


@dataclass(frozen=True)
class SeriesLayout:
    """How to forecast a table in which each series has one row for each time."""

    # The columns that together give each row's time.
    time: tuple[str, ...]
    # The time columns that are cyclic, such as month and hour.
    seasons: tuple[str, ...]
    # Whether the first time column holds full dates, which the calendar encoder can use.
    dated: bool
    # Whether the times are evenly spaced.
    regular: bool
    folds: int
    horizon: int
    # The seasonal period, or 1 if the first training set spans fewer than two seasons.
    period: int


def time_in_parts(cells: Cells, names: Collection[str], dates: Sequence[str]) -> tuple[str, ...]:
    """The columns that make up one time: a date and a time of day, or a year and its parts."""

    def holds(name: str, pattern: str) -> bool:
        return bool(cells.text(name).drop_duplicates().str.fullmatch(pattern).all())

    def called(pattern: str) -> str | None:
        return next((n for n in names if re.fullmatch(pattern, n) and holds(n, r"\w+(\.0)?")), None)

    if dates:
        clocks = (name for name in names if name not in dates and holds(name, _TIME_OF_DAY))
        return next(((dates[0], clock) for clock in clocks), ())
    year = called(_YEAR)
    if not year or not holds(year, YEARS):
        return ()
    parts = [*takewhile(bool, map(called, (_MONTH, _DAY, HOUR_NAME.pattern)))] or [
        called(_OTHER_PERIOD)
    ]
    # Drop trailing parts until the time parses: "day" may hold weekday names, for example.
    while parts and parts[-1]:
        time = (year, *filter(None, parts))
        with suppress(Refused):
            values = read_times(cells, time, TimeSpec(column=list(time))).values
            if len(values) == 1:
                return time
        parts.pop()
    return ()


def forecast_in(
    cells: Cells, time: tuple[str, ...], series: Sequence[str], y: Array
) -> SeriesLayout | None:
    """Returns forecast settings, or None if the times repeat, are too few or do not parse.

    If the order of day and month is ambiguous, either is used; checking the study reports it later.
    """
    for day_first in (cells.read.day_first, True):
        ordered = cells.with_day_first(day_first)
        try:
            times = read_times(ordered, time, TimeSpec(column=list(time)))
            history = read_history(SchemaBuilder(ordered), series, times, y, 1, "")
        except Refused:
            continue
        distinct = len(times.values[0])
        if history.repeats or distinct < _FEWEST_TIMES:
            return None
        regular = distinct > np.ptp(history.steps) / 2 and not history.off.mean() > 0.02
        dated = times.values[0].dtype.kind == "M"
        period = usual_period(times.values[0]) if dated and regular and history.unit else 1
        horizon = min(distinct // 10, period if period > 1 else _LONGEST_HORIZON, _LONGEST_HORIZON)
        folds = min(distinct // 2 // horizon, _MOST_FOLDS)
        period = period if distinct - folds * horizon >= 2 * period else 1
        steady = bool(regular and (history.unit or not dated))
        seasons = tuple(name for name in time[1:] if not re.fullmatch(_DAY, name))
        in_one_column = dated and not re.fullmatch(_YEAR, time[0])
        return SeriesLayout(time, seasons, in_one_column, steady, folds, horizon, period)
    return None


def usual_period(moments: Array) -> int:
    """The number of steps in a season, or 1 if the step suggests no season."""
    step = float(np.median(np.diff(moments) / np.timedelta64(1, "D")))
    period = next((steps for days, steps in _PERIODS.items() if abs(step / days - 1) < 0.05), 1)
    # Count only the weekdays or hours that usually have rows, such as 5 for business days.
    dates = pd.DatetimeIndex(moments)
    slots = {7: dates.day_of_week, 24: dates.hour}.get(period)
    if slots is None:
        return period
    rows = np.bincount(slots)
    return int((rows > rows.max() / 4).sum())
