"""The naive forecasts: each series' last value, or its last season again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import special

from evalreport.core.errors import Refused
from evalreport.core.hashing import digest
from evalreport.data.backtest import NO_HISTORY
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
from evalreport.results.wording import count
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
    if not dataset.history.has_past:
        raise Refused(f"{what} reads each series' past, and {NO_HISTORY}", suggestion="history")
    if dataset.externals:
        raise Refused(
            f"{what} reads each series' training rows, and an external set has none. Give later "
            "rows as test_path, or use a dataset of their own."
        )
    if dataset.history.repeats:
        repeats = dataset.history.repeats
        raise replace(repeats, message=f"{what} needs one row for each time of a series, {repeats}")
    return dataset.history


def naive_prediction(
    history: History,
    known: Array,
    rows: Array,
    levels: Sequence[float],
    period: int = 1,
    lead: int | None = None,
) -> Prediction:
    """The (seasonal) naive forecast from the `known` rows, or from those `lead` steps before.

    Its quantiles take the series for a random walk with normal steps (Hyndman and Athanasopoulos,
    2021). A series with no change to go by gets the spread of all the known values.
    """
    values = history.naive(known, rows, period, lead or 1)
    if not levels:
        return Prediction(values)
    series = history.series[rows]
    ahead = lead or np.maximum(history.steps[rows] - history.last_steps(known)[series], 1)
    variances = history.mean_change(known, period, power=2)[series] * np.ceil(ahead / period)
    of_short = history.mean_change(known, 1, power=2)[series] * ahead
    for other in (of_short, history.y[known].var()):
        variances = np.where(np.isnan(variances), other, variances)
    spreads = np.sqrt(variances)[:, None] * special.ndtri(levels)
    return Prediction(values, quantiles=values[:, None] + spreads)


def with_fallback(
    forecast: Prediction,
    done: Array,
    history: History,
    known: Array,
    rows: Array,
    levels: Sequence[float],
) -> Prediction:
    """The `forecast` of the rows that are `done`, and the naive forecast of the others."""
    if done.all():
        return replace(forecast, fell_back=~done)
    levels = () if forecast.quantiles is None else levels
    naive = naive_prediction(history, known, rows[~done], levels, history.repeated)
    order = np.argsort(np.argsort(~done, kind="stable"))
    return replace(Prediction.join([forecast, naive], order), fell_back=~done)


def fallback_note(splitter: Splitter, tests: Sequence[Prediction]) -> Iterator[str]:
    """A sentence on the test rows that got the naive forecast in a model's place, if any did."""
    history, rows = splitter.dataset.history, fallen_back(splitter, tests)
    assert history is not None
    if len(rows):
        series = count(len(np.unique(history.series[rows])), "series", "series")
        yield (
            f"The {'seasonal ' * (history.repeated > 1)}naive forecast stands in for it in "
            f"{count(len(rows), 'test row')}, of {series} with too short a history."
        )


def fallen_back(splitter: Splitter, tests: Sequence[Prediction]) -> Array:
    """The test rows that got the naive forecast in a model's place."""
    splits = splitter.outer[0]
    flags = Prediction.join(tests[: splits.folds]).fell_back
    return splits.tested[:0] if flags is None else np.asarray(splits.tested[flags])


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
        history, train, levels = (
            training.dataset.history,
            training.split.train,
            training.truth.levels,
        )
        assert history is not None
        return RowForecasts.of(
            training, lambda rows: naive_prediction(history, train, rows, levels, self.period)
        )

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


@dataclass(frozen=True, eq=False)
class RowForecasts(Predictor):
    """A predictor that forecasts rows by their place in a series, and not from their features."""

    _made: list[Any] = field(default_factory=list, init=False, repr=False)

    @staticmethod
    def of(
        training: Training, forecast: Callable[[Array], Prediction], fit: Predictor | None = None
    ) -> "RowForecasts":
        """The predictor that calls `forecast` with rows' positions. It costs what any `fit` did."""
        source = _Positions(training.dataset, training.split, ())
        rows = Features(None, training.truth.values, Cost(), lambda c: c[""].values, source)
        cost, rounds = (fit.cost, fit.rounds) if fit else (Cost(), None)
        return RowForecasts(forecast, rows, Coding(), cost, rounds=rounds)

    def values(self, x: Any) -> Array:
        self._made[:] = [self.estimator(x)]
        values: Array = self._made[0].values
        return values

    def complete(self, x: Any, values: Array, needs: Needs | None) -> Prediction:
        prediction: Prediction = self._made[0]
        return prediction
