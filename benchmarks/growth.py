"""The benchmarks of growth: many classes, many models, and many series."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import Rounds, Setting, timed
from benchmarks.footprint import peak_memory

_LABELLED = 'datasets.d = { path = "d.csv", target = "y", id = "id", task = "classification" }\n'
_GRADED = """datasets.d = { task = "scores", id = "id" }
metrics.passed = { column = "passed", higher_is_better = true }
evaluation.examples = true
"""
_BACKTEST = """evaluation.metrics = ["mase", "coverage", "wql"]
evaluation.baseline = { strategy = "seasonal_naive", period = 12 }
datasets.d.path = "backtest.csv"
datasets.d.history = "history.csv"
datasets.d.task = "regression"
datasets.d.target = "y"
datasets.d.time = "ds"
datasets.d.series = "unique_id"
datasets.d.cutoff = "cutoff"
"""
_FITTED = {
    "as read": "",
    "with lags": 'models.lags = { estimator = "Ridge", lags = [1, 12] }\n',
    "with a forecaster": 'models.drift.forecaster = "statsforecast.models.RandomWalkWithDrift"\n',
}


def labelled_study(folder: Path, rows: int, classes: int, models: int = 1) -> Path:
    """Labels from elsewhere, in columns of the dataset. Each model gets about 70% right."""
    random, y = np.random.default_rng(0), np.arange(rows) % classes
    columns = {"y": y} | {
        f"m{at}": np.where(random.random(rows) < 0.7, y, random.integers(0, classes, rows))
        for at in range(models)
    }
    table = ("c" + pd.DataFrame(columns).astype(str)).rename_axis("id")
    return _written(folder, table, _LABELLED, 'models.{0}.predictions.column = "{0}"\n')


def graded_study(folder: Path, models: int, items: int = 500) -> Path:
    """Passes and failures, with a column for each model. Pass rates run from 50% to 70%."""
    passed = np.linspace(0.5, 0.7, models) > np.random.default_rng(0).random((models, items)).T
    table = pd.DataFrame(passed.astype(int)).add_prefix("m").add_prefix("q", axis=0)
    model = 'models.{0}.scores = {{ path = "d.csv", column = "{0}" }}\n'
    return _written(folder, table.rename_axis("id"), _GRADED, model)


def _written(folder: Path, table: pd.DataFrame, head: str, model: str) -> Path:
    table.to_csv(folder / "d.csv")
    study = folder / "study.toml"
    study.write_text(head + "".join(model.format(name) for name in table if name != "y"))
    return study


def classes(setting: Setting) -> Rounds:
    def measure(classes: int) -> tuple[float, float]:
        study = labelled_study(setting.folder, 50_000, classes)
        seconds, peak = peak_memory(lambda: _cpu_seconds(setting, study), "rss")
        return seconds, peak / 1e9

    while True:
        seconds, gigabytes = zip(measure(1_000), measure(10), strict=True)
        yield {
            "CPU time, 1,000 classes over 10": seconds,
            "GB in all processes (RSS), 1,000 classes over 10": gigabytes,
        }


def models(setting: Setting) -> Rounds:
    studies: dict[str, Callable[[int], Path]] = {
        "graded": lambda count: graded_study(setting.folder, count),
        "outside": lambda count: labelled_study(setting.folder, 2_000, 2, count),
    }
    while True:
        measures = {}
        for kind, study in studies.items():
            few, *more = (_cpu_seconds(setting, study(count)) for count in (30, 100, 200))
            for count, seconds in zip((100, 200), more, strict=True):
                measures[f"CPU time, {count} {kind} models over 30"] = seconds, few
        yield measures


def backtest_study(folder: Path, series: int) -> Path:
    """Three models' forecasts and intervals from 4 cutoffs of 6 months, after 8 years."""
    random, months = np.random.default_rng(0), pd.date_range("2010-01-01", periods=120, freq="MS")
    ids, steps = np.indices((series, len(months))).reshape(2, -1)
    mean = random.lognormal(5, 1, series)[ids] * (1 + 0.2 * np.sin(steps * np.pi / 6))
    y = mean * random.normal(1, 0.1, len(ids))
    history = pd.DataFrame({"unique_id": ids, "ds": months[steps], "y": y.round(2)})
    history.to_csv(folder / "history.csv", index=False)
    table = history.assign(cutoff=months[steps // 6 * 6 - 1])
    text = _BACKTEST
    for name in "abc":
        point = mean * random.normal(1, 0.03, len(ids))
        table[[name, f"{name}-lo", f"{name}-hi"]] = (point[:, None] * [1, 0.87, 1.13]).round(2)
        quantiles = f'{{ "0.1" = "{name}-lo", "0.9" = "{name}-hi" }}'
        text += f'models.{name}.predictions = {{ column = "{name}", quantiles = {quantiles} }}\n'
    table[steps >= 96].to_csv(folder / "backtest.csv", index=False)
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


def series(setting: Setting) -> Rounds:
    def seconds(count: int, model: str) -> float:
        study = backtest_study(setting.folder, count)
        study.write_text(study.read_text() + model)
        return _cpu_seconds(setting, study)

    while True:
        yield {
            f"CPU time, 3,000 series over 300, {kind}": (seconds(3_000, model), seconds(300, model))
            for kind, model in _FITTED.items()
        }


def _cpu_seconds(setting: Setting, study: Path) -> float:
    """Of a cold build, with the workers that it waited for."""

    def children() -> float:
        times = os.times()
        return times.children_user + times.children_system

    return float(timed(lambda: setting.build(study), children)[0])
