"""Maps times to steps of a regular time grid (a "clock"), so that gaps count as steps.

The clock is the study's `frequency`, or is inferred. If none fits, each distinct time is a step,
and a seasonal period then needs a stated `frequency`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused, question
from evalreport.data.parsing.frequency import (
    DAY,
    HOUR,
    LENGTHS,
    MONTH,
    OBSERVED,
    Frequency,
    frequency_named,
)
from evalreport.data.parsing.ticks import USUAL, Points, Ticks, ticks_of
from evalreport.data.parsing.times import Times, time_answer
from evalreport.metrics.prediction import Array
from evalreport.results.wording import count, quoted

# The largest share of times that may be off an inferred clock, and off a stated one.
_STRAYS, _MOST_OFF = 0.02, 0.25
# The lengths of common calendar seasons, in days.
_SEASONS = (1, 7, 14, 28, 364, 365)
# The longest median gap, in steps, at which a clock with a calendar season is accepted.
_SPARSEST = 4
# Numbers that fill less of their range may be a code, such as 240131.
_FILLED = 0.75
_UNIX = {"seconds": "s", "milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}


@dataclass(frozen=True, eq=False)
class Clock:
    """Each row's step on a regular clock, from 0, and whether its time is `off` that clock.

    `unit` is a step in words, where that is known, and `reading` tells the user what was inferred.
    """

    steps: Array
    off: Array
    unit: str | None
    reading: str


class _AmbiguousClock(Exception):
    """The times allow several clocks, on which a season would differ. The message says why."""


def clock_of(times: Times, series: Array, period: int = 1) -> Clock:
    """The clock of rows in these `series`, whose season is `period` steps."""
    distinct = len(times.values[0])
    points, rows = np.unique(series.astype(np.int64) * distinct + times.ranks, return_inverse=True)
    stated = frequency_named(times.spec.frequency) if times.spec.frequency else None
    timeline = _Timeline(times, points // distinct, points % distinct, period)
    try:
        ticks = timeline.stated(stated) if stated else timeline.inferred()
    except _AmbiguousClock as ambiguity:
        if stated or period > 1:
            raise timeline.question(str(ambiguity)) from None
        ticks = timeline.observed
    sentences = [timeline.describe(ticks, stated)]
    off = int(ticks.off[rows].sum())
    if off:
        sentences.append(
            f"Seasons and the scale of MASE leave out {count(off, 'row')} off that clock."
        )
    reading = " ".join(filter(None, sentences))
    return Clock((ticks.steps - ticks.steps.min())[rows], ticks.off[rows], ticks.words, reading)


@dataclass(frozen=True, eq=False)
class _Timeline:
    """The distinct times of each series, as `ranks` of `times`."""

    times: Times
    series: Array
    ranks: Array
    period: int

    @property
    def observed(self) -> Ticks:
        """The clock on which each distinct time is a step."""
        return Ticks(Frequency("observed"), self.ranks, np.zeros(len(self.ranks), bool))

    def stated(self, frequency: Frequency) -> Ticks:
        """The clock of the study's frequency. Raises `_AmbiguousClock` if it does not fit."""
        if frequency.unit == OBSERVED:
            return self.observed
        points, name = self._points(frequency), f'frequency = "{self.times.spec.frequency}"'
        if len(self.times.values) > 1 or points.dated == (frequency.unit == "number"):
            kind = "dates" if points.dated else "numbers"
            kind = "parts that make no date" if len(self.times.values) > 1 else kind
            advice = "" if points.dated else " If they are dates, give their format."
            raise _AmbiguousClock(f"{name} does not suit these times, which are {kind}.{advice}")
        ticks = ticks_of(points, frequency)
        if ticks is None:
            raise _AmbiguousClock(f"{name} makes too many steps of these times.")
        if ticks.off.mean() > _MOST_OFF:
            raise _AmbiguousClock(
                f"{ticks.off.sum():,} of {len(ticks.off):,} times, such as "
                f"{self._label(ticks.off)}, are off the clock of {name}."
            )
        return ticks

    def inferred(self) -> Ticks:
        """The clock with the longest step that the times keep to."""
        if len(self.times.values[0]) < 2:
            return self.observed
        if len(self.times.values) > 1:
            return self._in_cycles()
        points = self._points(None)
        for rivals in _frequencies(points):
            fitting = [
                ticks for ticks in (self._ticks_if_regular(points, f) for f in rivals) if ticks
            ]
            if fitting:
                ticks = min(fitting, key=lambda ticks: (ticks.off.sum(), np.ptp(ticks.steps)))
                ticks = self._without_closed(ticks)
                if self._is_dense(points, ticks):
                    self._check_season(points, ticks)
                    return ticks
        raise _AmbiguousClock(
            f"the times keep to no clock, so {self._season} has no plain meaning."
        )

    def describe(self, ticks: Ticks, stated: Frequency | None) -> str:
        """A sentence on what was inferred, where the study did not say."""
        values, taken = self.times.values[0], ""
        if ticks.frequency.unit in LENGTHS and values.dtype.kind != "M":
            taken = f"{quoted(self.times.spec.column[0])} is read as {as_dates(values)[1]}. "
        if stated:
            return taken + (f"A step is {ticks.words}." if ticks.off.any() else "")
        column = quoted(self.times.spec.column[-1])
        step = f"{ticks.frequency.size:g} in {column}"
        if ticks.frequency.unit == OBSERVED:
            step = "one distinct time"
        elif len(self.times.values) > 1:
            step = f"one value of {column}"
        return f"{taken}A step is {ticks.words or step}. To change that, set time.frequency."

    def question(self, cause: str) -> Refused:
        """Returns a `Refused` that offers each distinct frequency that fits the times."""
        answers, offered = [], set()
        for when, name in self._options():
            try:
                ticks = self.stated(frequency_named(name))
            except _AmbiguousClock:
                continue
            steps = (ticks.steps - ticks.steps.min()).tobytes()
            if steps not in offered and (ticks.cycle or ticks.frequency.opening == "always"):
                offered.add(steps)
                answers.append(time_answer(when, self.times.spec, frequency=name))
        return question(cause, *answers, key="time")

    @property
    def _season(self) -> str:
        return f"period = {self.period}"

    def _label(self, chosen: Array) -> str:
        return self.times.label(self.ranks[chosen.argmax()])

    def _points(self, frequency: Frequency | None) -> Points:
        """The times as `Points`. Numbers become dates only if that changes their steps."""
        values = self.times.values[0]
        if values.dtype.kind != "M":
            dates, kind = as_dates(values)
            if frequency:
                values = dates if frequency.unit in LENGTHS else values
            elif kind != "years" and np.ptp(np.diff(values)):
                values = dates
        return Points(values[self.ranks], self.series)

    def _ticks_if_regular(self, points: Points, frequency: Frequency) -> Ticks | None:
        """The clock of this frequency, if all but a few stray times keep to it."""
        ticks = ticks_of(points, frequency)
        strays = max(_STRAYS, 1 / max(len(self.ranks), 10))
        return ticks if ticks and max(ticks.off.mean(), ticks.loose) <= strays else None

    def _counts_calendar(self, frequency: Frequency) -> bool:
        """Whether `period` steps make a calendar season, such as a week or a year."""
        length = self.period * frequency.size
        if self.period == 1 or frequency.unit not in LENGTHS:
            return False
        return length == 12 if frequency.unit == "month" else length / DAY in _SEASONS

    def _is_dense(self, points: Points, ticks: Ticks) -> bool:
        """Whether the usual gap between times is few enough steps of this clock."""
        longest = _SPARSEST if self._counts_calendar(ticks.frequency) else 1
        return min(points.usual_gaps(ticks.steps), default=np.inf) <= longest

    def _without_closed(self, ticks: Ticks) -> Ticks:
        """The clock without weekdays and hours that have no rows, unless the season counts them."""
        if ticks.week is None:
            return ticks
        usual, seen = ticks.opening(USUAL), ticks.opening(0)
        exact = ticks.week > 0 if ticks.shows_weeks else seen
        openings = [o for o in (usual, seen, exact) if ticks.only(o).off.mean() <= 2.5 * _STRAYS]
        if self.period == 1:
            if ticks.only(usual).off.mean() > _STRAYS:
                usual = seen
            return ticks.only(exact if (usual == seen).all() and not seen.all() else usual)
        for opening in openings:
            if self.period in _season_lengths(opening):
                return ticks.only(opening)
        if self._counts_calendar(ticks.frequency):
            return ticks
        for opening in openings:
            if any(self.period % length == 0 for length in _season_lengths(opening)):
                return ticks.only(opening)
        nearly_always = ticks.opening(_FILLED)
        working_week = ticks.frequency.size == DAY and self.period in (5, 6)
        if (working_week and not nearly_always.all()) or not (
            usual.all() or (nearly_always == seen).all()
        ):
            raise _AmbiguousClock(
                "some weekdays or hours have far fewer rows than others, so it is unclear which "
                f"of them {self._season} counts."
            )
        return ticks.only(usual)

    def _check_season(self, points: Points, ticks: Ticks) -> None:
        """Raises if it is ambiguous whether the steps with no rows count towards a season."""
        steps = np.unique(ticks.steps[~ticks.off])
        if self.period == 1 or len(steps) > np.ptp(steps):
            return
        unclear = f"so it is unclear whether {self._season} counts them."
        if not points.dated and len(steps) < _FILLED * (np.ptp(steps) + 1):
            raise _AmbiguousClock(f"the times skip many numbers, {unclear}")
        if not self._counts_calendar(ticks.frequency) and _closes_each_season(steps, self.period):
            raise _AmbiguousClock(f"the same times have no row in every season, {unclear}")
        if not points.dated:
            return
        dates = pd.DatetimeIndex(np.unique(points.values))
        if self.times.period == "week":
            after = np.diff(dates) == np.timedelta64(14, "D")
            if ((dates[:-1][after] + pd.Timedelta(weeks=1)).isocalendar().week == 53).any():
                raise _AmbiguousClock(
                    f"a year's 53rd week has no row, so it is unclear whether {self._season} "
                    "counts it."
                )
        if self._may_be_weeks(dates):
            raise _AmbiguousClock("the number after the year could be a month or a week.")

    def _may_be_weeks(self, dates: pd.DatetimeIndex) -> bool:
        """Whether the 03 of 202403 may be a week: as months, there is a gap at each new year."""
        if self.times.period != "month" or dates.month.min() > 1:
            return False
        gaps, new_year = np.diff(dates.year * 12 + dates.month), np.diff(dates.year) > 0
        return bool(new_year.any() and gaps[new_year].min() > gaps.min() == 1)

    def _in_cycles(self) -> Ticks:
        """The clock of a time in parts, such as a date and a shift: each date has equal slots."""
        large, *small = self.times.values
        cycles, cycle = np.unique(large, return_inverse=True)
        codes = [np.unique(part, return_inverse=True)[1] for part in small]
        slots, slot = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
        if len(cycles) * len(slots) > len(large) / _FILLED or (
            self.period > 1 and self.period % len(slots) and len(cycles) * len(slots) > len(large)
        ):
            raise _AmbiguousClock(f"the time's columns make no date, so {self._season} is unclear.")
        ranks = np.arange(len(cycles))
        outer = replace(self.times, ranks=ranks, values=[cycles])
        period = max(self.period // len(slots), 1)
        ticks = _Timeline(outer, ranks * 0, ranks, period).inferred()
        steps = ticks.steps[cycle] * len(slots) + slot.ravel()
        return Ticks(Frequency("number"), steps[self.ranks], ticks.off[cycle][self.ranks])

    def _options(self) -> Iterator[tuple[str, str]]:
        """The clocks to offer, the likeliest first: each in words, and as a frequency's name."""
        observed = "each distinct time is a step", OBSERVED
        if len(self.times.values) > 1 or len(self.times.values[0]) < 2:
            yield observed
            return
        points = self._points(None)
        frequency = _fallback_frequency(points)
        if frequency == Frequency("second", DAY):
            yield "the steps are Monday to Friday", "B"
            yield "they are the weekdays that usually have rows", "C"
        if frequency == Frequency("second", HOUR):
            yield "the steps are the hours that usually have rows", "cbh"
        yield f"a step is {frequency.words or frequency.name}, with a row or not", frequency.name
        if points.dated and self._may_be_weeks(pd.DatetimeIndex(self.times.values[0])):
            yield "the number after the year is a week", "W"
        yield observed


def _season_lengths(opening: Array) -> set[int]:
    """Candidate season lengths: the steps in use per week and per day, leaving out a length of 1.

    `opening` masks the times in use, as weekdays by times of day.
    """
    return {int(opening.sum()), int(opening.sum(axis=1).max())} - {1}


def _closes_each_season(steps: Array, period: int) -> bool:
    """Whether the same steps have no rows in every season, as when a shop closes each winter.

    If so, runs of `period` observed steps mostly span one longer cycle, in which the gaps recur.
    """
    spans, counts = np.unique(steps[period:] - steps[:-period], return_counts=True)
    if not len(spans) or counts.max() < 0.6 * counts.sum():
        return False
    cycle = spans[counts.argmax()]
    gaps = steps[:-1][np.diff(steps) > 1]
    recur = np.isin(gaps[gaps + cycle < steps[-1]] + cycle, gaps)
    # With only two seasons, the one gap cannot recur, so check that it lies between them.
    parted = len(gaps) == 1 and np.searchsorted(steps, gaps[0]) + 1 == period == len(steps) / 2
    return bool(cycle >= 1.1 * period and (parted or (len(recur) and recur.mean() >= 0.6)))


def _frequencies(points: Points) -> Iterator[list[Frequency]]:
    """Candidate frequencies in groups, from the longest: the usual gaps, then their divisor."""
    for gap in dict.fromkeys(points.usual_gaps(points.elapsed)):
        if not points.dated:
            # Rounded numbers, such as 2020.019, show their step only over a long stretch.
            gaps = np.diff(np.unique(points.elapsed))
            mean = gaps.sum() / max(np.rint(gaps / gap).sum(), 1)
            yield [Frequency("number", float(f"{gap:.9g}")), Frequency("number", mean)]
            continue
        months = 0.5 if gap < 0.75 * MONTH else round(gap / MONTH)
        rivals = [Frequency("month", months)] if abs(gap / MONTH / months - 1) < 0.15 else []
        for length in LENGTHS["second"]:
            times = round(gap / length)
            if times and abs(gap / length / times - 1) < 0.1:
                rivals.append(Frequency("second", times * length))
        yield list(dict.fromkeys([*rivals, Frequency("second", gap)]))
    yield [_fallback_frequency(points)]


def _fallback_frequency(points: Points) -> Frequency:
    """The longest step that divides all gaps, or else the longest unit within the usual gap."""
    gaps, usual = np.diff(np.unique(points.elapsed)), min(points.usual_gaps(points.elapsed))
    if points.dated and usual >= 28 * DAY:
        months = np.diff(np.unique(points.months.astype(int)))
        return Frequency("month", max(int(np.gcd.reduce(months)), 1))
    divisor = 0 if (gaps % 1).any() else int(np.gcd.reduce(gaps.astype(np.int64)))
    if not points.dated:
        return Frequency("number", divisor or float(f"{usual:.3g}"))
    # A weekly report that is sometimes a day late is not daily.
    if divisor * _SPARSEST >= usual:
        return Frequency("second", divisor)
    lengths = [length for length in LENGTHS["second"] if length <= 1.1 * usual]
    return Frequency("second", max(lengths, default=usual))


def as_dates(numbers: Array) -> tuple[Array, str]:
    """Numbers as the dates that their size suggests, and in words what they count.

    Numbers that suggest no dates come back unchanged.
    """
    low, high = numbers.min(), numbers.max()
    if low >= 1678 and high <= 2261 and not (numbers % 1).any():
        return (numbers.astype(int) - 1970).astype("datetime64[Y]").astype("datetime64[s]"), "years"
    if low >= 20_000 and high <= 60_000:
        seconds = np.rint(numbers * DAY).astype("timedelta64[s]")
        return np.datetime64("1899-12-30") + seconds, "a spreadsheet's days"
    for power, (word, unit) in enumerate(_UNIX.items()):
        if low >= 3e8 * 1000**power and high <= 4e9 * 1000**power:
            return np.asarray(pd.to_datetime(numbers, unit=unit)), f"{word} since 1970"
    return numbers, ""
