"""The calibration of suite scores: of graded items, which may be shared, and of trained models."""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import special

from benchmarks.judging import (
    LEVELS,
    Judged,
    of_score,
    row,
)
from benchmarks.scenarios import Scenario
from benchmarks.trials import trials
from evalreport.analysis.suite.evidence import Evidence, uncertainty_of
from evalreport.analysis.suite.recipe import averaged
from evalreport.analysis.suite.scoring import SuiteScorer
from evalreport.analysis.suite.sharing import sharing_of
from evalreport.inference.estimate import Design, Estimate
from evalreport.metrics.grades import GradeScale, mean_grade
from evalreport.metrics.prediction import Array, Prediction, Truth
from evalreport.resampling.splits import Split, Splits
from evalreport.results.scores import Score

# By dataset, each model's estimate; and the true suite score of the first two models.
Study = tuple[list[list[Estimate]], Array]


@dataclass(frozen=True)
class OfItems:
    """Two models' passes on several datasets, whose items are all numbered from 0.

    A pass is a latent normal value above 0. The first `shared` datasets have the same items, on
    which `likeness` of the value's variance is the same. `run` moves a model on all datasets.
    """

    title: str
    items: tuple[int, ...]
    levels: tuple[float, float] = (0.6, 0.4)
    shared: int = 0
    likeness: float = 0.9
    group_size: int = 1
    runs: int = 1
    run: float = 0.0
    average = "mean"

    @property
    def name(self) -> str:
        return f"suite of {len(self.items)}, {self.title}"

    def studies(self, rng: np.random.Generator, count: int) -> Iterator[Study]:
        levels = np.linspace(-0.3, 0.3, len(self.items))[:, None] + self.levels
        truth = special.ndtr(levels / np.sqrt(1 + self.run**2)).mean(axis=0)
        for _ in range(count):
            luck, common = (
                rng.normal(0, self.run, (2, 1, self.runs)),
                self._latent(rng, self.items[0]),
            )
            datasets = []
            for place, (level, items) in enumerate(zip(levels, self.items, strict=True)):
                latent = self._latent(rng, items)
                if place < self.shared:
                    latent = self.likeness**0.5 * common + (1 - self.likeness) ** 0.5 * latent
                datasets.append(self._estimates((level[:, None, None] + luck + latent > 0) * 1.0))
            yield datasets, truth

    def _latent(self, rng: np.random.Generator, items: int) -> Array:
        """Standard normal values by model, item and run, with an item's difficulty in common."""
        of_groups = rng.normal(size=(2, items // self.group_size, 1)).repeat(self.group_size, 1)
        parts = rng.normal(size=(items, 1)), of_groups, rng.normal(size=(2, items, self.runs))
        return 0.5**0.5 * parts[0] + 0.5 * parts[1] + 0.5 * parts[2]

    def _estimates(self, passes: Array) -> list[Estimate]:
        rows = np.arange(passes.shape[1])
        truth = Truth(rows, groups=rows // self.group_size if self.group_size > 1 else None)
        design = Design(truth, Splits("holdout", (Split(rows[:0], rows),)), 0.95, 0)
        scale = GradeScale("m", True, self.runs == 1, False, self.runs > 1, True, {}, True)
        made = (Prediction(grades.mean(axis=1), grades=grades[:, None]) for grades in passes)
        return [Estimate.of(design, mean_grade(0, scale, truth), [one]) for one in made]


@dataclass(frozen=True)
class OfFits:
    """Models that are cross-validated on independent datasets. A skill is against the third."""

    scenario: Scenario
    datasets: int
    average: str = "mean"

    @property
    def name(self) -> str:
        scenario = self.scenario
        return (
            f"suite of {self.datasets}, {scenario.split}, {scenario.rows} rows, "
            f"{self.average.replace('_', ' ')} of {scenario.metrics[0]}"
        )

    def studies(self, rng: np.random.Generator, count: int) -> Iterator[Study]:
        made, (metric,) = trials(self.scenario, rng, count * self.datasets), self.scenario.measures
        while suite := [*islice(made, self.datasets)]:
            truth = suite[0].truth[0]
            yield (
                [[Estimate.of(t.design, metric, p) for p in t.predictions[:3]] for t in suite],
                1 - truth[:2] / truth[2] if self.average == "skill" else truth[:2],
            )


DESIGNS = (
    OfItems("30 items each", (30, 30)),
    OfItems("100 items each", (100,) * 5),
    OfItems("20 to 1,000 items", (20, 100, 1000)),
    OfItems("20 items each", (20,) * 20),
    OfItems("near 1", (50,) * 4, levels=(2.0, 1.8)),
    OfItems("two share their items", (164, 164, 378), shared=2),
    OfItems("all share their items", (100,) * 5, shared=5),
    OfItems("all share their items, faintly", (60,) * 10, shared=10, likeness=0.15),
    OfItems("two share their 20 groups", (200,) * 3, shared=2, group_size=10),
    OfItems("2 runs, lucky on all", (200,) * 4, runs=2, run=0.15),
    OfItems("3 runs, lucky on all", (200,) * 4, runs=3, run=0.15),
    OfItems("3 runs that are alike", (200,) * 4, runs=3),
    OfFits(Scenario("kfold", "binary", 100, "same features", ("accuracy",), repeats=1), 3),
    OfFits(Scenario("kfold", "normal", 100, "same features", ("mae",), repeats=1), 3, "skill"),
    OfFits(Scenario("kfold", "normal", 100, "same features", ("rmse",)), 2, "geometric_mean"),
)


def _limits(datasets: list[list[Estimate]], average: str, *, apart: bool) -> list[tuple]:
    """The limits of the difference, of two scores, and of the difference if nothing is shared."""
    names = [*map(str, range(len(datasets)))]
    scores = {
        str(model): {name: d[model].value for name, d in zip(names, datasets, strict=True)}
        for model in range(len(datasets[0]))
    }
    evidence = {}
    for name, estimates in zip(names, datasets, strict=True):
        limits = (dict(zip(("value", "low", "high"), of_score(e), strict=False)) for e in estimates)
        parts = map(uncertainty_of, estimates, (Score(**limit) for limit in limits))
        truth = estimates[0].truth
        ids = np.arange(len(truth)).astype(str)
        by_model = dict(zip(scores, parts, strict=True))
        evidence[name] = Evidence({"m": by_model}, ids, truth.groups, [], {})
    own, info = {name: name for name in names}, averaged(datasets[0][0].metric.info, average)

    def scorers(scopes: dict[str, str]) -> list[SuiteScorer]:
        known = {name: part.scores["m"] for name, part in evidence.items()}
        sharing, weights = sharing_of(evidence, own, scopes), dict.fromkeys(names, 1 / len(names))
        return [
            SuiteScorer(scores, known, sharing, weights, own, average, info, level, "2")
            for level in LEVELS
        ]

    def pair(scorer: SuiteScorer) -> tuple:
        test = scorer.test("0", "1")
        return scorer.difference("0", "1"), *(end for at in LEVELS for end in test.interval(at))

    ours = scorers(own if apart else dict.fromkeys(names, ""))
    alone = [(ours[0].values[m], *(end for s in ours for end in s.interval(m))) for m in "01"]
    return [pair(ours[0]), *alone, pair(scorers(own)[0])]


def simulate(design: OfItems | OfFits, replications: int, seed: int) -> Judged:
    rng = np.random.default_rng([seed, zlib.crc32(design.name.encode())])
    limits, truths = [], []
    with warnings.catch_warnings(action="ignore"):
        for datasets, (a, b) in design.studies(rng, replications):
            limits.append(_limits(datasets, design.average, apart=isinstance(design, OfFits)))
            truths.append([a - b, a, b, a - b])
    return Judged.of(np.array(limits, float), np.array(truths))


def table(results: Sequence[tuple[OfItems | OfFits, Judged]], count: int) -> Iterator[str]:
    yield "\n## Suites\n"
    yield "| Design | Miss | 99% | Width | Power | Covers | 99% | As unshared |\n|---|" + "--:|" * 7
    for design, judged in results:
        yield row(design.name, judged, count, judged.misses[3])
