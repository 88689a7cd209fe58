"""Finds a forecast's rows in a file of predictions that has no ids: by series, time and cutoff."""

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.core.toml import toml
from evalreport.data.backtest import are_apart, likely_cutoff
from evalreport.data.dataset import Dataset
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.times import Times, times_like
from evalreport.metrics.prediction import Array
from evalreport.results.wording import quoted
from evalreport.tasks.labels import match


def key_columns(dataset: Dataset) -> list[str]:
    """The columns that name a forecast's row together, or none if its series are not stated."""
    history, times = dataset.history, dataset.timeline
    if history is None or times is None or history.repeats or len(times.values) > 1:
        return []
    return [
        *history.columns,
        *times.spec.column,
        *([history.backtest.column] if history.backtest else []),
    ]


def refuse_backtest(cells: Cells, dataset: Dataset) -> None:
    """Refuses a file that has cutoffs of its own, which the dataset's splits would ignore."""
    times = dataset.timeline
    if times is None or dataset.backtest or not cells.table.has(times.spec.column[0]):
        return
    time = cells.table.find(times.spec.column[0])
    if column := likely_cutoff(cells, cells.table.names, time, times.spec):
        raise Refused(
            f"the file is a backtest, and its forecasts must be judged from the cutoffs in "
            f"{quoted(column)}. Make it the dataset's path, with cutoff = {toml(column)}, and give "
            "the present table as history."
        )


def rows_by_time(cells: Cells, dataset: Dataset) -> tuple[pd.Series, Array]:
    """A file's rows in words, and for each the dataset's row with the same keys, or -1."""
    history, times = dataset.history, dataset.timeline
    assert history is not None
    assert times is not None
    find, rows = cells.table.find, np.arange(len(dataset.y))
    time = [*map(find, times.spec.column)]
    own = times_like(cells, time, times, None)
    if (own.zoned is None) != (times.zoned is None):
        raise Refused(
            f"only {'the dataset' if times.zoned else 'the file'} gives its times with an offset "
            "from UTC. Write them alike."
        )
    ours, theirs = [_instants(times)], [_instants(own)]
    for name, labels in history.keys.items():
        codes, distinct = pd.factorize(labels)
        ours.append(codes[history.series])
        theirs.append(match(cells.require(find(name)), [*distinct]))
    if history.backtest:
        cutoffs = history.backtest.cutoffs
        rows = cutoffs.rows
        ours = [*(key[rows] for key in ours), _instants(cutoffs.times)[len(dataset.y) :]]
        theirs.append(_instants(times_like(cells, [find(cutoffs.column)], times, None)))
    places = pd.MultiIndex.from_arrays(ours).get_indexer(pd.MultiIndex.from_arrays(theirs))
    places = np.where(places < 0, -1, rows[places])
    if cells.table.has(dataset.target_name):
        _check_target(cells, dataset, places)
    first, *others = (cells.text(find(name)) for name in key_columns(dataset))
    words = first.str.cat(others, sep=", ") if others else first
    return words, places


def _check_target(cells: Cells, dataset: Dataset, places: Array) -> None:
    """Refuses a file whose true values are not the dataset's, as on a log scale they are not."""
    theirs = cells.numbers(cells.table.find(dataset.target_name)).values
    differ = (places >= 0) & are_apart(dataset.y[places], theirs)
    if differ.any():
        row = int(differ.argmax())
        raise Refused(
            f"{quoted(dataset.target_name)} is {theirs[row]:.6g} in {cells.table.place(row)}, and "
            f"{dataset.y[places[row]]:.6g} in the dataset. Give the forecasts on the dataset's "
            "scale, and remove that column if it is no true value."
        )


def row_in_words(dataset: Dataset, row: int) -> str:
    history, times = dataset.history, dataset.timeline
    assert history is not None
    assert times is not None
    parts = [history.names[history.series[row]], times.label(times.ranks[row])]
    if history.backtest:
        cutoffs = history.backtest.cutoffs
        parts.append(cutoffs.times.label(cutoffs.ranks[row]))
    return ", ".join(filter(None, parts))


def _instants(times: Times) -> Array:
    values = times.zoned.utc if times.zoned else times.values[0][times.ranks]
    return np.asarray(values.astype("datetime64[us]") if values.dtype.kind == "M" else values)
