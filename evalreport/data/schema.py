"""The Schema: how each column is read. The dataset's own table decides it once for all files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pydantic

from evalreport.core.errors import Answer, Refused, question, within
from evalreport.data.columns import Column, Columns
from evalreport.data.fields import (
    CategoryField,
    DateField,
    Field,
    NumberField,
    TextField,
    as_iso,
    sizes_of,
    without_missing_words,
)
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.cells import NEARLY_ALL, Cells, as_categories
from evalreport.data.parsing.dates import DateFormat, date_formats
from evalreport.data.parsing.missing import PANDAS_MISSING
from evalreport.data.parsing.numbers import GROUPED, quantity_kind
from evalreport.data.text import TEXT
from evalreport.results.findings import Reading
from evalreport.results.wording import joined, quoted
from evalreport.study.schema.datasets import ANY_COLUMN, ReadSpec
from evalreport.tasks.labels import unify

_FEWEST_DATES = 10


@dataclass(frozen=True)
class Schema:
    """How a dataset is read: each column's field, and the study's `read` options."""

    fields: Mapping[str, Annotated[Field, pydantic.Field(discriminator="kind")]] = field(
        default_factory=dict
    )
    read: ReadSpec = field(default_factory=ReadSpec)
    # Every column of the table, whatever its role.
    header: tuple[str, ...] = ()

    @cached_property
    def dates(self) -> list[str]:
        """The date columns that are encoded as calendar features."""
        fields = self.fields.items()
        return [
            name for name, spec in fields if isinstance(spec, DateField) and not spec.categorical
        ]

    def learnt(self, columns: Columns) -> "Schema":
        """The schema of a model fitted on these columns: only their fields, and the values seen."""
        fields: dict[str, Field] = {}
        for name, column in columns.items():
            spec = fields[name] = self.fields[name]
            if isinstance(spec, NumberField):
                continue
            # Keep the values of categories only: free text and dates are parsed without them.
            listed = isinstance(spec, CategoryField) or getattr(spec, "categorical", False)
            seen = np.unique(column.values[~column.missing]) if listed else ()
            fields[name] = replace(
                spec, values=tuple((column.categories or ())[code] for code in seen)
            )
        return replace(self, fields=fields)

    def as_plain(self) -> dict[str, Any]:
        """The fields as dictionaries, lists and scalars, which load without evalreport."""
        plain = pydantic.TypeAdapter(Schema).dump_python(self, mode="json", include={"fields"})
        return dict(plain["fields"])

    @staticmethod
    def from_plain(fields: Mapping[str, Any], read: Mapping[str, Any]) -> "Schema":
        return pydantic.TypeAdapter(Schema).validate_python({"fields": fields, "read": read})


def check_read(table: RawTable, read: ReadSpec) -> None:
    """Refuses a `read` that names a column which the table lacks."""
    for key, names in (("missing", read.missing_by_column), ("exact", read.exact)):
        with within(f"read.{key}"):
            for name in (name for name in names if name != ANY_COLUMN):
                table.find(name)


def is_free_text(values: Sequence[str]) -> bool:
    """Whether a column's distinct values are free text: many, and mostly of several words."""
    return len(values) > 50 and 2 * sum(" " in value for value in values) > len(values)


@dataclass
class SchemaBuilder:
    """Parses columns on request, and records each one's field and notes on how it was read.

    Fields are inferred from the training rows only, and then applied to any test file's rows.
    """

    cells: Cells
    fields: dict[str, Field] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)

    def schema(self) -> Schema:
        fields = {name: self._with_decimal(spec) for name, spec in self.fields.items()}
        return Schema(fields, self.cells.read, tuple(self.cells.table.names))

    def column(self, name: str, *, feature: bool = True) -> Column:
        """A column as numbers if nearly all its cells are, else as dates, categories or text."""
        column = self._training.column(name)
        if column.categories is None:
            return self._as_numbers(name, column)
        return self._as_words(name, column, by_calendar=feature)

    def numbers(self, name: str, advice: str = "") -> Column:
        return self._as_numbers(name, self._training.numbers(name, advice))

    def categories(self, name: str) -> Column:
        return self._as_words(name, as_categories(self._training.text(name)), by_calendar=False)

    def dates(self, name: str, form: DateFormat | None = None) -> Column:
        """A column that a model encodes as dates, in that `form` if it is known."""
        labels = _distinct(without_missing_words(self._training.text(name)))
        form = form or self._date_format(name, labels)
        if form is None:
            example = f", such as {quoted(labels.iloc[0])}," if len(labels) else ""
            raise Refused(
                f'a model encodes "{name}" as "calendar", but its cells{example} are not all dates '
                "that are spelt alike. Write them as 2024-01-31."
            )
        return self._as_dates(name, DateField(form))

    def names(self, name: str) -> pd.Series:
        """The text of a column that names groups of rows, with each name in one spelling."""
        text, (training, test) = self.cells.require(name), self.cells.parts
        column = self.unified(name, as_categories(training.text(name)))
        if test:
            more = CategoryField(column.categories or (), self.is_exact(name)).read(test, name)
            column = column.extended(more)
        return text.mask(~column.missing, pd.Series(column.spelt, text.index, dtype=TEXT))

    def unified(self, name: str, column: Column, *, join_ambiguous: bool = False) -> Column:
        """The column with one spelling for each value."""
        if self.is_exact(name):
            return column
        values, _ = unify(rows_by_label(column), join_ambiguous=join_ambiguous)
        return self.respelt(name, column, values)

    def respelt(self, name: str, column: Column, values: Mapping[str, str]) -> Column:
        """Replaces each label by its entry in `values`, and records a note of any changes."""
        changed = [(label, value) for label, value in values.items() if value and label != value]
        if changed:
            pairs = [f"{quoted(label)} as {quoted(value)}" for label, value in changed]
            listed = " and ".join(pairs[:2])
            if len(pairs) > 2:
                listed = f"{len(pairs):,} spellings as others, such as {pairs[0]}"
            self.state(
                name,
                f"The column {quoted(name)} is read with {listed}. To keep them apart, list it in "
                "read.exact.",
            )
        elif all(values.values()):
            return column
        labels = [values[label] for label in column.categories or ()]
        coded = as_categories(pd.Series([*labels, ""], dtype=TEXT))
        return Column(coded.values[column.values], coded.categories)

    def fix(self, name: str, spec: Field, column: Column) -> Column:
        """Records a column's field, and gives the column with any test file's rows appended."""
        self.fields[name], test = spec, self.cells.parts[1]
        return column.extended(self._with_decimal(spec).read(test, name)) if test else column

    def state(self, name: str, text: str) -> None:
        """Records how a column was read, for `check` and the study's page."""
        self.readings.append(Reading(text=text, column=name))

    def is_exact(self, name: str) -> bool:
        return self.cells.read.is_exact(name)

    @property
    def _training(self) -> Cells:
        return self.cells.parts[0]

    def _with_decimal(self, spec: Field) -> Field:
        """Gives a numeric field with no decimal separator that of the other columns."""
        if not isinstance(spec, NumberField) or spec.decimal:
            return spec
        separators = set(self._training.decimals.values())
        return replace(spec, decimal=separators.pop()) if len(separators) == 1 else spec

    def _as_numbers(self, name: str, column: Column) -> Column:
        cells, sizes = self._training, sizes_of(column)
        spec = NumberField(
            cells.decimals.get(name),
            cells.unit(name),
            (float(sizes.min()), float(sizes.max())) if len(sizes) else None,
            bool(column.missing.all()),
        )
        if spec.decimal == "," and not cells.read.given("decimal", "thousands"):
            text = cells.text(name)
            if text.str.fullmatch(GROUPED).any():
                self.state(
                    name,
                    f"The table has decimal commas, so a point in {quoted(name)} is a thousands "
                    "mark: 1.000 is a thousand.",
                )
        return self.fix(name, spec, column)

    def _as_words(self, name: str, column: Column, *, by_calendar: bool) -> Column:
        """A column that is not numeric, as dates, free text or categories."""
        labels = column.categories or ()
        dated = _distinct(without_missing_words(pd.Series(labels, dtype=TEXT)))
        # Bare numbers that are categories are codes, though 2019 or 20240131 could be a date.
        if not dated.str.fullmatch(r"[0-9]+(\.0)?").all():
            form = self._date_format(name, dated) if by_calendar else None
            if form:
                self.state(
                    name,
                    f"{quoted(name)} holds dates, which the automatic encoding gives as a trend, "
                    "month and weekday. To have categories, list it in categorical.",
                )
                return self._as_dates(name, DateField(form))
            # Months and quarters read better in the table's own spelling.
            days = not by_calendar and dated.str.count(r"[0-9]+|[^\W\d]{3,}").ge(3).all()
            formats = self._formats(dated) if days else []
            if len(formats) == 1:
                return self._as_dates(name, DateField(formats[0], categorical=True))
        if is_free_text(labels):
            return self.fix(name, TextField(labels), column)
        column = self.unified(name, column)
        values = column.categories or ()
        words = [value for value in values if value in PANDAS_MISSING]
        blank = words[0] if len(words) == 1 and not column.missing.any() else ""
        return self.fix(name, CategoryField(values, self.is_exact(name), blank), column)

    def _as_dates(self, name: str, spec: DateField) -> Column:
        column = spec.read(self._training, name)
        ordered = as_categories(pd.Series([*(column.categories or ()), ""], dtype=TEXT))
        column = Column(ordered.values[column.values], ordered.categories)
        return self.fix(name, replace(spec, values=column.categories or ()), column)

    def _formats(self, labels: pd.Series) -> list[DateFormat]:
        """The date formats that fit all these cells, narrowed by `read.day_first`."""
        formats, order = date_formats(labels), self.cells.read.day_first
        if len(formats) > 1 and order is not None:
            return [form for form in formats if form.day_first == order][:1] or formats
        return formats

    def _date_format(self, name: str, labels: pd.Series) -> DateFormat | None:
        """The date format of these cells, or None if they are not dates.

        Raises `Refused` if the format is ambiguous, or if a few cells do not fit it.
        """
        formats = self._formats(labels)
        if len(formats) == 1:
            return formats[0]
        categorical = Answer("the values are categories", "categorical", [name])
        if formats:
            moments = [form.read(labels) for form in formats]
            index = int((moments[0] != moments[1]).argmax())
            answers = {
                form.day_first: Answer(
                    f"it is {as_iso(read[index : index + 1])[0]}", "read.day_first", form.day_first
                )
                for form, read in reversed([*zip(formats, moments, strict=True)])
                if form.day_first is not None
            }
            raise question(
                f'the dates of column "{name}", such as {quoted(labels.iloc[index])}, could be day '
                "first or month first.",
                *reversed(answers.values()),
                categorical,
            )
        stray = _not_dates(labels)
        if 0 < len(stray) <= (1 - NEARLY_ALL) * len(labels):
            raise question(
                f'column "{name}" holds dates, but {joined([*map(quoted, stray)], "cells")} '
                f"{'is' if len(stray) == 1 else 'are'} none, or spelt otherwise. Mend the file, or "
                "say what it means.",
                Answer(
                    "that is missing",
                    "read.missing",
                    self.cells.read.missing_with({name: stray}),
                ),
                categorical,
            )
        return None


def rows_by_label(column: Column) -> dict[str, int]:
    """The number of rows in each category."""
    labels = column.categories or ()
    rows = np.bincount(column.values[~column.missing], minlength=len(labels))
    return dict(zip(labels, rows.tolist(), strict=True))


def _distinct(text: pd.Series) -> pd.Series:
    return text[text != ""].drop_duplicates()


def _not_dates(labels: pd.Series) -> list[str]:
    """The cells that do not fit the date format of the middle ones, if those are dates."""
    if len(labels) < _FEWEST_DATES:
        return []
    # Infer the format from three cells, since one cell such as "10h 20m" could be anything.
    middle = len(labels) // 2
    formats = date_formats(labels.iloc[middle - 1 : middle + 2])
    if formats and quantity_kind(Column(np.zeros(0, int), tuple(labels))):
        return []
    unread = (labels[np.isnat(form.read(labels))].tolist() for form in formats)
    return min(unread, key=len, default=[])
