"""The inputs of a metric: `Truth` (y_true and its context) and `Prediction` (y_pred)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.weights import effective_size

Array = NDArray[Any]
Label = str | int | float | bool
# The kinds of prediction: values, something that ranks rows, probabilities, or quantiles.
Needs = Literal["values", "scores", "probabilities", "quantiles"]
# The kinds that have several columns, and what the columns' headers in a file begin with.
TABLES: dict[Needs, str] = {
    "probabilities": "probability_",
    "scores": "score_",
    "quantiles": "quantile_",
}


@dataclass(frozen=True, eq=False)
class Truth:
    """The target of some rows: numbers, or indices into `classes`, of which one may be `positive`.

    Rows with one code in `groups` are not independent of each other. `weights` are sampling
    weights. `columns` has the other columns that metrics read, and `titles` names the classes.
    In a forecast, `scales` has each row's divisor for MASE, or NaN where its series has none.
    `levels` are those of the quantiles that models predict.
    """

    values: Array
    classes: tuple[Label, ...] = ()
    positive: int | None = None
    groups: Array | None = None
    weights: Array | None = None
    columns: Mapping[str, Array] = field(default_factory=dict)
    titles: tuple[str, ...] = ()
    scales: Array | None = None
    levels: tuple[float, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> "Truth":
        return replace(
            self,
            values=self.values[rows],
            groups=_taken(self.groups, rows),
            weights=_taken(self.weights, rows),
            scales=_taken(self.scales, rows),
            columns={name: column[rows] for name, column in self.columns.items()},
        )

    def tiled(self, times: int) -> "Truth":
        """The rows again for each of so many runs, for means that need no interval."""
        return self if times == 1 else self.take(np.tile(np.arange(len(self)), times))

    @cached_property
    def relative_weights(self) -> Array:
        """The weights divided by the largest of them, or all ones if there are no weights."""
        if self.weights is None:
            return np.ones(len(self))
        return np.asarray(self.weights / (self.weights.max(initial=0) or 1))

    @property
    def weighted(self) -> bool:
        """Whether some rows weigh more than others."""
        return self.weights is not None and bool(np.ptp(self.weights))

    @property
    def squared(self) -> "Truth":
        """A copy with squared weights, for computing Kish's effective sample size."""
        return replace(self, weights=self.relative_weights**2)

    @property
    def effective_rows(self) -> float:
        weights = self.relative_weights
        return float(effective_size(weights.sum(), weights @ weights))

    def mean(self, values: Array) -> float:
        if self.weights is None:
            return float(values.mean())
        return float(values @ self.relative_weights / self.relative_weights.sum())

    @property
    def class_rows(self) -> Array:
        return np.bincount(self.values, minlength=len(self.classes))

    @property
    def class_weights(self) -> Array:
        return np.bincount(self.values, self.relative_weights, len(self.classes))

    @property
    def effective_class_rows(self) -> Array:
        """The effective number of rows of each class that has any."""
        sizes: Array = effective_size(self.class_weights, self.squared.class_weights)
        return sizes[sizes > 0]

    @property
    def varies(self) -> bool:
        """Whether the target takes more than one value among the rows of nonzero weight."""
        counted = self.values[self.relative_weights > 0]
        return bool(len(counted) and np.ptp(counted))

    @property
    def lacks_class(self) -> bool:
        return not self.class_weights.all()


@dataclass(frozen=True, eq=False)
class Prediction:
    """One model's predictions for some rows.

    `values` holds numbers or class codes, with -1 for an answer that matches no class.
    `probabilities` and `scores` have a column for every class of the dataset. `scores` are
    uncalibrated, as from decision_function. `quantiles` has a column for each of the task's levels.
    A table given as one row is broadcast to all rows. A model that gives only scores or quantiles
    has `unlabelled`, which is true for each row, and `values` of -1. A forecast's `fell_back` flags
    the rows of series that were too short for it, and got the naive forecast.

    Graded items have `grades` by item, metric and run, and the primary metric's as their `values`.
    `grade_noise`, by item and metric, is a grade's sampling variance, or NaN if that is unknown.
    `grade_weights`, also by item and metric, multiply the truth's weights.
    `gold`, by item, metric and run, has the fields of `Labels` on its last axis.

    A model that was trained several times has one run's arrays here, and the rest in `other_runs`.
    A metric scores each of `runs`, and takes the mean.
    """

    values: Array
    probabilities: Array | None = None
    scores: Array | None = None
    grades: Array | None = None
    grade_noise: Array | None = None
    grade_weights: Array | None = None
    unlabelled: Array | None = None
    gold: Array | None = None
    quantiles: Array | None = None
    fell_back: Array | None = None
    other_runs: tuple["Prediction", ...] = ()

    def __post_init__(self) -> None:
        for name in TABLES:
            table = getattr(self, name)
            if table is not None and len(table) == 1 != len(self.values):
                shape = len(self.values), table.shape[1]
                object.__setattr__(self, name, np.broadcast_to(table, shape))

    def __reduce__(self) -> tuple[Any, ...]:
        # NumPy would pickle a broadcast table at its full size.
        fields = {**self.arrays, "other_runs": self.other_runs}
        return Prediction, tuple(map(fields.get, vars(self)))

    @staticmethod
    def of(arrays: Mapping[str, Array]) -> "Prediction":
        """The prediction of one run, from its `arrays`."""
        return Prediction(**arrays, other_runs=())

    @staticmethod
    def of_runs(runs: Sequence["Prediction"]) -> "Prediction":
        """The prediction of a model from that of each of its runs, for the same rows."""
        return replace(runs[0], other_runs=tuple(runs[1:])) if len(runs) > 1 else runs[0]

    @property
    def runs(self) -> tuple["Prediction", ...]:
        """Each run's own prediction. Most models have one."""
        return (replace(self, other_runs=()), *self.other_runs) if self.other_runs else (self,)

    def in_each_run(self, change: Callable[["Prediction"], "Prediction"]) -> "Prediction":
        return Prediction.of_runs([*map(change, self.runs)])

    @property
    def arrays(self) -> dict[str, Array]:
        """The arrays that are not None, by field name. A broadcast table is reduced to one row."""
        return {
            name: unrepeated(array) if name in TABLES else array
            for name, array in vars(self).items()
            if array is not None and name != "other_runs"
        }

    @property
    def has_values(self) -> bool:
        """Whether the model gives an answer for each row, and not only a score or quantiles."""
        return self.unlabelled is None

    @property
    def tables(self) -> dict[Needs, Array]:
        """The kinds of prediction with several columns that the model gives."""
        return {kind: getattr(self, kind) for kind in TABLES if getattr(self, kind) is not None}

    @property
    def ranking(self) -> Array | None:
        """The rows-by-classes array to rank rows by: the scores, or else the probabilities."""
        return self.probabilities if self.scores is None else self.scores

    def take(self, rows: Array) -> "Prediction":
        taken = {
            name: array if name in TABLES and len(array) == 1 else array[rows]
            for name, array in self.arrays.items()
        }
        return Prediction(**taken, other_runs=tuple(run.take(rows) for run in self.other_runs))

    @property
    def without_tables(self) -> "Prediction":
        """The prediction without its `tables`, which are large for many classes."""
        dropped: dict[str, Any] = dict.fromkeys(TABLES)
        return self.in_each_run(lambda run: replace(run, **dropped))

    @staticmethod
    def join(parts: Sequence["Prediction"], rows: Array | None = None) -> "Prediction":
        """Concatenates several splits' predictions. An array that any split lacks is left out.

        `rows` selects rows of the concatenation, without building all of it first.
        """
        if len(parts) == 1:
            return parts[0] if rows is None else parts[0].take(rows)
        joined = {}
        for name in parts[0].arrays:
            arrays = [getattr(part, name) for part in parts]
            if all(array is not None for array in arrays):
                repeats = name in TABLES and _repeat_one_row(arrays)
                joined[name] = arrays[0][:1] if repeats else _stacked(arrays, rows)
        by_run = zip(*(part.other_runs for part in parts), strict=True)
        return Prediction(**joined, other_runs=tuple(Prediction.join(run, rows) for run in by_run))


def unrepeated(table: Array) -> Array:
    """The single row of a broadcast table. Any other table is returned unchanged."""
    return table[:1] if table.strides[0] == 0 else table


def _repeat_one_row(tables: Sequence[Array]) -> bool:
    rows = [*map(unrepeated, tables)]
    return all(len(row) == 1 and np.array_equal(row, rows[0]) for row in rows)


def _stacked(arrays: Sequence[Array], rows: Array | None) -> Array:
    """Concatenates arrays and selects `rows`, in C order so that sums are reproducible."""
    starts = np.cumsum([0, *map(len, arrays)])
    dtype = np.result_type(*{array.dtype for array in arrays})
    if rows is None:
        return np.concatenate(arrays, out=np.empty((starts[-1], *arrays[0].shape[1:]), dtype))
    stack, order = np.empty((len(rows), *arrays[0].shape[1:]), dtype), np.argsort(rows)
    by_array = np.split(order, np.searchsorted(rows[order], starts[1:-1]))
    for array, start, places in zip(arrays, starts, by_array, strict=False):
        stack[places] = array[rows[places] - start]
    return stack


def _taken(array: Array | None, rows: Array) -> Array | None:
    return None if array is None else array[rows]


def quantile_header(level: float) -> str:
    return f"{TABLES['quantiles']}{level:g}"
