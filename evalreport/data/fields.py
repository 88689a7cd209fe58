"""Fields: the type and parsing rules of one column, applied to every file that has it.

A field is inferred from the dataset's main table. It is then applied to test, external and
prediction files, so that they are parsed consistently.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.columns import Column
from evalreport.data.parsing.cells import Cells, as_categories
from evalreport.data.parsing.dates import DateFormat, date_formats
from evalreport.data.parsing.later_dates import check_meaning, read_as_table
from evalreport.data.parsing.missing import MISSING_NUMBERS, is_missing_word
from evalreport.data.text import TEXT, as_arrow, as_series, blanked
from evalreport.metrics.prediction import Array
from evalreport.results.wording import quoted
from evalreport.tasks.labels import UNMATCHED, aliases, match, unpadded

MOMENT, MIDNIGHT = "%Y-%m-%d %H:%M:%S", " 00:00:00"
# Another file's median magnitude may lie outside the table's range by this factor.
_MAGNITUDE_FACTOR = 3


@dataclass(frozen=True)
class NumberField:
    """A numeric column. `sizes` are the least and greatest nonzero magnitudes in the table."""

    decimal: str | None = None
    unit: str = ""
    sizes: tuple[float, float] | None = None
    # Whether the table's column has no value at all, so that no model can use one.
    empty: bool = False
    kind: Literal["number"] = "number"

    def read(self, cells: Cells, name: str) -> Column:
        if self.empty:
            return Column(cells.numbers_and_odd(name)[0])
        flags = _flags(cells, name) if self.is_flag else None
        if flags is not None:
            return Column(flags)
        column = cells.numbers(name, decimal=self.decimal)
        if self.decimal and not self._fits(column):
            # 2.345 may mean 2,345. Try the other separator, and keep it if the magnitudes fit.
            other = cells.numbers(name, decimal={".": ",", ",": "."}[self.decimal])
            column = other if self._fits(other) else column
        self._check_unit(name, cells.unit(name), column)
        return column

    @property
    def is_flag(self) -> bool:
        """Whether the table holds only 0 and 1, which other files may spell as no and yes."""
        return self.sizes == (1, 1)

    def _fits(self, column: Column) -> bool:
        """Whether another file's numbers are of about the magnitude of the table's."""
        sizes = sizes_of(column)
        if self.sizes is None or not len(sizes):
            return True
        return bool(
            self.sizes[0] / _MAGNITUDE_FACTOR
            <= np.median(sizes)
            <= self.sizes[1] * _MAGNITUDE_FACTOR
        )

    def _check_unit(self, name: str, unit: str, column: Column) -> None:
        """Raises `Refused` if one file writes 12% (read as 0.12) and the other writes 12."""
        if (unit == "%") == (self.unit == "%") or self.sizes is None:
            return
        largest = self.sizes[1], float(sizes_of(column).max(initial=0))
        shares, plain = largest if self.unit == "%" else largest[::-1]
        if plain > 1.5 * max(shares, 1):
            here, there = ("no", "one") if self.unit == "%" else ("a", "none")
            raise Refused(
                f'column "{name}" has {here} percent sign, and the dataset\'s own has {there}. '
                "12% is read as 0.12, so the two differ a hundredfold. Write them alike.",
                code="ambiguous",
            )


def sizes_of(column: Column) -> Array:
    """The absolute values of the numbers that are neither missing nor 0."""
    sizes = np.abs(column.values)
    return np.asarray(sizes[sizes > 0])


def _flags(cells: Cells, name: str) -> Array | None:
    """Yes and no as 1 and 0, if the column holds such words and no others."""
    written = as_categories(cells.text(name))
    labels = [x if x.lower() not in MISSING_NUMBERS else "" for x in written.categories or ()]
    codes = match(labels, ["0", "1", ""])
    if (codes == UNMATCHED).any() or not any(map(str.isalpha, labels)):
        return None
    return np.asarray(np.array([0, 1, np.nan])[np.append(codes, 2)[written.values]])


@dataclass(frozen=True)
class CategoryField:
    """A categorical column. Unless it is `exact`, other spellings of a value match it too."""

    values: tuple[str, ...] = ()
    exact: bool = False
    # The category that an empty cell stands for, as when pandas has saved "None" as empty.
    blank: str = ""
    kind: Literal["category"] = "category"

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The value that each other spelling stands for, keyed by its `unpadded` form."""
        missing = dict.fromkeys(MISSING_NUMBERS, self.blank)
        return missing | ({} if self.exact else aliases(self.values))

    def read(self, cells: Cells, name: str) -> Column:
        written, known = as_categories(cells.text(name)), set(self.values)
        markers = dict.fromkeys(map(unpadded, cells.read.missing_in(name)), self.blank)
        aliases = self.aliases | markers
        labels = [
            label if label in known else aliases.get(unpadded(label), label)
            for label in (*(written.categories or ()), "")
        ]
        return _coded(written, labels, self.values)


@dataclass(frozen=True)
class TextField:
    """A column of free text, which is read as it is."""

    values: tuple[str, ...] = ()
    kind: Literal["text"] = "text"

    def read(self, cells: Cells, name: str) -> Column:
        written = as_categories(cells.text(name))
        return _coded(written, [*(written.categories or ()), ""], self.values)


@dataclass(frozen=True)
class DateField:
    """A column of dates, held as ISO text. Models get calendar features, unless `categorical`."""

    format: DateFormat = DateFormat()  # noqa: RUF009
    values: tuple[str, ...] = ()
    categorical: bool = False
    kind: Literal["date"] = "date"

    def read(self, cells: Cells, name: str) -> Column:
        markers = cells.read.missing_in(name)
        written = as_categories(without_missing_words(cells.text(name), markers))
        labels = pd.Series(written.categories, dtype=TEXT)
        moments = self._moments(labels, cells, name)
        if np.isnat(moments).any():
            row = int(np.isin(written.values, np.flatnonzero(np.isnat(moments))).argmax())
            cell = labels[written.values[row]]
            cause = "is no date, or could be day first or month first"
            if cell.replace(".", "", 1).isdigit():
                cause = "is a number, as a spreadsheet keeps a date"
            raise Refused(
                f'column "{name}" holds dates, but {quoted(cell)} in {cells.table.place(row)} '
                f"{cause}. Write them as 2024-01-31."
            )
        missing_dates = self.dates_among(markers)
        dates = ["" if date in missing_dates else date for date in as_iso(moments)]
        return _coded(written, [*dates, ""], self.values)

    def dates_among(self, markers: Sequence[str]) -> list[str]:
        """The missing-value markers that are dates, such as 1900-01-01, as ISO text."""
        labels = pd.Series(
            [marker for marker in markers if not marker.lstrip("-").isdigit()], dtype=TEXT
        )
        read = [form.read(labels) for form in (self.format, DateFormat())] if len(labels) else []
        return [date for moments in read for date in as_iso(moments[~np.isnat(moments)])]

    def _moments(self, labels: pd.Series, cells: Cells, name: str) -> Array:
        """Parses dates in the field's format or as ISO, else in one that fits and changes none."""
        moments = read_as_table(labels, self.format)
        if not np.isnat(moments).any():
            return moments
        formats = date_formats(labels)
        if len(formats) > 1:
            order = cells.read.day_first if self.format.day_first is None else self.format.day_first
            formats = [form for form in formats if form.day_first == order][:1]
        if not formats:
            return moments
        check_meaning(cells, name, self.format, formats[0])
        return formats[0].read(labels)


Field = NumberField | CategoryField | TextField | DateField


def as_iso(moments: Array) -> list[str]:
    """Timestamps as ISO text, without the time at midnight."""
    return list(pd.Series(moments).dt.strftime(MOMENT).str.removesuffix(MIDNIGHT))


def without_missing_words(text: pd.Series, markers: Sequence[str] = ()) -> pd.Series:
    """The text, with usual words for missing and the study's `markers` made empty."""
    cells = as_arrow(text)
    return as_series(blanked(cells, is_missing_word(cells, markers)), text.index)


def _coded(written: Column, labels: Sequence[str], known: tuple[str, ...]) -> Column:
    """Recodes a column to the `known` categories, followed by any unseen ones.

    `labels` has the value of each of the column's categories, and last that of a missing cell.
    """
    codes = {value: code for code, value in enumerate(known)}
    for label in filter(None, labels):
        codes.setdefault(label, len(codes))
    recoded = np.array([codes[label] if label else UNMATCHED for label in labels], np.int32)
    return Column(recoded[written.values], tuple(codes), len(codes) - len(known))
