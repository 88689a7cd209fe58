"""Measures a regression in time as a forecast, from the fits that rank the models."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from evalreport.analysis import hooks
from evalreport.analysis.checks.lags import near_lags, reach_of
from evalreport.analysis.hooks import Fields
from evalreport.analysis.horizon import Span, means_by, runs_of, step_runs, steps_ahead
from evalreport.analysis.testset import TestSet, TestSets
from evalreport.data.history import History
from evalreport.data.lengths import length_of
from evalreport.execution.experiment import Experiment
from evalreport.inference.comparisons import Family, compare
from evalreport.learners.lags import Lagged
from evalreport.learners.naive import Naive, fallen_back, naive_prediction
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.resampling.splits import Split
from evalreport.results.base import BASELINE
from evalreport.results.datasets import DatasetResult
from evalreport.results.forecast import (
    Forecast,
    ForecastPoint,
    Growth,
    ModelForecast,
    SeriesErrors,
    StepErrors,
)
from evalreport.results.scores import Score
from evalreport.stats.disclosure import FEWEST_ROWS
from evalreport.topics.forecast.measure.series import across_series

# No model can have this name.
_NAIVE = "the naive forecast"
_POINTS, _SERIES = 60, 30
# Each end of the horizon is about this share of it.
_END = 0.25
# By the unit of a step: the season to allow for where the study states none.
_USUAL_PERIODS = {"hour": 24, "day": 7, "month": 12, "quarter": 4}
# Means that differ by less than this share are equal, but for floating-point error.
_ROUNDING = 1e-9


def without_history(history: History, splits: Iterable[Split]) -> Array:
    """The test rows whose series has none of their split's training rows."""
    return np.concatenate(
        [s.test[~np.isin(history.series[s.test], history.series[s.train])] for s in splits]
    )


def naive_baseline(experiment: Experiment) -> Naive | None:
    """The baseline's learner, if it is a naive forecast."""
    learner = experiment.models[BASELINE].learner if BASELINE in experiment.models else None
    return learner if isinstance(learner, Naive) else None


def forecast_of(test_set: TestSet) -> Forecast | None:
    experiment = test_set.experiment
    if (history := experiment.splitter.history) is None:
        return None
    backtest = _Backtest(test_set, history)
    baseline, times = naive_baseline(experiment), test_set.dataset.timeline
    assert times is not None
    step, season = (length_of(steps, history, times) for steps in (1, history.period))
    step_unit = step.unit if step and step.number == 1 else None
    period = history.period if history.period > 1 else _USUAL_PERIODS.get(step_unit or "", 1)
    new = without_history(history, experiment.named_splits.values())
    return Forecast(
        series_columns=list(history.columns),
        series=len(np.unique(history.series[backtest.rows])),
        scored_series=backtest.scored_series,
        new_series=len(np.unique(history.series[new])) * history.has_past,
        step=history.unit,
        step_unit=step_unit,
        period=history.period,
        season=season.words if season else None,
        reach=reach_of(experiment, history),
        baseline=baseline.title if baseline else None,
        error="MASE" if backtest.scaled else "MAE",
        over_time=list(backtest.over_time()),
        by_step=list(backtest.by_step()),
        growth=backtest.growth(period),
        by_series=list(backtest.by_series()),
        models=dict(backtest.against_naive()),
        cutoffs=len(experiment.splits.splits) if history.backtest else None,
        across_series=across_series(test_set, history),
    )


@dataclass(frozen=True, eq=False)
class _Backtest:
    """The errors of every model and of the naive forecast. Arrays follow the test `rows`."""

    test_set: TestSet
    history: History

    @property
    def rows(self) -> Array:
        return self.test_set.design.splits.tested

    @property
    def scaled(self) -> bool:
        return any(metric.requires.scales for metric in self.test_set.experiment.named_metrics)

    @cached_property
    def _truth(self) -> Truth:
        return self.test_set.design.truth.take(self.rows)

    @cached_property
    def _predicted(self) -> dict[str, Array]:
        """Each model's forecasts, by run and row."""
        return {
            name: np.array([run.values for run in prediction.runs])
            for name in self.test_set.runs
            if (prediction := self.test_set.once(name)) and prediction.has_values
        }

    def _naive(self, lead: int | None) -> list[Prediction]:
        """Each split's naive forecast: from its training rows, or from `lead` steps before."""
        everything, levels = self.test_set.dataset.distinct_rows, self._truth.levels
        return [
            naive_prediction(self.history, everything if lead else s.train, s.test, levels, 1, lead)
            for s in self.test_set.design.splits.splits
        ]

    @cached_property
    def _errors(self) -> dict[str, Array]:
        """Each model's absolute errors, scaled if MASE is in use: NaN where a row has no scale."""
        truth = self._truth
        scales = truth.scales if self.scaled and truth.scales is not None else 1
        naive = np.full(len(truth), np.nan)
        if self.history.has_past:
            naive = Prediction.join(self._naive(None)).values
        predicted = self._predicted | {_NAIVE: naive[None]}
        return {
            name: np.abs(truth.values - runs).mean(0) / scales for name, runs in predicted.items()
        }

    def _means(self, values: Array, codes: Array, length: int = 0) -> Array:
        return means_by(codes, values, self._truth, length)

    def over_time(self) -> Iterator[ForecastPoint]:
        timeline = self.test_set.dataset.timeline
        assert timeline is not None
        # Times that are published alike share a point, or their labels would repeat.
        is_new = np.any([part[1:] != part[:-1] for part in timeline.rounded.values], axis=0)
        starts = np.flatnonzero([True, *is_new])
        ranks = starts[starts.searchsorted(timeline.ranks[self.rows], "right") - 1]
        codes, runs = runs_of(
            ranks, self._truth, _POINTS, self.history.period if is_new.all() else 1
        )
        actual = self._means(self._truth.values, codes)
        predicted = {name: self._means(runs[0], codes) for name, runs in self._predicted.items()}
        # A constant baseline's quantiles are single rows' values.
        bands = {
            name: [self._means(quantiles[:, end], codes) for end in (0, -1)]
            for name in (name for name in predicted if name != BASELINE)
            if (quantiles := self.test_set.predicted(name).quantiles) is not None
            if quantiles.shape[1] > 1
        }
        for run, (first, last, rows) in enumerate(runs):
            yield ForecastPoint(
                start=timeline.rounded.label(first),
                end=timeline.rounded.label(last),
                rows=rows,
                actual=actual[run],
                predicted=_values_at(predicted, run),
                bands={name: (low[run], high[run]) for name, (low, high) in bands.items()},
            )

    @cached_property
    def _ahead(self) -> list[Array]:
        """For each split, how many steps ahead its test rows lie."""
        return steps_ahead(self.test_set, self.history)

    @cached_property
    def _step_bins(self) -> tuple[Array, list[Span]]:
        return step_runs(self.test_set, self.history)

    def by_step(self) -> Iterator[StepErrors]:
        return self._step_errors(*self._step_bins)

    def _step_errors(
        self, codes: Array, runs: Iterable[tuple[int, int, int]]
    ) -> Iterator[StepErrors]:
        means = {name: self._means(errors, codes) for name, errors in self._errors.items()}
        for run, (first, last, rows) in enumerate(runs):
            naive = (errors := _values_at(means, run)).pop(_NAIVE)
            yield StepErrors(first=first, last=last, rows=rows, errors=errors, naive=naive)

    def growth(self, period: int) -> Growth | None:
        """The errors at both ends of the horizon that all splits reach.

        Each end is made of whole bins of `by_step`, so that no difference gives away a few rows.
        """
        reach = min(ahead.max() for ahead in self._ahead)
        runs = [run for run in self._step_bins[1] if run[0] <= reach]
        if len(runs) < 2:
            return None
        start, stop = runs[0][0], runs[-1][1]
        width = max(int(_END * (stop - start + 1)), 1)
        # In whole seasons, or a hard weekday at one end would pass for growth.
        seasons = width + -width % period
        width = seasons if 2 * seasons <= stop - start + 1 else width
        near = max((last for _, last, _ in runs if last < start + width), default=runs[0][1])
        far = min((first for first, _, _ in runs if first > stop - width), default=runs[-1][0])
        ahead = np.concatenate(self._ahead)
        # 0 is the near end, 1 the far end, and 2 the rest.
        codes = np.select([ahead <= near, (far <= ahead) & (ahead <= stop)], [0, 1], 2)
        sizes = np.bincount(codes)
        ends = self._step_errors(codes, [(start, near, sizes[0]), (far, stop, sizes[1])])
        split = np.repeat(np.arange(len(self._ahead)), [*map(len, self._ahead)])
        changes = {}
        for name, errors in self._errors.items():
            means = self._means(errors, 3 * split + codes, 3 * len(self._ahead))
            changes[name] = means[1::3] - means[::3] * (1 + _ROUNDING)
        del changes[_NAIVE]
        return Growth(
            near=next(ends),
            far=next(ends),
            splits=int((~np.isnan([*changes.values()])).any(axis=0).sum()) if changes else 0,
            rises={name: int((change > 0).sum()) for name, change in changes.items()},
        )

    @cached_property
    def _of_series(self) -> dict[str, Array]:
        codes = self.history.series[self.rows]
        return {name: self._means(errors, codes) for name, errors in self._errors.items()}

    @cached_property
    def _is_scored(self) -> Array:
        """By series, whether it has an error: a weight, and a scale if MASE is in use."""
        return np.asarray((~np.isnan([*self._of_series.values()])).any(axis=0))

    @property
    def scored_series(self) -> int:
        return int(self._is_scored.sum())

    def by_series(self) -> Iterator[SeriesErrors]:
        """The errors of each series or, if there are many, of each model's worst in turn."""
        if not self.history.columns:
            return
        means, sizes = self._of_series, np.bincount(self.history.series[self.rows])
        shown = np.flatnonzero((sizes >= FEWEST_ROWS) & self._is_scored)
        rivals = sorted(self._predicted.keys() - {BASELINE})
        worst = (shown[np.argsort(-means[name][shown], kind="stable")[:_SERIES]] for name in rivals)
        chosen = list(dict.fromkeys(chain(*zip(*worst, strict=True))))[:_SERIES]
        for code in sorted(chosen):
            naive, name = (errors := _values_at(means, code)).pop(_NAIVE), self.history.names[code]
            yield SeriesErrors(name=name, rows=int(sizes[code]), errors=errors, naive=naive)

    def _series_won(self, model: str) -> int | None:
        """In how many series a model has a smaller error than the baseline."""
        baseline = self.test_set.experiment.baseline or ""
        if not self.history.columns or baseline not in self._predicted.keys() - {model}:
            return None
        return int((self._of_series[model] < self._of_series[baseline]).sum())

    def against_naive(self) -> Iterator[tuple[str, ModelForecast]]:
        """Compares each model with the naive forecast at the model's shortest lag of the target."""
        experiment, scorer = self.test_set.experiment, self.test_set.scorer
        metric, lags = experiment.metrics[0], near_lags(experiment)
        predictions = self.test_set.predictions(metric)
        by_lead: dict[int | None, list[str]] = {}
        for name in (name for name in self._predicted if name != BASELINE):
            if not self.history.has_past:
                yield name, ModelForecast(naive=Score(), series_won=self._series_won(name))
                continue
            read = (
                lags[feature]
                for feature in experiment.models[name].learner.features
                if feature in lags
            )
            by_lead.setdefault(min((lag.steps for lag in read), default=None), []).append(name)
        for lead, names in by_lead.items():
            family = Family("naive", tuple((name, _NAIVE) for name in names), metric)
            score = scorer.score(metric, naive := self._naive(lead))
            for pair in compare(scorer, family, predictions | {_NAIVE: naive}):
                learner = experiment.models[pair.a].learner
                yield (
                    pair.a,
                    ModelForecast(
                        lead=lead,
                        naive=score,
                        comparison=pair,
                        lags=[*learner.lags] if isinstance(learner, Lagged) else [],
                        fell_back=len(fallen_back(experiment.splitter, predictions[pair.a])),
                        series_won=self._series_won(pair.a),
                    ),
                )


def _values_at(means: Mapping[str, Array], index: int) -> dict[str, float | None]:
    return {name: float(values[index]) for name, values in means.items()}


def measure(test_sets: TestSets, result: DatasetResult) -> Fields:
    forecast, name = forecast_of(test_sets.ranking), None
    baseline = naive_baseline(test_sets.ranking.experiment)
    if forecast and baseline:
        repeated = forecast.last_season() if baseline.period > 1 else forecast.last_value()
        name = f"repeating {repeated}"
    return {"forecast": forecast, "naive_baseline": name}


PARTS = [hooks.ON_DATASET.answered_by(measure)]
