"""The `[evaluation]` table."""

import math
from datetime import date, time
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from evalreport.core import limits
from evalreport.study.schema.tables import (
    Names,
    Scalar,
    Share,
    Some,
    SomeNames,
    TomlTable,
    shorthand,
    switch,
)

SplitMethod = Literal["kfold", "holdout", "time", "column", "all"]
SPLIT_KEYS: dict[str, tuple[str, ...]] = {
    "kfold": ("folds", "repeats", "shuffle", "stratify", "test_size"),
    "holdout": ("test_size", "validation_size", "stratify"),
    "time": ("folds", "gap", "horizon", "final_from"),
    "column": ("column", "test"),
    "all": (),
}


def _time(given: Any) -> Any:
    """Converts TOML's dates and times to ISO text, which JSON can hold."""
    if isinstance(given, date | time):
        return given.isoformat().replace("T", " ")
    if isinstance(given, str) or (type(given) in (int, float) and math.isfinite(given)):
        return given
    raise ValueError('must be a date such as 2022-12-01, text such as "2022 Q4", or a number.')


class SplitSpec(TomlTable):
    """How rows are divided into training and test rows."""

    method: SplitMethod | None = None
    """`kfold`, `holdout`, `time`, `column` or `all`. Default: `column` with a `column`,
    `holdout` with `test_path`, `all` if no model trains, `time` with a `time`, else `kfold`."""
    folds: int = Field(default=5, ge=2)
    """The number of folds, for `kfold` and `time`. In a backtest: score only so many of the last
    cutoffs."""
    repeats: int | None = Field(default=None, ge=1)
    """How often `kfold` draws its folds. Default: 3, or 1 if not shuffled."""
    shuffle: bool = True
    """Whether `kfold` shuffles the rows first."""
    stratify: bool | None = None
    """Whether splits keep the class shares. Default: true for classification."""
    test_size: Share | None = None
    """The share of rows held out, by default 0.25. With `kfold`, the share set aside as a final
    test set, by default none."""
    validation_size: Share | None = None
    """For `holdout`: the share of all rows on which searches tune, in place of inner folds. The
    winner is refitted on them too."""
    gap: int = Field(default=0, ge=0)
    """The number of distinct times left out between training rows and later test or
    validation rows."""
    horizon: int | None = Field(default=None, ge=1)
    """How many distinct times each time fold tests. Default: times / (`folds` + 1). In a
    backtest: score only so many steps after each cutoff and its `gap`."""
    final_from: Annotated[
        str | int | float | None, PlainValidator(_time, json_schema_input_type=str | float)
    ] = None
    """For `time`: rows from this time on are the final test set. A date, or a time as the `time`
    column spells it."""
    column: str | None = None
    """The column that holds your own split."""
    test: Scalar | None = None
    """The value of `column` in test rows. Default: each value is a fold."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.shuffle and (self.repeats or 1) > 1:
            raise ValueError("unshuffled folds are the same in every repeat. Remove repeats.")
        if (self.test_size or 0.25) + (self.validation_size or 0) >= 1:
            raise ValueError("test_size and validation_size leave no rows to train on.")
        return self


class BaselineSpec(TomlTable):
    """The model that the others must beat.

    `baseline = "median"` is short for its `strategy`.
    """

    model: str | None = None
    """One of the study's models, such as the one in use, for which `baseline` then stands in gates
    and comparisons. The decision keeps it unless another is shown to beat it. With a target, the
    best constant is still measured, and must be beaten too."""
    strategy: Literal[
        "best",
        "most_frequent",
        "prior",
        "stratified",
        "uniform",
        "constant",
        "mean",
        "median",
        "quantile",
        "naive",
        "seasonal_naive",
    ] = "best"
    """`best` is the constant that does best on the training rows, chosen anew for the metric of
    each comparison or gate. The naive ones are forecasts, and the rest are scikit-learn's dummy
    strategies."""
    constant: Scalar | None = None
    """The label or number that the `constant` strategy predicts."""
    quantile: float | None = Field(default=None, ge=0, le=1)
    """The quantile that the `quantile` strategy predicts."""
    period: int | None = Field(default=None, ge=1, le=10**9)
    """The steps in a season. `seasonal_naive` needs it, and it scales MASE. Default: 1."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.at_most_one("model", "strategy")
        for key in ("constant", "quantile"):
            if (self.strategy == key) != bool(self.given(key)):
                raise ValueError(f'write {{ strategy = "{key}", {key} = ... }}, with both keys.')
        if self.strategy == "seasonal_naive" and self.period is None:
            raise ValueError("seasonal_naive needs period, the steps in a season, such as 7 days.")
        return self


class CurveSpec(TomlTable):
    """The learning curve."""

    sizes: Some[Annotated[float, Field(gt=0, le=1)]] = Field(default=[0.1, 0.25, 0.5, 0.75, 1.0])
    """Shares of each split's training rows."""


class ExamplesSpec(TomlTable):
    """Rows of the data that the site publishes: mistakes, and rows on which models differ."""

    rows: int = Field(default=20, ge=1)
    """The most rows that a card, or a pair of models, shows."""
    columns: Names = Field(default=[])
    """Columns to show beside the id, truth and answer. They need not be features."""
    diff: bool = True
    """Whether `results.json` says how each model did on each test row, for `diff`."""


def _levels(levels: list[float] | None) -> list[float] | None:
    if levels is None:
        return None
    if len(levels) > limits.QUANTILES:
        raise ValueError(f"has {len(levels):,} quantiles, past the limit of {limits.QUANTILES}.")
    return sorted({round(level, 9) for level in levels})


class EvaluationSpec(TomlTable):
    """How models are scored."""

    metrics: SomeNames | None = None
    """The metrics. The first is primary: it ranks, tunes and decides. Default: by the task."""
    cost: str | Literal[False] | None = None
    """The metric that breaks ties, or `false`. Default, for graded items only: the first other
    metric for which lower is better."""
    confidence: float = Field(default=0.95, ge=0.5, lt=1)
    """The level of every interval and verdict."""
    quantiles: Annotated[Some[Share] | None, AfterValidator(_levels)] = None
    """In a regression, the quantiles to predict: `[0.1, 0.9]` is an 80% interval. Default: those
    that the models' `predictions` name."""

    split: SplitSpec = Field(default_factory=SplitSpec)
    """Default: 5 folds, repeated 3 times."""
    baseline: Annotated[
        BaselineSpec,
        BeforeValidator(shorthand("strategy"), json_schema_input_type=str | BaselineSpec),
    ] = Field(default_factory=BaselineSpec)
    """The model to beat. Default: the best constant."""
    learning_curve: Annotated[
        CurveSpec | None, BeforeValidator(switch, json_schema_input_type=bool | CurveSpec)
    ] = Field(default_factory=CurveSpec)
    """The learning curve's sizes, or `false` for none."""
    importance: bool = False
    """Whether to measure how much each model relies on each column."""
    explain: bool = False
    """Whether cards give coefficients with intervals, partial dependence and `importance`."""
    examples: Annotated[
        ExamplesSpec | None, BeforeValidator(switch, json_schema_input_type=bool | ExamplesSpec)
    ] = None
    """`true` or a table, to publish each model's worst rows. Default: off."""
    timeout: float | None = Field(default=None, gt=0)
    """Seconds for one fit with its predictions. A slower fit fails its model."""
