"""Tells whether a table is a series in time, and how a first study should forecast it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.times import read_times
from evalreport.data.schema import SchemaBuilder
from evalreport.data.series import read_history
from evalreport.errors import Refused
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import TimeSpec

_FEWEST_TIMES = 12
# The steps in a season, by the days in a step.
_PERIODS = {1 / 24: 24, 1: 7, 7: 52, 30.4: 12, 91.3: 4}
_MOST_FOLDS, _LONGEST_HORIZON = 10, 24


@dataclass(frozen=True)
class Forecast:
    """A `time` column at each value of which a series has one row."""

    time: str
    # Whether it holds dates that a calendar can encode, and whether they keep a steady step.
    dated: bool
    regular: bool
    folds: int
    horizon: int
    # The steps in a season, or 1 if the first training rows hold under two.
    period: int


def forecast_in(cells: Cells, time: str, series: Sequence[str], y: Array) -> Forecast | None:
    """Where day and month could be swapped either order will do, since the study's check asks."""
    for day_first in (cells.read.day_first, True):
        ordered = replace(cells, read=cells.read.model_copy(update={"day_first": day_first}))
        try:
            times = read_times(ordered, [time], TimeSpec(column=[time]))
            history = read_history(SchemaBuilder(ordered), series, times, y, 1, "")
        except Refused:
            continue
        if history.repeats or (distinct := len(times.values[0])) < _FEWEST_TIMES:
            return None
        regular = distinct > np.ptp(history.steps) / 2 and not history.off.mean() > 0.02
        dated = times.format is not None
        period = _period(times.values[0]) if dated and regular and history.unit else 1
        horizon = min(distinct // 10, period if period > 1 else _LONGEST_HORIZON, _LONGEST_HORIZON)
        folds = min(distinct // 2 // horizon, _MOST_FOLDS)
        period = period if distinct - folds * horizon >= 2 * period else 1
        steady = bool(regular and (history.unit or not dated))
        return Forecast(time, dated, steady, folds, horizon, period)
    return None


def _period(moments: Array) -> int:
    step = float(np.median(np.diff(moments) / np.timedelta64(1, "D")))
    period = next((steps for days, steps in _PERIODS.items() if abs(step / days - 1) < 0.05), 1)
    # Only the days of the week, or the hours of the day, on which there are rows.
    dates = pd.DatetimeIndex(moments)
    slots = {7: dates.day_of_week, 24: dates.hour}.get(period)
    if slots is None:
        return period
    rows = np.bincount(slots)
    return int((rows > rows.max() / 4).sum())
