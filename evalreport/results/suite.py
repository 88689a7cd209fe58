"""One score over all of a study's datasets."""

from typing import Literal

from evalreport.results.base import Number, Record
from evalreport.results.scores import Comparison, Conclusion, MethodInfo, MetricInfo

# A weighted mean of the scores; 1 minus the geometric mean of a loss's ratios to the baseline's;
# or, without a baseline, the geometric mean of the loss itself.
Average = Literal["mean", "skill", "geometric_mean"]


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
    """Where the weights come from, as words that follow "The datasets count"."""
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
