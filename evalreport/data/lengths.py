"""How long some steps of a forecast's clock last, on the calendar."""

from typing import NamedTuple

import numpy as np

from evalreport.data.history import History
from evalreport.data.parsing.clock import as_dates
from evalreport.data.parsing.frequency import LENGTHS, Unit
from evalreport.data.parsing.ticks import Points
from evalreport.data.parsing.times import Times
from evalreport.results.wording import count

# Months differ in length, so the same day of two of them is up to this far from a whole number.
_MONTH_SLACK = 0.1


class Length(NamedTuple):
    """A whole number of a calendar's units, such as 52 weeks."""

    number: int
    unit: str

    @property
    def words(self) -> str:
        """The length as it follows "the last": "week", or "52 weeks"."""
        return self.unit if self.number == 1 else count(self.number, self.unit)


def length_of(steps: int, history: History, times: Times) -> Length | None:
    """The time between rows that lie `steps` apart, or None unless it is always the same.

    One weekday has no length, since Monday follows Friday, but five of them are a week.
    """
    dates = times.values[0]
    if history.unit is None or len(times.values) > 1:
        return None
    rows = np.flatnonzero(~history.off)
    places = history.series[rows] * (history.steps.max() + steps + 1) + history.steps[rows]
    places, first = np.unique(places, return_index=True)
    later = np.flatnonzero(np.isin(places - steps, places))
    if not len(later):
        return None
    earlier, rows = places.searchsorted(places[later] - steps), rows[first]
    dates = dates if dates.dtype.kind == "M" else as_dates(dates)[0]
    points = Points(dates[times.ranks[rows]], history.series[rows])
    seconds = points.elapsed[later] - points.elapsed[earlier]
    if np.ptp(seconds) < 1e-6:
        return _whole(seconds[0], "second")
    months = points.months[later] - points.months[earlier]
    usual = round(months[0])
    return _whole(usual, "month") if np.abs(months - usual).max() <= _MONTH_SLACK else None


def _whole(size: float, unit: Unit) -> Length | None:
    """So many seconds or months, in the longest unit that divides them."""
    for length, (word, _) in LENGTHS[unit].items():
        number = round(size / length)
        if number and abs(size / length - number) < 1e-6:
            return Length(number, word)
    return None
