"""The learner that gives a pipeline the target's own past, and forecasts step by step."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evalreport.core import limits
from evalreport.core.errors import Refused, within
from evalreport.core.hashing import digest
from evalreport.data.columns import Column, Columns
from evalreport.data.dataset import Dataset
from evalreport.data.fields import NumberField
from evalreport.data.history import History
from evalreport.data.panel import Panel
from evalreport.learners.learner import Candidate, Learner, Predictor
from evalreport.learners.naive import RowForecasts, fallback_note, require_history, with_fallback
from evalreport.learners.saved_series import saved_series
from evalreport.learners.training import Training
from evalreport.metrics.prediction import Array, Needs, Prediction
from evalreport.resampling.splits import Split
from evalreport.resampling.splitter import Splitter
from evalreport.results.models import Step
from evalreport.results.wording import count, joined, quoted
from evalreport.study.problems import Problems
from evalreport.tasks.labels import fold

# Predicts from the features of these rows and from these lags. The flag asks for quantiles too.
Predict = Callable[[Array, Columns, bool], Prediction]


def lag_name(lag: int) -> str:
    return f"lag_{lag}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Lagged(Learner):
    """A `pipeline` whose features include `lags` of the target, which each fit makes for itself.

    `structure` hashes the series and their times.
    """

    pipeline: Learner
    lags: tuple[int, ...]
    structure: str = ""

    @staticmethod
    def around(pipeline: Learner, lags: Sequence[int]) -> "Lagged":
        traits = replace(pipeline.traits, task=pipeline.traits.task or "regression")
        return Lagged(code=pipeline.code, traits=traits, pipeline=pipeline, lags=tuple(lags))

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        dataset, names = splitter.dataset, tuple(map(lag_name, self.lags))
        with within("lags"):
            history = require_history(splitter, "A lag")
            if taken := [column for column in dataset.columns if fold(column) in names]:
                raise Refused(
                    f"would make a feature {quoted(taken[0])}, and the dataset has one. Drop that "
                    "column, or rename it."
                )
            limits.check(len(dataset.y) * len(names), limits.ENCODED_CELLS, "would make {} cells")
        lagged = self._training(Training(dataset, splitter.outer[0].splits[-1])).dataset
        pipeline = replace(self.pipeline, features=(*self.features, *names))
        pipeline = pipeline.bound(name, replace(splitter, dataset=lagged), problems)
        if dropped := [quoted(column) for column in pipeline.unread if column in names]:
            raise Refused(
                f"become the columns {joined(dropped, 'lags')}, which its first step drops. Name "
                'them there, or give it remainder = "passthrough".',
                "lags",
            )
        return replace(
            self,
            pipeline=pipeline,
            structure=digest(history.hash, history.repeated),
            readings=pipeline.readings,
            unread=pipeline.unread,
            lost=pipeline.lost,
            prefitted=pipeline.prefitted,
        )

    def check_training(self, dataset: Dataset, splits: Iterable[Split]) -> None:
        shortest = min(splits, key=lambda split: len(split.train))
        lagged = self._training(Training(dataset, shortest))
        self.pipeline.check_training(lagged.dataset, [lagged.split])

    def tuned(self, candidate: Candidate) -> Learner:
        return replace(self, pipeline=self.pipeline.tuned(candidate))

    def giving(self, needs: Needs | None) -> Learner:
        return replace(self, pipeline=self.pipeline.giving(needs))

    def fit(self, training: Training) -> Predictor:
        dataset, lagged = training.dataset, self._training(training)
        assert dataset.history is not None
        history, known, predictor = dataset.history, _known(training), self.pipeline.fit(lagged)

        def predict(rows: Array, lags: Columns, in_full: bool) -> Prediction:
            columns = {name: lagged.dataset.columns[name].take(rows) for name in self.features}
            x = predictor.features.apply({**columns, **lags})
            return predictor.predict(x, None if in_full else "values")

        def forecast(rows: Array) -> Prediction:
            return step_by_step(
                history, known, rows, self.lags, predict, dataset.task.levels, self.features
            )

        return RowForecasts.of(training, forecast, predictor)

    def as_fitted(self, training: Training) -> tuple[Learner, Training]:
        return self.pipeline, self._training(training)

    def fit_pipeline(self, training: Training, threshold: float | None) -> Any:
        history = training.dataset.history
        assert history is not None
        pipeline = self.pipeline.fit_pipeline(self._training(training), threshold)
        saved = saved_series(training, self.features, max(self.lags[-1], history.period + 1))
        pipeline.evalreport_["forecast"] = saved | {"lags": [*self.lags]}
        return pipeline

    def _training(self, training: Training) -> Training:
        """The training rows that have every lag, in a dataset that has the lags as columns."""
        dataset, train = training.dataset, training.split.train
        history, longest = dataset.history, self.lags[-1]
        assert history is not None
        panel = Panel.of(history, _known(training), train)
        series, steps = history.series[train], history.steps[train]
        train = train[(steps - longest >= panel.first[series]) & (panel.last[series] >= 0)]
        if len(train) < 2:
            raise Refused(
                f"a lag of {longest:,} leaves a split {count(len(train), 'row')} to train on: its "
                f"longest series has {count(int(panel.lengths.max()), 'step')}. Use shorter lags, "
                "or fewer folds.",
                "lags",
            )
        # The caller's own frame has no such columns, so all get the dtypes of a file's.
        columns = {name: replace(dataset.columns[name], own=None) for name in self.features}
        places = panel.places(history.series[train], history.steps[train])
        for lag in self.lags:
            values = np.full(len(dataset.y), np.nan)
            values[train] = panel.values[places - lag]
            columns[lag_name(lag)] = Column(values)
        schema = dataset.metadata.schema
        fields = {**schema.fields, **{lag_name(lag): NumberField() for lag in self.lags}}
        metadata = replace(dataset.metadata, schema=replace(schema, fields=fields))
        lagged = replace(dataset, columns=columns, features=tuple(columns), metadata=metadata)
        return Training(lagged, Split(train, train[:0]))

    @property
    def hashes(self) -> tuple[str, ...]:
        return (digest("lags", self.lags, self.structure, self.pipeline.hashes[-1]),)

    @property
    def predicts_rows(self) -> bool:
        return False

    @property
    def code_names(self) -> tuple[str, ...]:
        return self.pipeline.code_names

    @property
    def is_scikit_learns(self) -> bool:
        return self.pipeline.is_scikit_learns

    @property
    def requested(self) -> tuple[str, ...]:
        return self._without_lags(self.pipeline.requested)

    @property
    def encoded(self) -> tuple[str, ...]:
        return self._without_lags(self.pipeline.encoded)

    @property
    def plain_features(self) -> tuple[str, ...]:
        return self._without_lags(self.pipeline.plain_features)

    @property
    def fits_with_weights(self) -> bool:
        return self.pipeline.fits_with_weights

    def _without_lags(self, names: Sequence[str]) -> tuple[str, ...]:
        lags = set(map(lag_name, self.lags))
        return tuple(name for name in names if name not in lags)

    def steps(self, dataset: Dataset, searched: Iterable[str]) -> list[Step]:
        lags: Mapping[str, Column] = {lag_name(lag): dataset.target for lag in self.lags}
        described = replace(dataset, columns={**dataset.columns, **lags})
        step = Step(
            name="lags", estimator="Lags", role="transformer", params={"lags": [*self.lags]}
        )
        return [step, *self.pipeline.steps(described, searched)]

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        history, notes = splitter.dataset.history, self.pipeline.notes(splitter, tests)
        assert history is not None
        reach = max(history.ahead(s.train, s.test).max() for s in splitter.outer[0].splits)
        if reach > self.lags[0]:
            text = (
                f"More than {count(self.lags[0], 'step')} ahead, it reads its own forecasts as lags"
            )
            narrow = ". Its quantiles take those for true, so they tend to be too close together"
            notes.append(f"{text}{narrow * (tests[0].quantiles is not None)}.")
        return [*notes, *fallback_note(splitter, tests)]


def _known(training: Training) -> Array:
    """The rows that lags may read: all up to the last training row, though a fit has only some."""
    times, rows = training.dataset.times, training.dataset.distinct_rows
    assert times is not None
    return np.asarray(rows[times[rows] <= times[training.split.train].max()])


def step_by_step(
    history: History,
    known: Array,
    rows: Array,
    lags: Sequence[int],
    predict: Predict,
    levels: Sequence[float],
    features: Iterable[str],
) -> Prediction:
    """Forecasts `rows` from the `known` ones, with each step's forecast as a later step's lag.

    No other row's target is read. A series that is shorter than the longest lag falls back. A step
    with no row lacks its `features`, unless they only name the series, and is filled as a gap in
    the training rows is.
    """
    panel = Panel.of(history, known, rows)
    done = history.steps[rows] - lags[-1] >= panel.first[history.series[rows]]
    done &= panel.lengths[history.series[rows]] >= lags[-1]
    if not done.any():
        raise Refused(
            f"no series to forecast has the {lags[-1]:,} steps that its longest lag needs."
        )
    series, steps = history.series[rows[done]], history.steps[rows[done]]

    def lags_at(places: Array) -> Columns:
        return {lag_name(lag): Column(panel.values[places - lag]) for lag in lags}

    # The steps whose forecasts some later step may read, by how far ahead they lie.
    depths = np.zeros(len(panel.last), np.int64)
    np.maximum.at(depths, series, steps - lags[0] - panel.last[series])
    owners = np.repeat(np.arange(len(depths)), depths)
    ahead = np.arange(len(owners)) - (depths.cumsum() - depths)[owners] + 1
    between = panel.last[owners] + ahead
    places, sources = panel.places(owners, between), history.rows_at(rows[done], owners, between)
    has_features = (history.steps[sources] == between) | (set(features) <= set(history.keys))
    back = np.where(between - history.period >= panel.first[owners], history.period, 1)
    # Steps that are less than the shortest lag apart need no forecast of each other.
    for batch in pd.Series(ahead).groupby((ahead - 1) // lags[0]).indices.values():
        asked, gaps = batch[has_features[batch]], batch[~has_features[batch]]
        if len(asked):
            made = predict(sources[asked], lags_at(places[asked]), False)
            panel.values[places[asked]] = made.values
        for gap in gaps:
            panel.values[places[gap]] = panel.values[places[gap] - back[gap]]
    forecast = predict(rows[done], lags_at(panel.places(series, steps)), True)
    return with_fallback(forecast, done, history, known, rows, levels)
