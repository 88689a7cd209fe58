"""What a metric is computed from: the truth about some rows, and a prediction for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from evalreport.stats.weights import effective_size

Array = NDArray[Any]
Label = str | int | float | bool
# The kinds of prediction: values, something that ranks rows, or probabilities.
Needs = Literal["values", "scores", "probabilities"]


@dataclass(frozen=True, eq=False)
class Truth:
    """The target of some rows: numbers, or indices into `classes`, of which one may be `positive`.

    Rows with one code in `groups` are not independent of each other. `weights` are sampling
    weights. `columns` has the other columns that metrics read, and `titles` names the classes.
    In a forecast, `scales` has each row's divisor for MASE, or NaN where its series has none.
    """

    values: Array
    classes: tuple[Label, ...] = ()
    positive: int | None = None
    groups: Array | None = None
    weights: Array | None = None
    columns: Mapping[str, Array] = field(default_factory=dict)
    titles: tuple[str, ...] = ()
    scales: Array | None = None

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

    @cached_property
    def relative_weights(self) -> Array:
        """Weights whose largest is 1, so that their scale can change nothing; by default, all 1."""
        if self.weights is None:
            return np.ones(len(self))
        return np.asarray(self.weights / (self.weights.max(initial=0) or 1))

    @property
    def weighted(self) -> bool:
        """Whether some rows weigh more than others."""
        return self.weights is not None and bool(np.ptp(self.weights))

    @property
    def squared(self) -> "Truth":
        """The same with squared weights, whose sums give effective numbers of rows."""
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
        """For the classes that have any."""
        sizes: Array = effective_size(self.class_weights, self.squared.class_weights)
        return sizes[sizes > 0]

    @property
    def varies(self) -> bool:
        counted = self.values[self.relative_weights > 0]
        return bool(len(counted) and np.ptp(counted))

    @property
    def lacks_class(self) -> bool:
        return not self.class_weights.all()


@dataclass(frozen=True, eq=False)
class Prediction:
    """What one model says of some rows.

    `values` holds numbers or class codes, with -1 for an answer that matches no class.
    `probabilities` and `scores` have a column for every class of the dataset. `scores` ranks rows
    and is not calibrated; where it is None, probabilities do that job.

    Graded items have `marks` by item, metric and run, and the primary metric's as their `values`.
    `mark_noise`, by item and metric, is the variance that sampling gives a mark: NaN if unknown.
    `mark_weights`, likewise, multiply the truth's weights where a metric is no plain mean.
    """

    values: Array
    probabilities: Array | None = None
    scores: Array | None = None
    marks: Array | None = None
    mark_noise: Array | None = None
    mark_weights: Array | None = None

    @property
    def arrays(self) -> dict[str, Array]:
        """The kinds of prediction that it has, by name."""
        return {name: array for name, array in vars(self).items() if array is not None}

    @property
    def ranking(self) -> Array | None:
        return self.probabilities if self.scores is None else self.scores

    def take(self, rows: Array) -> "Prediction":
        return Prediction(**{name: array[rows] for name, array in self.arrays.items()})

    @staticmethod
    def join(parts: Sequence["Prediction"]) -> "Prediction":
        """Rows of several splits in one; what any of them lacks, the whole lacks."""
        shared = [name for name in parts[0].arrays if all(name in part.arrays for part in parts)]
        return Prediction(**{n: np.concatenate([part.arrays[n] for part in parts]) for n in shared})


def _taken(array: Array | None, rows: Array) -> Array | None:
    return None if array is None else array[rows]
