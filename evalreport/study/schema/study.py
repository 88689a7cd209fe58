"""The top level of a study file."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from evalreport.core.errors import unknown
from evalreport.results.findings import CODES, RETIRED_CODES
from evalreport.study.schema.datasets import DatasetSpec
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.study.schema.gates import GateSpec
from evalreport.study.schema.models import CardSpec, ModelSpec
from evalreport.study.schema.scores import Average, CellMarks, Reducer
from evalreport.study.schema.suite import SuiteSpec
from evalreport.study.schema.tables import FileKey, Names, SomeNames, TomlTable


class MetricSpec(TomlTable):
    """A metric that the study defines. Give one of `builtin`, `function` and `column`.

    It overrides any built-in metric of the same name.
    """

    builtin: str | None = None
    """A built-in metric that takes `params`."""
    function: str | None = None
    """The dotted name of `f(y_true, y_pred, **params)`. It gets NumPy arrays, with the data's own
    labels, and `sample_weight` if there are weights. Return a mean, not a total, since splits
    differ in size. If it raises, the score is unavailable."""
    column: str | None = None
    """For graded items: the column to average."""
    pass_at: int | None = Field(default=None, ge=1)
    """With `column`: the k of pass@k, the chance that at least one of k samples passes."""
    reducer: Reducer | None = None
    """With `column`: how an item's samples are combined. One of `mean`, `median`, `max`, `mode`,
    `at_least_K` (K pass), `pass_at_K` (one of K does) and `pass_k_K` (all of K do). Default: the
    logs', or `mean`."""
    average: Average | None = None
    """With `column`: what has equal weight. `items`, `tasks` (the column `task`), or the `parts` of
    lists of passes. Default: the logs', or `items`."""
    marks: CellMarks = Field(default={})
    """With `column`: what cells count as, by their text. Each is a number or `"drop"`, and `""`
    stands for no grade."""
    gold: str | None = Field(default=None, min_length=1)
    """With `column`: a column of trusted labels for a random part of the answers, empty for the
    rest. The score is corrected by them (PPI++)."""
    gold_marks: CellMarks | None = None
    """With `gold`: as `marks`, for the labels. Default: the words and dropped negative codes of
    `marks`."""
    gold_range: list[float] | None = Field(default=None, min_length=2, max_length=2)
    """With `gold`: the least and the greatest label. Default: an error, unless the labels are
    passes or on the judge's scale."""
    shared_gold: bool | None = None
    """With `gold`: whether one label holds for all of an item's records, as where the models are
    judges of the same answers. Default: an error, if it seems to."""
    higher_is_better: bool | None = None
    """Whether a larger value is better. A `function` needs this or `ideal`."""
    ideal: float | None = None
    """The best value, where both more and less are worse."""
    params: dict[str, Any] = Field(default={})
    """The metric's arguments."""
    columns: Names = Field(default=[])
    """Columns of the dataset that the function takes by name."""
    needs: Literal["values", "probabilities"] = "values"
    """What `y_pred` holds: `values`, or `probabilities`, of the positive class or else of each
    class in sorted order."""
    version: str | None = None
    """Any text. Setting it allows caching though the function uses the network or a subprocess."""
    title: str | None = None
    """The name that pages show."""

    @property
    def own_reducer(self) -> str | None:
        """The reducer that the study states, as `reducer` or `pass_at`."""
        return f"pass_at_{self.pass_at}" if self.pass_at else self.reducer

    @property
    def read_columns(self) -> list[str]:
        """The dataset's columns that the metric reads: its `columns`, or those that `cost`
        names."""
        named = [value for value in self.params.values() if isinstance(value, str)]
        return named if self.builtin == "cost" else self.columns

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.exactly_one("function", "builtin", "column")
        if self.function is None and self.given("version"):
            raise ValueError("version is for a function, and there is none.")
        if self.column is None:
            reason = 'needs column = "NAME", which holds the scores.'
            self.none_of("pass_at", "reducer", "average", "marks", "gold", reason=reason)
        if self.gold is None:
            reason = 'needs gold = "NAME", which holds the labels.'
            self.none_of("shared_gold", "gold_marks", "gold_range", reason=reason)
        if self.gold_range and not self.gold_range[0] <= self.gold_range[1]:
            raise ValueError("gold_range needs the least label first, as in [1, 5].")
        if self.column is not None:
            reason = "cannot be used with column."
            self.none_of("ideal", "params", "columns", "needs", reason=reason)
            self.at_most_one("pass_at", "reducer")
        elif self.function is not None:
            self.exactly_one("higher_is_better", "ideal")
        else:
            reason = "is for a function. A built-in metric knows its own."
            self.none_of("higher_is_better", "ideal", "columns", "needs", reason=reason)
        return self


# The default metric of graded items: the only score that their files hold.
SOLE_SCORE = {"column": "", "title": "Score"}


class ComparisonSpec(TomlTable):
    """A family of pairwise comparisons, whose p-values are adjusted together.

    Every model is also compared with the baseline, in a family of its own.
    """

    models: SomeNames | None = None
    """The models to compare. Default: all but the baseline."""
    against: str | None = None
    """Compare each model with this one alone. Default: every pair."""
    metric: str | None = None
    """Default: the primary metric."""
    method: str = "auto"
    """The statistical test."""
    margin: float | None = Field(default=None, gt=0)
    """A difference too small to matter. It allows the verdict `equivalent`."""
    n: int | None = Field(default=None, ge=1)
    """For `overlap`: the rows behind each interval. Default: one fold's test rows."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.n is not None and self.method != "overlap":
            raise ValueError('n belongs to method = "overlap".')
        if self.margin is not None and self.method == "overlap":
            raise ValueError("the overlap rule has no interval of a difference to hold to margin.")
        if self.models is not None and len({*self.models, self.against} - {None}) < 2:
            raise ValueError("needs at least two models.")
        return self


class ChartSpec(TomlTable):
    """A chart of your own, which the study's page shows in its theme.

    Only the values that it draws are published.
    """

    function: str
    """The dotted name of `f(report)`, which takes the `Report` and returns an Altair chart."""
    title: str | None = None
    """The chart's heading. Default: its name."""
    caption: str | None = None
    """A line or two on what to see in it, and which rows it comes from."""


def _finding_code(code: str) -> str:
    if code not in (*CODES, *RETIRED_CODES):
        raise ValueError(unknown(f'there is no finding "{code}".', code, CODES, listed=len(CODES)))
    return code


class StudySpec(TomlTable):
    """A study is one TOML file, with at least one dataset and one model.

    Paths are relative to the file that holds them, and an unknown key is an error. Raw HTML in
    Markdown stays text. The names of studies (the file's stem), datasets and models take up to 60
    letters, digits, `_` and `-`. They must be unique ignoring case, and may not be `index`,
    `assets`, `baseline` or a name that Windows reserves.
    """

    title: str | None = None
    """The name that pages show. Default: the file's stem."""
    description: str | None = None
    """The question that the study asks, in Markdown."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Seeds the splits, and every `random_state` left unset."""
    include: Annotated[list[str], FileKey()] = Field(default=[])
    """Files of tables that studies share. This file's keys win, then a later file's; `comparisons`,
    `gates` and `mute` add up. A dataset, model or metric that names its own source, estimator or
    function replaces the included one, and otherwise amends it. In a folder of studies, an included
    file that lacks datasets or models is not built by itself."""
    mute: list[Annotated[str, AfterValidator(_finding_code)]] = Field(
        default=[], json_schema_extra={"items": {"enum": [*CODES, *RETIRED_CODES]}}
    )
    """Codes of findings that you accept. They are still listed, as muted."""
    datasets: dict[str, DatasetSpec] = Field(default={})
    """The datasets, by name."""
    evaluation: EvaluationSpec = Field(default_factory=EvaluationSpec)
    """How models are scored."""
    suite: SuiteSpec = Field(default_factory=SuiteSpec)
    """How the datasets are combined."""
    models: dict[str, ModelSpec] = Field(default={})
    """The models, by name."""
    card: CardSpec = Field(default_factory=CardSpec)
    """Card sections for all models."""
    metrics: dict[str, MetricSpec] = Field(default={})
    """Metrics of your own, by name."""
    comparisons: list[ComparisonSpec] = Field(default=[])
    """Which models to compare. Default: every pair."""
    gates: list[GateSpec] = Field(default=[])
    """Conditions that the models must meet."""
    charts: dict[str, ChartSpec] = Field(default={})
    """Charts of your own, by name."""

    @field_validator("metrics", mode="before")
    @classmethod
    def _with_keys_of_sole_score(cls, metrics: Any, info: ValidationInfo) -> Any:
        """Lets `[metrics.score]` omit `column`, to configure the only score in the files."""
        keys = metrics.get("score") if isinstance(metrics, dict) else None
        if not isinstance(keys, dict) or keys.keys() & {"function", "builtin", "column"}:
            return metrics
        datasets = info.data.get("datasets")
        graded = datasets is None or any(dataset.graded for dataset in datasets.values())
        return {**metrics, "score": SOLE_SCORE | keys} if graded else metrics
