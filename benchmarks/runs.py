"""The calibration of outside predictions from several training runs."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from benchmarks.judging import (
    Judged,
    Limits,
    of_pair,
    of_score,
    row,
)
from evalreport.inference.estimate import Design, Estimate
from evalreport.metrics.metric import Metric
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.classification import Binary
from evalreport.tasks.regression import Regression

_METRICS = {"accuracy": "accuracy", "AUC": "roc_auc", "log loss": "log_loss", "RMSE": "rmse"}
# The standard deviations of each model's error on a row: that of all its runs, and a run's own.
_SHARED, _OWN = (0.4, 0.6), 0.7
_POPULATION = 400_000


@dataclass(frozen=True)
class Seeded:
    """Two models on the same rows, each of which predicts a row's signal plus its errors.

    A run's luck multiplies its own errors by a lognormal factor, whose logarithm has the standard
    deviation `luck`. With `folds`, `fit_luck` does the same for each fit.
    """

    metric: str
    runs: tuple[int, int]
    luck: float = 0.0
    rows: int = 1000
    folds: int = 1
    fit_luck: float = 0.0
    # Whether only the first model has any luck.
    one_sided: bool = False

    def luck_of(self, model: int) -> float:
        return 0 if model and self.one_sided else self.luck

    @property
    def name(self) -> str:
        runs = " and ".join(map(str, dict.fromkeys(self.runs)))
        parts = [f"{runs} runs", self.metric, f"luck {self.luck:g}" if self.luck else "no luck"]
        parts += ["in one model"] * self.one_sided + [f"{self.folds} folds"] * (self.folds > 1)
        return ", ".join(parts + [f"luck {self.fit_luck:g} by fit"] * bool(self.fit_luck))


DESIGNS = (
    *(
        Seeded(metric, (runs, runs), luck)
        for runs in (2, 3, 5)
        for metric in _METRICS
        for luck in (0, 0.3)
    ),
    Seeded("accuracy", (2, 2), 0.15),
    Seeded("RMSE", (2, 2), 0.08),
    Seeded("accuracy", (5, 2), 0.3),
    Seeded("RMSE", (2, 2), 0.3, one_sided=True),
    Seeded("RMSE", (3, 3), 0.3, one_sided=True),
    Seeded("AUC", (3, 1), 0.3, one_sided=True),
    Seeded("accuracy", (3, 3), folds=5),
    Seeded("accuracy", (3, 3), 0.3, folds=5),
    Seeded("RMSE", (3, 3), folds=5, fit_luck=0.3),
)


def _sample(metric: str, rows: int, rng: np.random.Generator) -> tuple[Metric, Truth, Array]:
    """The metric, and some rows' targets and signal."""
    signal = rng.normal(0, 2, rows)
    if metric == "RMSE":
        task, y = Regression(), signal + rng.normal(0, 1, rows)
    else:
        task, y = Binary((0, 1), 1), (rng.random(rows) < special.expit(signal)).astype(int)
    return task.metric(_METRICS[metric]), task.truth(y), signal


def _prediction(truth: Truth, values: Array) -> Prediction:
    if not truth.classes:
        return Prediction(values)
    return Prediction((values > 0).astype(int), special.expit(np.column_stack([-values, values])))


@cache
def _truth(name: str, model: int, luck: float) -> float:
    """The mean score of endless runs, on a large population, by quadrature over their luck."""
    rng = np.random.default_rng(0)
    metric, truth, signal = _sample(name, _POPULATION, rng)
    errors = rng.normal(size=len(signal))
    nodes, weights = np.polynomial.hermite_e.hermegauss(7 if luck else 1)
    sizes = np.hypot(_SHARED[model], _OWN * np.exp(luck * nodes))
    scores = [metric.score(truth, _prediction(truth, signal + size * errors)) for size in sizes]
    return float(np.average(scores, weights=weights))


def _trial(seeded: Seeded, rng: np.random.Generator) -> list[Limits]:
    """The limits of the difference, of each score, and of the difference of the first runs."""
    metric, truth, signal = _sample(seeded.metric, seeded.rows, rng)
    rows = np.arange(seeded.rows)
    fold = rows % seeded.folds
    splits = tuple(Split(rows[fold != k], rows[fold == k]) for k in range(seeded.folds))
    design = Design(truth, Splits("kfold" if seeded.folds > 1 else "holdout", splits), 0.95, 0)
    models = []
    for model, (shared, count) in enumerate(zip(_SHARED, seeded.runs, strict=True)):
        luck = rng.normal(0, seeded.luck_of(model), (count, 1))
        luck = luck + rng.normal(0, seeded.fit_luck, (count, seeded.folds))[:, fold]
        values = signal + rng.normal(0, shared, len(rows)) + rng.normal(0, _OWN * np.exp(luck))
        runs = Prediction.of_runs([_prediction(truth, run) for run in values])
        models.append(Estimate.of(design, metric, [runs.take(split.test) for split in splits]))
    firsts = (model.runs[0] if model.runs else model for model in models)
    return [of_pair(*models), *map(of_score, models), of_pair(*firsts)]


def simulate(seeded: Seeded, replications: int, seed: int) -> Judged:
    """The figures of the four intervals of `_trial`."""
    rng = np.random.default_rng([seed, zlib.crc32(seeded.name.encode())])
    limits = np.array([_trial(seeded, rng) for _ in range(replications)], float)
    lucks = (math.hypot(seeded.luck_of(model), seeded.fit_luck) for model in range(2))
    a, b = (_truth(seeded.metric, model, luck) for model, luck in enumerate(lucks))
    return Judged.of(limits, np.array([a - b, a, b, a - b]))


def table(results: Sequence[tuple[Seeded, Judged]], count: int) -> Iterator[str]:
    yield "\n## Training runs\n"
    yield "| Design | Miss | 99% | Width | Power | Covers | 99% | One run |\n|---|" + "--:|" * 7
    for seeded, judged in results:
        yield row(seeded.name, judged, count, judged.misses[3])
