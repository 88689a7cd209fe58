"""One split's training rows, and the features that steps make of them, shared between fits."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse

from evalreport.core.errors import Refused
from evalreport.data.columns import Column, Columns
from evalreport.data.dataset import Dataset
from evalreport.learners.encoding import Dense, dense, takes_sparse
from evalreport.learners.layout import Layout
from evalreport.learners.nesting import wraps
from evalreport.metrics.prediction import Array, Truth
from evalreport.resampling.splits import Split
from evalreport.tasks.coding import Coding

_LARGE_BYTES = 100_000_000


@dataclass
class Cost:
    """The time that some work took, and the warnings that it gave."""

    seconds: float = 0.0
    warnings: tuple[str, ...] = ()


@contextmanager
def measured(before: Cost) -> Iterator[Cost]:
    """Measures a block's time and warnings. On exit, the yielded `Cost` includes `before`."""
    cost = Cost()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = perf_counter()
        yield cost
        cost.seconds = before.seconds + perf_counter() - start
    raised = (f"{w.category.__name__}: {str(w.message).strip()[:600]}" for w in caught)
    cost.warnings = tuple(dict.fromkeys([*before.warnings, *raised]))


def _read_only(x: Any) -> Any:
    if isinstance(x, np.ndarray):
        x.flags.writeable = False
    return x


def safe_copy(x: Any, step: Any) -> Any:
    """`x`, or a copy if `step` might change it. scikit-learn copies a read-only array itself."""
    copies_itself = type(step).__module__.startswith("sklearn.") and not wraps(step)
    if copies_itself and isinstance(x, np.ndarray):
        return x
    return x.copy() if hasattr(x, "copy") else x


def count_rows(x: Any) -> int:
    return int(x.shape[0]) if hasattr(x, "shape") else len(x)


@dataclass(frozen=True, eq=False)
class Features:
    """The output of a pipeline's first steps, with the `transform` that makes it from `parent`.

    `rows` are the positions of `x` and `y` in the dataset, or None after a sampler. `step` is the
    fitted transformer that made `x`.
    """

    x: Any
    y: Array
    cost: Cost
    transform: Callable[[Any], Any]
    parent: "Features | Unencoded"
    rows: Array | None = None
    name: str = ""
    step: Any = None

    def __post_init__(self) -> None:
        _read_only(self.x), _read_only(self.y)

    def apply(self, columns: Columns) -> Any:
        """Transforms any rows through all the fitted steps so far."""
        return self._transformed(self.parent.apply(columns))

    @cached_property
    def layout(self) -> Layout:
        if hasattr(self.x, "columns"):
            return Layout.of_table(self.x.columns)
        if isinstance(self.parent, Unencoded):
            layout = self.parent.layout
            return (
                layout if self.step is None else replace(layout, sources=tuple(self.step.sources))
            )
        before = replace(self.parent.layout, encoded=True)
        if self.step is None or isinstance(self.step, Dense):
            return before
        return before.after(self.step, self.x.shape[1])

    @property
    def is_large(self) -> bool:
        return isinstance(self.x, np.ndarray) and self.x.nbytes > _LARGE_BYTES

    def without_rows(self) -> "Features":
        """These features without their training rows, to save memory."""
        return replace(self, x=self.x[:0].copy())

    def then(self, name: str, step: Any, x: Any, cost: Cost) -> "Features":
        """Returns the next `Features`, given a fitted transformer `step` and its output `x`."""

        def transform(rows: Any) -> Any:
            return step.transform(safe_copy(rows, step))

        _check_rows(name, x, len(self.y))
        return Features(x, self.y, cost, transform, self, self.rows, name, step)

    def dense_if_needed(self, step: Any) -> "Features":
        """These features, made dense if `step` cannot take a sparse matrix."""
        if not sparse.issparse(self.x) or takes_sparse(step):
            return self
        return self.then("dense", Dense(), dense(self.x), self.cost)

    def _transformed(self, given: Any) -> Any:
        x = self.transform(given)
        if isinstance(self.parent, Features):
            _check_rows(self.name, x, count_rows(given))
        return x

    @cached_property
    def test(self) -> tuple[Any, Cost]:
        """The test rows through the fitted steps, and what that cost."""
        x, before = self.parent.test
        with measured(before) as cost:
            x = _read_only(self._transformed(x))
        return x, cost

    @cached_property
    def train(self) -> Any:
        """The training rows to score, transformed as for prediction, so without resampling."""
        with measured(Cost()):
            return _read_only(self._transformed(self.parent.train))


def _check_rows(step: str, x: Any, rows: int) -> None:
    if count_rows(x) != rows:
        raise Refused(f"the step {step} returned {count_rows(x):,} rows for {rows:,}.")


@dataclass(frozen=True, eq=False)
class Unencoded:
    """The start of every pipeline: some of a dataset's columns as they are, on one split."""

    dataset: Dataset
    split: Split
    names: tuple[str, ...]

    @property
    def layout(self) -> Layout:
        return layout_of(self.dataset, self.names)

    def take(self, rows: Array) -> Columns:
        taken = {name: self.dataset.columns[name].take(rows) for name in self.names}
        # A baseline has no features, and still needs to know how many rows there are.
        return taken or {"": Column(np.zeros(len(rows)))}

    def apply(self, columns: Columns) -> Columns:
        return columns

    @property
    def test(self) -> tuple[Columns, Cost]:
        return self.take(self.split.test), Cost()

    @property
    def train(self) -> Columns:
        return self.take(self.split.scored_train)


def layout_of(dataset: Dataset, names: tuple[str, ...]) -> Layout:
    """The layout of a dataset's columns before any encoding."""
    unordered = [name for name in names if len(dataset.columns[name].categories or ()) > 2]
    return Layout(names, names, unordered)


@dataclass(eq=False)
class Training:
    """One split of a dataset. Caches the last pipeline's features, for the next fit to reuse."""

    dataset: Dataset
    split: Split
    _cached: dict[str, Features] = field(default_factory=dict)

    @cached_property
    def truth(self) -> Truth:
        return self.dataset.truth.take(self.split.train)

    @cached_property
    def coding(self) -> Coding:
        return self.dataset.task.coding(self.truth.values)

    def columns(self, names: tuple[str, ...]) -> Unencoded:
        return Unencoded(self.dataset, self.split, names)

    def features(self, hashes: Sequence[str], make: Callable[[], Features]) -> Features:
        """Returns the cached features for the steps with these hashes, or calls `make`."""
        # Evict other pipelines' features, to free memory for this fit.
        self.keep_only(hashes)
        if hashes[-1] not in self._cached:
            self._cached[hashes[-1]] = make()
        return self._cached[hashes[-1]]

    def keep_only(self, hashes: Sequence[str]) -> None:
        self._cached = {key: self._cached[key] for key in hashes if key in self._cached}
