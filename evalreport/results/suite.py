"""One score over all of a study's datasets."""

import math
from collections.abc import Mapping
from typing import Literal, Self

from evalreport.core.hashing import digest
from evalreport.results.base import Number, Record
from evalreport.results.datasets import DatasetResult, DataSummary, SplitSummary
from evalreport.results.history import ScoreHistory
from evalreport.results.models import ModelResult
from evalreport.results.scores import Comparison, Conclusion, MethodInfo, MetricInfo, Score

# A weighted mean of the scores; 1 minus the geometric mean of a loss's ratios to the baseline's;
# or, without a baseline, the geometric mean of the loss itself.
Average = Literal["mean", "skill", "geometric_mean"]
# The `method` of a suite's comparisons.
METHOD = "suite"


class SuiteScore(Record):
    """A model's score over the suite. One that lacks a dataset has none, and a `reason`."""

    title: str
    value: Number = None
    low: Number = None
    high: Number = None
    reason: str | None = None
    """Why there is no value, or no interval."""
    lacks: list[str] = []
    """The datasets on which it has no primary score."""
    void: list[str] = []
    """The datasets on which its score is void, which makes this one void."""
    cost: Number = None
    """Its mean on the suite's `cost_metric`."""


class Averaging(Record):
    """How a suite score is made, as far as a test between two builds needs to know."""

    average: Average
    weights: dict[str, float]
    shared: list[list[str]] = []
    baseline: str | None = None

    def is_like(self, other: Self) -> bool:
        """Whether both make the same score from the same datasets' scores."""
        return (
            (self.average, self.weights.keys()) == (other.average, other.weights.keys())
            and all(math.isclose(self.weights[name], other.weights[name]) for name in self.weights)
            and (self.average != "skill" or self.baseline == other.baseline)
        )


class Suite(Record):
    """The models' scores over these datasets, with intervals from the datasets' own rows."""

    metric: str
    """The datasets' primary metric."""
    average: Average
    """How the datasets' scores are combined: `mean`, `skill` or `geometric_mean`."""
    info: MetricInfo
    """The title and direction of the suite score."""
    confidence: float
    weights: dict[str, float]
    """Each dataset's share of the score."""
    weighting: str
    """How the datasets count, in words, such as `equally`."""
    shared: list[list[str]] = []
    """Groups of datasets that hold the same rows or items."""
    baseline: str | None = None
    cost_metric: str | None = None
    models: dict[str, SuiteScore]
    """Best first, then the void ones, then those with no score."""
    comparisons: list[Comparison] = []
    conclusion: Conclusion = Conclusion()
    method: MethodInfo | None = None
    """Null if no score has an interval."""
    cheaper_than: dict[str, list[str]] = {}
    """By model: the others that it is shown to undercut, of those that it is not told from."""
    covariance: dict[str, dict[str, float]] = {}
    """Of the errors of the models' scores, by model and model."""
    history: ScoreHistory | None = None
    """Only with `--history`."""

    @property
    def name(self) -> str:
        """What comparisons and gates call the suite score. Only a mean is in the metric's units."""
        return self.metric if self.average == "mean" else f"{self.metric}_{self.average}"

    @property
    def averaging(self) -> Averaging:
        return Averaging(**self.model_dump(include={*Averaging.model_fields}))

    def as_dataset(self, datasets: Mapping[str, DatasetResult]) -> DatasetResult:
        """The suite in the form of one dataset, which decisions, pages and `diff` then read."""
        parts = [datasets[name] for name in self.weights]
        first, rows = parts[0], sum(part.rows for part in parts)
        # Scores by fold keep their words, and any reason for having no verdicts.
        is_by_fold = all(part.folds and part.untestable == first.untestable for part in parts)
        metrics = {self.name: self.info}
        if self.cost_metric:
            metrics[self.cost_metric] = first.metrics[self.cost_metric]
        split = SplitSummary(
            method="all", description="", folds=1, repeats=1, train_sizes=[0], test_sizes=[rows]
        )
        by_name = sorted(self.weights)
        return DatasetResult(
            title="The suite",
            rows=first.rows if is_by_fold else rows,
            folds=first.folds if is_by_fold else None,
            target="",
            task=first.task,
            classes=None,
            positive=None,
            baseline=self.baseline,
            naive_baseline=first.naive_baseline and "the naive forecast",
            primary_metric=self.name,
            cost_metric=self.cost_metric,
            confidence=self.confidence,
            data_hash=digest([(name, datasets[name].data_hash) for name in by_name]),
            splits_hash=digest([datasets[name].splits_hash for name in by_name]),
            metrics=metrics,
            methods={METHOD: self.method or MethodInfo(title="Not tested", description="")},
            split=split,
            data=DataSummary(columns=[]),
            conclusion=self.conclusion,
            models={name: self._model(name, datasets) for name in self.models},
            comparisons=self.comparisons,
            cheaper_than=self.cheaper_than,
            covariance=self.covariance,
            history=self.history,
        )

    def _model(self, name: str, datasets: Mapping[str, DatasetResult]) -> ModelResult:
        model = self.models[name]
        score = Score(**model.model_dump(include={"value", "low", "high", "reason"}), method=METHOD)
        metrics = {self.name: score}
        if self.cost_metric:
            metrics[self.cost_metric] = Score(value=model.cost)
        causes = {
            cause.code: cause for key in model.void for cause in datasets[key].models[name].void
        }
        return ModelResult(title=model.title, status="ok", void=[*causes.values()], metrics=metrics)
