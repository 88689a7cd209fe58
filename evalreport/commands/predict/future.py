"""The rows that a saved forecast is asked for, with all that is known of their series."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evalreport.commands.predict.reading import read_features
from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.data.columns import Column, Columns
from evalreport.data.history import History
from evalreport.data.io.table import RawTable, find_column
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.times import read_times
from evalreport.learners.forecaster import by_series
from evalreport.learners.frames import as_given
from evalreport.learners.lags import lag_name, step_by_step
from evalreport.learners.model_files import saved_quantiles
from evalreport.learners.saved_series import later_clock, saved_times
from evalreport.metrics.prediction import Array, Prediction
from evalreport.results.wording import count, joined, quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.datasets import TimeSpec
from evalreport.tasks.labels import UNMATCHED, as_text, match

_NEEDED = "the model needs a column"
_ADD_ROWS = "Add a row for each time to forecast, with an empty target."


@dataclass(frozen=True, eq=False)
class Future:
    """The `cells` and `features` of the rows to forecast, which are the last of `history`.

    Its other rows are the known values, whose features a forecaster has in `past`. `keys` are the
    columns of the series and the time, and `positions` the rows' places in the file.
    """

    facts: Mapping[str, Any]
    cells: Cells
    features: Columns
    past: Mapping[str, Array]
    history: History
    keys: list[str]
    positions: list[int]
    # How many rows have no target, and yet lie before a known value.
    skipped: int

    @staticmethod
    def of(
        cells: Cells, facts: Mapping[str, Any], steps: int | None, problems: Problems
    ) -> "Future":
        """Takes a file's rows with a target as known, and the others as the rows to forecast.

        If all have a target, the rows to forecast are the next `steps` of the file's series.
        """
        saved, file = facts["forecast"], _File.read(cells, facts)
        known = file.known(saved)
        last = file.last_steps(known)
        names = [n for n in facts["features"] if n not in map(lag_name, saved.get("lags", ()))]
        wanted = np.flatnonzero(np.isnan(file.y) & (file.steps > last))
        skipped = int(np.isnan(file.y).sum()) - len(wanted)
        if len(wanted):
            if steps is not None:
                raise Refused(
                    "has rows with no target, which are those to forecast. Remove --steps."
                )
            cells, series, at = cells.take(wanted), file.series[wanted], file.steps[wanted]
        elif len(file.given):
            _check_unaided(names, saved)
            cells, series, at = file.continued(saved, last, steps or saved["horizon"])
            wanted = np.arange(len(at))
        else:
            raise Refused(
                f"has no time after {_label(saved_times(saved)[-1])}, up to which the model knows "
                "the values. Give later rows, or rows with their target."
            )
        newer = read_features(
            file.cells.take(file.given),
            facts,
            [*saved["features"]] if len(file.given) else [],
            problems,
        )
        past = {
            name: np.concatenate(
                [values, newer[name].values if name in newer else file.y[file.given]]
            )[known.index]
            for name, values in saved["features"].items()
        }
        return Future(
            facts,
            cells,
            read_features(cells, facts, names, problems),
            past,
            _history(saved, known, series, at),
            [*file.keys, *file.time],
            wanted.tolist(),
            skipped,
        )

    def forecast(self, model: Any, warn: Callable[[str], None]) -> Prediction:
        saved, levels, history = self.facts["forecast"], self.facts["quantiles"], self.history
        start = len(history.y) - len(self.positions)
        known, rows = np.arange(start), np.arange(start, len(history.y))

        def predict(sources: Array, lags: Columns, in_full: bool) -> Prediction:
            own = {name: column.take(sources - start) for name, column in self.features.items()}
            frame = as_given({**own, **lags})
            quantiles = saved_quantiles(model, frame) if in_full else None
            return Prediction(np.ravel(model.predict(frame)).astype(float), quantiles=quantiles)

        if "lags" in saved:
            prediction = step_by_step(history, known, rows, saved["lags"], predict, levels)
        else:
            columns = {
                name: Column(np.concatenate([self.past[name], column.values]))
                for name, column in self.features.items()
            }
            prediction = by_series(model, history, known, rows, columns, levels)
        for text in self._caveats(
            prediction, history.steps[rows] - history.last_steps(known)[history.series[rows]]
        ):
            warn(text)
        return prediction

    def _caveats(self, prediction: Prediction, ahead: Array) -> list[str]:
        saved, caveats = self.facts["forecast"], []
        if self.skipped:
            caveats.append(
                f"Left out: {count(self.skipped, 'row')} with no target, from before a known value."
            )
        if prediction.fell_back is not None and prediction.fell_back.any():
            rows = count(int(prediction.fell_back.sum()), "row")
            caveats.append(f"The naive forecast stands in for {rows} of series that are too short.")
        if ahead.max() > saved["horizon"]:
            caveats.append(
                f"Rows lie up to {ahead.max():,} steps after their series' last known value, and "
                f"the study tested {saved['horizon']:,}. Newer targets would shorten that."
            )
        return caveats


@dataclass(frozen=True, eq=False)
class _File:
    """A file's rows in the saved model's terms. `given` are those whose target counts as known."""

    cells: Cells
    keys: list[str]
    time: list[str]
    series: Array
    times: Array
    steps: Array
    y: Array
    given: Array

    @staticmethod
    def read(cells: Cells, facts: Mapping[str, Any]) -> "_File":
        saved, table = facts["forecast"], cells.table
        time = [find_column(name, table.names, _NEEDED) for name in saved["time"]["column"]]
        keys = [find_column(name, table.names, _NEEDED) for name in saved["keys"]]
        series, times = _series(cells, keys, saved), _times(cells, time, saved)
        clock, y = later_clock(saved, times), np.full(len(series), np.nan)
        if clock is None:
            raise Refused(
                "its times do not keep to the steps of the model's, which end at "
                f"{_label(saved_times(saved)[-1])}."
            )
        if table.has(facts["target"]):
            y = cells.numbers(table.find(facts["target"])).values
        given = np.flatnonzero(~np.isnan(y) & ~clock.off)
        repeated = pd.MultiIndex.from_arrays([series[given], clock.steps[given]]).duplicated()
        if repeated.any():
            place = table.place(int(given[repeated.argmax()]))
            raise Refused(f"{place} repeats a time of its series. Give each one row.")
        return _File(cells, keys, time, series, times, clock.steps, y, given)

    def known(self, saved: Mapping[str, Any]) -> pd.DataFrame:
        """The saved values and then the file's, which replace any of the same series and step."""
        columns = {"series": self.series, "steps": self.steps, "values": self.y}
        both = {
            name: np.concatenate([saved[name], ours[self.given]]) for name, ours in columns.items()
        }
        return pd.DataFrame(both).drop_duplicates(["series", "steps"], keep="last")

    def last_steps(self, known: pd.DataFrame) -> Array:
        """For each row, the last known step of its series. Refuses a series that has none."""
        last = known.groupby("series")["steps"].max().reindex(self.series)
        if last.hasnans:
            raise Refused(
                f"{self.cells.table.place(int(last.isna().argmax()))} is of a series that the "
                "model has no value of. Add its earlier rows, with their target."
            )
        return np.asarray(last, np.int64)

    def continued(
        self, saved: Mapping[str, Any], last: Array, steps: int
    ) -> tuple[Cells, Array, Array]:
        """The cells, series and steps of so many more rows for each series."""
        limits.check(steps, limits.STEPS_AHEAD, "--steps is {}")
        firsts = np.unique(self.series, return_index=True)[1]
        rows = firsts.repeat(steps)
        at = last[rows] + np.tile(np.arange(1, steps + 1), len(firsts))
        frame = pd.DataFrame({name: self.cells.text(name).to_numpy()[rows] for name in self.keys})
        frame[self.time[0]] = _later_times(
            saved, self.times[self.given], self.steps[self.given], at
        )
        return Cells(RawTable(frame.astype("string")), self.cells.read), self.series[rows], at


def _history(saved: Mapping[str, Any], known: pd.DataFrame, series: Array, steps: Array) -> History:
    """The known values, and after them the rows to forecast."""
    codes, every = (
        np.concatenate([known["series"], series]),
        np.concatenate([known["steps"], steps]),
    )
    # Steps count from the earliest, in whole seasons so that each keeps its place in one.
    every = every - every.min() // saved["period"] * saved["period"]
    return History(
        y=np.concatenate([known["values"], np.full(len(steps), np.nan)]),
        series=codes,
        ranks=every,
        steps=every,
        off=np.zeros(len(every), bool),
        names=("",) * (codes.max() + 1),
        period=saved["period"],
        repeated=saved["repeated"],
    )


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


def _times(cells: Cells, names: list[str], saved: Mapping[str, Any]) -> Array:
    """Each row's time, read as the study's were."""
    if cells.read.day_first is None:
        cells = replace(cells, read=cells.read.model_copy(update={"day_first": saved["day_first"]}))
    times = read_times(cells, names, TimeSpec(**saved["time"]), saved["numbered"])
    values = times.values[0][times.ranks]
    if times.zoned:
        values = times.zoned.utc if saved["in_utc"] else times.zoned.local
    if len(times.values) > 1 or (values.dtype.kind == "M") != saved["dated"]:
        raise Refused(
            f"its times are not like the model's, such as {_label(saved_times(saved)[-1])}."
        )
    return np.asarray(values)


def _label(time: Any) -> str:
    return as_text(pd.Timestamp(time) if time.dtype.kind == "M" else time.item())


def _check_unaided(features: list[str], saved: Mapping[str, Any]) -> None:
    """Refuses to make up the next rows if the model needs more of them than series and time."""
    time = saved["time"]["column"]
    needed = [quoted(name) for name in features if name not in (*saved["keys"], time[0])]
    if needed or time[1:]:
        listed = joined(needed or [*map(quoted, time)], "columns")
        raise Refused(
            f"every row has a target, and a forecast needs the future of {listed}. {_ADD_ROWS}"
        )


def _later_times(saved: Mapping[str, Any], times: Array, steps: Array, wanted: Array) -> list[str]:
    """The times of the `wanted` steps, by going on as the last known ones do."""
    by_step = pd.Series(np.concatenate([saved_times(saved), times]), [*saved["time_steps"], *steps])
    by_step = by_step[~by_step.index.duplicated()].sort_index()
    # The longest unbroken stretch shows the frequency, such as weekdays or the ends of months.
    stretches = by_step.index - np.arange(len(by_step))
    regular = by_step[stretches == stretches.value_counts().idxmax()]
    start, length = regular.index[0], wanted.max() - regular.index[0] + 1
    made = None
    if not saved["dated"] and len(regular) > 1:
        size = (regular.iloc[-1] - regular.iloc[0]) / (len(regular) - 1)
        made = (regular.iloc[0] + size * (wanted - start)).round(9)
    elif len(regular) > 2 and (frequency := pd.infer_freq(pd.DatetimeIndex(regular))):
        offset = pd.tseries.frequencies.to_offset(frequency)
        distinct = range(min(wanted.min() - start, 0), length)
        grid = pd.date_range(
            regular.iloc[0] + distinct[0] * offset, periods=len(distinct), freq=offset
        )
        made = grid.to_numpy()[wanted - start - distinct[0]]
    clock = None if made is None else later_clock(saved, np.concatenate([times, made]))
    if made is None or clock is None or (clock.steps[len(times) :] != wanted).any():
        raise Refused(f"every row has a target, and the next times are not plain. {_ADD_ROWS}")
    return [_label(time) + "+00:00" * saved["in_utc"] for time in made]
