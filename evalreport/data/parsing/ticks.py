"""Assigns the times of several series to the steps (ticks) of a regular time grid."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evalreport.data.parsing.frequency import DAY, HOUR, LENGTHS, WEEK, Frequency
from evalreport.metrics.prediction import Array

_MONDAY = np.datetime64("1970-01-05")
_MOST_STEPS = 2**31
# A time within this fraction of a step from a tick counts as on the grid.
_NEAR = 0.15
# A weekday or an hour is usual if it has this share of the busiest one's rows.
USUAL = 0.5
# The weeks of data needed to tell a closed weekday from a missing one, and the days for an hour.
_FEWEST_WEEKS = _FEWEST_DAYS = 4
_MOSTLY_OPEN = 0.9


@dataclass(frozen=True, eq=False)
class Points:
    """The distinct times of each series, as dates or numbers, sorted by series and then by time."""

    values: Array
    series: Array

    @property
    def dated(self) -> bool:
        return self.values.dtype.kind == "M"

    @cached_property
    def elapsed(self) -> Array:
        """The distance from the first number, or seconds since the Monday before the first date."""
        if not self.dated:
            return np.asarray(self.values - self.values.min(), float)
        first = self.values.min().astype("datetime64[D]")
        monday = first - (first - _MONDAY) % np.timedelta64(7, "D")
        return np.asarray((self.values - monday) / np.timedelta64(1, "s"))

    @cached_property
    def months(self) -> Array:
        """Months since the first date's January, with the days as a fraction."""
        dates = pd.DatetimeIndex(self.values)
        whole = (dates.year - dates.year.min()) * 12 + dates.month - 1
        return np.asarray(whole + (dates.day - 1) / dates.days_in_month)

    def usual_gaps(self, positions: Array) -> list[float]:
        """The median gap within a series, and that between the times of all series together."""
        within = np.diff(positions)[np.diff(self.series) == 0]
        gaps = (part[part > 0] for part in (within, np.diff(np.sort(positions))))
        return [float(np.quantile(part, 0.5, method="lower")) for part in gaps if len(part)]


@dataclass(frozen=True, eq=False)
class Ticks:
    """Each point's step on a clock. A point that is `off` shares another's step, or has none."""

    frequency: Frequency
    steps: Array
    off: Array
    # The share of the points that lie far from any tick.
    loose: float = 0
    # Text such as ", and a week has 5", where some times of the week have no step.
    cycle: str = ""

    @property
    def words(self) -> str | None:
        return self.frequency.words and self.frequency.words + self.cycle

    @cached_property
    def week(self) -> Array | None:
        """Counts of points by weekday and time of day, or None if steps do not divide a day."""
        size = self.frequency.size
        if self.frequency.unit != "second" or size < 1 or DAY % size:
            return None
        slots = int(WEEK // size)
        return np.bincount(self.steps[~self.off] % slots, minlength=slots).reshape(7, -1)

    @property
    def shows_weeks(self) -> bool:
        """Whether the points span enough weeks to tell a closed day from a missing one."""
        return bool((np.ptp(self.steps) + 3) * self.frequency.size >= _FEWEST_WEEKS * WEEK)

    def opening(self, share: float) -> Array:
        """A mask of the open weekdays by times of day: those with `share` of the busiest's rows."""
        assert self.week is not None
        days, times = (self.week.sum(axis) for axis in (1, 0))
        open_days, open_times = (rows >= max(share * rows.max(), 1) for rows in (days, times))
        if np.count_nonzero(days) < _FEWEST_DAYS and not self.shows_weeks:
            open_times[:] = True
        elif open_times.mean() > _MOSTLY_OPEN:
            # Among so many times of day, a few have few rows by chance.
            open_times = times > 0
        if not self.shows_weeks:
            # Even in a short span, a weekend with no rows counts as closed.
            weekend = np.ptp(self.steps) >= self.week.size and not days[5:].any()
            open_days = np.arange(7) < (5 if weekend else 7)
        return np.outer(open_days, open_times)

    def only(self, opening: Array) -> "Ticks":
        """The clock that has steps only at the times of the week in `opening`."""
        if opening.all():
            return self
        week, slot = np.divmod(self.steps, opening.size)
        steps = week * opening.sum() + np.cumsum(opening)[slot] - 1
        off = self.off | ~opening.ravel()[slot]
        name, slots = ("day", opening[0]) if (opening == opening[0]).all() else ("week", opening)
        return replace(self, steps=steps, off=off, cycle=f", and a {name} has {slots.sum():,}")


def ticks_of(points: Points, frequency: Frequency) -> Ticks | None:
    """The points' steps at this frequency, or None if they span too many steps to count."""
    positions = (points.months if frequency.unit == "month" else points.elapsed) / frequency.size
    if positions.max() > _MOST_STEPS:
        return None
    steps, distance = _nearest(positions, points.series)
    loose = float(np.mean(distance > _NEAR))
    ticks = Ticks(frequency, steps, _crowded(points, steps, distance), loose)
    if frequency.size in LENGTHS.get(frequency.unit, ()):
        # Also try rounding down, for data with one row anywhere within each day or month.
        floors = np.floor(positions + 1e-9).astype(np.int64)
        crowded = _crowded(points, floors, distance) if ticks.loose else ticks.off
        fewer = crowded.sum() < ticks.off.sum() or (ticks.loose > 0.5 and not crowded.any())
        ticks = Ticks(frequency, *((floors, crowded) if fewer else (steps, ticks.off)))
    if frequency.opening == "usual":
        return ticks.only(ticks.opening(USUAL))
    if frequency.opening == "business":
        hours = np.arange(24)
        times = (hours >= 9) & (hours < 17) if frequency.size == HOUR else [True]
        return ticks.only(np.outer(np.arange(7) < 5, times))
    return ticks


def _nearest(positions: Array, series: Array) -> tuple[Array, Array]:
    """Each point's nearest tick, and its distance from it, in steps.

    A series ticks at its own mean phase, since one may report on Mondays and another on Fridays.
    """
    turns = np.exp(2j * np.pi * (positions % 1))
    sums = np.bincount(series, turns.real) + 1j * np.bincount(series, turns.imag)
    common = np.angle(turns.sum())
    phases = (common + np.angle(sums * np.exp(-1j * common))) / (2 * np.pi)
    shifted = positions - phases[series]
    steps = np.rint(shifted)
    distance = np.abs(shifted - steps)
    # Shift the steps to agree with rounding down, so that a step's number gives its weekday.
    steps += np.quantile(np.floor(positions + 1e-9) - steps, 0.5, method="higher")
    return steps.astype(np.int64), distance


def _crowded(points: Points, steps: Array, distance: Array) -> Array:
    """A mask of the points that share a step with a point of their series nearer to the tick."""
    places = points.series * (int(np.ptp(steps)) + 1) + steps
    crowded = np.zeros(len(steps), bool)
    if not (np.diff(places) > 0).all():
        order = np.argsort(distance, kind="stable")
        crowded[order] = pd.Index(places[order]).duplicated()
    return crowded
