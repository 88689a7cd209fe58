"""The learner that is a model of statsforecast, fitted to one series at a time.

Nothing here imports statsforecast: the study names the class, and only its `forecast` is called.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused, blaming, describe_error, within
from evalreport.core.hashing import digest
from evalreport.data.columns import Columns
from evalreport.data.dataset import Dataset
from evalreport.data.history import History
from evalreport.data.panel import Panel
from evalreport.learners.frames import as_array
from evalreport.learners.learner import Candidate, Learner, Predictor, Traits
from evalreport.learners.naive import RowForecasts, fallback_note, require_history, with_fallback
from evalreport.learners.parts import Part
from evalreport.learners.saved_series import saved_series
from evalreport.learners.training import Cost, Training, measured
from evalreport.metrics.prediction import Array, Needs, Prediction
from evalreport.resampling.splitter import Splitter
from evalreport.results.models import Step
from evalreport.results.wording import count, quoted
from evalreport.study.problems import Problems
from evalreport.study.schema.models import ModelSpec
from evalreport.usercode.builder import Builder
from evalreport.usercode.code import code_names

# A series is short below this many steps, plus twice the longest season or window of the model.
_SHORT = 12
_CONFORMAL = "prediction_intervals"
_SPANS = ("season_length", "window_size", "lags")


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecaster(Learner):
    """A class with statsforecast's `forecast(y, h, level)`, as the `part` that builds it.

    `structure` hashes the series and their times, and `levels` are the quantiles to forecast.
    """

    part: Part
    structure: str = ""
    levels: tuple[float, ...] = ()

    @classmethod
    def of(
        cls,
        spec: ModelSpec,
        candidates: Sequence[Candidate],
        builder: Builder,
        problems: Problems,
        **_: object,
    ) -> Learner:
        name = spec.forecaster or ""
        name = name if "." in name else f"statsforecast.models.{name}"
        with within("forecaster"):
            if name.startswith("statsforecast.") and find_spec("statsforecast") is None:
                raise Refused("needs statsforecast. Install the extra: pip install '.[forecast]'.")
            builder.code.find_class(name, ["forecast"])
        part = Part(name.rpartition(".")[2].lower(), name, spec.params)
        traits = Traits("regression", scores=False, tunable=False)
        learner = cls(code=builder.code, seed=builder.seed, traits=traits, part=part)
        with within("search" if candidates else "params"):
            for candidate in candidates or [{}]:
                learner.tuned(candidate).built()
        return learner

    def bound(self, name: str, splitter: Splitter, problems: Problems) -> Learner:
        with within("forecaster"):
            history, dataset = require_history(splitter, "A forecaster"), splitter.dataset
        kind = self.code.find(self.part.estimator)
        if self.features and not getattr(kind, "uses_exog", True):
            raise Refused(f"{kind.__name__} reads only its series' past. Remove them.", "features")
        for feature in self.features:
            column = dataset.columns[feature]
            if len(column.categories or ()) > 2 or column.missing.any():
                fault = "is empty in some rows" if column.missing.any() else "holds categories"
                message = (
                    f"a forecaster takes numbers or yes and no, and {quoted(feature)} {fault}."
                )
                raise Refused(message, "features")
        structure = digest(history.hash, history.repeated)
        return replace(self, structure=structure, levels=dataset.task.levels)

    def built(self) -> Any:
        params, intervals = dict(self.part.params), self.part.params.get(_CONFORMAL)
        if intervals is not None:
            if not isinstance(intervals, Mapping) or "function" in intervals:
                raise Refused("must be a table such as { n_windows = 5 }.", _CONFORMAL)
            arguments = intervals.get("params", {}) if "estimator" in intervals else intervals
            with within(_CONFORMAL), blaming("ConformalIntervals cannot be made:"):
                params[_CONFORMAL] = self.code.find("statsforecast.utils.ConformalIntervals")(
                    **arguments
                )
        return replace(self.part, params=params).build(Builder(self.code, self.seed))

    def tuned(self, candidate: Candidate) -> "Forecaster":
        own = {key.removeprefix(f"{self.part.name}."): value for key, value in candidate.items()}
        return replace(self, part=replace(self.part, params={**self.part.params, **own}))

    def giving(self, needs: Needs | None) -> Learner:
        return self if needs in (None, "quantiles") else replace(self, levels=())

    def fit(self, training: Training) -> Predictor:
        dataset, split = training.dataset, training.split
        assert dataset.history is not None
        columns = {name: dataset.columns[name] for name in self.features}
        with measured(Cost()) as cost:
            model, known = self.built(), split.train
            forecast = by_series(model, dataset.history, known, split.test, columns, self.levels)
        return replace(RowForecasts.of(training, lambda _: forecast), cost=cost)

    def fit_pipeline(self, training: Training, threshold: float | None) -> Any:
        # It is fitted as it forecasts, so what is saved is the model and the whole of each series.
        model, history, rows = self.built(), training.dataset.history, training.split.train
        assert history is not None
        model.evalreport_ = {"rounds": None, "forecast": saved_series(training, self.features)}
        # Forecasting the last value of the longest series shows whether it gives quantiles.
        longest = rows[history.series[rows] == np.bincount(history.series[rows]).argmax()]
        ordered = longest[np.argsort(history.steps[longest])]
        columns = {name: training.dataset.columns[name] for name in self.features}
        tried = by_series(model, history, ordered[:-1], ordered[-1:], columns, self.levels)
        model.evalreport_["quantiles"] = [] if tried.quantiles is None else [*self.levels]
        return model

    @cached_property
    def hashes(self) -> tuple[str, ...]:
        content = self.part.content, self.features, self.seed, self.structure, self.levels
        return (digest("forecaster", content),)

    @cached_property
    def code_names(self) -> tuple[str, ...]:
        return tuple(code_names({"estimator": self.part.estimator, "params": self.part.params}))

    @property
    def predicts_rows(self) -> bool:
        return False

    @property
    def pools_series(self) -> bool:
        return False

    @property
    def fits_with_weights(self) -> bool:
        return False

    def steps(self, dataset: Dataset, searched: Iterable[str]) -> list[Step]:
        step = self.part.describe(set(searched), Builder(self.code, self.seed))
        return [step.model_copy(update={"role": "estimator"})]

    def notes(self, splitter: Splitter, tests: Sequence[Prediction]) -> list[str]:
        history = splitter.dataset.history
        notes = ["It is fitted to each series by itself."] if history and history.columns else []
        if self.levels and tests[0].quantiles is None:
            notes.append(f"It gives quantiles only with params.{_CONFORMAL} = {{ n_windows = 5 }}.")
        return [*notes, *fallback_note(splitter, tests)]


def by_series(
    model: Any,
    history: History,
    known: Array,
    rows: Array,
    columns: Columns,
    levels: Sequence[float],
) -> Prediction:
    """Forecasts `rows` from each series' `known` rows, and from the `columns` of both.

    A short series that the model cannot forecast falls back. On any other, that is an error.
    """
    panel, shortest = Panel.of(history, known, rows), _shortest(model)
    table, done = np.full((len(rows), 1 + len(levels)), np.nan), np.zeros(len(rows), bool)
    exogenous = _exogenous(history, panel, rows, columns) if columns else None
    model = copy.deepcopy(model)
    conformal = getattr(model, _CONFORMAL, None)
    least = getattr(conformal, "h", 1) if exogenous is None else 1
    asked, error = levels, "No series has a known value."
    for series, places in pd.Series(rows).groupby(history.series[rows]).indices.items():
        if panel.last[series] < 0:
            continue
        y, arguments = panel.known(series).copy(), {}
        ahead = np.maximum(history.steps[rows[places]] - panel.last[series], 1)
        if exogenous is not None:
            x = exogenous[panel.starts[series] :][: len(y) + ahead.max()]
            arguments = {"X": x[: len(y)], "X_future": x[len(y) :]}
        horizon = max(int(ahead.max()), least)
        if conformal is not None:
            # Conformal intervals work only for the very horizon that they were made for.
            conformal.h = horizon
        try:
            forecast = _forecast(model, y, horizon, asked, arguments)
        except Exception as raised:
            error = f"On {count(len(y), 'step')} of a series: {describe_error(raised)}"
            if len(y) >= shortest + getattr(conformal, "n_windows", 0) * horizon:
                raise Refused(error) from None
            continue
        asked = asked if forecast.shape[1] > 1 else ()
        table[places, : forecast.shape[1]], done[places] = forecast[ahead - 1], True
    if not done.any():
        raise Refused(f"No series is long enough for it. {error}")
    prediction = Prediction(table[done, 0], quantiles=table[done, 1:] if asked else None)
    return with_fallback(prediction, done, history, known, rows, levels)


def _forecast(
    model: Any, y: Array, horizon: int, levels: Sequence[float], arguments: Mapping[str, Array]
) -> Array:
    """The forecast of one series, by step: its mean, and its quantiles if the model has any."""
    # statsforecast knows only intervals. The 0.1 quantile is the lower end of that of 80%.
    percents = [round(100 * abs(1 - 2 * level), 7) for level in levels]
    percents = [int(percent) if percent.is_integer() else percent for percent in percents]
    intervals = {"level": sorted(set(percents) - {0})} if any(percents) else {}
    try:
        forecast = model.forecast(y=y, h=horizon, **arguments, **intervals)
    except Exception as error:
        # A model with no intervals of its own says so in a bare `Exception`.
        if not intervals or type(error) is not Exception or _CONFORMAL not in str(error):
            raise
        return _forecast(model, y, horizon, (), arguments)
    keys = [
        f"{'lo' if level < 0.5 else 'hi'}-{percent}" if percent else "mean"
        for level, percent in zip(levels, percents, strict=True)
    ]
    table = np.column_stack([np.asarray(forecast[key], float) for key in ("mean", *keys)])
    if not (np.abs(table) < 1e150).all():
        raise ValueError("its forecast has NaN, infinity or a number too large to score.")
    return table


def _shortest(model: Any) -> int:
    """The number of steps from which a series is not short for this model."""
    spans = [np.max(getattr(model, key, None) or 1) for key in _SPANS]
    return int(_SHORT + 2 * max(spans))


def _exogenous(history: History, panel: Panel, rows: Array, columns: Columns) -> Array:
    """The features at every place of the panel."""
    series, steps = panel.owners()
    return np.asarray(as_array(columns)[history.rows_at(rows, series, steps)], float)
