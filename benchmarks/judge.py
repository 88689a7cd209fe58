"""The calibration of a judge's scores that gold labels correct, and of the check on the labels.

`python -m benchmarks.judge` runs these designs alone.
"""

import argparse
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.judging import (
    NO_LIMITS,
    Judged,
    Limits,
    of_pair,
    of_score,
    row,
)
from evalreport.data.io.table import RawTable
from evalreport.data.scores.gradebook import ModelGrades, describe, grade
from evalreport.data.scores.records import Records
from evalreport.data.scores.reducers import MEAN
from evalreport.data.scores.rules import MetricRule
from evalreport.inference.estimate import Design, Estimate
from evalreport.metrics.prediction import Array, Truth
from evalreport.metrics.statistic import NotAvailable
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.scores import Scores
from evalreport.topics.graded.labels import ItemTraits, JudgedRecords, differences

_METRICS = {"m": MetricRule("m", True, MEAN, of_logs=False, average="items", gold="gold")}


@dataclass(frozen=True)
class Judge:
    """Two models on the same items, whose true grades are made as in `items.Graded`.

    For each model, the judge `flatters` a share of the failures and `fails` a share of the passes.
    It adds `flatters` to a mark, and noise of the standard deviation `fails`. So many `labels` are
    drawn, each for one `unit`, and for the `same` items of both models or for each its own.
    """

    title: str
    labels: int
    items: int = 1000
    passes: bool = True
    levels: tuple[float, float] = (0.5, 0.2)
    flatters: tuple[float, float] = (0.1, 0.3)
    fails: tuple[float, float] = (0.1, 0.05)
    model_spread: float = 0.5
    unit: Literal["item", "answer", "group"] = "item"
    same: bool = True
    samples: int = 1
    group_size: int = 1
    group: float = 0.0
    runs: int = 1
    run: float = 0.0
    weighted: bool = False
    # Whether the two models give the same answers, and the judge errs on the same ones.
    twins: bool = False

    @property
    def name(self) -> str:
        return f"judge, {self.labels} of {self.items:,}: {self.title}"

    def truth(self, model: int) -> float:
        variance = 2 + self.model_spread**2 + self.group**2 + self.run**2
        level = self.levels[model]
        return special.ndtr(level / variance**0.5) if self.passes else level

    @property
    def groups(self) -> Array:
        return np.arange(self.items) // self.group_size

    def labelled(self, rng: np.random.Generator) -> Array:
        """Whether each record has a label."""
        item = np.arange(self.items).repeat(self.runs * self.samples)
        units = {"item": item, "answer": np.arange(len(item)), "group": self.groups[item]}
        drawn = self.labels // (self.group_size if self.unit == "group" else 1)
        unit = units[self.unit]
        return np.isin(unit, rng.choice(unit.max() + 1, drawn, replace=False))

    def records(
        self, model: int, difficulty: Array, labelled: Array, rng: np.random.Generator
    ) -> Records:
        shape, groups = (self.items, self.runs, self.samples), self.groups
        item, run, _ = np.indices(shape).reshape(3, -1)
        of_model = rng.normal(0, self.model_spread, self.items)
        of_model += rng.normal(0, self.group, groups.max() + 1)[groups]
        latent = (self.levels[model] + difficulty + of_model)[item] + rng.normal(size=len(item))
        latent += rng.normal(0, self.run, self.runs)[run]
        # The judge's errors go together in a group too.
        error = rng.normal(size=len(item)) + rng.normal(0, self.group, self.items)[groups[item]]
        error /= (1 + self.group**2) ** 0.5
        gold, judged = latent, latent + self.flatters[model] + self.fails[model] * error
        if self.passes:
            gold = (latent > 0) * 1.0
            wrong = special.ndtr(error) < np.where(gold, self.fails[model], self.flatters[model])
            judged = np.where(wrong, 1 - gold, gold)
        return Records(
            ids=item,
            samples=None,
            runs=run,
            values={"m": judged},
            parts={"m": np.zeros(len(item))},
            names={},
            hashes=None,
            logs=np.zeros(len(item), int),
            file="",
            notes=[],
            table=RawTable(pd.DataFrame()),
            unscored=0,
            rows=np.arange(len(item)),
            gold={"m": np.where(labelled, gold, np.nan)},
        )

    def study(self, rng: np.random.Generator) -> tuple[list[ModelGrades], Truth]:
        rows, difficulty, labelled = np.arange(self.items), rng.normal(size=self.items), None
        seeds = rng.integers(2**32, size=2)[[0, 0] if self.twins else [0, 1]]
        models = []
        for model, seed in enumerate(seeds):
            labelled = labelled if self.same and model else self.labelled(rng)
            records = self.records(model, difficulty, labelled, np.random.default_rng(seed))
            models.append(grade(records, pd.Index(rows, object), _METRICS))
        groups = self.groups if self.group_size > 1 else None
        weights = rng.lognormal(0, 0.7, len(rows)) if self.weighted else None
        return models, Scores().truth(rows, groups=groups, weights=weights)


_RARE = {"flatters": (0.0, 0.2), "fails": (0.0, 0.0)}
_MARKS = {"passes": False, "flatters": (0.2, 0.8), "fails": (0.8, 0.8)}
_GROUPS = {"group_size": 5, "group": 0.7}
DESIGNS = (
    Judge("passes", 20),
    Judge("passes", 30),
    Judge("passes", 100),
    Judge("passes", 300),
    Judge("passes", 30, items=60),
    Judge("other items for each model", 30, same=False),
    Judge("a judge that errs on 3%", 30, flatters=(0.03, 0.07), fails=(0.03, 0.0)),
    Judge("a judge that errs one way, for one model", 30, **_RARE),
    Judge("a judge that errs one way, for one model", 100, **_RARE),
    Judge("a judge that errs one way, more often", 30, flatters=(0.3, 0.0), fails=(0.0, 0.2)),
    Judge("a judge that guesses", 30, flatters=(0.5, 0.5), fails=(0.5, 0.5)),
    Judge("passes near 1", 30, levels=(2.4, 1.8)),
    Judge("passes near 1", 100, levels=(2.4, 1.8)),
    Judge("nearly the same answers", 30, levels=(0.5, 0.2), flatters=(0.1, 0.3), twins=True),
    Judge("weighted", 50, weighted=True),
    Judge("3 samples, single answers labelled", 30, items=300, samples=3, unit="answer"),
    Judge("3 samples, whole items labelled", 30, items=300, samples=3),
    Judge("200 groups, single items labelled", 30, **_GROUPS),
    Judge("20 groups, single items labelled", 60, items=400, group_size=20, group=0.7),
    Judge("6 whole groups labelled", 30, unit="group", **_GROUPS),
    Judge("20 whole groups labelled", 100, unit="group", **_GROUPS),
    Judge("3 runs", 90, items=300, runs=3, run=0.3, unit="answer"),
    Judge("5 runs, whole items labelled", 30, items=300, runs=5, run=0.3),
    Judge("marks", 30, **_MARKS),
    Judge("marks", 200, **_MARKS),
    Judge("marks, 20 whole groups labelled", 100, unit="group", **_MARKS, **_GROUPS),
)


def estimates(models: Sequence[ModelGrades], truth: Truth) -> list[Estimate]:
    rows = np.arange(len(truth))
    design = Design(truth, Splits("holdout", (Split(rows[:0], rows),)), 0.95, 0)
    metric = Scores(scales=describe(models, _METRICS)).mean_of("m", truth)
    return [Estimate.of(design, metric, [model.prediction]) for model in models]


def _plain(model: Estimate) -> Limits:
    """The usual normal interval of PPI++, which takes the items to be independent."""
    by_item = model.statistic.influence()
    return tuple(model.value + np.linalg.norm(by_item) * np.array([0, -1.96, 1.96, -2.58, 2.58]))


def _trial(judge: Judge, rng: np.random.Generator) -> list[Limits]:
    """The limits of the difference, of each score, and of each score by the normal interval."""
    with suppress(NotAvailable):
        a, b = estimates(*judge.study(rng))
        return [of_pair(a, b), of_score(a), of_score(b), _plain(a), _plain(b)]
    return [(np.nan, *NO_LIMITS)] * 5


def simulate(judge: Judge, replications: int, seed: int) -> Judged:
    """The figures of the five intervals of `_trial`."""
    rng = np.random.default_rng([seed, zlib.crc32(judge.name.encode())])
    limits = np.array([_trial(judge, rng) for _ in range(replications)], float)
    a, b = judge.truth(0), judge.truth(1)
    return Judged.of(limits, np.array([a - b, a, b, a, b]))


def table(results: Sequence[tuple[Judge, Judged]], count: int) -> Iterator[str]:
    yield "\n## A judge, corrected by gold labels\n"
    yield "| Design | Miss | 99% | Width | Power | Covers | 99% | Normal covers |"
    yield "|---|" + "--:|" * 7
    for judge, judged in results:
        yield row(judge.name, judged, count, judged.coverages[3:].min())


def false_alarms(judge: Judge, replications: int, seed: int) -> float:
    """How often random labels get the finding `unrandom-labels`, with two columns of slices."""
    rng, alarms = np.random.default_rng([seed, zlib.crc32(judge.name.encode())]), 0
    for _ in range(replications):
        models, truth = judge.study(rng)
        samples = {
            str(index): JudgedRecords(of.ids, of.values["m"], of.gold["m"])
            for index, of in enumerate(model.records for model in models)
        }
        slices = {"of groups": judge.groups % 3, "uneven": rng.geometric(0.4, judge.items) - 1}
        alarms += bool(differences(samples, ItemTraits(truth.groups, truth.weights, slices)))
    return alarms / replications


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the designs whose name has any of these texts")
    parser.add_argument("--replications", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--false-alarms", action="store_true", help="try the check on the labels")
    options = parser.parse_args(arguments)
    chosen = [d for d in DESIGNS if any(text in d.name for text in options.only or [""])]
    if options.false_alarms:
        print("| Design | False alarms, % |\n|---|--:|")
        for judge in chosen:
            share = false_alarms(judge, options.replications, options.seed)
            print(f"| {judge.name} | {100 * share:.1f} |")
        return
    results = [(judge, simulate(judge, options.replications, options.seed)) for judge in chosen]
    print(*table(results, options.replications), sep="\n")


if __name__ == "__main__":
    main()
