"""Joins a backtest's table with the file of its `history`, whose rows then have no cutoff."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused, within
from evalreport.data.backtest import check_targets
from evalreport.data.io.memory import read_memory
from evalreport.data.io.sources import read_file
from evalreport.data.io.table import RawTable, find_column
from evalreport.data.parsing.cells import Cells, as_categories
from evalreport.data.parsing.times import Times, read_together
from evalreport.metrics.prediction import Array
from evalreport.results.wording import quoted
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.tasks.labels import UNMATCHED, as_text, fold, match
from evalreport.usercode.code import Code


def with_history(table: RawTable, spec: DatasetSpec, code: Code) -> RawTable:
    """The dataset's table, and below it the rows of its history that it does not have."""
    if spec.history is None:
        return table
    source = spec.history
    read = spec.read.model_copy(update=source.read.model_dump(exclude_unset=True))
    with within("history"):
        if source.table is None:
            history = read_file(code.folder / (source.path or ""), spec.target or "", read)
        else:
            history = read_memory(source.table, code, spec)
    title = PurePath(source.path).name if source.path else "the history"
    return joined(Cells(table, spec.read), Cells(history, read), spec, title)


def joined(backtest: Cells, history: Cells, spec: DatasetSpec, title: str) -> RawTable:
    """The two tables as one, in the backtest's spellings. `title` names the history."""
    assert spec.time is not None
    table, size = backtest.table, len(backtest.table.frame)
    with within("time"):
        time = table.find(spec.time.column[0])
    with within("series"):
        series = [*map(table.find, spec.series or ())]
    with within("cutoff"):
        cutoff = table.find(spec.cutoff or "")
    with within("history"):
        history = _under_names(history, table, [spec.target or "", time, *series], cutoff, title)
    target = history.table.find(spec.target or "")
    frame = pd.concat([table.frame, _typed(history, table, [time, *series])])
    files = [np.full(size, None) if table.files is None else table.files, history.table.files]
    both = replace(table, frame=frame, files=np.concatenate([*map(np.asarray, files)]), own={})

    with within("time"):
        times = read_together((backtest, time), (history, time), spec.time)
    with within("history"):
        _check_dated_alike(times, size, title)
    if times.format is None:
        frame[time] = _in_one_spelling(times)
    with within("series"):
        codes = np.zeros(len(frame), np.int64)
        for name in series:
            frame[name], of_column = _names(backtest.require(name), history.require(name), title)
            codes = pd.factorize(codes * (of_column.max() + 1) + of_column)[0]
    with within("target"):
        ours = backtest.numbers(target).values if table.has(target) else np.full(size, np.nan)
        y = np.concatenate([ours, history.numbers(target).values])
    places = codes * len(times.values[0]) + times.ranks
    with within("history"):
        _check_once(places[size:], history.table, bool(series))
        check_targets(places, y, both, target)

    in_history = pd.Index(places[size:]).get_indexer(places[:size])
    source = np.concatenate(
        [
            np.where(in_history < 0, np.arange(size), in_history + size),
            size + np.arange(len(frame) - size),
        ]
    )
    frame[target] = np.where(np.isnan(y), y[source], y)
    for name in frame.columns.difference([*table.names, target]):
        frame[name] = frame[name].iloc[source].array
    if spec.weight and table.has(spec.weight) and not history.table.has(spec.weight):
        with within("weight"):
            weight = table.find(spec.weight)
            frame[weight] = _weights(backtest.numbers(weight).values, codes)
    return both.take(np.setdiff1d(np.arange(len(frame)), in_history[in_history >= 0] + size))


def _under_names(
    history: Cells, table: RawTable, needed: Sequence[str], cutoff: str, title: str
) -> Cells:
    """The history, with its file named, and its columns named as the backtest names them."""
    for name in needed:
        find_column(name, history.table.names, f"{title} has no column")
    files = history.table.files
    files = np.full(len(history.table.frame), title, object) if files is None else files
    if history.table.has(cutoff):
        raise Refused(
            f"{title} has a column {quoted(cutoff)}, as a backtest does. Name the file of the "
            "series' values, with one row for each time."
        )
    spelt = {fold(name): name for name in table.names}
    frame = history.table.frame.rename(columns=lambda name: spelt.get(fold(name), name))
    return replace(history, table=replace(history.table, frame=frame, files=files))


def _typed(history: Cells, table: RawTable, kept: Sequence[str]) -> pd.DataFrame:
    """The history's cells, with numbers parsed if its notation may not be the backtest's."""
    frame = history.table.frame.copy()
    if history.table.separator != table.separator or history.read.model_fields_set:
        for name in frame.columns.difference(kept):
            column = history.column(name)
            frame[name] = column.values if column.categories is None else history.text(name).array
    return frame


def _check_dated_alike(times: Times, size: int, title: str) -> None:
    """Refuses a history that dates its periods by another day or hour, such as a month's last."""
    if times.values[0].dtype.kind != "M":
        return
    ranks = [np.unique(part) for part in np.split(times.ranks, [size])]
    ours, theirs = (pd.DatetimeIndex(times.values[0][part]) for part in ranks)
    days = min(
        (np.diff(part).min() / np.timedelta64(1, "D") for part in (ours, theirs) if len(part) > 1),
        default=0,
    )

    def phases(dates: pd.DatetimeIndex) -> set[object]:
        if days >= 28:
            return set(np.where(dates.is_month_end, 31, dates.day))
        return set(dates.day_of_week if days >= 7 else dates.time)

    if days >= 1 and phases(ours).isdisjoint(phases(theirs)):
        raise Refused(
            f"{title} has times such as {times.label(ranks[1][-1])}, and the backtest "
            f"{times.label(ranks[0][0])}. Date the periods alike in both, as by their first day."
        )


def _in_one_spelling(times: Times) -> Array:
    """Each row's time as a number, or as a date in ISO form."""
    if times.zoned is None:
        return np.array([*map(times.label, range(len(times.values[0])))], object)[times.ranks]
    local, utc = times.zoned
    minutes = ((local - utc) / np.timedelta64(1, "m")).astype(int).tolist()
    offsets = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes]
    return np.asarray(np.datetime_as_string(local, "s").astype(object) + offsets)


def _names(ours: pd.Series, theirs: pd.Series, title: str) -> tuple[Array, Array]:
    """One column of both tables' series, spelt as in the backtest, and a code for each value."""
    first, second = as_categories(ours), as_categories(theirs)
    labels, others = first.categories or (), second.categories or ()
    same = match(others, labels)
    if (same == UNMATCHED).all():
        raise Refused(
            f"{title} has none of the backtest's series: it has {quoted(as_text(others[0]))}, and "
            f"the backtest {quoted(labels[0])}. Name them alike."
        )
    same = np.where(same == UNMATCHED, len(labels) + np.arange(len(others)), same)
    codes = np.concatenate([first.values, same[second.values]])
    return np.array([*labels, *others], object)[codes], codes


def _check_once(places: Array, history: RawTable, has_series: bool) -> None:
    repeated = pd.Index(places).duplicated()
    if repeated.any():
        row = int(repeated.argmax())
        advice = "Make one row of them, or add the column that tells them apart to series."
        raise Refused(
            f"{history.place(row)} repeats the time of "
            f"{history.place(int((places == places[row]).argmax()))}"
            f"{', in the same series' * has_series}. {advice}",
            suggestion="series",
        )


def _weights(weights: Array, series: Array) -> Array:
    """The backtest's weights, and for each row of the history its series' mean weight."""
    every = pd.Series(np.concatenate([weights, np.full(len(series) - len(weights), np.nan)]))
    means = every.groupby(series).transform("mean").fillna(every.mean()).to_numpy()
    return np.concatenate([weights, means[len(weights) :]])
