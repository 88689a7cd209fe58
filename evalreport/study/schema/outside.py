"""The tables for models that were trained elsewhere."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evalreport.study.schema.datasets import ReadSpec
from evalreport.study.schema.tables import FileKey, Names, Scalar, Some, TomlTable, distinct, dotted

Holds = Literal["probabilities", "log_probabilities", "logits", "scores"]
Axis = Literal["runs", "rows", "classes"]


def _by_level(columns: dict[str, str]) -> dict[str, str]:
    for key in columns:
        if not re.fullmatch(r"0?\.\d*[1-9]\d*", key):
            raise ValueError(
                f'"{key}" is no quantile, which lies between 0 and 1. An 80% interval is '
                '{ "0.1" = "LOWER", "0.9" = "UPPER" }.'
            )
    distinct([f"{float(key):g}" for key in columns])
    return columns


class PredictionsSpec(TomlTable):
    """Predictions that were made elsewhere: in a file, or in the dataset's own columns."""

    path: Annotated[str | None, FileKey(placeholders=True)] = None
    """A table of predictions, or a `.npy` or `.npz` file. `{dataset}` and `{model}` stand for their
    names. Default: the dataset's own table."""
    run: str | None = None
    """What tells training runs apart, such as seeds: a column, `"file"` for each file of a glob, or
    `"axis"` for the other axis of an array. The score is the mean of the runs' scores."""
    key: str | None = None
    """The array of predictions, if a `.npz` file has several. With a pattern, such as `"seed*"`,
    each array that matches is a run."""
    axes: list[Axis] | None = None
    """What each axis of an array has, such as `["rows", "classes", "runs"]`. Default: what its
    shape shows."""
    ids: str | Literal[False] | None = None
    """The array with each row's id, or false for rows in the dataset's order. Default: one that is
    named `id`, or like the dataset's column of ids."""
    positions: str | None = None
    """In place of `ids`: the array with each row's position in the dataset or in its test file,
    from 0."""
    holds: Holds | None = None
    """What an array's numbers are. Default: what their range and their sums show."""
    classes: Some[Scalar] | None = None
    """The class of each column or code of an array. A single column is for the last. Default: the
    file's array `classes`, or else the sorted classes."""
    column: str | None = None
    """The column of predictions. Default in a file: `prediction`."""
    quantiles: Annotated[dict[str, str], BeforeValidator(dotted), AfterValidator(_by_level)] = (
        Field(default={})
    )
    """The column of each quantile: `{ "0.1" = "low", "0.9" = "high" }`. Default in a file:
    `quantile_0.1` and so on. With no `column`, any median is the prediction."""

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
        named = self.column, self.probability, self.score, *self.quantiles.values()
        return [name for name in named if name and self.path is None]

    @property
    def by_level(self) -> dict[float, str]:
        """The columns of `quantiles`, by the numbers that their keys spell."""
        return {round(float(key), 9): column for key, column in self.quantiles.items()}

    @property
    def is_array(self) -> bool:
        return (self.path or "").lower().endswith((".npy", ".npz"))

    @property
    def has_no_values(self) -> bool:
        """Whether the study names only a score, or only quantiles and no median among them."""
        only_quantiles = bool(self.quantiles) and 0.5 not in self.by_level and self.path is None
        only_ranks = self.score is not None and self.probability is None
        return self.column is None and (only_ranks or only_quantiles)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path is None and not self.dataset_columns:
            raise ValueError('needs path = "FILE" or column = "NAME".')
        if self.score is None:
            self.none_of("higher_is_positive", reason='is for a score = "NAME", and there is none.')
        if self.path is None:
            for_files = "model", "dataset", "read", "run"
            self.none_of(*for_files, reason="is for a file, and there is no path.")
        if self.is_array:
            for_tables = "column", "probability", "score", "model", "dataset", "read", "quantiles"
            self.none_of(*for_tables, reason='is for a table. Choose an array with key = "NAME".')
        else:
            for_arrays = "key", "axes", "ids", "positions", "holds", "classes"
            self.none_of(*for_arrays, reason="is for a .npy or .npz file.")
        self.at_most_one("ids", "positions")
        axes = self.axes
        if axes is not None and ("rows" not in axes or len({*axes}) < len(axes)):
            raise ValueError('axes must have "rows", and no axis twice.')
        return self


class FittedSpec(TomlTable):
    """A model that is already fitted."""

    path: Annotated[str, FileKey()]
    """A joblib file, whose loading runs code, or a `.skops` file."""
    classes: Some[Scalar] | None = None
    """For a model that predicts class codes: the label of each, in the order of its `classes_`."""
    trusted: Names = Field(default=[])
    """The types that a skops file may hold, beyond those that skops trusts."""
