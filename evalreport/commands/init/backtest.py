"""Recognises a backtest's table and its history, for a starter study that scores its forecasts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from evalreport.commands.init.forecast import usual_period
from evalreport.commands.init.quantiles import (
    BOUND,
    UNNAMED,
    as_keys,
    quantile_columns,
    shared_levels,
)
from evalreport.core.errors import Refused
from evalreport.data.backtest import CUTOFF_NAME, Cutoffs, is_filled, likely_cutoff, read_cutoffs
from evalreport.data.columns import Column
from evalreport.data.history_file import joined
from evalreport.data.io.sources import read_file
from evalreport.data.parsing.cells import Cells, as_categories
from evalreport.data.parsing.dates import date_formats
from evalreport.data.series import crossed, likely_series
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import DatasetSpec, TimeSpec
from evalreport.tasks.labels import fold

_TIME_NAME = re.compile(r"(?i)(.*[\W_])?(ds|date|time|timestamp|period|day|week|month|year|t)")
_COUNTER_NAME = re.compile(r"(?i)h|horizon|lead|steps?([\W_]ahead)?|fold|window|index|column \d+")
_SERIES_NAME = "unique_id"
# So many files beside a backtest are tried as its history.
_MOST_TRIED = 20


@dataclass
class BacktestLayout:
    """The roles of a backtest's columns. `models` has each model's `predictions`, by its name."""

    target: str
    time: str
    cutoff: str
    series: tuple[str, ...]
    history: Path | None = None
    # Files that could be the history, if it is not plain which is.
    candidates: list[Path] = field(default_factory=list)
    has_history: bool = False
    period: int = 1
    # With a history of dates: their median gap over their mean gap.
    evenness: float = 0
    levels: list[float] = field(default_factory=list)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The columns that are not scored, each with the reason.
    left_out: dict[str, str] = field(default_factory=dict)


def backtest_in(
    cells: Cells, target: str, data: Path, history: Path | None
) -> BacktestLayout | None:
    """The layout of the file `data`, if it is a backtest. Its `history` may be found beside it."""
    readings = next(_time_and_cutoff(cells, target), [])
    # A table with statsforecast's names is a backtest, so what is wrong with it should be said.
    if not readings and cells.table.has("ds") and cells.table.has("cutoff"):
        readings = [(cells, cells.table.find("ds"), cells.table.find("cutoff"))]
    layouts, refusals = [], []
    for ordered, time, cutoff in readings:
        try:
            layouts.append(_layout(ordered, target, time, cutoff, data, history))
        except Refused as refusal:
            refusals.append(refusal)
    if refusals and not layouts:
        raise refusals[0]
    # In the wrong order, months become twelve days of each January, and would get a week's season.
    return max(layouts, key=lambda layout: layout.evenness, default=None)


def _layout(
    cells: Cells, target: str, time: str, cutoff: str, data: Path, history: Path | None
) -> BacktestLayout:
    target, cutoffs = (
        cells.table.find(target),
        read_cutoffs(cells, cutoff, time, TimeSpec(column=[time])),
    )
    others = [name for name in cells.table.names if name not in (target, time, cutoff)]
    layout = BacktestLayout(target, time, cutoff, _series(cells, others, cutoffs))
    whole = cells
    if len(cutoffs.rows) == len(cells.table.frame) or history:
        whole = _with_history(cells, layout, data, history)
    past = np.flatnonzero(~is_filled(whole, cutoff))
    known = [name for name in others if len(past) and is_filled(whole.take(past), name).any()]
    forecasts = [name for name in others if name not in (*layout.series, *known)]
    _find_models(cells.take(cutoffs.rows), layout, forecasts)

    every = read_cutoffs(whole, cutoff, time, TimeSpec(column=[time]))
    ranks, moments = every.times.ranks[: len(every.ranks)], every.times.values[0]
    before = len(np.unique(ranks[ranks <= every.ranks[every.rows].min()]))
    layout.has_history = before > 0
    if moments.dtype.kind == "M" and before > 1:
        dates = moments[np.unique(ranks)]
        layout.evenness = float(np.median(np.diff(dates) / np.ptp(dates)) * (len(dates) - 1))
        period = usual_period(dates)
        layout.period = period if before > period else 1
    return layout


def _time_and_cutoff(cells: Cells, target: str) -> Iterator[list[tuple[Cells, str, str]]]:
    """Each column of times that has a column of cutoffs, with the cells that read them.

    If the order of day and month is ambiguous, both are given; checking the study asks later.
    """
    names = [name for name in cells.table.names if fold(name) != fold(target)]
    if not any(map(CUTOFF_NAME.fullmatch, names)):
        return
    for time in sorted(names, key=lambda name: fold(name) != "ds"):
        if not (
            _TIME_NAME.fullmatch(time) or date_formats(cells.text(time).drop_duplicates()[:50])
        ):
            continue
        for orders in ([cells], [cells.with_day_first(first) for first in (True, False)]):
            readings = [
                (ordered, time, cutoff)
                for ordered in orders
                if (cutoff := likely_cutoff(ordered, names, time, TimeSpec(column=[time])))
            ]
            if readings:
                yield readings


def _series(cells: Cells, names: Sequence[str], cutoffs: Cutoffs) -> tuple[str, ...]:
    """The columns that tell apart the forecasts of one time and cutoff."""
    for name in (name for name in names if fold(name) == _SERIES_NAME):
        return (name,)
    slots = crossed([Column(cutoffs.times.ranks[: len(cutoffs.ranks)]), Column(cutoffs.ranks)])
    columns = {
        name: as_categories(cells.text(name))
        for name in names
        if not _COUNTER_NAME.fullmatch(name) and fold(name) != "model"
    }
    return likely_series(slots, columns)


def _with_history(cells: Cells, layout: BacktestLayout, data: Path, stated: Path | None) -> Cells:
    """The table with its history: the stated file, or the only one beside it that fits."""
    keys = {"target": layout.target, "time": layout.time, "cutoff": layout.cutoff}
    series = {"series": [*layout.series]} if layout.series else {}
    spec = DatasetSpec.model_validate({"path": "", **keys, **series})

    def with_file(path: Path) -> tuple[Cells, int]:
        """The joined table, and how many rows the file has."""
        history = Cells(read_file(path, layout.target, cells.read), cells.read)
        return Cells(joined(cells, history, spec, path.name), cells.read), len(history.table.frame)

    if stated:
        layout.history = stated
        return with_file(stated)[0]
    fitting = {}
    suffixes = {data.suffix, ".csv", ".parquet", ".xlsx"}
    for path in sorted(p for p in data.parent.iterdir() if p.suffix in suffixes)[:_MOST_TRIED]:
        with suppress(Refused):
            whole, rows = with_file(path)
            # Only values that both files have can show that it is the history of these series.
            added = len(whole.table.frame) - len(cells.table.frame)
            if 0 < added < rows:
                fitting[path] = whole
            elif added:
                layout.candidates.append(path)
    if len(fitting) != 1:
        layout.candidates[:0] = fitting
        return cells
    ((layout.history, whole),) = fitting.items()
    return whole


def _find_models(cells: Cells, layout: BacktestLayout, names: Sequence[str]) -> None:
    """Takes each column of numbers near the target for a model, with its quantiles if any."""
    y = cells.numbers(layout.target).values
    cells, y = cells.take(np.flatnonzero(~np.isnan(y))), y[~np.isnan(y)]
    numbers = {name: cells.numbers_and_odd(name) for name in names}
    gaps = {name: int(np.isnan(values).sum()) for name, (values, _) in numbers.items()}
    quantiles = quantile_columns(name for name in names if not gaps[name])
    if UNNAMED in quantiles:
        # They belong to the one other forecast, if there is just one.
        points = [n for n in names if n not in quantiles[UNNAMED].values() and not gaps[n]]
        points = [
            n for n in points if _is_near(numbers[n][0], y) and not _COUNTER_NAME.fullmatch(n)
        ]
        quantiles[points[0] if len(points) == 1 else "quantiles"] = quantiles.pop(UNNAMED)
    layout.levels = shared_levels(quantiles)
    taken = {name for columns in quantiles.values() for name in columns.values()}
    # In statsforecast's own table, every other column is a model, however poor.
    is_standard = layout.series == (_SERIES_NAME,) and (layout.time, layout.cutoff) == (
        "ds",
        "cutoff",
    )
    for name in (name for name in names if name not in taken):
        values, is_odd = numbers[name]
        if _COUNTER_NAME.fullmatch(name) or is_odd.any() or gaps[name] == len(y):
            layout.left_out[name] = "It holds no forecasts."
        elif BOUND.fullmatch(name):
            layout.left_out[name] = (
                "It ends an interval of an unknown level. For 80%, give its model predictions."
                'quantiles = { "0.1" = "LOWER", "0.9" = "UPPER" }.'
            )
        elif np.array_equal(values, y):
            layout.left_out[name] = "It equals the target."
        elif gaps[name]:
            layout.left_out[name] = f"It is empty in {gaps[name]:,} of the {len(y):,} test rows."
        elif name in quantiles or is_standard or _is_near(values, y):
            layout.models[name] = {
                "column": name,
                **as_keys(quantiles.get(name, {}), layout.levels),
            }
        else:
            layout.left_out[name] = "Its numbers are far from the target's."
    for name, columns in quantiles.items():
        point = {"column": columns[0.5]} if 0.5 in columns else {}
        if name not in names and (keys := point | as_keys(columns, layout.levels)):
            layout.models[name] = keys
    if not layout.models:
        raise Refused(
            f'has cutoffs in "{layout.cutoff}", and no column with a forecast in every row. Give '
            "each model a column of its own."
        )


def _is_near(values: Array, y: Array) -> bool:
    spread = max(2 * np.abs(y - y.mean()).mean(), 0.5 * np.abs(y).mean())
    return bool(np.abs(values - y).mean() <= spread)
