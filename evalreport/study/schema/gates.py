"""The `[[gates]]` tables."""

from typing import Literal, Self, cast

from pydantic import Field, model_validator

from evalreport.results.gates import RULES, Rule
from evalreport.study.schema.datasets import Crossed
from evalreport.study.schema.tables import TomlTable


class GateSpec(TomlTable):
    """A condition on a model. Give one of `at_least`, `at_most`, `beats` and `not_worse_than`."""

    model: str
    """The model that must pass."""
    dataset: str | None = None
    """Default: each of the model's datasets."""
    suite: bool = False
    """Whether to judge the suite score or, with `metric`, that metric's mean over the suite."""
    metric: str | None = None
    """A metric, or `psi` for the shift in the model's predictions, with `at_most` and either
    `final_test` or `external`. Default: the primary metric."""
    final_test: bool = False
    """Whether to judge the score on the final test set."""
    external: str | None = None
    """The external set on which to judge the score."""
    slice: Crossed | None = None
    """Judge this column's worst slice, ignoring small ones. If `metric` is `selection_rate_ratio`
    or `equalized_odds_difference`, judge the disparity between slices."""
    at_least: float | None = None
    """The least score that passes."""
    at_most: float | None = None
    """The greatest score that passes."""
    beats: str | None = None
    """A model, or `baseline`, that `model` must beat."""
    not_worse_than: str | None = None
    """A model that `model` may trail by at most `margin`."""
    margin: float | None = Field(default=None, ge=0)
    """How far `model` may trail, or with `beats`, must lead. `not_worse_than` needs it."""
    on: Literal["estimate", "interval"] | None = None
    """What is tested. Default: the `estimate` for a score, and the `interval` against another
    model."""

    @property
    def rule(self) -> Rule:
        return cast(Rule, self.given(*RULES)[0])

    @property
    def rival(self) -> str | None:
        return self.not_worse_than if self.beats is None else self.beats

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.exactly_one(*RULES)
        if self.not_worse_than is not None and self.margin is None:
            raise ValueError("not_worse_than needs margin: the largest loss that you accept.")
        if self.rival is None and self.margin is not None:
            raise ValueError("margin belongs to beats and not_worse_than.")
        if self.final_test and self.external is not None:
            raise ValueError("final_test and external cannot be used together. Keep one.")
        if self.suite:
            reason = "cannot be used with suite, which is of all datasets' test rows."
            self.none_of("dataset", "final_test", "external", "slice", reason=reason)
        if self.slice and self.rival:
            raise ValueError("slice goes with at_least or at_most.")
        if self.rival == self.model:
            raise ValueError("holds the model to itself. Name another.")
        return self
