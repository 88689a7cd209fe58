"""A forecast's target as time series, from which naive forecasts and MASE's scales are made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.metrics.prediction import Array
from evalreport.results.findings import Reading


@dataclass(frozen=True, eq=False)
class History:
    """Each row's target `y`, its `series` code, and its time as a rank and in `steps`.

    `off` flags rows whose time is off the regular grid: they share a neighbour's step, and are left
    out of seasons. `names` has the series' names, and `columns` the columns that define them. A
    season is `period` steps.
    """

    y: Array
    series: Array
    ranks: Array
    steps: Array
    off: Array
    names: tuple[str, ...] = ("",)
    columns: tuple[str, ...] = ()
    unit: str | None = None
    period: int = 1
    readings: tuple[Reading, ...] = ()
    # If a series repeats a time: the error to raise where one row per time is needed.
    repeats: Refused | None = None

    @cached_property
    def hash(self) -> str:
        return digest(self.series, self.ranks, self.steps, self.off, self.period)

    @cached_property
    def places(self) -> Array:
        """A sort key for each row: by series, and then by time."""
        return _sort_keys(self.series, self.ranks)

    def ahead(self, train: Array, rows: Array) -> Array:
        """How many steps each row lies after the last training row."""
        return np.asarray(np.maximum(self.steps[rows] - self.steps[train].max(), 1))

    def naive(self, known: Array, rows: Array, period: int = 1, lead: int = 1) -> Array:
        """The (seasonal) naive forecast of `rows` from the `known` rows.

        It is the series' latest value at the same point of the season, at least `lead` steps
        earlier. Failing one, it is the latest at any point, then the series' first, and for a
        series with no known row, the mean of all that are known.
        """
        ordered = known[np.argsort(self.places[known], kind="stable")]
        present, first = np.unique(self.series[ordered], return_index=True)
        start = np.full(len(self.names), self.y[known].mean())
        start[present] = self.y[ordered[first]]
        forecast = self._latest(self.series, known, rows, lead, start[self.series[rows]])
        if period == 1:
            return forecast
        seasons = np.where(self.off, -1, self.series * period + self.steps % period)
        tracks = np.unique(seasons, return_inverse=True)[1]
        return np.where(self.off[rows], forecast, self._latest(tracks, known, rows, lead, forecast))

    def scales(self, train: Array) -> Array:
        """MASE's scale by series: the mean absolute change over a period in `train`, or NaN."""
        is_train = np.zeros(len(self.y) + 1, bool)
        is_train[train] = True
        later = train[is_train[self._period_before[train]]]
        changes = np.abs(self.y[later] - self.y[self._period_before[later]])
        totals, pairs = (
            np.bincount(self.series[later], weights, len(self.names)) for weights in (changes, None)
        )
        return np.where(totals > 0, totals / np.maximum(pairs, 1), np.nan)

    @cached_property
    def _period_before(self) -> Array:
        """For each row, its series' row one period earlier, or -1."""
        places = np.where(self.off, -1, _sort_keys(self.series, self.steps))
        order, wanted = np.argsort(places, kind="stable"), places - self.period
        earlier = order[places[order].searchsorted(wanted)]
        return np.where((places[earlier] == wanted) & (self.steps >= self.period), earlier, -1)

    def _latest(self, tracks: Array, known: Array, rows: Array, lead: int, default: Array) -> Array:
        """The latest known value at least `lead` steps before each row, or else `default`.

        `tracks` groups the rows: by series, or by series and position in the season. Ties in time
        are averaged.
        """
        # With a lead of 1, use ranks, so that a row that is off the grid can be the latest.
        places = _sort_keys(tracks, self.ranks if lead == 1 else self.steps)
        distinct, first, codes = np.unique(places[known], return_index=True, return_inverse=True)
        means = np.bincount(codes, self.y[known]) / np.bincount(codes)
        latest = distinct.searchsorted(places[rows] - lead, "right") - 1
        same = (latest >= 0) & (tracks[known[first[latest]]] == tracks[rows])
        return np.where(same, means[latest], default)


def _sort_keys(tracks: Array, times: Array) -> Array:
    """A sort key for each row: by track, and then by time."""
    return np.asarray(tracks.astype(np.int64) * (int(times.max()) + 1) + times)
