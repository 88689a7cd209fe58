"""The Schema: how each column is read, which the dataset's own table decides once for all files."""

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
    """The `fields` by column, and the study's word on how to `read` a file."""

    fields: Mapping[str, Annotated[Field, pydantic.Field(discriminator="kind")]] = field(
        default_factory=dict
    )
    read: ReadSpec = field(default_factory=ReadSpec)
    # Every column of the table, whatever its role.
    header: tuple[str, ...] = ()

    @cached_property
    def dates(self) -> list[str]:
        """The columns that models get by the calendar."""
        fields = self.fields.items()
        return [name for name, own in fields if isinstance(own, DateField) and not own.categorical]

    def learnt(self, columns: Columns) -> "Schema":
        """For a model that was fitted on these rows: its columns, with the values that it saw."""
        fields: dict[str, Field] = {}
        for name, column in columns.items():
            own = fields[name] = self.fields[name]
            if isinstance(own, NumberField):
                continue
            # No file needs a list of all texts, or of all dates, to read a new one.
            listed = isinstance(own, CategoryField) or getattr(own, "categorical", False)
            seen = np.unique(column.values[~column.missing]) if listed else ()
            fields[name] = replace(own, values=tuple((column.categories or ())[at] for at in seen))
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
    """Whether they are many and of several words, so that a new one is read, and not unknown."""
    return len(values) > 50 and 2 * sum(" " in value for value in values) > len(values)


@dataclass
class SchemaBuilder:
    """Fixes the field of each column that it is asked for, and states what it chose.

    Only the dataset's own rows decide. Those of a test file are read through the field.
    """

    cells: Cells
    fields: dict[str, Field] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)

    def schema(self) -> Schema:
        fields = {name: self._with_decimal(own) for name, own in self.fields.items()}
        return Schema(fields, self.cells.read, tuple(self.cells.table.names))

    def column(self, name: str, *, feature: bool = True) -> Column:
        """Numbers if nearly all of its cells are, and else dates, categories or text."""
        column = self._own.column(name)
        if column.categories is None:
            return self._as_numbers(name, column)
        return self._as_words(name, column, by_calendar=feature)

    def numbers(self, name: str, advice: str = "") -> Column:
        return self._as_numbers(name, self._own.numbers(name, advice))

    def categories(self, name: str) -> Column:
        return self._as_words(name, as_categories(self._own.text(name)), by_calendar=False)

    def dates(self, name: str, form: DateFormat | None = None) -> Column:
        """A column that a model encodes as dates, in that `form` if it is known."""
        labels = _distinct(without_missing_words(self._own.text(name)))
        if form is None and (form := self._date_format(name, labels)) is None:
            example = f", such as {quoted(labels.iloc[0])}," if len(labels) else ""
            raise Refused(
                f'a model encodes "{name}" as "calendar", but its cells{example} are not all dates '
                "that are spelt alike. Write them as 2024-01-31."
            )
        return self._as_dates(name, DateField(form))

    def names(self, name: str) -> pd.Series:
        """The text of a column that names groups of rows, with each name in one spelling."""
        text, (own, test) = self.cells.require(name), self.cells.parts
        column = self.unified(name, as_categories(own.text(name)))
        if test:
            more = CategoryField(column.categories or (), self.is_exact(name)).read(test, name)
            column = column.extended(more)
        return text.mask(~column.missing, pd.Series(column.spelt, text.index, dtype=TEXT))

    def unified(self, name: str, column: Column, *, join_doubts: bool = False) -> Column:
        """The column with one spelling for each value."""
        if self.is_exact(name):
            return column
        return self.respelt(name, column, unify(rows_by_label(column), join_doubts=join_doubts)[0])

    def respelt(self, name: str, column: Column, values: Mapping[str, str]) -> Column:
        """The column with these `values` for its spellings."""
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

    def fix(self, name: str, own: Field, column: Column) -> Column:
        """Settles a column's field, and adds any test file's rows to its own."""
        self.fields[name], test = own, self.cells.parts[1]
        return column.extended(self._with_decimal(own).read(test, name)) if test else column

    def state(self, name: str, text: str) -> None:
        self.readings.append(Reading(text=text, column=name))

    def is_exact(self, name: str) -> bool:
        return self.cells.read.is_exact(name)

    @property
    def _own(self) -> Cells:
        return self.cells.parts[0]

    def _with_decimal(self, own: Field) -> Field:
        """A column of whole numbers takes the decimal mark on which the others agree."""
        if not isinstance(own, NumberField) or own.decimal:
            return own
        marks = set(self._own.decimals.values())
        return replace(own, decimal=marks.pop()) if len(marks) == 1 else own

    def _as_numbers(self, name: str, column: Column) -> Column:
        cells, sizes = self._own, sizes_of(column)
        own = NumberField(
            cells.decimals.get(name),
            cells.unit(name),
            (float(sizes.min()), float(sizes.max())) if len(sizes) else None,
            bool(column.missing.all()),
        )
        if own.decimal == "," and not cells.read.given("decimal", "thousands"):
            text = cells.text(name)
            if text.str.fullmatch(GROUPED).any():
                self.state(
                    name,
                    f"The table has decimal commas, so a point in {quoted(name)} is a thousands "
                    "mark: 1.000 is a thousand.",
                )
        return self.fix(name, own, column)

    def _as_words(self, name: str, column: Column, *, by_calendar: bool) -> Column:
        labels = column.categories or ()
        dated = _distinct(without_missing_words(pd.Series(labels, dtype=TEXT)))
        # Bare numbers that are categories are codes, though 2019 or 20240131 could be a date.
        if not dated.str.fullmatch(r"[0-9]+(\.0)?").all():
            if by_calendar and (form := self._date_format(name, dated)):
                self.state(
                    name,
                    f"{quoted(name)} holds dates, which the automatic encoding gives as a trend, "
                    "month and weekday. To have categories, list it in categorical.",
                )
                return self._as_dates(name, DateField(form))
            # Months and quarters read better in the table's own spelling.
            days = not by_calendar and dated.str.count(r"[0-9]+|[^\W\d]{3,}").ge(3).all()
            if days and len(formats := self._formats(dated)) == 1:
                return self._as_dates(name, DateField(formats[0], categorical=True))
        if is_free_text(labels):
            return self.fix(name, TextField(labels), column)
        column = self.unified(name, column)
        values = column.categories or ()
        words = [value for value in values if value in PANDAS_MISSING]
        blank = words[0] if len(words) == 1 and not column.missing.any() else ""
        return self.fix(name, CategoryField(values, self.is_exact(name), blank), column)

    def _as_dates(self, name: str, own: DateField) -> Column:
        column = own.read(self._own, name)
        ordered = as_categories(pd.Series([*(column.categories or ()), ""], dtype=TEXT))
        column = Column(ordered.values[column.values], ordered.categories)
        return self.fix(name, replace(own, values=column.categories or ()), column)

    def _formats(self, labels: pd.Series) -> list[DateFormat]:
        formats, order = date_formats(labels), self.cells.read.day_first
        if len(formats) > 1 and order is not None:
            return [form for form in formats if form.day_first == order][:1] or formats
        return formats

    def _date_format(self, name: str, labels: pd.Series) -> DateFormat | None:
        """The one way in which all these cells are dates, or None if they are no dates."""
        if len(formats := self._formats(labels)) == 1:
            return formats[0]
        categorical = Answer("the values are categories", "categorical", [name])
        if formats:
            moments = [form.read(labels) for form in formats]
            at = int((moments[0] != moments[1]).argmax())
            answers = {
                form.day_first: Answer(
                    f"it is {as_iso(read[at : at + 1])[0]}", "read.day_first", form.day_first
                )
                for form, read in reversed([*zip(formats, moments, strict=True)])
                if form.day_first is not None
            }
            raise question(
                f'the dates of column "{name}", such as {quoted(labels.iloc[at])}, could be day '
                "first or month first.",
                *reversed(answers.values()),
                categorical,
            )
        if 0 < len(odd := _not_dates(labels)) <= (1 - NEARLY_ALL) * len(labels):
            raise question(
                f'column "{name}" holds dates, but {joined([*map(quoted, odd)], "cells")} '
                f"{'is' if len(odd) == 1 else 'are'} none, or spelt otherwise. Mend the file, or "
                "say what it means.",
                Answer(
                    "that is missing", "read.missing", self.cells.read.missing_with({name: odd})
                ),
                categorical,
            )
        return None


def rows_by_label(column: Column) -> dict[str, int]:
    labels = column.categories or ()
    rows = np.bincount(column.values[~column.missing], minlength=len(labels))
    return dict(zip(labels, rows.tolist(), strict=True))


def _distinct(text: pd.Series) -> pd.Series:
    return text[text != ""].drop_duplicates()


def _not_dates(labels: pd.Series) -> list[str]:
    """The cells that the format of the middling ones cannot read, if those are dates."""
    if len(labels) < _FEWEST_DATES:
        return []
    # Several must be dates in one way, since one cell of "10h 20m" could be anything.
    middle = len(labels) // 2
    formats = date_formats(labels.iloc[middle - 1 : middle + 2])
    if formats and quantity_kind(Column(np.zeros(0, int), tuple(labels))):
        return []
    unread = (labels[np.isnat(form.read(labels))].tolist() for form in formats)
    return min(unread, key=len, default=[])
