"""A target in time, series by series: what naive forecasts and MASE read of training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.hashing import digest
from evalreport.metrics.prediction import Array
from evalreport.results.readings import Reading


@dataclass(frozen=True, eq=False)
class History:
    """Each row's target, the code of its `series`, and its time in `steps`.

    `names` has each series' name, and `columns` those that give it. A season is `period` steps.
    """

    y: Array
    series: Array
    steps: Array
    names: tuple[str, ...] = ("",)
    columns: tuple[str, ...] = ()
    unit: str | None = None
    period: int = 1
    readings: tuple[Reading, ...] = ()

    @cached_property
    def hash(self) -> str:
        return digest(self.series, self.steps, self.period)

    @cached_property
    def places(self) -> Array:
        """A number for each row, which sorts rows by series and then by time."""
        return self._places(self.series)

    @cached_property
    def shares_times(self) -> bool:
        """Whether a series has several rows at one time."""
        return len(np.unique(self.places)) < len(self.y)

    def ahead(self, train: Array, rows: Array) -> Array:
        """How many steps each row lies after the last training row."""
        return np.asarray(self.steps[rows] - self.steps[train].max())

    def naive(self, known: Array, rows: Array, period: int = 1, lead: int = 1) -> Array:
        """For each row, its series' latest `known` value at the same point of the season.

        That is at least `lead` steps earlier. Failing one, it is the latest at any point, then the
        series' first, and for a series with no known row, the mean of all that are known.
        """
        ordered = known[np.argsort(self.places[known], kind="stable")]
        present, first = np.unique(self.series[ordered], return_index=True)
        start = np.full(len(self.names), self.y[known].mean())
        start[present] = self.y[ordered[first]]
        forecast = self._latest(self.series, known, rows, lead, start[self.series[rows]])
        if period == 1:
            return forecast
        seasons = np.unique(self.series * period + self.steps % period, return_inverse=True)[1]
        return self._latest(seasons, known, rows, lead, forecast)

    def scales(self, train: Array) -> Array:
        """By series: its mean absolute change over a period in these rows, or NaN if none."""
        trains = np.zeros(len(self.y) + 1, bool)
        trains[train] = True
        later = train[trains[self._period_before[train]]]
        changes = np.abs(self.y[later] - self.y[self._period_before[later]])
        totals, pairs = (
            np.bincount(self.series[later], each, len(self.names)) for each in (changes, None)
        )
        return np.where(totals > 0, totals / np.maximum(pairs, 1), np.nan)

    @cached_property
    def _period_before(self) -> Array:
        """For each row, its series' row one period earlier, or -1."""
        order, wanted = np.argsort(self.places, kind="stable"), self.places - self.period
        found = order[self.places[order].searchsorted(wanted)]
        return np.where((self.places[found] == wanted) & (self.steps >= self.period), found, -1)

    def _places(self, tracks: Array) -> Array:
        return np.asarray(tracks.astype(np.int64) * (int(self.steps.max()) + 1) + self.steps)

    def _latest(self, tracks: Array, known: Array, rows: Array, lead: int, default: Array) -> Array:
        """The latest known value on each row's track. Rows of one time give their mean."""
        places = self._places(tracks)
        distinct, first, at = np.unique(places[known], return_index=True, return_inverse=True)
        means = np.bincount(at, self.y[known]) / np.bincount(at)
        found = distinct.searchsorted(places[rows] - lead, "right") - 1
        same = (found >= 0) & (tracks[known[first[found]]] == tracks[rows])
        return np.where(same, means[found], default)
