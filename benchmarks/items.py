"""The calibration of scores from elsewhere: passes and grades, with samples, groups and runs."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.judging import (
    Judged,
    Limits,
    of_pair,
    of_score,
    row,
)
from evalreport.data.io.table import RawTable
from evalreport.data.scores.gradebook import describe, grade
from evalreport.data.scores.records import Records
from evalreport.data.scores.reducers import MEAN
from evalreport.data.scores.rules import MetricRule
from evalreport.inference.estimate import Design, Estimate
from evalreport.metrics.prediction import Array
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.scores import Scores

_METRICS = {"m": MetricRule("m", True, MEAN, of_logs=False, average="items")}


@dataclass(frozen=True)
class Graded:
    """Two models on the same items. A latent normal value makes each pass or lognormal grade.

    That value is the model's level, plus the item's difficulty, and parts that are the model's own
    on the item, its group, the run and the sample. Their standard deviations are given.
    """

    title: str
    items: int
    passes: bool = True
    levels: tuple[float, float] = (0.8, 0.5)
    difficulty: float = 1.0
    model_spread: tuple[float, float] = (0.5, 0.5)
    samples: int = 1
    group_size: int = 1
    group: float = 0.0
    runs: int = 1
    run: float = 0.0
    weighted: bool = False
    uneven: bool = False

    @property
    def name(self) -> str:
        return f"{self.items:,} items, {self.title}"

    @property
    def sample(self) -> float:
        return 1.0 if self.passes else 0.3

    def truth(self, model: int) -> float:
        shared = self.difficulty**2 + self.group**2 + self.run**2 + self.sample**2
        variance, level = shared + self.model_spread[model] ** 2, self.levels[model]
        return special.ndtr(level / variance**0.5) if self.passes else np.exp(level + variance / 2)

    def groups(self) -> Array:
        share = np.arange(self.items) / self.items
        return ((share**2 if self.uneven else share) * (self.items // self.group_size)).astype(int)

    def records(self, model: int, difficulty: Array, rng: np.random.Generator) -> Records:
        shape, groups = (self.items, self.runs, self.samples), self.groups()
        of_model = rng.normal(0, self.model_spread[model], self.items)
        of_model += rng.normal(0, self.group, groups.max() + 1)[groups]
        latent = (self.levels[model] + difficulty + of_model)[:, None, None]
        latent = latent + rng.normal(0, self.run, self.runs)[:, None]
        latent = (latent + rng.normal(0, self.sample, shape)).ravel()
        item, run, _ = np.indices(shape).reshape(3, -1)
        values = {"m": (latent > 0) * 1.0 if self.passes else np.exp(latent)}
        return Records(
            ids=item,
            samples=None,
            runs=run,
            values=values,
            parts={"m": np.zeros(len(item))},
            names={},
            hashes=None,
            logs=np.zeros(len(item), int),
            file="",
            notes=[],
            table=RawTable(pd.DataFrame()),
            unscored=0,
        )


_GRADES = {"passes": False, "difficulty": 0.8}
DESIGNS = (
    Graded("passes", 30),
    Graded("passes", 500),
    Graded("passes near 1", 200, levels=(3.2, 2.8)),
    Graded("passes, weighted", 200, weighted=True),
    Graded("passes, 5 samples", 30, samples=5),
    Graded("passes, 5 samples", 200, samples=5),
    Graded("passes, 50 samples", 100, samples=50),
    Graded("passes near 1, 10 samples", 100, levels=(3.2, 2.8), samples=10),
    Graded("passes, 10 groups", 200, group_size=20, group=0.5),
    Graded("passes, 40 groups", 400, group_size=10, group=0.5),
    Graded("passes, 20 uneven groups", 400, group_size=20, group=0.5, uneven=True),
    Graded("passes, 2 runs", 300, runs=2, run=0.2),
    Graded("passes, 3 runs", 300, runs=3, run=0.2),
    Graded("passes, 3 runs that are alike", 300, runs=3),
    Graded("passes, 10 runs", 300, runs=10, run=0.2),
    Graded(
        "passes, 3 samples, 20 groups, 5 runs",
        200,
        True,
        samples=3,
        group_size=10,
        group=0.4,
        runs=5,
        run=0.2,
    ),
    Graded("skewed marks", 30, **_GRADES),
    Graded("skewed marks", 300, **_GRADES),
    Graded("marks, one model's far more skewed", 100, **_GRADES, model_spread=(1.0, 0.2)),
    Graded("marks, one model's far more skewed", 1000, **_GRADES, model_spread=(1.0, 0.2)),
    Graded("skewed marks, 20 groups", 200, **_GRADES, group_size=10, group=0.4),
    Graded("skewed marks, 3 runs", 200, **_GRADES, runs=3, run=0.15),
)


def _trial(graded: Graded, rng: np.random.Generator) -> list[Limits]:
    """The limits of the difference, of each score, and of a plain paired test."""
    rows, difficulty = np.arange(graded.items), rng.normal(0, graded.difficulty, graded.items)
    records = [graded.records(model, difficulty, rng) for model in range(2)]
    models = [grade(record, pd.Index(rows, object), _METRICS) for record in records]
    task = Scores(scales=describe(models, _METRICS))
    truth = task.truth(
        rows,
        groups=graded.groups() if graded.group_size > 1 else None,
        weights=rng.lognormal(size=len(rows)) if graded.weighted else None,
    )
    design = Design(truth, Splits("holdout", (Split(rows[:0], rows),)), 0.95, 0)
    a, b = (Estimate.of(design, task.mean_of("m", truth), [model.prediction]) for model in models)
    gaps = records[0].values["m"] - records[1].values["m"]
    plain = gaps.mean() + gaps.std(ddof=1) / len(gaps) ** 0.5 * np.array(
        [0, -1.96, 1.96, -2.58, 2.58]
    )
    return [of_pair(a, b), of_score(a), of_score(b), tuple(plain)]


def simulate(graded: Graded, replications: int, seed: int) -> Judged:
    """The figures of the four intervals of `_trial`."""
    rng = np.random.default_rng([seed, zlib.crc32(graded.name.encode())])
    limits = np.array([_trial(graded, rng) for _ in range(replications)], float)
    a, b = graded.truth(0), graded.truth(1)
    return Judged.of(limits, np.array([a - b, a, b, a - b]))


def table(results: Sequence[tuple[Graded, Judged]], count: int) -> Iterator[str]:
    yield "\n## Scores from elsewhere\n"
    yield "| Design | Miss | 99% | Width | Power | Covers | 99% | Plain t |\n|---|" + "--:|" * 7
    for graded, judged in results:
        yield row(graded.name, judged, count, judged.misses[3])
