"""The calibration of backtests: over time, with overlapping windows, and across series."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import signal

from benchmarks.judging import (
    LEAST_COVERAGE,
    MOST_MISSES,
    Judged,
    Limits,
    of_pair,
    of_score,
    percentage,
)
from evalreport.data.backtest import Cutoffs, backtest_of
from evalreport.data.dataset import Dataset
from evalreport.data.history import History
from evalreport.data.parsing.times import Times
from evalreport.execution.experiment import Experiment
from evalreport.inference.estimate import Design, Estimate
from evalreport.metrics.prediction import Array, Prediction
from evalreport.resampling.splitter import Splitter
from evalreport.study.schema.datasets import TimeSpec
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.tasks.regression import Regression

_TASK = Regression(levels=(0.1, 0.9))
METRICS = ("mase", "wape", "bias", "coverage")
# How much of a shock is left one step later.
_MEMORY = {"noise": 0.0, "persistent": 0.8, "random walk": 1.0, "counts": 0.8}
_PAST, _LEVEL, _POPULATION, _STUDIES_FOR_THE_TRUTH = 48, 100.0, 300, 4


@dataclass(frozen=True)
class Backtested:
    """Series of unlike sizes, forecast by their last value and by the mean of their last six.

    `shared` is the share of a shock's variance that all series have, or with `groups` that those of
    a group have. Cutoffs lie `step` apart, so windows overlap if that is less than the `horizon`.
    """

    kind: str
    series: int
    cutoffs: int
    horizon: int
    step: int
    shared: float = 0.0
    groups: int = 1

    @property
    def name(self) -> str:
        sharing = f", {self.shared:.0%} shared" * bool(self.shared)
        sharing += f" in {self.groups} groups" * (self.groups > 1)
        windows = f"{self.cutoffs} cutoffs {self.step} apart, {self.horizon} ahead"
        return f"backtest, {self.kind}, {self.series} series{sharing}, {windows}"

    @property
    def origins(self) -> Array:
        return _PAST - 1 + self.step * np.arange(self.cutoffs)

    @property
    def length(self) -> int:
        return int(self.origins[-1]) + self.horizon + 1


_WINDOWS = (
    (4, 6, 6),
    (10, 6, 6),
    (24, 1, 1),
    (4, 12, 1),
    (24, 12, 1),
    (60, 6, 1),
    (12, 12, 3),
)
DESIGNS = (
    *(
        Backtested(kind, series, *windows, shared)
        for windows in _WINDOWS
        for kind, series, shared in (
            ("noise", 1, 0),
            ("random walk", 1, 0),
            ("persistent", 30, 0),
            ("persistent", 30, 0.5),
            ("counts", 30, 0.2),
        )
    ),
    Backtested("persistent", 30, 4, 6, 6, 0.1),
    Backtested("random walk", 30, 4, 6, 6, 0.5),
    Backtested("persistent", 30, 4, 6, 6, 0.5, 3),
    Backtested("persistent", 8, 4, 6, 6),
)


def _values(design: Backtested, common: Array, sizes: Array, rng: np.random.Generator) -> Array:
    """Series of these sizes, by series and step, given the shocks that each group shares."""
    own = rng.normal(size=(len(sizes), design.length))
    shocks = np.sqrt(design.shared) * common[rng.integers(design.groups, size=len(sizes))]
    shocks += np.sqrt(1 - design.shared) * own
    path = signal.lfilter([1], [1, -_MEMORY[design.kind]], shocks)
    if design.kind == "counts":
        return rng.poisson(sizes[:, None] * np.exp(0.3 * path)).astype(float)
    return sizes[:, None] * (_LEVEL + path)


def _forecasts(design: Backtested, y: Array, sizes: Array) -> tuple[Array, list[Prediction]]:
    """The true values and both models' predictions, by cutoff, series and step ahead."""
    ahead, origins = np.arange(1, design.horizon + 1), design.origins
    actual = y[:, origins[:, None] + ahead].transpose(1, 0, 2)
    spread = np.sqrt(sizes) if design.kind == "counts" else sizes
    memory = _MEMORY[design.kind]
    half = 1.28 * spread[:, None] * np.sqrt(1 + np.cumsum(memory ** (2 * ahead)))
    predictions = []
    for window, factor in ((1, 1.0), (6, 1.2)):
        point = y[:, origins[:, None] - np.arange(window)].mean(axis=2).T[:, :, None] + 0 * actual
        quantiles = np.stack([point - factor * half, point + factor * half], axis=-1)
        predictions.append(Prediction(point.ravel(), quantiles=quantiles.reshape(-1, 2)))
    return actual.ravel(), predictions


@cache
def _design(design: Backtested) -> Design:
    """The design that a build makes of such a table: its forecasts, and then its history."""
    shape = design.cutoffs, design.series, design.horizon
    window, series, ahead = np.indices(shape).reshape(3, -1)
    past_series, past_steps = np.indices((design.series, design.length)).reshape(2, -1)
    origins = design.origins[window]
    steps = np.concatenate([origins + ahead + 1, past_steps])
    series, y = np.concatenate([series, past_series]), np.zeros(len(steps))
    times = Times(steps, [np.arange(design.length)], TimeSpec(column=["time"]))
    cutoffs = Cutoffs(
        "cutoff", np.arange(len(origins)), replace(times, ranks=np.concatenate([steps, origins]))
    )
    off = np.zeros(len(steps), bool)
    backtest = backtest_of(cutoffs, None, times, series, steps, off)
    history = History(y, series, steps, steps, off, ("",) * design.series, backtest=backtest)
    dataset = Dataset({}, (), "y", _TASK, y, steps, timeline=times, history=history)
    evaluation = EvaluationSpec()
    experiment = Experiment(
        "", Splitter(dataset, evaluation.split, 0, False), evaluation, None, {}, ()
    )
    return experiment.design(experiment.splits)


def _sizes(count: int, rng: np.random.Generator) -> Array:
    return rng.lognormal(0, 0.7, count)


def _scores(design: Backtested, y: Array, sizes: Array, pooled: bool) -> Array:
    """Each metric's score by model, in plain arithmetic. WAPE's folds may be `pooled`."""
    actual, predictions = _forecasts(design, y, sizes)
    shape, scores = (design.cutoffs, len(sizes), design.horizon), []
    for prediction in predictions:
        errors, (low, high) = (prediction.values - actual).reshape(shape), prediction.quantiles.T
        totals = np.abs(errors).sum(axis=(1, 2)), actual.reshape(shape).sum(axis=(1, 2))
        wape = totals[0].sum() / totals[1].sum() if pooled else np.mean(totals[0] / totals[1])
        mase, held = np.mean(np.abs(errors) / sizes[:, None]), (low <= actual) & (actual <= high)
        scores.append([mase, wape, errors.mean(), held.mean()])
    return np.transpose(scores)


def _estimates(
    design: Backtested, y: Array, sizes: Array, made: Design, name: str
) -> list[Estimate]:
    actual, predictions = _forecasts(design, y, sizes)
    series = made.history.series
    truth = replace(made.truth, values=np.concatenate([actual, y.ravel()]), scales=sizes[series])
    made = replace(made, truth=truth)
    tests = [split.test for split in made.splits.splits]
    return [Estimate.of(made, _TASK.metric(name), [*map(p.take, tests)]) for p in predictions]


def simulate(design: Backtested, replications: int, seed: int) -> dict[str, Judged]:
    """By metric, the figures of the pair and of both scores; then those of the test across series.

    MASE's scales are each series' size, since an interval takes them as given. Across series, every
    study draws new series, and the truth is that of many more: at the same times, or at any.
    """
    rng = np.random.default_rng([seed, zlib.crc32(design.name.encode())])
    made, sizes = _design(design), _sizes(design.series, rng)

    def shocks() -> Array:
        return rng.normal(size=(design.groups, design.length))

    many = _STUDIES_FOR_THE_TRUTH * replications
    pooled = made.is_pooled(_TASK.metric("wape"))
    worlds = (_values(design, shocks(), sizes, rng) for _ in range(many))
    truth = np.mean([_scores(design, y, sizes, pooled) for y in worlds], axis=0)
    limits: dict[str, list[list[Limits]]] = {name: [] for name in METRICS}
    for _ in range(replications):
        y = _values(design, shocks(), sizes, rng)
        for name in METRICS:
            models = _estimates(design, y, sizes, made, name)
            limits[name].append([of_pair(*models), *map(of_score, models)])
    judged = {
        name: Judged.of(np.array(limits[name]), np.array([a - b, a, b]))
        for name, (a, b) in zip(METRICS, truth, strict=True)
    }
    if design.series == 1:
        return judged
    by_series = replace(
        made, truth=replace(made.truth, groups=made.history.series), periods=False, of_series=True
    )
    across, same_times = [], []
    for _ in range(replications):
        common, drawn = shocks(), _sizes(design.series + _POPULATION, rng)
        y = _values(design, common, drawn, rng)
        ours, others = np.split(np.arange(len(drawn)), [design.series])
        across.append([of_pair(*_estimates(design, y[ours], drawn[ours], by_series, "mase"))])
        same_times.append([np.subtract(*_scores(design, y[others], drawn[others], pooled)[0])])
    judged["same times"] = Judged.of(np.array(across), np.array(same_times))
    judged["any times"] = Judged.of(np.array(across), np.mean(same_times, axis=0))
    return judged


def table(results: Sequence[tuple[Backtested, dict[str, Judged]]], count: int) -> Iterator[str]:
    yield "\n## Backtests\n"
    titles = " | ".join(_TASK.metric(name).title for name in METRICS)
    yield f"| Design | {titles} | Width | Across series | At any times |\n|---|" + "--:|" * 7
    for design, judged in results:
        cells = [
            f"{percentage(judged[name].misses[0], count, most=MOST_MISSES)} / "
            f"{percentage(judged[name].coverages[1:].min(), count, least=LEAST_COVERAGE)}"
            for name in METRICS
        ]
        cells.append(f"{judged['mase'].widths[0]:.2f}")
        if "same times" in judged:
            cells.append(percentage(judged["same times"].misses[0], count, most=MOST_MISSES))
            cells.append(f"{100 * judged['any times'].misses[0]:.0f}")
        cells += [""] * (7 - len(cells))
        yield f"| {design.name.removeprefix('backtest, ')} | {' | '.join(cells)} |"
