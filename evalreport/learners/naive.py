"""The naive forecasts: each series' last value, or its last season again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.columns import Column, Columns
from evalreport.data.dataset import Dataset
from evalreport.data.history import History
from evalreport.data.lengths import length_of
from evalreport.learners.learner import Learner, Predictor
from evalreport.learners.training import Cost, Features, Training, Unencoded
from evalreport.metrics.prediction import Array, Needs, Prediction
from evalreport.resampling.splitter import Splitter
from evalreport.results.base import Params
from evalreport.results.models import Step
from evalreport.tasks.coding import Coding


def require_history(splitter: Splitter, what: str) -> History:
    """Returns the dataset's time series. Raises `Refused` if `what` cannot use their history."""
    dataset = splitter.dataset
    if dataset.history is None:
        raise Refused(f'{what} is for a forecast, and needs the dataset\'s time = "COLUMN".')
    if splitter.history is None:
        raise Refused(
            f"{what} needs training rows that all come before the test rows. Use split = "
            '{ method = "time" }.'
        )
    if dataset.externals:
        raise Refused(
            f"{what} reads each series' training rows, and an external set has none. Give later "
            "rows as test_path, or use a dataset of their own."
        )
    if dataset.history.repeats:
        repeats = dataset.history.repeats
        raise replace(repeats, message=f"{what} needs one row for each time of a series, {repeats}")
    return dataset.history


@dataclass(frozen=True, eq=False, kw_only=True)
class Naive(Learner):
    """Repeats each series' last `period` values. `structure` hashes the series and their times."""

    period: int
    structure: str

    @property
    def title(self) -> str:
        return "naive forecast" if self.period == 1 else "seasonal naive forecast"

    @property
    def hashes(self) -> tuple[str, ...]:
        return (digest("naive", self.period, self.structure),)

    def fit(self, training: Training) -> Predictor:
        history, train = training.dataset.history, training.split.train
        assert history is not None

        def forecast(columns: Columns) -> Array:
            return history.naive(train, columns[""].values, self.period)

        rows = _Positions(training.dataset, training.split, ())
        features = Features(None, training.truth.values, Cost(), forecast, rows)
        return _Forecast(None, features, Coding(), Cost())

    def steps(self, dataset: Dataset, searched: Iterable[str]) -> list[Step]:
        params: Params = {} if self.period == 1 else {"period": self.period}
        title = self.title.capitalize()
        return [Step(name="estimator", estimator=title, role="estimator", params=params)]

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        history, times = splitter.dataset.history, splitter.dataset.timeline
        assert history is not None
        assert times is not None
        whose = "each series'" if history.columns else "the"
        if self.period == 1:
            return [f"It repeats {whose} last known value."]
        if season := length_of(self.period, history, times):
            return [f"It repeats {whose} last known {season.words}."]
        unit = f" A step is {history.unit}." if history.unit else ""
        return [f"It repeats {whose} last known {self.period:,} steps.{unit}"]


class _Positions(Unencoded):
    """A feature source whose only column is each row's position in the dataset."""

    def take(self, rows: Array) -> Columns:
        return {"": Column(rows.copy())}


class _Forecast(Predictor):
    """A predictor whose only feature is the forecast itself."""

    def values(self, x: Any) -> Array:
        values: Array = x
        return values

    def complete(self, x: Any, values: Array, needs: Needs | None) -> Prediction:
        return Prediction(values)
