"""Counts times in steps of a clock, so that a time which no row has still takes its step."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalreport.data.parsing.times import Times
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count

_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
# With fewer of its steps taken, a clock is no better a guess than counting the distinct times.
_FILLED = 0.5
# It takes so many weeks to tell a day that is always closed from one that is missing.
_FEWEST_WEEKS = 4


@dataclass(frozen=True, eq=False)
class Clock:
    """The step of each distinct time, from 0, and what a step is in words, where that is known."""

    steps: Array
    unit: str | None = None


def clock_of(times: Times) -> Clock:
    """Times that keep to no clock are one step apart."""
    distinct = len(times.values[0])
    clock = None
    if len(times.values) == 1:
        clock = _regular(times.values[0])
    elif len(times.values) == 2:
        clock = _in_cycles(*times.values)
    if clock is None or distinct < _FILLED * (clock.steps[-1] + 1):
        return Clock(np.arange(distinct))
    return clock


def _in_cycles(large: Array, small: Array) -> Clock | None:
    """A date with an hour, or a year with a month or quarter: each cycle has the same slots."""
    (cycles, cycle), (slots, slot) = (np.unique(x, return_inverse=True) for x in (large, small))
    outer = _regular(cycles)
    if outer is None or (large.dtype.kind != "M" and len(slots) not in (4, 12)):
        return None
    steps = outer.steps[cycle] * len(slots) + slot
    return Clock(steps - steps[0])


def _regular(values: Array) -> Clock | None:
    if len(values) < 2:
        return None
    if values.dtype.kind != "M":
        found = _multiples(values - values[0])
        return found and Clock(found[0])
    dates = pd.DatetimeIndex(values)
    months = np.asarray(dates.year * 12 + dates.month)
    if np.diff(months).all() and (found := _multiples(months - months[0])):
        return Clock(found[0], _in_words(found[1], _MONTHS))
    if (found := _multiples((values - values[0]) / np.timedelta64(1, "s"))) is None:
        return None
    return _without_closed(Clock(found[0], _in_words(found[1], _SECONDS)), found[1])


def _multiples(elapsed: Array) -> tuple[Array, float] | None:
    """The values as whole multiples of their usual difference, and that difference."""
    gaps = np.sort(np.diff(elapsed))
    usual = float(gaps[(len(gaps) - 1) // 2])
    steps = np.rint(elapsed / usual)
    if steps[-1] > 2**31 or np.abs(elapsed / usual - steps).max() > 1e-3:
        return None
    return (steps.astype(np.int64), usual) if np.diff(steps).all() else None


def _without_closed(clock: Clock, seconds: float) -> Clock:
    """Leaves out the times of the week that never have a row, such as weekends."""
    in_week = _SECONDS["week"] / seconds
    if in_week % 1 or clock.steps[-1] < _FEWEST_WEEKS * in_week:
        return clock
    week, within = np.divmod(clock.steps, int(in_week))
    slots, slot = np.unique(within, return_inverse=True)
    if len(slots) == in_week:
        return clock
    return Clock(week * len(slots) + slot, f"{clock.unit}, and a week has {len(slots):,}")


def _in_words(size: float, units: dict[str, int]) -> str:
    name = next((name for name, length in units.items() if size % length == 0), None)
    return f"{size:g} seconds" if name is None else count(int(size // units[name]), name)
