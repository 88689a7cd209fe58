"""A model's encoding: the automatic one, with a study's own steps for some columns."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse

from evalreport.core import internals, limits
from evalreport.core.errors import Refused
from evalreport.data.columns import Column, Columns
from evalreport.learners.automatic_encoding import Encoder
from evalreport.learners.calendar import Calendar
from evalreport.learners.frames import as_frame, as_series, as_texts, series_step
from evalreport.learners.plain_steps import applying, calling, chained
from evalreport.metrics.prediction import Array

# As in scikit-learn's ColumnTransformer, output above this density is a dense matrix.
_SPARSE = 0.3


class Encoding:
    """Encodes columns as one matrix. `encoders` lists the custom (column, transformer) pairs."""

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

    def plain(self, training: Columns) -> Any:
        """The fitted encoding as a ColumnTransformer of frozen steps, usable without evalreport."""
        from sklearn.compose import make_column_transformer

        parts: list[tuple[Any, str | list[str]]] = []
        for block in self.blocks:
            parts += (
                block.plain() if isinstance(block, Encoder) else [block.plain(training[block.name])]
            )
        return make_column_transformer(*parts, sparse_threshold=float(self.sparse))

    def _stacked(self, parts: Sequence[Any]) -> Any:
        if self.sparse:
            return sparse.hstack([*map(sparse.csr_matrix, parts)], format="csr", dtype=float)
        return np.hstack([*map(dense, parts)], dtype=float) if self._encoders else parts[0]


class ColumnSteps:
    """One column's custom transformers. `fitted` lists them, with `Dense` steps where needed."""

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
            if sparse.issparse(x) and not takes_sparse(step):
                x = dense(x)
                self.fitted.append(Dense())
            x = fit_transform(step, x, y)
            self.fitted.append(step)
        return _matrix(self.name, x)

    def transform(self, columns: Columns) -> Any:
        x = self._input(columns[self.name])
        for step in self.fitted:
            x = step.transform(x)
        return _matrix(self.name, x)

    def plain(self, column: Column) -> tuple[Any, str | list[str]]:
        steps = [_frozen(plain_step(step)) for step in self.fitted]
        if self.takes == "table":
            typing = [] if column.categories is None else [series_step(column)]
            return chained(*typing, *steps), [self.name]
        if self.takes == "series" and column.categories is not None:
            steps.insert(0, calling("replace", "", np.nan))
        return chained(*steps), self.name

    def _input(self, column: Column) -> Any:
        if self.takes == "table":
            return as_frame({self.name: column})
        if self.takes == "texts":
            return as_texts(self.name, column)
        texts = as_texts(self.name, column).mask(column.missing)
        return as_series(self.name, column) if column.categories is None else texts


class Dense:
    """The step that makes a sparse matrix dense."""

    def transform(self, x: Any) -> Any:
        return dense(x)


def plain_step(step: Any) -> Any:
    """A fitted step in a form that works without evalreport."""
    if isinstance(step, Calendar):
        return step.pipeline
    return calling("toarray") if isinstance(step, Dense) else step


def _frozen(step: Any) -> Any:
    """A fitted step that a ColumnTransformer will not fit again."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(step)
    except (TypeError, AttributeError, ValueError):
        return applying(step.transform)
    return FrozenEstimator(step)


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
