"""A forecast's target as time series, from which naive forecasts and MASE's scales are made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.backtest import Backtest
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
    # By each of the `columns`, its value in each series.
    keys: Mapping[str, Array] = field(default_factory=dict)
    unit: str | None = None
    period: int = 1
    readings: tuple[Reading, ...] = ()
    # If a series repeats a time: the error to raise where one row per time is needed.
    repeats: Refused | None = None
    # The steps that the naive forecast repeats where it stands in for a model.
    repeated: int = 1
    backtest: Backtest | None = None

    @cached_property
    def hash(self) -> str:
        return digest(self.series, self.ranks, self.steps, self.off, self.period)

    @cached_property
    def places(self) -> Array:
        """A sort key for each row: by series, and then by time."""
        return _sort_keys(self.series, self.ranks)

    @property
    def has_past(self) -> bool:
        """Whether splits have training rows, which a backtest has only with its history."""
        return self.backtest is None or self.backtest.has_history

    def ahead(self, train: Array, rows: Array) -> Array:
        """How many steps each test row lies after its cutoff, or after the last training row."""
        if self.backtest:
            return np.asarray(self.backtest.ahead[rows])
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
        changes = self.mean_change(train, self.period, power=1)
        return np.where(changes > 0, changes, np.nan)

    def mean_change(self, train: Array, steps: int, power: int) -> Array:
        """By series, the mean absolute change over so many steps to this power, or NaN."""
        is_train, before = np.zeros(len(self.y) + 1, bool), self._before(steps)
        is_train[train] = True
        later = train[is_train[before[train]]]
        changes = np.abs(self.y[later] - self.y[before[later]]) ** power
        totals, pairs = (
            np.bincount(self.series[later], weights, len(self.names)) for weights in (changes, None)
        )
        return np.where(pairs > 0, totals / np.maximum(pairs, 1), np.nan)

    def last_steps(self, known: Array) -> Array:
        """By series, the step of its last `known` row on the clock, or -1."""
        last, rows = np.full(len(self.names), -1), known[~self.off[known]]
        np.maximum.at(last, self.series[rows], self.steps[rows])
        return last

    def rows_at(self, preferred: Array, series: Array, steps: Array) -> Array:
        """The row that has the features of each series at each step, or else its next row.

        Of several rows at one step, as a backtest has, a `preferred` one is taken.
        """
        rows, span = np.concatenate([preferred, np.arange(len(self.y))]), self.steps.max() + 1
        places, first = np.unique(self.series[rows] * span + self.steps[rows], return_index=True)
        return np.asarray(rows[first[places.searchsorted(series * span + steps)]])

    @cached_property
    def _rows_before(self) -> dict[int, Array]:
        return {}

    def _before(self, steps: int) -> Array:
        """For each row, its series' first row so many steps earlier, or -1."""
        if steps not in self._rows_before:
            places = np.where(self.off, -1, _sort_keys(self.series, self.steps))
            order, wanted = np.argsort(places, kind="stable"), places - steps
            earlier = order[places[order].searchsorted(wanted)]
            is_there = (places[earlier] == wanted) & (self.steps >= steps)
            self._rows_before[steps] = np.where(is_there, earlier, -1)
        return self._rows_before[steps]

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
