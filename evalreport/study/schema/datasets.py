"""The `[datasets.NAME]` tables."""

import codecs
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, PlainValidator, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from evalreport.results.base import TaskName
from evalreport.study.schema.evaluation import EvaluationSpec
from evalreport.study.schema.tables import (
    FileKey,
    Names,
    Scalar,
    Share,
    SomeNames,
    TomlTable,
    Where,
    dotted,
    listed,
    shorthand,
)
from evalreport.tasks.labels import as_text, fold

_IN_FILES = ("path", "url", "builtin", "loader")
SOURCES = (*_IN_FILES, "table")
_NEED_A_TARGET = (
    *("target", "positive", "classes", "features", "drop", "builtin", "test_path", "external"),
    *("time", "cutoff", "history", "protected", "favourable"),
)
_NEED_SCORES = ("sample", "run", "items", "where", "fold", "test_share", "column", "gold")
ANY_COLUMN = "*"
Classes = list[Scalar] | dict[str, str]


def _missing_cells(given: Any) -> Any:
    given = dotted(given)
    for cells in given.values() if isinstance(given, dict) else [given]:
        if not isinstance(cells, list) or not all(isinstance(c, str | int | float) for c in cells):
            raise ValueError(
                'must be an array such as ["?", -200], or a table such as { age = [0] }.'
            )
    return given


class ReadSpec(TomlTable):
    """How to read a file. Outside predictions, scores and external sets have this table too."""

    separator: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    """The delimiter, one character. Default: detected."""
    decimal: Literal[".", ","] | None = None
    """The decimal separator, `"."` or `","`. Default: as the file's numbers show."""
    thousands: Literal[",", ".", " ", "'"] | None = None
    """`","`, `"."`, `" "` or `"'"`. Default: any but the decimal separator."""
    encoding: str | None = None
    """The text encoding, such as `cp1252`. Default: UTF-8."""
    missing: Annotated[
        list[Scalar] | dict[str, list[Scalar]],
        PlainValidator(
            _missing_cells, json_schema_input_type=list[Scalar] | dict[str, list[Scalar]]
        ),
    ] = Field(default=[])
    """Cells that mean a missing value: `["?", -200]`, or by column, `{ chol = [0], "*" = ["?"]
    }`."""
    skip_rows: int | None = Field(default=None, ge=0)
    """The rows above the header. Default: those before the first that names the target."""
    sheet: str | None = None
    """A workbook's sheet. Default: the one that holds the target."""
    columns: SomeNames | None = None
    """Column names, for a file with no header."""
    day_first: bool | None = None
    """Whether `01/02/2024` is in February. Default: as the column's other dates show."""
    exact: Names = Field(default=[])
    """Columns whose variant spellings are never merged, and whose numbers are never suspected of
    meaning missing."""

    @property
    def missing_by_column(self) -> dict[str, list[Scalar]]:
        return self.missing if isinstance(self.missing, dict) else {ANY_COLUMN: self.missing}

    def is_exact(self, column: str) -> bool:
        return fold(column) in map(fold, self.exact)

    def missing_in(self, column: str) -> list[str]:
        """The cells that mean a missing value in that column, as text."""
        stated = self.missing_by_column.items()
        return [
            as_text(cell)
            for name, cells in stated
            if fold(name) in (ANY_COLUMN, fold(column))
            for cell in cells
        ]

    def missing_with(self, added: Mapping[str, Sequence[Scalar]]) -> dict[str, list[Scalar]]:
        """The value of `missing` with these cells added, by column."""
        stated = {name: cells for name, cells in self.missing_by_column.items() if cells}
        return stated | {name: [*stated.get(name, ()), *more] for name, more in added.items()}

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
    """Rows that belong together, such as one patient's, and stay on one side of every split."""

    column: str
    """The column that names each row's group."""
    pattern: str | None = None
    """A regular expression whose first capture, or else whole match, is the group: `'(.*)_[0-9]+'`
    turns `S01_3` into `S01`."""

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
    """A column of dates or numbers, or an array of columns, the largest unit first."""
    format: str | None = None
    """A `strptime` format, for the columns joined by spaces. Default: any that is unambiguous."""
    frequency: str | None = None
    """A forecast's step, such as `B`, `MS` or `observed`. Default: as the times show."""


class ExternalSpec(TomlTable):
    """An external test set: rows from another place or time, never used to rank or tune.

    Each model is fitted once, on all rows but a final test set, and scored here.
    """

    path: Annotated[str | None, FileKey()] = None
    """A data file with the dataset's target and features."""
    table: SkipJsonSchema[str | None] = None
    """In Python only: a pandas or Polars frame, in place of `path`."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """Keys that replace those of the dataset's `read`, but `missing` by column adds to it."""
    title: str | None = None
    """The name that pages show."""

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        self.exactly_one(*(("path", "table") if self.table else ("path",)))
        return self


class HistorySpec(TomlTable):
    """The values of a backtest's series. It has the dataset's target, time and series columns."""

    path: Annotated[str | None, FileKey()] = None
    """A data file, a Parquet folder or a glob."""

    table: SkipJsonSchema[str | None] = None
    """In Python only: a pandas or Polars frame, in place of `path`."""

    read: ReadSpec = Field(default_factory=ReadSpec)
    """Keys that replace those of the dataset's `read`."""

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        self.exactly_one(*(("path", "table") if self.table else ("path",)))
        return self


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
    """A table of rows, and the column to predict.

    Give one of `path`, `url`, `builtin` and `loader`. Graded items need none.
    """

    path: Annotated[str | None, FileKey()] = None
    """A data file, a Parquet folder or a glob."""
    url: str | None = Field(default=None, pattern=r"^https?://[^\s/\[\]]+/\S*$")
    """The address of a data file, which is downloaded once."""
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")
    """The hash that the file must have. Required with `url`."""
    test_path: Annotated[str | None, FileKey()] = None
    """A ready-made hold-out: a file with the same columns."""
    builtin: Literal["iris", "digits", "wine", "breast_cancer", "diabetes"] | None = None
    """A dataset of scikit-learn's."""
    loader: str | None = None
    """The dotted name of a function that returns a DataFrame, an `(X, y)` pair or a Bunch. It
    runs in the study's folder."""
    table: SkipJsonSchema[str | None] = None
    """In Python only: a pandas or Polars frame."""
    params: dict[str, Any] = Field(default={})
    """The loader's arguments. An unset `random_state` gets the seed."""
    read: ReadSpec = Field(default_factory=ReadSpec)
    """How to read the file."""
    target: str | None = None
    """The column to predict. Built-in sets, `(X, y)` pairs and Bunches bring their own, and unnamed
    features are `x0`, `x1` and so on."""
    task: TaskName | None = None
    """`classification`, `regression`, or `scores` for graded items. Default: from the
    estimators, never from the values."""
    positive: Scalar | None = None
    """The positive one of two classes. Default: by the labels, else the rarer."""
    favourable: Scalar | None = None
    """The class that people want to be given, for the selection-rate ratio."""
    classes: Annotated[
        Classes | None,
        PlainValidator(_classes, json_schema_input_type=list[Scalar] | dict[str, str]),
    ] = None
    """The classes in order, or a table of their titles: `{ 0 = "repaid", 1 = "default" }`.
    Labels with one title are one class. Default: sorted, or an ordered Parquet column's order."""
    weight: str | None = None
    """The column of sampling weights, from 0 up."""
    features: SomeNames | None = None
    """The columns that models may use, in order. Default: all that have no other role."""
    drop: Names = Field(default=[])
    """Columns that no model may use. Not with `features`."""
    categorical: Names = Field(default=[])
    """Columns of numbers or dates that are categories."""
    id: Crossed | None = None
    """The column that names each row or, for graded items, an array of columns. Default: a row's
    position, from 0. Scores with no `id`, no `fold` and no column `id` are one for each model."""
    fold: Crossed | None = None
    """For scores by fold, in place of `id`: the column that names the fold, or an array such as
    `["repeat", "fold"]`. If each fold has a column: their name, with `*` for the number."""
    test_share: Share | None = None
    """With `fold`: the share of the rows that a fold tested, as 0.1 for 10-fold. Without it there
    are no intervals or verdicts."""
    column: str | dict[str, str] | None = None
    """For scores, if each dataset has a column: the one to read in place of the metric's, or a
    table of such replacements."""
    sample: str | None = None
    """For graded items: the column that tells an item's samples apart."""
    run: str | None = None
    """For graded items: the column that names independent training runs."""
    where: Where = Field(default={})
    """For graded items: read only records with these values, in every model's files."""
    items: Literal["all", "common"] = "all"
    """Graded items that some model lacks are left out with `common`, and an error with `all`."""
    gold: bool = True
    """For graded items: `false` takes the judge at its word here, whatever the metrics' `gold`."""
    group: Annotated[
        GroupSpec | None,
        BeforeValidator(_group, json_schema_input_type=str | GroupSpec | Literal[False]),
    ] = None
    """The column that names each row's group, or `false` if there is none."""
    time: Annotated[
        TimeSpec | None,
        BeforeValidator(shorthand("column"), json_schema_input_type=str | list[str] | TimeSpec),
    ] = None
    """The column that orders rows in time."""
    series: Crossed | None = None
    """The column or columns that name each row's series in a forecast."""
    cutoff: str | Literal[False] | None = None
    """In a backtest: the column with the last time that each row's forecast knew. It makes the
    folds and the steps ahead, and is empty in rows that are only history. `false` says that there
    is none."""

    history: Annotated[
        HistorySpec | None,
        BeforeValidator(shorthand("path"), json_schema_input_type=str | HistorySpec),
    ] = None
    """With `cutoff`: a file of the series' values, for the baselines, MASE and models that train.
    Its other columns are joined to the backtest."""

    slices: list[Crossed] = Field(default=[])
    """Columns by whose values the scores are broken down. They need not be features. An inner
    array, such as `["site", "sex"]`, is an intersection."""
    protected: list[Crossed] = Field(default=[])
    """Slices whose rates are also checked for disparity."""
    external: dict[str, _External] = Field(default={})
    """External sets by name, each a path or a table."""
    evaluation: EvaluationSpec = Field(default_factory=EvaluationSpec)
    """Keys that replace those of the study's `[evaluation]`, each as a whole."""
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
    def tables(self) -> list[str]:
        """The names that stand for its frames in memory."""
        sources = self, self.history, *self.external.values()
        return [source.table for source in sources if source and source.table]

    @property
    def graded(self) -> bool:
        """Whether the dataset holds items that were graded elsewhere, and has no target."""
        return self.task == "scores"

    @property
    def settles_groups(self) -> bool:
        """Whether the study names its groups, or says that there are none."""
        return bool(self.given("group"))

    @property
    def denies_groups(self) -> bool:
        """Whether the study says `group = false`."""
        return self.settles_groups and not self.group

    @property
    def is_generated(self) -> bool:
        """Whether the loader is a seeded generator of scikit-learn's, given only plain values."""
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
        if self.table is not None:
            return "a table in memory"
        if not self.given(*SOURCES):
            return "the models’ files of scores"
        return f"scikit-learn’s {self.builtin} dataset" if self.builtin else f"{self.loader}()"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.graded:
            self.at_most_one(*SOURCES)
            self.none_of(*_NEED_A_TARGET, reason='cannot be used with task = "scores".')
        else:
            self.none_of(*_NEED_SCORES, reason='is for task = "scores".')
            if len(self.id or ()) > 1:
                raise ValueError("id takes one column where there is a target. Join them in one.")
            self.exactly_one(*(SOURCES if self.table else _IN_FILES))
        if self.fold is None:
            self.none_of("test_share", reason='needs fold = "COLUMN", which names the folds.')
        elif self.id not in (None, self.fold):
            raise ValueError("id and fold cannot be used together. Keep one.")
        if (self.url is None) != (self.sha256 is None):
            raise ValueError("url and sha256 go together: the hash pins the file. See sha256sum.")
        self.at_most_one("features", "drop")
        if self.given("params") and self.loader is None:
            raise ValueError("params are a loader's arguments, and there is no loader.")
        if self.test_path is not None and self.path is None:
            raise ValueError("test_path goes with path, which then holds the training rows.")
        if self.series and self.time is None:
            raise ValueError('series needs time = "COLUMN", which puts each series in order.')
        if self.cutoff:
            self._check_backtest()
        elif self.history:
            raise ValueError(
                'history needs cutoff = "COLUMN". With no backtest, give the history as path.'
            )
        if self.given("path", "url", "table") and self.target is None and not self.graded:
            raise ValueError('needs target = "COLUMN", the column to predict.')
        return self

    def _check_backtest(self) -> None:
        if self.time is None or len(self.time.column) > 1:
            raise ValueError('cutoff needs time = "COLUMN": one column, with the time forecast.')
        if self.group:
            raise ValueError("group cannot be used with cutoff. Name its column in series.")
        reason = "cannot be used with cutoff, which gives the test rows. Use another dataset."
        self.none_of("test_path", "external", reason=reason)
