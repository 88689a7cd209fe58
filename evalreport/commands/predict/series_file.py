"""The file that a saved forecast is given: its rows' series, steps and known values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timezone
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.io.table import find_column
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.times import read_times
from evalreport.learners.saved_series import later_clock, saved_times
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import TimeSpec
from evalreport.tasks.labels import UNMATCHED, as_text, match

_NEEDED = "the model needs a column"
ADD_ROWS = "Add a row for each time to forecast, with an empty target."
_WEEK = np.timedelta64(7, "D")


@dataclass(frozen=True, eq=False)
class SeriesFile:
    """A file's rows in the terms of a model's `saved` series. `given` are those with a target.

    `keys` and `time` are its columns, and `offset` is how far its last time is ahead of UTC.
    """

    cells: Cells
    saved: Mapping[str, Any]
    keys: list[str]
    time: list[str]
    series: Array
    times: Array
    offset: np.timedelta64 | None
    steps: Array
    y: Array
    given: Array

    @staticmethod
    def read(cells: Cells, facts: Mapping[str, Any]) -> "SeriesFile":
        saved, table = facts["forecast"], cells.table
        time = [find_column(name, table.names, _NEEDED) for name in saved["time"]["column"]]
        keys = [find_column(name, table.names, _NEEDED) for name in saved["keys"]]
        series, (times, offset) = _series(cells, keys, saved), _times(cells, time, saved)
        clock, y = later_clock(saved, times), np.full(len(series), np.nan)
        if clock is None:
            raise Refused(
                "its times do not keep to the steps of the model's, which end at "
                f"{last_time(saved)}."
            )
        if table.has(facts["target"]):
            y = cells.numbers(table.find(facts["target"])).values
        given = np.flatnonzero(~np.isnan(y) & ~clock.off)
        repeated = pd.MultiIndex.from_arrays([series[given], clock.steps[given]]).duplicated()
        if repeated.any():
            place = table.place(int(given[repeated.argmax()]))
            raise Refused(f"{place} repeats a time of its series. Give each one row.")
        return SeriesFile(cells, saved, keys, time, series, times, offset, clock.steps, y, given)

    @cached_property
    def known(self) -> pd.DataFrame:
        """The saved values and then the file's, which replace any of the same series and step."""
        columns = {"series": self.series, "steps": self.steps, "values": self.y}
        both = {n: np.concatenate([self.saved[n], own[self.given]]) for n, own in columns.items()}
        return pd.DataFrame(both).drop_duplicates(["series", "steps"], keep="last")

    @cached_property
    def last(self) -> Array:
        """For each row, the last known step of its series, or NaN if none is known."""
        return np.asarray(self.known.groupby("series")["steps"].max().reindex(self.series), float)

    def holes(self) -> Array:
        """By series, how many steps a forecast reads between the saved values and the file's."""
        ends = pd.Series(self.saved["steps"]).groupby(self.saved["series"]).max()
        newer = self.given[
            self.steps[self.given] > ends.reindex(self.series[self.given]).to_numpy()
        ]
        steps = pd.Series(self.steps[newer]).groupby(self.series[newer])
        unread = steps.max() - max(self.saved.get("lags", [np.inf]))
        return np.asarray((steps.min() - 1 - np.maximum(ends[unread.index], unread)).clip(lower=0))

    def lacking(self, features: Sequence[str]) -> list[str]:
        """The columns that a row must have, and that do not follow from its series and step."""
        time = self.saved["time"]["column"]
        known = (*self.saved["keys"], *self.saved["static"], *time)
        return [name for name in features if name not in known] or [*time] * (len(time) > 1)

    def made_up(self, rows: Array, steps: Array) -> pd.DataFrame:
        """The keys, time and fixed features for these `steps` of the series of these `rows`."""
        table = self.cells.table
        copied = [*self.keys, *(table.find(n) for n in self.saved["static"] if table.has(n))]
        frame = pd.DataFrame({name: self.cells.text(name).to_numpy()[rows] for name in copied})
        frame[self.time[0]] = self.labels(self._times_of(steps))
        return frame.astype("string")

    def labels(self, times: Array) -> list[str]:
        """Times of the model's clock as text. Those in UTC are given in the file's own zone."""
        if self.offset is None or not self.saved["in_utc"]:
            return [*map(_label, times)]
        zone = timezone(pd.Timedelta(self.offset))
        return [t.isoformat(" ") for t in pd.DatetimeIndex(times, tz="UTC").tz_convert(zone)]

    def _times_of(self, steps: Array) -> Array:
        """The times of these steps, by going on as the known ones do."""
        saved, given = self.saved, self.given
        by_step = pd.Series(
            np.concatenate([saved_times(saved), self.times[given]]),
            [*saved["time_steps"], *self.steps[given]],
        )
        made = _continued(by_step[~by_step.index.duplicated()].sort_index(), steps)
        clock = None if made is None else later_clock(saved, np.concatenate([self.times, made]))
        if made is None or clock is None or (clock.steps[len(self.times) :] != steps).any():
            raise Refused(f"the times of the next steps are not plain. {ADD_ROWS}")
        return made


def _continued(known: pd.Series, steps: Array) -> Array | None:
    """The times of these `steps`, from the `known` times by step, or None if they show no rule."""
    # The longest unbroken stretch shows the frequency, such as the ends of months.
    stretches = known.index - np.arange(len(known))
    regular = known[stretches == stretches.value_counts().idxmax()]
    if len(regular) < 3:
        return None
    start, times, gap = regular.index[0], regular.to_numpy(), np.diff(regular.to_numpy()).min()
    if times.dtype.kind != "M":
        return np.asarray((times[0] + np.ptp(times) / (len(times) - 1) * (steps - start)).round(9))
    if gap <= _WEEK and not _WEEK % gap and np.ptp(np.diff(times)):
        # Weekdays or opening hours: the times of the week that have rows, week after week.
        phases = np.unique((known.to_numpy() - times[0]) % _WEEK)
        weeks, places = np.divmod(steps - start, len(phases))
        return np.asarray(times[0] + weeks * _WEEK + phases[places])
    frequency = pd.DatetimeIndex(times).inferred_freq
    if frequency is None:
        return None
    offset, first = pd.tseries.frequencies.to_offset(frequency), min(steps.min(), start)
    grid = pd.date_range(
        regular.iloc[0] + (first - start) * offset, None, steps.max() - first + 1, offset
    )
    return np.asarray(grid.to_numpy()[steps - first])


def last_time(saved: Mapping[str, Any]) -> str:
    return _label(saved_times(saved)[-1])


def _series(cells: Cells, keys: list[str], saved: Mapping[str, Any]) -> Array:
    """Each row's series: the code of a saved one, or a later code for a new one."""
    if not keys:
        return np.zeros(len(cells.table.frame), np.int64)
    columns = []
    for name, labels in zip(keys, saved["keys"].values(), strict=True):
        codes, distinct = pd.factorize(np.array(labels, object))
        text = cells.require(name)
        same = match(text, [*distinct])
        own = np.where(same == UNMATCHED, len(distinct) + pd.factorize(text)[0], same)
        columns.append(np.concatenate([codes, own]))
    return np.asarray(pd.MultiIndex.from_arrays(columns).factorize()[0][len(labels) :])


def _times(
    cells: Cells, names: list[str], saved: Mapping[str, Any]
) -> tuple[Array, np.timedelta64 | None]:
    """Each row's time, read as the study's were, and any offset from UTC of the last."""
    if cells.read.day_first is None:
        cells = cells.with_day_first(saved["day_first"])
    times = read_times(cells, names, TimeSpec(**saved["time"]), saved["numbered"])
    values, offset = times.values[0][times.ranks], None
    if times.zoned:
        offset = (times.zoned.local - times.zoned.utc)[times.ranks.argmax()]
        values = times.zoned.utc if saved["in_utc"] else times.zoned.local
    if len(times.values) > 1 or (values.dtype.kind == "M") != saved["dated"]:
        raise Refused(f"its times are not like the model's, such as {last_time(saved)}.")
    return np.asarray(values), offset


def _label(time: Any) -> str:
    return as_text(pd.Timestamp(time) if time.dtype.kind == "M" else time.item())
