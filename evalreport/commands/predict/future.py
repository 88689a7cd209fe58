"""The rows that a saved forecast is asked for, with all that is known of their series."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalreport.commands.predict.reading import read_features
from evalreport.commands.predict.series_file import ADD_ROWS, SeriesFile, last_time
from evalreport.core import limits
from evalreport.core.errors import Refused
from evalreport.data.columns import Column, Columns
from evalreport.data.history import History
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells
from evalreport.learners.forecaster import by_series
from evalreport.learners.frames import as_given
from evalreport.learners.lags import lag_name, step_by_step
from evalreport.learners.model_files import saved_quantiles
from evalreport.metrics.prediction import Array, Prediction
from evalreport.results.wording import count, joined, quoted
from evalreport.study.problems import Problems


@dataclass(frozen=True, eq=False)
class Future:
    """The `cells` of the rows to forecast, which are the last of `history`.

    Before them come the known values, whose features a forecaster has in `past`, and then any rows
    that were made up for skipped steps. `features` are of those too. `keys` are the columns of the
    series and the time, and `positions` the rows' places in the file.
    """

    facts: Mapping[str, Any]
    cells: Cells
    features: Columns
    past: Mapping[str, Array]
    history: History
    keys: list[str]
    positions: list[int]
    caveats: list[str]

    @staticmethod
    def of(
        cells: Cells, facts: Mapping[str, Any], steps: int | None, problems: Problems
    ) -> "Future":
        """Takes a file's rows with a target as known, and the others as the rows to forecast.

        If all have a target, the rows to forecast are the next `steps` of the file's series.
        """
        saved, file = facts["forecast"], SeriesFile.read(cells, facts)
        names = [n for n in facts["features"] if n not in map(lag_name, saved.get("lags", ()))]
        wanted, holes = np.flatnonzero(np.isnan(file.y) & (file.steps > file.last)), file.holes()
        caveats = [*_left_out(file, len(wanted))]
        if len(wanted) and steps is not None:
            raise Refused("has rows with no target, which are those to forecast. Remove --steps.")
        if len(wanted):
            cells = inputs = cells.take(wanted)
            rows, at = wanted, file.steps[wanted]
            firsts, skipped = _first_rows(file, wanted)
            if "lags" in saved and skipped.any() and not file.lacking(names):
                sources, before = _after_last(file, firsts, skipped)
                rows, at = np.concatenate([sources, rows]), np.concatenate([before, at])
                frame = file.made_up(sources, before)
                own = frame[:0].reindex(range(len(wanted)))
                for name in frame.columns:
                    own[name] = cells.text(name).array
                own[file.time[0]] = file.labels(file.times[wanted])
                inputs = Cells(RawTable(pd.concat([frame, own]).astype("string")), cells.read)
            elif "lags" in saved and set(names) - set(saved["keys"]):
                holes = np.concatenate([holes, skipped])
        else:
            rows, at = _next_steps(file, names, steps or saved["horizon"])
            cells = inputs = Cells(RawTable(file.made_up(rows, at)), cells.read)
            wanted = np.arange(len(at))
        return Future(
            facts,
            cells,
            read_features(inputs, facts, names, problems),
            _past_features(file, facts, problems),
            _history(saved, file.known, file.series[rows], at),
            [*file.keys, *file.time],
            wanted.tolist(),
            [*caveats, *_filled(holes, saved)],
        )

    def forecast(self, model: Any, warn: Callable[[str], None]) -> Prediction:
        saved, levels, history = self.facts["forecast"], self.facts["quantiles"], self.history
        known = np.flatnonzero(~np.isnan(history.y))
        rows = np.arange(len(history.y) - len(self.positions), len(history.y))

        def predict(sources: Array, lags: Columns, in_full: bool) -> Prediction:
            own = {
                name: column.take(sources - len(known)) for name, column in self.features.items()
            }
            frame = as_given({**own, **lags})
            quantiles = saved_quantiles(model, frame) if in_full else None
            return Prediction(np.ravel(model.predict(frame)).astype(float), quantiles=quantiles)

        if "lags" in saved:
            made = step_by_step(history, known, rows, saved["lags"], predict, levels, self.features)
        else:
            columns = {
                name: Column(np.concatenate([self.past[name], column.values]))
                for name, column in self.features.items()
            }
            made = by_series(model, history, known, rows, columns, levels)
        for text in self.caveats:
            warn(text)
        if made.fell_back is not None and made.fell_back.any():
            short = count(int(made.fell_back.sum()), "row")
            warn(f"The naive forecast stands in for {short} of series that are too short.")
        farthest = (history.steps[rows] - history.last_steps(known)[history.series[rows]]).max()
        if farthest > saved["horizon"]:
            warn(
                f"Rows lie up to {farthest:,} steps after their series' last known value, and the "
                f"study tested {saved['horizon']:,}."
            )
        return made


def _left_out(file: SeriesFile, wanted: int) -> Iterator[str]:
    """Sentences on the rows with no target that cannot be forecast."""
    unknown = np.isnan(file.last)
    if unknown.all():
        raise Refused(
            f"{file.cells.table.place(0)} is of a series that the model has no value of. Add its "
            "earlier rows, with their target."
        )
    if unknown.any():
        yield (
            f"Left out: {count(int(unknown.sum()), 'row')} of series that the model has no value "
            f"of, such as {file.cells.table.place(int(unknown.argmax()))}."
        )
    if earlier := int((np.isnan(file.y) & ~unknown).sum()) - wanted:
        yield f"Left out: {count(earlier, 'row')} with no target, from before a known value."


def _filled(holes: Array, saved: Mapping[str, Any]) -> Iterator[str]:
    """A sentence on the steps that no row has. Refuses more in a row than the horizon."""
    longest = int(holes.max(initial=0))
    if longest > saved["horizon"]:
        raise Refused(
            f"skips {longest:,} steps of a series after the model's last value, at "
            f"{last_time(saved)}. Add the rows between, with their target if it is known."
        )
    if longest:
        yield (
            f"It skips up to {count(longest, 'step')} after a series' last value, which earlier "
            "values stand in for."
        )


def _first_rows(file: SeriesFile, rows: Array) -> tuple[Array, Array]:
    """Each series' earliest of these rows, and the steps between that and its last known value."""
    ordered = rows[np.argsort(file.steps[rows], kind="stable")]
    firsts = ordered[np.unique(file.series[ordered], return_index=True)[1]]
    return firsts, (file.steps[firsts] - file.last[firsts] - 1).astype(np.int64)


def _after_last(file: SeriesFile, rows: Array, steps: Array) -> tuple[Array, Array]:
    """Each row again for so many steps after its series' last known value, and those steps."""
    limits.check(int(steps.max()), limits.STEPS_AHEAD, "would forecast {} steps ahead")
    sources = rows.repeat(steps)
    ahead = np.arange(len(sources)) - (steps.cumsum() - steps).repeat(steps) + 1
    return sources, file.last[sources].astype(np.int64) + ahead


def _next_steps(file: SeriesFile, features: Sequence[str], steps: int) -> tuple[Array, Array]:
    if not len(file.given):
        raise Refused(
            f"has no time after {last_time(file.saved)}, up to which the model knows the values. "
            "Give later rows, or rows with their target."
        )
    if lacking := [*map(quoted, file.lacking(features))]:
        needs = f"a forecast needs the future of {joined(lacking, 'columns')}"
        raise Refused(f"every row has a target, and {needs}. {ADD_ROWS}")
    rows = _first_rows(file, file.given)[0]
    return _after_last(file, rows, np.full(len(rows), steps))


def _past_features(
    file: SeriesFile, facts: Mapping[str, Any], problems: Problems
) -> dict[str, Array]:
    """A forecaster's features at each of the known values."""
    past = dict(file.saved["features"])
    if len(file.given):
        newer = read_features(file.cells.take(file.given), facts, [*past], problems)
        past = {
            name: np.concatenate([past[name], newer[name].values])[file.known.index]
            for name in newer
        }
    return past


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
        keys=saved["keys"],
        period=saved["period"],
        repeated=saved["repeated"],
    )
