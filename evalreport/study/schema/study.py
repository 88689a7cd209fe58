"""The top level of a study file."""

from typing import Self

from pydantic import Field, model_validator

from evalreport.study.schema.datasets import DatasetSpec
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.study.schema.models import CardSpec, ModelSpec
from evalreport.study.schema.tables import SomeNames, Table


class ComparisonSpec(Table):
    """A family of pairwise comparisons, adjusted together."""

    models: SomeNames | None = None
    """The models to compare. Default: all."""
    metric: str | None = None
    """Default: the primary metric."""
    method: str = "auto"
    """auto picks the test that fits the split and the metric."""
    n: int | None = Field(default=None, ge=1)
    """For overlap: the rows behind each interval. Default: one fold's test rows."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.n is not None and self.method != "overlap":
            raise ValueError('n belongs to method = "overlap".')
        if self.models is not None and len(self.models) < 2:
            raise ValueError("needs at least two models.")
        return self


class StudySpec(Table):
    """An evalreport study: datasets, models, and how to compare them."""

    title: str | None = None
    """The name that pages show. Default: the file's stem."""
    description: str | None = None
    """The question that the study asks, in Markdown."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Seeds the splits, and every random_state left unset."""
    datasets: dict[str, DatasetSpec] = Field(default={})
    """The datasets, by name."""
    evaluation: EvaluationSpec = Field(default_factory=EvaluationSpec)
    """How models are scored."""
    models: dict[str, ModelSpec] = Field(default={})
    """The models, by name."""
    card: CardSpec = Field(default_factory=CardSpec)
    """Default card sections for all models."""
    comparisons: list[ComparisonSpec] = Field(default=[])
    """Default: every pair, on the primary metric."""
