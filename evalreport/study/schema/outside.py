"""The tables for models that were trained elsewhere."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.schema.tables import FileKey, Names, Scalar, Some, TomlTable


class PredictionsSpec(TomlTable):
    """Predictions that were made elsewhere: in a file, or in the dataset's own columns."""

    path: Annotated[str | None, FileKey()] = None
    """A table of predictions. Default: the dataset's own."""
    column: str | None = None
    """The column of predictions. Default in a file: `prediction`."""
    probability: str | None = None
    """The column that holds the positive class's probability."""
    score: str | None = None
    """The column of a score that ranks rows and is no probability, such as a scorecard's points."""
    higher_is_positive: bool | None = None
    """Whether a higher `score` means the positive class. Default: true if the data clearly agree,
    and otherwise the build asks."""
    model: str | None = None
    """Whose rows to read, if the file has a column `model`. Default: this model's name."""
    dataset: str | None = None
    """Whose rows to read, if the file has a column `dataset`. Default: the dataset's name."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """How to read the file."""

    @property
    def dataset_columns(self) -> list[str]:
        named = self.column, self.probability, self.score
        return [name for name in named if name and self.path is None]

    @property
    def only_ranks(self) -> bool:
        """Whether the study names a score, and neither classes nor probabilities."""
        return self.score is not None and self.column is None and self.probability is None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path is None and not self.dataset_columns:
            raise ValueError('needs path = "FILE" or column = "NAME".')
        if self.score is None:
            self.none_of("higher_is_positive", reason='is for a score = "NAME", and there is none.')
        if self.path is None:
            self.none_of("model", "dataset", "read", reason="is for a file, and there is no path.")
        return self


class FittedSpec(TomlTable):
    """A model that is already fitted."""

    path: Annotated[str, FileKey()]
    """A joblib file, whose loading runs code, or a `.skops` file."""
    classes: Some[Scalar] | None = None
    """For a model that predicts class codes: the label of each, in the order of its `classes_`."""
    trusted: Names = Field(default=[])
    """The types that a skops file may hold, beyond those that skops trusts."""
