"""A dataset, how it was split, and how its models did."""

from collections.abc import Iterable, Mapping
from typing import Literal

from evalreport.results.base import BASELINE, GUESSING, HAS_TARGET, Number, Record, TaskName
from evalreport.results.cohorts import FINAL, Cohort
from evalreport.results.examples import Examples
from evalreport.results.findings import Check, Finding, Reading
from evalreport.results.folds import Folds
from evalreport.results.forecast import Forecast
from evalreport.results.graded import Items
from evalreport.results.history import ScoreHistory
from evalreport.results.mistakes import Histogram
from evalreport.results.models import ModelResult
from evalreport.results.scores import Comparison, Conclusion, MethodInfo, MetricInfo, Score, is_tied
from evalreport.results.shift import Period, Shift
from evalreport.results.untestable import obstacle


class ColumnSummary(Record):
    """A column of the dataset."""

    name: str
    kind: Literal["number", "category"]
    missing: int
    distinct: int
    mean: Number = None
    std: Number = None


class Correlations(Record):
    """Pearson's r between features and the target, or each class against the rest."""

    features: list[str]
    targets: list[str]
    values: list[list[Number]]
    """By feature, then by target."""
    total: int
    """How many features there were. Only the strongest are kept."""


class DataSummary(Record):
    """A summary of the dataset's rows."""

    columns: list[ColumnSummary]
    class_counts: list[int] | None = None
    target_histogram: Histogram | None = None
    correlations: Correlations | None = None
    rows_without_target: int = 0


class SplitSummary(Record):
    """How the rows were split. Splits run fold by fold, then repeat by repeat."""

    method: Literal["kfold", "holdout", "time", "column", "all"]
    description: str
    folds: int
    repeats: int
    train_sizes: list[int]
    test_sizes: list[int]
    final_test_size: int | None = None
    final_from: str | None = None
    """The time from which rows are the final test set, if the study gives one."""


class Weights(Record):
    """The dataset's sampling weights."""

    column: str
    effective_rows: float


class DatasetResult(Record):
    """All that was measured on one dataset."""

    title: str = ""
    description: str | None = None
    source: str | None = None
    license: str | None = None
    citation: str | None = None
    origin: str = ""
    """Where the rows came from."""
    rows: int
    target: str
    task: TaskName
    classes: list[str] | None
    positive: str | None
    class_titles: dict[str, str] = {}
    """By label, for the classes that have a title."""
    weights: Weights | None = None
    baseline: str | None = BASELINE
    """The model to beat, or null for graded items that have none. With a target, `models.baseline`
    always ignores the features."""
    naive_baseline: str | None = None
    """What sentences call the baseline, if it is a naive forecast."""
    items: Items | None = None
    folds: Folds | None = None
    primary_metric: str
    cost_metric: str | None = None
    """The metric that breaks ties in the decision."""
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
    """In the study's order, the baseline last."""
    comparisons: list[Comparison]
    undeclared: list[Comparison] = []
    """The comparisons on the primary metric that the study did not ask for."""
    cheaper_than: dict[str, list[str]] = {}
    """Among the models that could be recommended: the others that each is shown to undercut."""
    covariance: dict[str, dict[str, float]] = {}
    """Of the errors of the models' primary scores, by model and model."""
    cohorts: dict[str, Cohort] = {}
    """The `final` test set and the external sets."""
    development: Cohort | None = None
    """The rows that models were fitted on for the `cohorts`."""
    shifts: list[Shift] = []
    periods: list[Period] = []
    examples: Examples | None = None
    forecast: Forecast | None = None
    history: ScoreHistory | None = None
    """Only with `--history`."""
    findings: list[Finding] = []
    checks: list[Check] = []

    @property
    def graded(self) -> bool:
        """Whether its rows are items that were graded elsewhere, and have no target."""
        return not HAS_TARGET[self.task]

    @property
    def unit(self) -> str:
        """What one of its rows is called."""
        if self.folds:
            return "score" if self.has_one_score else "fold"
        return "item" if self.graded else "row"

    @property
    def has_one_score(self) -> bool:
        """Whether each model has just one score, which was computed elsewhere."""
        return self.folds is not None and self.rows == 1

    @property
    def untestable(self) -> str:
        """A sentence on why no score has an interval and no pair a verdict, or else ""."""
        return obstacle(self.rows, self.folds.test_share) if self.folds else ""

    def class_title(self, label: str) -> str:
        return self.class_titles.get(label, label)

    def spoken(self, model: str) -> str:
        """A model's name inside a sentence."""
        if model == BASELINE:
            return "the baseline" if self.baseline == BASELINE else "guessing"
        return self.models[model].title or model

    def where(self, cohort: str) -> str:
        """The final test set or an external set, as a place inside a sentence."""
        return "on the final test set" if cohort == FINAL else f"in {self.cohorts[cohort].title}"

    def warnings(self) -> list[Finding]:
        """The warnings that are not muted."""
        return [f for f in self.findings if f.severity == "warning" and not f.muted]

    def voiding(self, model: str | None = None) -> list[Finding]:
        """The findings that void a model's scores, or any model's, including muted ones."""
        return [f for f in self.findings if f.voids and (model is None or model in f.voids)]

    def against_guessing(self, model: str) -> Comparison | None:
        """A model's comparison with the model that ignores the features."""
        pairs = (pair for pair in self.comparisons if pair.family in (BASELINE, GUESSING))
        return next((pair for pair in pairs if (pair.a, pair.b) == (model, BASELINE)), None)

    def primary(self, model: str | None) -> Score:
        """A model's primary score, which is empty if the model failed or there is none."""
        metrics = self.models[model].metrics if model in self.models else {}
        return metrics.get(self.primary_metric, Score())

    def on(self, cohort: str, model: str) -> Score:
        """A model's primary score on the final test set or an external set."""
        return self.models[model].validation(cohort).metrics.get(self.primary_metric, Score())

    def falls(self, cohort: str, model: str) -> bool:
        """Whether a model scores significantly worse on a cohort than on the ranking splits."""
        info = self.metrics[self.primary_metric]
        return self.on(cohort, model).is_below(self.primary(model), info)

    def ranks(self) -> dict[str, int]:
        """Each model's rank on the primary metric, best first. Ties share a rank.

        Models with no score are left out, as are void ones, whose scores a finding has invalidated.
        """
        return self.by_score(name for name, model in self.models.items() if not model.void)

    def ranked(self) -> list[str]:
        """The models that have a primary score, best first, with the void ones last."""
        return [*self.ranks(), *self.by_score(n for n, model in self.models.items() if model.void)]

    def by_score(self, models: Iterable[str]) -> dict[str, int]:
        """The ranks of these models among themselves."""
        oriented = self.metrics[self.primary_metric].oriented
        values = {name: self.primary(name).value for name in models}
        return shared_ranks({name: -oriented(v) for name, v in values.items() if v is not None})

    def leaderboard(self) -> list[str]:
        """Every model: the ranked ones, then those with no primary score."""
        ranked = self.ranked()
        return ranked + sorted(self.models.keys() - ranked)


def shared_ranks(losses: Mapping[str, float]) -> dict[str, int]:
    """Ranks by loss, from 1 for the least. Ties share a rank, with the baseline listed last."""
    ranks: dict[str, int] = {}
    first = ""
    for place, name in enumerate(sorted(losses, key=losses.__getitem__), 1):
        first = first if first and is_tied(losses[first], losses[name]) else name
        ranks[name] = ranks.get(first, place)
    return dict(sorted(ranks.items(), key=lambda item: (item[1], item[0] == BASELINE, item[0])))
