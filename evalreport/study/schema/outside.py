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
    model: str | None = None
    """Whose rows to read, if the file has a column `model`. Default: this model's name."""
    dataset: str | None = None
    """Whose rows to read, if the file has a column `dataset`. Default: the dataset's name."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """How to read the file."""

    @property
    def dataset_columns(self) -> list[str]:
        return [name for name in (self.column, self.probability) if name and self.path is None]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path is None and not self.dataset_columns:
            raise ValueError('needs path = "FILE" or column = "NAME".')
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
