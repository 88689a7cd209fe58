"""A dataset, how it was split, and how its models did."""

from collections.abc import Iterable, Mapping
from typing import Literal

from evalreport.results.base import BASELINE, GUESSING, HAS_TARGET, Number, Record, TaskName
from evalreport.results.cohorts import Cohort
from evalreport.results.examples import Examples
from evalreport.results.findings import Check, Finding, Reading
from evalreport.results.forecast import Forecast
from evalreport.results.graded import Items
from evalreport.results.mistakes import Histogram
from evalreport.results.models import ModelResult
from evalreport.results.scores import Comparison, Conclusion, MethodInfo, MetricInfo, Score, is_tied
from evalreport.results.shift import Period, Shift


class ColumnSummary(Record):
    name: str
    kind: Literal["number", "category"]
    missing: int
    distinct: int
    mean: Number = None
    std: Number = None


class Correlations(Record):
    """Pearson's r, as values[feature][target]; past two classes, each class against the rest.

    A category enters as 0 or 1 for one of its values. Only the strongest of `total` are kept.
    """

    features: list[str]
    targets: list[str]
    values: list[list[Number]]
    total: int


class DataSummary(Record):
    columns: list[ColumnSummary]
    class_counts: list[int] | None = None
    target_histogram: Histogram | None = None
    correlations: Correlations | None = None
    rows_without_target: int = 0


class SplitSummary(Record):
    """Sizes are in rows, one for each split. Splits run fold by fold, then repeat by repeat."""

    method: Literal["kfold", "holdout", "time", "column", "all"]
    description: str
    folds: int
    repeats: int
    train_sizes: list[int]
    test_sizes: list[int]
    final_test_size: int | None = None


class Weights(Record):
    """The dataset's sampling weights, which are worth `effective_rows` rows of equal weight."""

    column: str
    effective_rows: float


class DatasetResult(Record):
    """All that was measured on one dataset. `models` is in the study's order, the baseline last."""

    title: str = ""
    description: str | None = None
    source: str | None = None
    license: str | None = None
    citation: str | None = None
    origin: str = ""
    rows: int
    target: str
    task: TaskName
    classes: list[str] | None
    positive: str | None
    # By label, for the classes that have a title.
    class_titles: dict[str, str] = {}
    weights: Weights | None = None
    # The model that the others must beat. Graded items need none.
    baseline: str | None = BASELINE
    items: Items | None = None
    primary_metric: str
    confidence: float
    data_hash: str
    splits_hash: str
    metrics: dict[str, MetricInfo]
    methods: dict[str, MethodInfo]
    split: SplitSummary
    data: DataSummary
    readings: list[Reading] = []
    conclusion: Conclusion = Conclusion()
    models: dict[str, ModelResult]
    comparisons: list[Comparison]
    # Pairs on the primary metric that no block of the study compares. They settle the best set.
    undeclared: list[Comparison] = []
    # The final test set and the external sets, and the rows that their models were fitted on.
    cohorts: dict[str, Cohort] = {}
    development: Cohort | None = None
    shifts: list[Shift] = []
    periods: list[Period] = []
    examples: Examples | None = None
    forecast: Forecast | None = None
    findings: list[Finding] = []
    checks: list[Check] = []

    @property
    def graded(self) -> bool:
        """Whether its rows are items that were graded elsewhere, and have no target."""
        return not HAS_TARGET[self.task]

    def class_title(self, label: str) -> str:
        return self.class_titles.get(label, label)

    @property
    def naive_baseline(self) -> str | None:
        """Its name inside a sentence, if the baseline is a naive forecast."""
        return f"the {self.forecast.baseline}" if self.forecast and self.forecast.baseline else None

    def spoken(self, model: str) -> str:
        """A model's name inside a sentence."""
        if model == BASELINE:
            return "the baseline" if self.baseline == BASELINE else "guessing"
        return self.models[model].title or model

    def warnings(self) -> list[Finding]:
        """The warnings that are not muted."""
        return [each for each in self.findings if each.severity == "warning" and not each.muted]

    def voiding(self, model: str | None = None) -> list[Finding]:
        """The findings that void scores, or would if they were not muted: that model's, or any."""
        return [f for f in self.findings if f.voids and (model is None or model in f.voids)]

    def against_guessing(self, model: str) -> Comparison | None:
        pairs = (pair for pair in self.comparisons if pair.family in (BASELINE, GUESSING))
        return next((pair for pair in pairs if (pair.a, pair.b) == (model, BASELINE)), None)

    def primary(self, model: str | None) -> Score:
        """A model's primary score, which is empty if the model failed or there is none."""
        metrics = self.models[model].metrics if model in self.models else {}
        return metrics.get(self.primary_metric, Score())

    def on(self, cohort: str, model: str) -> Score:
        """The same on the final test set or an external set."""
        return self.models[model].validation(cohort).metrics.get(self.primary_metric, Score())

    def falls(self, cohort: str, model: str) -> bool:
        """Whether a model does worse on a cohort than where it was ranked, by more than chance."""
        info = self.metrics[self.primary_metric]
        return self.on(cohort, model).is_below(self.primary(model), info)

    def ranks(self) -> dict[str, int]:
        """Models whose primary score counts, best first. Ties share a rank, and go by name."""
        return self.by_score(name for name, model in self.models.items() if not model.void)

    def ranked(self) -> list[str]:
        """Models that have a primary score: by their ranks, and then those whose score is void."""
        return [*self.ranks(), *self.by_score(n for n, model in self.models.items() if model.void)]

    def by_score(self, models: Iterable[str]) -> dict[str, int]:
        """The ranks of these models among themselves."""
        merit = self.metrics[self.primary_metric].oriented
        values = {name: self.primary(name).value for name in models}
        return shared_ranks({name: -merit(v) for name, v in values.items() if v is not None})

    def leaderboard(self) -> list[str]:
        """Every model: the ranked ones, then those with no primary score."""
        ranked = self.ranked()
        return ranked + sorted(self.models.keys() - ranked)


def shared_ranks(losses: Mapping[str, float]) -> dict[str, int]:
    """From 1 for the least. Among ties, the baseline comes last."""
    ranks: dict[str, int] = {}
    first = ""
    for place, name in enumerate(sorted(losses, key=losses.__getitem__), 1):
        first = first if first and is_tied(losses[first], losses[name]) else name
        ranks[name] = ranks.get(first, place)
    return dict(sorted(ranks.items(), key=lambda item: (item[1], item[0] == BASELINE, item[0])))
