"""A user's own function as a metric."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalreport.core.errors import describe_error
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Needs, Prediction, Truth
from evalreport.metrics.statistic import NotAvailable, OfRows, Statistic

_FEW_CLASSES = 10
# Makes the context manager that a user's function runs in. Entering it can be slow, so it is
# entered once for a batch of resamples.
Setting = Callable[[], AbstractContextManager[None]]


@dataclass(frozen=True, eq=False)
class CustomStatistic(OfRows):
    """A user's metric on one set of predictions. Workers rebuild the statistic from `origin`."""

    origin: "Origin | None" = None
    setting: Setting = nullcontext

    def resampled(self, units: Array, counts: Array) -> Array:
        with self.setting():
            return super().resampled(units, counts)


class Origin(NamedTuple):
    """What a worker needs to rebuild a `CustomStatistic`: the metric's loader, and its inputs."""

    find: Callable[[Truth], Metric]
    truth: Truth
    prediction: Prediction


@dataclass(frozen=True)
class CustomFormula:
    """Calls a user's `function` on (y_true, y_pred), with `columns` and weights as keywords."""

    name: str
    function: Callable[..., object]
    arguments: Callable[[Truth, Prediction], tuple[Array, Array]]
    columns: Sequence[str] = ()
    needs: Needs = "values"
    find: Callable[[Truth], Metric] | None = None
    setting: Setting = nullcontext

    def __call__(self, truth: Truth, prediction: Prediction) -> Statistic:
        y_true, y_pred = self.arguments(truth, prediction)
        named = {name: truth.columns[name] for name in self.columns}
        if truth.weights is not None:
            named["sample_weight"] = truth.weights

        def score(counts: Array) -> float:
            try:
                drawn = {name: column.repeat(counts) for name, column in named.items()}
                value = self.function(y_true.repeat(counts), y_pred.repeat(counts, axis=0), **drawn)
                return float(value)  # type: ignore[arg-type]
            except (Exception, SystemExit) as error:
                # A resample that the function cannot score is left out of the bootstrap.
                if (counts != 1).any():
                    return math.nan
                raise NotAvailable(f"{self.name} raised {describe_error(error)}") from None

        def by_kind() -> Array | None:
            """Jackknife influences, from one call of the metric per confusion-matrix cell.

            None unless it reads only labels, of few classes, with no weights or other columns.
            """
            classes = len(truth.classes)
            if named or self.needs != "values" or not 0 < classes <= _FEW_CLASSES:
                return None
            cells = truth.values * (classes + 1) + prediction.values
            _, first, kind = np.unique(cells, return_index=True, return_inverse=True)
            without = np.array([score((np.arange(len(truth)) != row) * 1) for row in first])[kind]
            return np.asarray((without.mean() - without) * (1 - 1 / len(truth)))

        origin = self.find and Origin(self.find, truth, prediction)
        return CustomStatistic(len(truth), score, by_kind, origin=origin, setting=self.setting)
