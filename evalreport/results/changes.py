"""What differs between two builds of a study. Unlike the results, this is never stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from evalreport.results.examples import ExampleAnswer, Grading, Value
from evalreport.results.findings import Finding
from evalreport.results.gates import Gate
from evalreport.results.scores import Comparison, MetricInfo, Verdict

Presence = Literal["added", "removed", "kept"]


@dataclass(frozen=True)
class ScoreChange:
    """One model's score on one metric, in an old and a new build.

    `difference` is new minus old, and the verdict is about the new; both need a paired test.
    `interval` allows for the number of changes. `reason` says why a score on the same data and
    splits has no verdict.
    """

    model: str
    metric: str
    info: MetricInfo
    primary: bool
    old: float | None
    new: float | None
    places: int
    difference: float | None = None
    interval: tuple[float, float] | None = None
    p: float | None = None
    # Returns the difference's interval at a given confidence level.
    at: Callable[[float], tuple[float, float]] | None = None
    # The difference's variance, its df, luck and skew; and the part of it that runs add.
    variance: tuple[float, float, float, float] | None = None
    of_runs: float = 0.0
    verdict: Verdict | None = None
    method: str | None = None
    reason: str | None = None
    # Whether either score is void.
    void: bool = False


@dataclass(frozen=True)
class FlippedRow:
    """A row whose grade changed. `marks` and `answers` are (old, new).

    `cells` and answers are known only if a build published the row.
    """

    id: str
    cells: Mapping[str, str]
    truth: Value
    marks: tuple[float, float]
    answers: tuple[ExampleAnswer | None, ExampleAnswer | None]


@dataclass(frozen=True)
class RowChanges:
    """On how many of the `compared` rows a model is now `better` and `worse`, with some `rows`."""

    model: str
    grading: Grading
    unit: str
    tested: int
    compared: int
    better: int
    worse: int
    rows: Sequence[FlippedRow]


@dataclass(frozen=True)
class DatasetChanges:
    """What changed on one dataset.

    `differing` lists which of "data" and "splits" changed. Either prevents paired tests.
    """

    name: str
    presence: Presence
    confidence: float
    conclusion: str = ""
    differing: Sequence[str] = ()
    # Sentences on models and metrics that came, went or failed.
    remarks: Sequence[str] = ()
    scores: Sequence[ScoreChange] = ()
    # Each pair's old verdict, and its new comparison.
    verdicts: Sequence[tuple[Verdict, Comparison]] = ()
    findings: Sequence[tuple[Literal["new", "muted", "gone"], Finding]] = ()
    flips: Sequence[RowChanges] = ()

    def __bool__(self) -> bool:
        parts = self.differing, self.remarks, self.scores, self.verdicts, self.findings, self.flips
        return self.presence != "kept" or any(parts)


@dataclass(frozen=True)
class StudyChanges:
    """What changed in one study.

    `gates` has the old and the new state of each gate that changed, or that fails now.
    """

    name: str
    presence: Presence
    gates: Sequence[tuple[Gate | None, Gate | None]] = ()
    datasets: Sequence[DatasetChanges] = ()
    # The new conclusion of the ranking over datasets, or "" if it is unchanged.
    ranking: str = ""
    # The old and new version of each library that changed.
    versions: dict[str, tuple[str, str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.presence != "kept" or any((self.gates, self.datasets, self.ranking))
