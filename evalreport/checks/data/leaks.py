"""Finds columns that all but give the target. Each is judged on rows that it did not learn from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from evalreport.checks.check import CannotCheck, Found, warning
from evalreport.checks.data import data_check
from evalreport.checks.data.duplicates import copied_rows
from evalreport.data.columns import Column
from evalreport.data.dataset import Dataset
from evalreport.execution.experiment import Experiment
from evalreport.metrics.prediction import Array
from evalreport.results.wording import joined, quoted

_FEWEST_ROWS, _MOST_ROWS = 30, 10_000
_FEWEST_IN_CLASS = 5
_MIXED_COLUMNS = 200
# The share of a constant guess's error that is left.
_CLASS_ERROR, _NUMBER_ERROR, _MIX_ERROR = 0.03, 0.02, 0.001


@data_check("leaky-feature")
def leaky_feature(experiment: Experiment) -> Found:
    if not experiment.features:
        return None
    final = experiment.final
    rows = np.arange(len(experiment.dataset.y)) if final is None else final.train
    # Any column predicts the copy of a row.
    if (kinds := copied_rows(experiment)) is not None:
        rows = rows[np.unique(kinds[rows], return_index=True)[1]]
    probe = _PROBES[experiment.dataset.task.cells](experiment.dataset, rows)
    fix = "If {} known only once the target is, the scores will not hold in use: add {} to drop."
    if leaks := {name: how for name in experiment.features if (how := probe.alone(name))}:
        listed = joined([f"{quoted(name)} ({how})" for name, how in leaks.items()], "columns")
        words = ("it is", "it") if len(leaks) == 1 else ("they are", "them")
        return [
            warning(
                f"One column alone all but gives the target: {listed}. {fix.format(*words)}",
                [*leaks],
            )
        ]
    if mix := probe.mixed(list(experiment.features)):
        listed = joined([*map(quoted, mix[0])], "columns")
        text = f"A weighted sum of {listed} all but gives the target (an R² of {mix[1]:.3f})."
        return [warning(f"{text} {fix.format('they are', 'them')}", mix[0])]
    return []


class _Probe(ABC):
    """Predicts the target from single columns, on a sample of rows."""

    def __init__(self, dataset: Dataset, rows: Array) -> None:
        self.dataset = dataset
        self.rows = self._sample(np.random.default_rng(0).permutation(rows))[:_MOST_ROWS]
        self._y = y = np.asarray(dataset.y[self.rows])
        if len(y) < _FEWEST_ROWS or not np.ptp(y):
            raise CannotCheck(f"It needs {_FEWEST_ROWS} distinct rows in which the target varies.")
        groups, rank = dataset.groups, np.argsort(np.argsort(y, kind="stable"))
        first = (rank if groups is None else pd.factorize(groups.values[self.rows])[0]) % 2 == 0
        if first.all():
            raise CannotCheck("It needs two groups.")
        halves = np.flatnonzero(first), np.flatnonzero(~first)
        self._halves = [halves, halves[::-1]]

    def _sample(self, rows: Array) -> Array:
        return rows

    def _quantities(self) -> Array:
        return self._y.astype(float)

    @abstractmethod
    def _usual(self, at: Array, y: Array) -> tuple[Array, float]:
        """The usual target for each code in `at`, and the guess where the code is new."""

    @abstractmethod
    def _too_well(self, column: Column, guesses: Array) -> str | None: ...

    def alone(self, name: str) -> str | None:
        """How well this column predicts the target, if that is too well."""
        column, guesses = self.dataset.columns[name].take(self.rows), np.empty(len(self._y))
        for train, test in self._halves:
            guesses[test] = self._look_up(column, train, test)
        return self._too_well(column, guesses)

    def _look_up(self, column: Column, train: Array, test: Array) -> Array:
        """The usual target at the nearest known value. Missing is a value, far from the rest."""
        values = np.fmax(column.values, -1e300)
        known, at = np.unique(values[train], return_inverse=True)
        usual, otherwise = self._usual(at, self._y[train])
        nearest = (known[:-1] / 2 + known[1:] / 2).searchsorted(values[test])
        if column.categories is None:
            return np.asarray(usual[nearest])
        return np.where(known[nearest] == values[test], usual[nearest], otherwise)

    def mixed(self, names: Sequence[str]) -> tuple[list[str], float] | None:
        """The number columns that add up to the target, and their R²."""
        columns = self.dataset.columns
        numbers = {n: columns[n].values[self.rows] for n in names if columns[n].categories is None}
        if len(numbers) < 2:
            return None
        x = pd.DataFrame(np.column_stack([*numbers.values()]), columns=[*numbers])
        x = ((x - x.mean()) / x.std()).replace([np.inf, -np.inf], np.nan).fillna(0)
        y = self._quantities()
        y = (y - y.mean()) / y.std()
        strongest = (x.T @ y).abs().nlargest(min(_MIXED_COLUMNS, len(y) // 4)).index
        chosen = [name for name in numbers if name in strongest]
        matrix, (train, test) = np.column_stack([x[chosen], np.ones(len(y))]), self._halves[0]
        weights = np.linalg.lstsq(matrix[train], y[train])[0]
        if not (error := _unexplained(y[test], matrix[test] @ weights)) <= _MIX_ERROR:
            return None
        return [n for n, w in zip(chosen, weights, strict=False) if abs(w) > 0.01], 1 - error


class _LabelProbe(_Probe):
    def _sample(self, rows: Array) -> Array:
        y = pd.Series(self.dataset.y[rows])
        share = max(_MOST_ROWS // y.nunique(), _FEWEST_IN_CLASS)
        common = np.bincount(y)[y] >= _FEWEST_IN_CLASS
        return np.asarray(rows[common & (y.groupby(y).cumcount() < share)])

    def _quantities(self) -> Array:
        labels = np.array(self.dataset.task.classes)
        return np.asarray(self._y if labels.dtype.kind == "U" else labels[self._y], float)

    def _usual(self, at: Array, y: Array) -> tuple[Array, float]:
        values, classes = int(at.max()) + 1, int(y.max()) + 1
        votes = np.bincount(at * classes + y, minlength=values * classes)
        return votes.reshape(values, classes).argmax(axis=1), -1.0

    def _too_well(self, column: Column, guesses: Array) -> str | None:
        rows, right = np.bincount(self._y), np.bincount(self._y, guesses == self._y)
        recalls = right[rows > 0] / rows[rows > 0]
        leaks = 1 - (accuracy := recalls.mean()) <= _CLASS_ERROR * (1 - 1 / len(recalls))
        return f"a balanced accuracy of {accuracy:.3f}" if leaks else None


class _NumberProbe(_Probe):
    @cached_property
    def _ranks(self) -> Array:
        return _centred_ranks(self._y)

    def _usual(self, at: Array, y: Array) -> tuple[Array, float]:
        return np.bincount(at, y) / np.bincount(at), float(y.mean())

    def _too_well(self, column: Column, guesses: Array) -> str | None:
        y = self._y
        if (error := _unexplained(y, guesses)) <= _NUMBER_ERROR:
            return f"an R² of {1 - error:.3f}"
        if column.categories is None and (missing := column.missing).mean() < 0.1:
            ours = _centred_ranks(column.values[~missing])
            theirs = _centred_ranks(y[~missing]) if missing.any() else self._ranks
            ranks = ours @ theirs / np.sqrt((ours @ ours) * (theirs @ theirs))
            if 1 - ranks**2 <= _NUMBER_ERROR:
                return f"a rank correlation of {ranks:.3f}"
        return None


_PROBES: dict[str, Callable[[Dataset, Array], _Probe]] = {
    "labels": _LabelProbe,
    "numbers": _NumberProbe,
}


def _centred_ranks(values: Array) -> Array:
    """Ranks less their mean. Equal values share theirs."""
    _, at, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2 - len(values) / 2)[at])


def _unexplained(y: Array, guesses: Array) -> float:
    return float(np.mean((y - guesses) ** 2) / y.var())
