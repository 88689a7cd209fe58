"""A model's encoding: the automatic one, with a study's own steps for some columns."""

import warnings
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse

from evalreport import internals, limits
from evalreport.data.columns import Column, Columns
from evalreport.errors import Refused
from evalreport.learners.automatic_encoding import Encoder
from evalreport.learners.calendar import Calendar
from evalreport.learners.frames import as_frame, as_series, as_texts
from evalreport.metrics.prediction import Array

# As in scikit-learn's ColumnTransformer, a matrix with more values than this is dense.
_SPARSE = 0.3


class Encoding:
    """Columns to a matrix, by `blocks` of columns side by side. `encoders` go by column."""

    def __init__(self, encoders: Sequence[tuple[str | None, Any]]) -> None:
        self._encoders = encoders
        self.blocks: list[Encoder | ColumnSteps] = []
        self.sparse = False
        # The feature behind each column of the matrix.
        self.sources: list[str] = []

    def fit_transform(self, training: Columns, y: Array) -> Any:
        parts = []
        for special, run in groupby(training, dict(self._encoders).__contains__):
            if special:
                for name in run:
                    steps = ColumnSteps(name, [s for column, s in self._encoders if column == name])
                    self.blocks.append(steps)
                    parts.append(steps.fit_transform(training, y))
                    self.sources += [name] * parts[-1].shape[1]
            else:
                self.blocks.append(encoder := Encoder({name: training[name] for name in run}))
                parts.append(encoder.transform(training))
                self.sources += encoder.sources
        filled = sum(part.nnz if sparse.issparse(part) else part.size for part in parts)
        self.sparse = filled < _SPARSE * len(y) * sum(part.shape[1] for part in parts)
        return self._stacked(parts)

    def transform(self, columns: Columns) -> Any:
        return self._stacked([block.transform(columns) for block in self.blocks])

    def _stacked(self, parts: Sequence[Any]) -> Any:
        if self.sparse:
            return sparse.hstack([*map(sparse.csr_matrix, parts)], format="csr", dtype=float)
        return np.hstack([*map(dense, parts)], dtype=float) if self._encoders else parts[0]


class ColumnSteps:
    """A study's own steps for one column. `fitted` has them, with a `Dense` where one needs it."""

    def __init__(self, name: str, steps: Sequence[Any]) -> None:
        self.name, self._steps = name, steps
        self.fitted: list[Any] = []
        first = steps[0]
        while getattr(first, "steps", None):
            first = first.steps[0][1]
        # Vectorizers take texts, skrub's encoders a series, and all others a table.
        self.takes = "table" if _tag(first, "two_d_array") else "texts"
        if isinstance(first, Calendar):
            self.takes = "texts"
        elif internals.takes_one_column(first):
            self.takes = "series"

    def fit_transform(self, training: Columns, y: Array) -> Any:
        x = self._input(training[self.name])
        for step in self._steps:
            for needed in (
                (Dense(), step) if sparse.issparse(x) and not takes_sparse(step) else (step,)
            ):
                x = fit_transform(needed, x, y)
                self.fitted.append(needed)
        return _matrix(self.name, x)

    def transform(self, columns: Columns) -> Any:
        x = self._input(columns[self.name])
        for step in self.fitted:
            x = step.transform(x)
        return _matrix(self.name, x)

    def _input(self, column: Column) -> Any:
        if self.takes == "table":
            return as_frame({self.name: column})
        if self.takes == "texts":
            return as_texts(self.name, column)
        texts = as_texts(self.name, column).mask(column.missing)
        return as_series(self.name, column) if column.categories is None else texts


class Dense:
    """The step that makes a sparse matrix dense."""

    def fit(self, x: Any, y: Array) -> None:
        """There is nothing to learn."""

    def transform(self, x: Any) -> Any:
        return dense(x)


def _matrix(name: str, x: Any) -> Any:
    if sparse.issparse(x):
        return x
    try:
        return np.asarray(x, dtype=float).reshape(len(x), -1)
    except (TypeError, ValueError):
        raise Refused(f'the encoding of "{name}" gives something other than numbers.') from None


def fit_transform(step: Any, x: Any, y: Array) -> Any:
    if hasattr(step, "fit_transform"):
        return step.fit_transform(x, y)
    step.fit(x, y)
    return step.transform(x)


def _tag(step: Any, name: str) -> bool:
    """One of a step's input tags. A class that declares none is taken to accept anything."""
    try:
        return bool(getattr(step.__sklearn_tags__().input_tags, name))
    except AttributeError:
        return True


def takes_sparse(step: Any) -> bool:
    return _tag(step, "sparse")


def dense(x: Any) -> Any:
    if not sparse.issparse(x):
        return x
    advice = "Set max_features, or add TruncatedSVD to the encoding."
    cells = x.shape[0] * x.shape[1]
    limits.check(cells, limits.ENCODED_CELLS, "A step needs a dense table of {} cells", advice)
    return x.toarray()


def warn_of_lost_columns(model: Any, x: Any) -> None:
    """Warns of a pipeline that picks text by the dtype `object`, and so silently finds none."""
    for step in [each for _, each in getattr(model, "steps", [("", model)])][:1]:
        fitted = getattr(step, "transformers_", None)
        if not isinstance(fitted, list) or not hasattr(step, "output_indices_"):
            return
        if any(isinstance(names, list) and not names for _, _, names in fitted):
            dropped: list[Any] = next(
                (n for key, how, n in fitted if (key, how) == ("remainder", "drop")), []
            )
            names = [x.columns[name] if isinstance(name, int) else name for name in dropped]
            if lost := [name for name in names if x[name].dtype == "category"]:
                warnings.warn(
                    f"A selector found no column, so {', '.join(lost)} went unused. Text has the "
                    'dtype "category": select it with dtype_exclude="number".',
                    stacklevel=1,
                )
