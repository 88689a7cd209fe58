"""The `[datasets.NAME]` tables."""

import codecs
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, PlainValidator, field_validator, model_validator

from evalreport.results.base import TaskName
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.study.schema.tables import (
    FileKey,
    Names,
    Scalar,
    SomeNames,
    TomlTable,
    Where,
    dotted,
    listed,
    shorthand,
)
from evalreport.tasks.labels import as_text, fold

SOURCES = ("path", "url", "builtin", "loader")
_NEED_A_TARGET = (
    *("target", "positive", "classes", "features", "drop", "builtin", "test_path", "external"),
    *("time", "protected", "favourable"),
)
ANY_COLUMN = "*"
Classes = list[Scalar] | dict[str, str]


def _marks(given: Any) -> Any:
    given = dotted(given)
    for marks in given.values() if isinstance(given, dict) else [given]:
        if not isinstance(marks, list) or not all(isinstance(m, str | int | float) for m in marks):
            raise ValueError(
                'must be an array such as ["?", -200], or a table such as { age = [0] }.'
            )
    return given


class ReadSpec(TomlTable):
    """What a file does not say about itself."""

    separator: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    """One character. Default: the one of comma, semicolon, tab, bar and space that fits."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: the one that the file's numbers show."""
    thousands: Literal[",", ".", " ", "'"] | None = None
    """The mark between thousands. Default: any that is not the decimal mark."""
    encoding: str | None = None
    """The text encoding, such as cp1252. Default: UTF-8."""
    missing: Annotated[
        list[Scalar] | dict[str, list[Scalar]],
        PlainValidator(_marks, json_schema_input_type=list[Scalar] | dict[str, list[Scalar]]),
    ] = Field(default=[])
    """Cells that mean a missing value in any column, or a table by column ("*" for any)."""
    skip_rows: int | None = Field(default=None, ge=0)
    """The rows above the header. Default: those before the first that names the target."""
    sheet: str | None = None
    """The name of a workbook's sheet. Default: the one that holds the target."""
    columns: SomeNames | None = None
    """Column names, for a file with no header."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February. Default: as the column's other dates show."""
    exact: Names = Field(default=[])
    """Columns whose values are never joined for differing only in case, spaces or a final .0,
    nor taken for a code that means missing."""

    @property
    def missing_by_column(self) -> dict[str, list[Scalar]]:
        return self.missing if isinstance(self.missing, dict) else {ANY_COLUMN: self.missing}

    def is_exact(self, column: str) -> bool:
        return fold(column) in map(fold, self.exact)

    def missing_in(self, column: str) -> list[str]:
        """The cells that mean a missing value in that column, as text."""
        stated = self.missing_by_column.items()
        return [
            as_text(x)
            for name, own in stated
            if fold(name) in (ANY_COLUMN, fold(column))
            for x in own
        ]

    def missing_with(self, marks: Mapping[str, Sequence[Scalar]]) -> dict[str, list[Scalar]]:
        """The value of `missing` under which these cells, by column, are missing too."""
        stated = {name: own for name, own in self.missing_by_column.items() if own}
        return stated | {name: [*stated.get(name, ()), *more] for name, more in marks.items()}

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            "".encode(codecs.lookup(name).name)
        except LookupError:
            raise ValueError(f'"{name}" is no text encoding. Try "cp1252" or "utf-16".') from None
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.decimal is not None and self.decimal == self.thousands:
            raise ValueError("decimal and thousands must differ.")
        return self


class GroupSpec(TomlTable):
    """Rows that belong together, such as one patient's, and are never on both sides of a split."""

    column: str
    """The column that names each row's group."""
    pattern: str | None = None
    """A regular expression that finds the group in the cell: its first bracket, or its match."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"is no regular expression: {error}.") from None
        return pattern


class TimeSpec(TomlTable):
    """When each row happened."""

    column: Annotated[SomeNames, BeforeValidator(listed, json_schema_input_type=str | list[str])]
    """A column of dates or numbers, or several, the largest unit first."""
    format: str | None = None
    """A strptime format, for the columns joined by spaces. Default: any that is unambiguous."""
    frequency: str | None = None
    """A forecast's step: pandas' name, such as B or MS, or observed. Default: as the times show."""


class ExternalSpec(TomlTable):
    """Rows from another place or time, on which models are scored and never trained."""

    path: Annotated[str, FileKey()]
    """A data file with the dataset's target and features."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """Each key here replaces the same key of the dataset's read."""
    title: str | None = None
    """The name that pages show."""


# A column, or several whose slices are crossed.
Crossed = Annotated[SomeNames, BeforeValidator(listed, json_schema_input_type=str | list[str])]
_External = Annotated[
    ExternalSpec, BeforeValidator(shorthand("path"), json_schema_input_type=str | ExternalSpec)
]


def _group(given: Any) -> Any:
    return None if given is False else shorthand("column")(given)


def _classes(given: Any) -> Any:
    titles = list(given.values()) if isinstance(given, dict) else []
    if not given or not isinstance(given, list | dict):
        raise ValueError('must be an array of labels, or a table such as { 0 = "no", 1 = "yes" }.')
    if not all(isinstance(label, str | int | float) for label in given):
        raise ValueError("must hold text, numbers, true or false.")
    if not all(isinstance(title, str) and title.strip() for title in titles):
        raise ValueError(
            "must give each class a title in quotes. A label with a dot needs them too."
        )
    return given


class DatasetSpec(TomlTable):
    """A table of rows, and the column to predict."""

    path: Annotated[str | None, FileKey()] = None
    """A data file, a Parquet folder or a glob of like files, relative to the study."""
    url: str | None = Field(default=None, pattern=r"^https?://[^\s/\[\]]+/\S*$")
    """The address of a data file. It is downloaded once, and needs sha256."""
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")
    """The hash that the file at url must have."""
    test_path: Annotated[str | None, FileKey()] = None
    """A ready-made hold-out: a file with the same columns."""
    builtin: Literal["iris", "digits", "wine", "breast_cancer", "diabetes"] | None = None
    """One of scikit-learn's bundled datasets."""
    loader: str | None = None
    """The dotted name of a function that returns a DataFrame, an (X, y) pair or a Bunch."""
    params: dict[str, Any] = Field(default={})
    """The loader's arguments."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """What the file does not say about itself."""
    target: str | None = None
    """The column to predict. Built-in sets, (X, y) pairs and Bunches bring their own."""
    task: TaskName | None = None
    """Default: from the estimators, never from the values."""
    positive: Scalar | None = None
    """The positive class of a binary task. Default: 1, true or yes, else the rarer class."""
    favourable: Scalar | None = None
    """The class that people want to be given. Default: the selection-rate ratio judges both."""
    classes: Annotated[
        Classes | None,
        PlainValidator(_classes, json_schema_input_type=list[Scalar] | dict[str, str]),
    ] = None
    """The classes in their order, or a table of titles. Labels with one title are one class."""
    weight: str | None = None
    """The column of sampling weights, from 0 up. It is no feature."""
    features: SomeNames | None = None
    """The columns that models may use, in order. Default: all that have no other role."""
    drop: Names = Field(default=[])
    """Columns that no model may use."""
    categorical: Names = Field(default=[])
    """Number-like columns that are categories."""
    id: str | None = None
    """The column that names each row. Default: the row's position in the source, from 0."""
    sample: str | None = None
    """For scores: the column that tells an item's samples apart. They are averaged first."""
    run: str | None = None
    """For scores: the column that names independent training runs."""
    where: Where = Field(default={})
    """For scores: read only the records that have these values, in every model's files."""
    items: Literal["all", "common"] = "all"
    """For scores: with common, items that some model lacks are left out, and not refused."""
    group: Annotated[
        GroupSpec | None,
        BeforeValidator(_group, json_schema_input_type=str | GroupSpec | Literal[False]),
    ] = None
    """The column whose values must never be on both sides of a split, or false if none is."""
    time: Annotated[
        TimeSpec | None,
        BeforeValidator(shorthand("column"), json_schema_input_type=str | list[str] | TimeSpec),
    ] = None
    """The column that orders rows in time."""
    series: Crossed | None = None
    """The column, or columns, that name each row's series in a forecast."""
    slices: list[Crossed] = Field(default=[])
    """Columns by whose values the scores are broken down. An array is an intersection."""
    protected: list[Crossed] = Field(default=[])
    """Slices whose rates are also checked for disparity."""
    external: dict[str, _External] = Field(default={})
    """External sets, by name. They are scored, and never rank or tune."""
    evaluation: EvaluationSpec = Field(default_factory=EvaluationSpec)
    """Each key here replaces the same key of the study's [evaluation], whole."""
    title: str | None = None
    """The name that pages show."""
    description: str | None = None
    """What the rows are, in Markdown."""
    source: str | None = None
    """Where the data comes from, in Markdown."""
    license: str | None = None
    """The data's licence."""
    citation: str | None = None
    """Whom to credit, in Markdown."""

    @property
    def graded(self) -> bool:
        """Whether it holds items that were graded elsewhere, and has no target."""
        return self.task == "scores"

    @property
    def settles_groups(self) -> bool:
        """Whether the study names its groups, or says that there are none."""
        return bool(self.given("group"))

    @property
    def denies_groups(self) -> bool:
        return self.settles_groups and not self.group

    @property
    def is_generated(self) -> bool:
        """Whether its loader is a seeded generator of scikit-learn's, given only plain values."""
        seeded = isinstance(self.params.get("random_state", 0), int)
        plain = not any(isinstance(value, dict) for value in self.params.values())
        return (self.loader or "").startswith("sklearn.datasets.make_") and seeded and plain

    @property
    def origin(self) -> str:
        """Where the rows come from, as a page may say it."""
        if self.path is not None:
            return PurePath(self.path).name
        if self.url is not None:
            address = urlsplit(self.url)
            return f"{PurePath(address.path).name} from {address.hostname}"
        if not self.given(*SOURCES):
            return "the models’ files of scores"
        return f"scikit-learn’s {self.builtin} dataset" if self.builtin else f"{self.loader}()"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.graded:
            self.at_most_one(*SOURCES)
            if unused := self.given(*_NEED_A_TARGET):
                raise ValueError(f'{unused[0]} cannot be used with task = "scores".')
        elif unused := self.given("sample", "run", "items", "where"):
            raise ValueError(f'{unused[0]} is for task = "scores".')
        else:
            self.exactly_one(*SOURCES)
        if (self.url is None) != (self.sha256 is None):
            raise ValueError("url and sha256 go together: the hash pins the file. See sha256sum.")
        self.at_most_one("features", "drop")
        if self.given("params") and self.loader is None:
            raise ValueError("params are a loader's arguments, and there is no loader.")
        if self.test_path is not None and self.path is None:
            raise ValueError("test_path goes with path, which then holds the training rows.")
        if self.series and self.time is None:
            raise ValueError('series needs time = "COLUMN", which puts each series in order.')
        if self.given("path", "url") and self.target is None and not self.graded:
            raise ValueError('needs target = "COLUMN", the column to predict.')
        return self
