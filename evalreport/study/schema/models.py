"""The `[models.NAME]` tables."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from evalreport.study import limits
from evalreport.study.schema.tables import Names, Some, SomeNames, Table, shorthand


class CardSpec(Table):
    """The authored sections of a model card, in Markdown."""

    summary: str | None = None
    """What the model is, in a sentence or two."""
    intended_use: str | None = None
    """Who should use it, and for what."""
    out_of_scope: str | None = None
    """What it must not be used for."""
    limitations: str | None = None
    """Where it is known or expected to fail."""
    ethics: str | None = None
    """Who could be harmed, and what guards against it."""
    owners: str | None = None
    """Who answers for it."""
    version: str | None = None
    """The model's version."""
    license: str | None = None
    """The model's licence."""


class StepSpec(Table):
    """A transformer or sampler that runs before the estimator."""

    estimator: str
    """A class of scikit-learn or imbalanced-learn, or a dotted name."""
    name: str | None = Field(default=None, pattern=r"^[^.]+$")
    """The name that search keys use. Default: the class name in lower case."""
    params: dict[str, Any] = Field(default={})
    """The class's arguments."""


Step = Annotated[
    StepSpec, BeforeValidator(shorthand("estimator"), json_schema_input_type=str | StepSpec)
]


class RangeSpec(Table):
    """Numbers to draw from; whole numbers if both ends are written as such, except 0 to 1."""

    low: float
    """The smallest value."""
    high: float
    """The largest value."""
    log: bool = False
    """Whether each order of magnitude is as likely as the next."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high.")
        if self.log and self.low <= 0:
            raise ValueError("with log = true, low must be above 0.")
        return self


def _flat(table: Any) -> Any:
    """TOML reads an unquoted `pca.n_components` as a table in a table; join it again."""
    if not isinstance(table, dict):
        return table
    flat = {}
    for key, value in table.items():
        nested = isinstance(value, dict) and value and not {"low", "high"} & set(value)
        if nested and "." not in key and all(isinstance(v, list | dict) for v in value.values()):
            flat.update({f"{key}.{inner}": values for inner, values in value.items()})
        else:
            flat[key] = value
    return flat


def _grids(value: Any) -> Any:
    return [_flat(grid) for grid in (value if isinstance(value, list) else [value])]


Grid = dict[str, Some[Any]]


class SearchSpec(Table):
    """Tuning, which always runs inside each split's training rows."""

    grid: Annotated[
        Some[Grid] | None, BeforeValidator(_grids, json_schema_input_type=Grid | list[Grid])
    ] = None
    """Arrays of values by parameter, or an array of such tables. Every combination is tried."""
    random: Annotated[
        dict[str, Any] | None,
        BeforeValidator(_flat, json_schema_input_type=dict[str, list[Any] | RangeSpec]),
    ] = None
    """By parameter, an array of values or a range to draw from."""
    candidates: int = Field(default=30, ge=1)
    """How many candidates a random search draws."""
    folds: int = Field(default=3, ge=2)
    """The number of inner folds."""
    metric: str | None = None
    """The metric that picks the winner. Default: the primary metric."""
    shuffle: bool | None = None
    """Whether inner folds are shuffled. Default: as the outer folds are."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.exactly_one("grid", "random")
        self.at_most_one("grid", "candidates")
        if self.candidates > limits.CANDIDATES:
            raise ValueError(f"has {limits.past(self.candidates, 'candidates', limits.CANDIDATES)}")
        if not any(self.grid or [self.random]):
            raise ValueError("names no parameter to tune.")
        return self


class ModelSpec(Table):
    """A way to predict the target."""

    estimator: str | None = None
    """A class of scikit-learn or imbalanced-learn, or a dotted name."""
    params: dict[str, Any] = Field(default={})
    """The estimator's arguments."""
    steps: list[Step] = Field(default=[])
    """Transformers and samplers that run before the estimator, in order."""
    search: SearchSpec | None = None
    """Parameters to tune."""
    datasets: SomeNames | None = None
    """The datasets to evaluate it on. Default: all."""
    features: SomeNames | None = None
    """This model's share of the dataset's features. Default: all."""
    drop: Names = Field(default=[])
    """Features that this model does without."""
    title: str | None = None
    """The name that pages show."""
    card: CardSpec = Field(default_factory=CardSpec)
    """The authored sections of its card."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.exactly_one("estimator")
        self.at_most_one("features", "drop")
        return self
