"""A backtest: forecasts that were made at several cutoffs, with one row for each."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.fields import without_missing_words
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.clock import clock_of
from evalreport.data.parsing.times import Times, read_together
from evalreport.metrics.prediction import Array
from evalreport.results.wording import quoted
from evalreport.study.schema.datasets import TimeSpec

CUTOFF_NAME = re.compile(
    r"(?i)(.*[ _])?(cut[-_ ]?off|origin|vintage|as[-_ ]?of)([ _](date|time|ds))?"
    r"|(forecast|issue)[-_ ]?(date|time)|train(ing)?[-_ ]?(end|until)([ _](date|time))?"
)
NO_HISTORY = (
    'the backtest has no value from before its first cutoff. Give the dataset history = "FILE".'
)
# Two copies of one true value may differ by this share, as they do after float32 or rounding.
_ROUNDING = 1e-3


@dataclass(frozen=True, eq=False)
class Backtest:
    """Which forecast each row is. A row that is only history has -1 in `windows`.

    A window has the forecasts from one cutoff, which lie `ahead` of it by so many steps. `times`
    ranks the rows in time, and `ends` has the last rank that each window knew. If the series are
    `staggered`, each has cutoffs of its own, and they count from its last. `origins`
    has each window's cutoff in steps, and `distinct` the first row of each series and time.
    """

    cutoffs: "Cutoffs"
    windows: Array
    ahead: Array
    times: Array
    ends: Array
    origins: Array
    distinct: Array
    staggered: bool

    @property
    def column(self) -> str:
        return self.cutoffs.column

    @property
    def has_history(self) -> bool:
        """Whether any value from before the first cutoff is known."""
        return bool(self.times.min() <= self.ends[0])


class Cutoffs(NamedTuple):
    """The `rows` that have a cutoff, and `times`: those of all rows, and then their cutoffs."""

    column: str
    rows: Array
    times: Times

    @property
    def ranks(self) -> Array:
        """Each row's cutoff as a rank of `times`, or -1."""
        ranks = np.full(len(self.times.ranks) - len(self.rows), -1)
        ranks[self.rows] = self.times.ranks[len(ranks) :]
        return ranks

    @property
    def too_late(self) -> Array:
        """The rows whose cutoff is not before their time."""
        return np.asarray(self.rows[self.ranks[self.rows] >= self.times.ranks[self.rows]])


def is_filled(cells: Cells, name: str) -> Array:
    return np.asarray(without_missing_words(cells.text(name), ["NaT"]) != "")


def read_cutoffs(cells: Cells, name: str, time: str, spec: TimeSpec) -> Cutoffs:
    rows = np.flatnonzero(is_filled(cells, name))
    if not len(rows):
        raise Refused(f'column "{name}" is empty in every row that has a target.')
    return Cutoffs(name, rows, read_together((cells, time), (cells.take(rows), name), spec))


def likely_cutoff(cells: Cells, names: Sequence[str], time: str, spec: TimeSpec) -> str | None:
    """The first of these columns that is named like a cutoff, and is no later than `time`."""
    for name in filter(CUTOFF_NAME.fullmatch, names):
        with suppress(Refused):
            cutoffs = read_cutoffs(cells, name, time, spec)
            # A cutoff that is one step off still makes a backtest, which is then refused.
            if name != time and (cutoffs.ranks <= cutoffs.times.ranks[: len(cutoffs.ranks)]).all():
                return name
    return None


def backtest_of(
    cutoffs: Cutoffs, table: RawTable, times: Times, series: Array, steps: Array, off: Array
) -> Backtest:
    """The backtest of rows in these `series`, whose `times` lie on these `steps` of a clock."""
    rows, ranks = cutoffs.rows, cutoffs.ranks
    if len(late := cutoffs.too_late):
        raise Refused(
            f"{table.place(late[0])} forecasts {times.label(times.ranks[late[0]])} from the cutoff "
            f"{cutoffs.times.label(ranks[late[0]])}, which is no earlier. A cutoff is the last "
            "time that was known. If yours is the first that is forecast, move it back by a step. "
            "If such rows are fitted values, empty their cutoff."
        )
    own_ranks = np.unique(cutoffs.times.ranks[: len(ranks)])
    known = own_ranks.searchsorted(ranks[rows], "right") - 1
    origins = _origins(cutoffs, times, series, steps, known)
    ahead, windows = np.zeros(len(ranks), np.int64), np.full(len(ranks), -1)
    ahead[rows] = np.maximum(steps[rows] - origins, 1)

    order, keys = times.ranks, ranks[rows]
    staggered = _are_staggered(series[rows], origins)
    if staggered:
        order, keys, known, origins = _from_last_cutoffs(rows, series, steps, off, origins)
    _, first, windows[rows] = np.unique(keys, return_index=True, return_inverse=True)
    usual = np.maximum.accumulate(pd.Series(origins).groupby(windows[rows]).median().to_numpy())
    places = series * (times.ranks.max() + 1) + times.ranks
    firsts = np.sort(np.unique(places, return_index=True)[1])
    return Backtest(cutoffs, windows, ahead, order, known[first], usual, firsts, staggered)


def _are_staggered(series: Array, origins: Array) -> bool:
    """Whether series have cutoffs of their own, and are not just absent from some shared ones."""
    own = (
        pd.DataFrame({"series": series, "origin": origins}).drop_duplicates().sort_values("origin")
    )
    shared, by_series = own["origin"].unique(), own.groupby("series")["origin"]
    most = by_series.size().max()
    interleave = len(shared) > most and not np.diff(shared).min() >= by_series.diff().min()
    return bool(interleave or len(shared) > 2 * most)


def _from_last_cutoffs(
    rows: Array, series: Array, steps: Array, off: Array, origins: Array
) -> tuple[Array, Array, Array, Array]:
    """Lines the series up by their last cutoffs, their last but one, and so on.

    Returns each row's rank in that order and, for each of the forecasts in `rows`, its cutoff's
    place from the end, the last rank that it knew, and its steps after its series' last cutoff.
    """
    low, span = min(origins.min(), 0), np.ptp(np.append(steps, origins)) + 2
    own, places = series[rows] * span + origins - low, series * span + steps - low
    # A series that is only history has its last step for a cutoff.
    ends = pd.Series(places).groupby(series).max().drop(index=np.unique(series[rows]))
    cutoffs = np.union1d(own, ends.to_numpy())
    last = cutoffs.searchsorted((series + 1) * span) - 1
    # A row that is off the clock comes after the step that it shares.
    following = np.minimum(cutoffs.searchsorted(places + off), last)
    keys = (following - last) * 4 * span + 2 * (places - cutoffs[following]) + off
    distinct, order = np.unique(keys, return_inverse=True)
    windows = cutoffs.searchsorted(own) - last[rows]
    known = distinct.searchsorted(windows * 4 * span, "right") - 1
    return order, windows, known, own - cutoffs[last[rows]]


def _origins(cutoffs: Cutoffs, times: Times, series: Array, steps: Array, known: Array) -> Array:
    """The step of each cutoff. `known` is the rank of the latest row's time up to it, or -1."""
    rows = cutoffs.rows
    is_a_time = np.isin(cutoffs.ranks[rows], cutoffs.times.ranks[: len(steps)])
    if not is_a_time.all():
        # With no history, a cutoff may be a time of the clock that no row has.
        with suppress(Refused):
            both = replace(cutoffs.times, spec=times.spec)
            clock = clock_of(both, np.concatenate([series, series[rows]]))
            shifts = steps - clock.steps[: len(steps)]
            if not np.ptp(shifts) and not clock.off[len(steps) :].any():
                return np.asarray(clock.steps[len(steps) :] + shifts[0])
    by_rank = np.zeros(len(times.values[0]), np.int64)
    by_rank[times.ranks] = steps
    return np.where(is_a_time, by_rank[known], by_rank[known + 1] - 1)


def are_apart(y: Array, others: Array) -> Array:
    """Where two copies of the true values differ by more than rounding."""
    return np.asarray(
        np.abs(y - others) > _ROUNDING * np.maximum(np.abs(y), np.nanmedian(np.abs(y)))
    )


def check_targets(places: Array, y: Array, table: RawTable, target: str) -> None:
    """Refuses two rows of one series and time, which share a code in `places`, if they differ."""
    _, first, codes = np.unique(places, return_index=True, return_inverse=True)
    other = first[codes]
    differ = are_apart(y, y[other])
    if differ.any():
        row = int(differ.argmax())
        raise Refused(
            f"{table.place(int(other[row]))} and {table.place(row)} are of one series and time, "
            f"but {quoted(target)} is {y[other[row]]:.6g} in one and {y[row]:.6g} in the other. "
            "Give both the same values, on the same scale."
        )
