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
from evalreport.study.schema.tables import FileKey, Names, SomeNames, TomlTable


class MetricSpec(TomlTable):
    """A metric of your own, a built-in one with arguments, or the mean of a column of scores."""

    builtin: str | None = None
    """The name of a built-in metric, whose arguments are in params."""
    function: str | None = None
    """The dotted name of f(y_true, y_pred, **params), which gets labels as the data spells them."""
    column: str | None = None
    """For scores: the column that holds each item's. A dotted path reaches into JSON."""
    pass_at: int | None = Field(default=None, ge=1)
    """With column: the chance that one of this many samples passes, estimated without bias."""
    reducer: Reducer | None = None
    """With column: what makes one mark of an item's samples. Default: the logs', or mean."""
    average: Average | None = None
    """With column: what counts the same in the mean. Default: as in the logs, or items."""
    marks: CellMarks = Field(default={})
    """With column: what these cells count as, which is a number or "drop"."""
    higher_is_better: bool | None = None
    """Whether a larger value is a better one. Default with column: as the logs state."""
    ideal: float | None = None
    """In its place: the best value. Models are compared by their distance from it."""
    params: dict[str, Any] = Field(default={})
    """The function's other arguments."""
    columns: Names = Field(default=[])
    """Columns of the dataset that it takes by name, for the rows being scored."""
    needs: Literal["values", "probabilities"] = "values"
    """With probabilities, y_pred is the positive class's, or has a column for each class."""
    version: str | None = None
    """Lets scores be reused though the function uses a network or a process. Change it to rerun."""
    title: str | None = None
    """The name that pages show."""

    @property
    def own_reducer(self) -> str | None:
        return f"pass_at_{self.pass_at}" if self.pass_at else self.reducer

    @property
    def read_columns(self) -> list[str]:
        """Its `columns`, or those that a built-in's arguments name."""
        named = [value for value in self.params.values() if isinstance(value, str)]
        return named if self.builtin == "cost" else self.columns

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.exactly_one("function", "builtin", "column")
        if self.function is None and self.given("version"):
            raise ValueError("version is for a function, and there is none.")
        if self.column is None and (unused := self.given("pass_at", "reducer", "average", "marks")):
            raise ValueError(f'{unused[0]} needs column = "NAME", which holds the scores.')
        if self.column is not None:
            if unused := self.given("ideal", "params", "columns", "needs"):
                raise ValueError(f"{unused[0]} cannot be used with column.")
            self.at_most_one("pass_at", "reducer")
        elif self.function is not None:
            self.exactly_one("higher_is_better", "ideal")
        elif unused := self.given("higher_is_better", "ideal", "columns", "needs"):
            raise ValueError(f"{unused[0]} is for a function. A built-in metric knows its own.")
        return self


# The metric of a study that names no column: whichever one score its files hold.
SOLE_SCORE = {"column": "", "title": "Score"}


class ComparisonSpec(TomlTable):
    """A family of pairwise comparisons, adjusted together."""

    models: SomeNames | None = None
    """The models to compare. Default: all."""
    against: str | None = None
    """Compare each model with this one alone. Default: every pair."""
    metric: str | None = None
    """Default: the primary metric."""
    method: str = "auto"
    """auto picks the test that fits the split and the metric."""
    margin: float | None = Field(default=None, gt=0)
    """A difference this small does not matter. It allows the verdict equivalent."""
    n: int | None = Field(default=None, ge=1)
    """For overlap: the rows behind each interval. Default: one fold's test rows."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.n is not None and self.method != "overlap":
            raise ValueError('n belongs to method = "overlap".')
        if self.margin is not None and self.method == "overlap":
            raise ValueError("the overlap rule has no interval of a difference to hold to margin.")
        if self.models is not None and len({*self.models, self.against} - {None}) < 2:
            raise ValueError("needs at least two models.")
        return self


def _finding_code(code: str) -> str:
    if code not in (*CODES, *RETIRED_CODES):
        raise ValueError(unknown(f'there is no finding "{code}".', code, CODES, listed=len(CODES)))
    return code


class StudySpec(TomlTable):
    """An evalreport study: datasets, models, and how to compare them."""

    title: str | None = None
    """The name that pages show. Default: the file's stem."""
    description: str | None = None
    """The question that the study asks, in Markdown."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Seeds the splits, and every random_state left unset."""
    include: Annotated[list[str], FileKey()] = Field(default=[])
    """Files of tables that studies share. This file's own entries win."""
    mute: list[Annotated[str, AfterValidator(_finding_code)]] = Field(
        default=[], json_schema_extra={"items": {"enum": [*CODES, *RETIRED_CODES]}}
    )
    """Codes of findings that you accept. They are still listed, as muted."""
    datasets: dict[str, DatasetSpec] = Field(default={})
    """The datasets, by name."""
    evaluation: EvaluationSpec = Field(default_factory=EvaluationSpec)
    """How models are scored."""
    models: dict[str, ModelSpec] = Field(default={})
    """The models, by name."""
    card: CardSpec = Field(default_factory=CardSpec)
    """Default card sections for all models."""
    metrics: dict[str, MetricSpec] = Field(default={})
    """Metrics of your own, by name."""
    comparisons: list[ComparisonSpec] = Field(default=[])
    """Default: every pair, on the primary metric."""
    gates: list[GateSpec] = Field(default=[])
    """Conditions that the models must meet."""

    @field_validator("metrics", mode="before")
    @classmethod
    def _with_keys_of_sole_score(cls, metrics: Any, info: ValidationInfo) -> Any:
        """[metrics.score] needs no column to give its keys to the one score that the files hold."""
        keys = metrics.get("score") if isinstance(metrics, dict) else None
        if not isinstance(keys, dict) or keys.keys() & {"function", "builtin", "column"}:
            return metrics
        datasets = info.data.get("datasets")
        graded = datasets is None or any(dataset.graded for dataset in datasets.values())
        return {**metrics, "score": SOLE_SCORE | keys} if graded else metrics
