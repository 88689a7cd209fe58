"""Decides whether a column's cells are numbers or categories, and converts them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from evalreport.core.errors import Refused
from evalreport.data.columns import Column
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.missing import MISSING_NUMBERS, is_missing_word
from evalreport.data.parsing.numbers import (
    GROUPED,
    POINT,
    AmbiguousNumber,
    Notation,
    as_floats,
    evident_notation,
    read_numbers,
    strip_units,
    unit_of,
)
from evalreport.data.parsing.plain import PlainColumn, plain_columns
from evalreport.data.text import TEXT
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import ANY_COLUMN, ReadSpec
from evalreport.tasks.labels import PLAIN, as_text

NEARLY_ALL = 0.8

_CODE = r"0[0-9]+"
_SEPARATOR_KEYS = ("decimal", "thousands")
_SAMPLE = 2_000


def as_categories(text: pd.Series) -> Column:
    """Text as a categorical column with sorted categories. An empty cell is missing."""
    codes, labels = pd.factorize(text.mask(text == ""), sort=True)
    numbers = pd.to_numeric(labels, errors="coerce")
    # Number-like categories keep the order of their values, as they would in scikit-learn.
    order = np.arange(len(labels)) if numbers.hasnans else np.argsort(numbers, kind="stable")
    ranks = np.append(np.argsort(order), -1).astype(np.int32)
    return Column(ranks[codes], tuple(labels[order]))


@dataclass(frozen=True)
class Cells:
    """A raw table with the study's `read` options, which gives its columns as text or numbers."""

    table: RawTable
    read: ReadSpec
    # The decimal separator of each column that has shown one, or needed one.
    decimals: dict[str, str] = field(default_factory=dict)

    def take(self, rows: Array) -> "Cells":
        return replace(self, table=self.table.take(rows))

    @cached_property
    def parts(self) -> tuple["Cells", "Cells | None"]:
        """The training table's cells, and the test file's if there is one."""
        training, test = self.table.parts()
        if test is None:
            return self, None
        return replace(self, table=training), Cells(test, self.read)

    def text(self, name: str) -> pd.Series:
        """A column as trimmed text, empty where missing."""
        text = self.written(name)
        return text.mask(text.isin(self.read.missing_in(name)), "")

    def written(self, name: str) -> pd.Series:
        """A column as trimmed text, with the study's missing-value markers left as written."""
        cells = self.table.frame[name]
        if isinstance(cells.dtype, pd.StringDtype):
            return cells.astype(TEXT).fillna("").str.strip()
        # JSON can hold half of an emoji, which is no UTF-8.
        encoded = [as_text(cell).encode(errors="backslashreplace") for cell in cells]
        return pd.Series(pd.array(pa.array(encoded, pa.large_string()), TEXT), cells.index)

    def require(self, name: str) -> pd.Series:
        """The text of a column that every row needs."""
        text = self.text(name)
        if (empty := (text == "").to_numpy()).any():
            where = self.table.place(int(empty.argmax()))
            raise Refused(f'column "{name}" needs a value in every row, but {where} is empty.')
        return text

    def numbers(self, name: str, advice: str = "", decimal: str | None = None) -> Column:
        """The column as numbers, or a refusal that names the first cell that is not one.

        `decimal` is the decimal separator to assume if the file itself shows none.
        """
        if (plain := self._if_plain(name, decimal)) is not None:
            return Column(self._without_markers(name, plain))
        values, invalid = self._parse(name, decimal)
        if invalid.any():
            first = int(invalid.argmax())
            cell = self.text(name).iloc[first][:80]
            others = f", like {invalid.sum() - 1:,} more," if invalid.sum() > 1 else ""
            if first == 0 and not others:
                advice = f" If that row holds units or a second header, remove it.{advice}"
            raise Refused(
                f'column "{name}" holds numbers, but "{cell}" in {self.table.place(first)}{others} '
                f'is not one. If it means missing, set read = {{ missing = ["{cell}"] }}.{advice}',
                suggestion="read.missing",
            )
        return Column(values)

    def numbers_and_odd(self, name: str) -> tuple[Array, Array]:
        """The numbers, and which cells are neither numbers nor missing, without a refusal."""
        return self._parse(name)

    def if_numbers(self, name: str) -> Array | None:
        """The column as numbers if every cell is one, and else None."""
        values, _ = self._parse(name)
        if np.isnan(values).any():
            return None
        # Nanoseconds since 1970 have more figures than a float.
        exact = pd.to_numeric(self.text(name), errors="coerce") if values.max() > 2**53 else values
        return np.asarray(values if pd.isna(exact).any() else exact)

    def column(self, name: str) -> Column:
        """The column as numbers if nearly all its cells are, and else as categories."""
        if (plain := self._if_plain(name)) is not None:
            return Column(self._without_markers(name, plain))
        cells = self.table.frame[name]
        advice = f' If the values are categories, set categorical = ["{name}"].'
        if _is_numeric(cells):
            return self.numbers(name, advice)
        text = self.text(name)
        if isinstance(cells.dtype, pd.CategoricalDtype) or self._holds_codes(name, advice):
            return as_categories(text)
        if not text.str.contains("[0-9]").any():
            return self.numbers(name) if _is_all_missing(text) else as_categories(text)
        values, invalid = self._parse(name)
        if not invalid.any():
            return Column(values)
        words = invalid & ~text.str.fullmatch("(?i)[+-]?inf(inity)?").to_numpy() & np.isnan(values)
        numbers = ~np.isnan(values) | (invalid & ~words)
        # By distinct values too, since one word for "missing" may fill half of a column.
        shares = [
            (numbers.sum(), words.sum()),
            (text[numbers].nunique() - 10, text[words].nunique()),
        ]
        if all(
            numeric < NEARLY_ALL * (numeric + other) or numeric <= 0 for numeric, other in shares
        ):
            return as_categories(text)
        return self.numbers(name, advice)

    def unit(self, name: str) -> str:
        """The currency or percent sign of a column of numbers, or "" if it has none."""
        if name in self._plain or _is_numeric(self.table.frame[name]):
            return ""
        return unit_of(self.text(name))

    @cached_property
    def _stated_notation(self) -> Notation | None:
        """The notation that the study states, if it does."""
        read = self.read
        return Notation.of(read.decimal, read.thousands) if read.given(*_SEPARATOR_KEYS) else None

    @cached_property
    def _plain(self) -> dict[str, PlainColumn]:
        return plain_columns(self.table.frame, self.read.missing_in(ANY_COLUMN))

    def _if_plain(self, name: str, decimal: str | None = None) -> Array | None:
        """The column's values, if it holds plain numbers whose points are surely decimal."""
        if (plain := self._plain.get(name)) is None:
            return None
        if plain.points == "none":
            return plain.values
        if self._stated_notation and self._stated_notation.decimal != ".":
            return None
        if self._stated_notation or plain.points == "decimal":
            self.decimals[name] = "."
            return plain.values
        usual = POINT if self.table.separator != ";" else None
        return plain.values if self._notation(name, usual, decimal) == POINT else None

    def _holds_codes(self, name: str, advice: str) -> bool:
        """Whether zeros pad the cells to one width, as in postcodes."""
        text = self.text(name)
        if not (padded := text.str.fullmatch(_CODE).to_numpy()).any():
            return False
        digits = text[text.str.fullmatch("[0-9]+")]
        if text.str.fullmatch("[+-]?[0-9]*[.,][0-9]+").any():
            return False
        if digits.str.len().min() < text[padded].str.len().min() and padded.mean() < 1 - NEARLY_ALL:
            raise self._refusal(
                name,
                int(padded.argmax()),
                f"begins with 0, like a code, but shorter cells do not. Remove the zero.{advice}",
            )
        return True

    def _parse(self, name: str, decimal: str | None = None) -> tuple[Array, Array]:
        """The numbers, and a mask of the cells that are neither numbers nor missing."""
        cells = self.table.frame[name]
        if _is_numeric(cells):
            values = cells.to_numpy(dtype=float, na_value=np.nan, copy=True)
            invalid = np.zeros(len(cells), bool)
        else:
            text = self.text(name)
            missing = is_missing_word(text, self.read.missing_in(name)).to_numpy()
            # A workbook's real numbers have no notation.
            real = np.zeros(len(cells), bool)
            if cells.dtype == object:
                real = np.array([type(cell) in (int, float) for cell in cells]) & ~missing
            values = self._from_text(name, text.mask(missing | real, ""), decimal)
            values = np.where(real, as_floats(text.where(real)), values)
            invalid = np.isnan(values) & ~missing
        values = self._without_markers(name, values)
        return values, invalid | np.isinf(values)

    def _without_markers(self, name: str, values: Array) -> Array:
        """The values, with NaN for those that the study lists as missing."""
        if not (stated := self.read.missing_in(name)):
            return values
        markers = pd.to_numeric(stated, errors="coerce")
        return np.where(np.isin(values, markers), np.nan, values)

    def _from_text(self, name: str, text: pd.Series, decimal: str | None) -> Array:
        """Parses numbers in whichever notation applies, with NaN for other cells."""
        given, filled = self._stated_notation, text != ""
        plain = text.str.fullmatch(PLAIN)
        if (plain == filled).all() and (given is None or given.decimal == "."):
            dotted = text[text.str.contains(".", regex=False)]
            if given or dotted.empty or not dotted.str.fullmatch(GROUPED).all():
                self.decimals.update({} if dotted.empty else {name: "."})
                return as_floats(text.where(plain))
        usual = POINT if (plain == filled).all() and self.table.separator != ";" else None
        if shown := evident_notation(strip_units(text[:_SAMPLE])):
            self.decimals[name] = shown.decimal
        try:
            return read_numbers(text, given, lambda: self._notation(name, usual, decimal))
        except AmbiguousNumber as ambiguity:
            if text.str.contains(r"^\W*\w{0,3}\W*[0-9]").sum() < NEARLY_ALL * filled.sum():
                return np.full(len(text), np.nan)
            raise self._refusal(name, ambiguity.position, ambiguity.why, ambiguity.key) from None

    def _notation(self, name: str, usual: Notation | None, decimal: str | None) -> Notation | None:
        """The notation of a column that shows none: the others', else `decimal`'s, else `usual`."""
        # Between commas, a quoted "1,2" may be a list, which says nothing of "1.234".
        may_be_lists = self._notations != {POINT} and usual and self.table.separator == ","
        notation = Notation.of(decimal) if decimal else None if self._notations else usual
        if len(self._notations) == 1 and not may_be_lists:
            (notation,) = self._notations
        if notation:
            self.decimals[name] = notation.decimal
        return notation

    @cached_property
    def _notations(self) -> set[Notation]:
        """The notations that the table's columns show in their first rows."""
        notations = set()
        sample = self.take(np.arange(min(len(self.table.frame), _SAMPLE)))
        for name in self.table.names:
            # Plain numbers can show only a point.
            plain = sample._plain.get(name)
            if plain and (POINT in notations or plain.points == "ambiguous"):
                continue
            if plain and plain.points == "none" and self.table.frame[name].dtype != object:
                continue
            text = sample.text(name)
            bare = strip_units(text[~is_missing_word(text)])
            if (notation := evident_notation(bare)) and not np.isnan(notation.read(bare)).any():
                notations.add(notation)
        return notations

    def _refusal(self, name: str, position: int, why: str, key: str | None = None) -> Refused:
        cell = self.text(name).iloc[position][:80]
        message = f'"{cell}" in {self.table.place(position)} of column "{name}" {why}'
        return Refused(message, code="ambiguous", suggestion=key)


def _is_all_missing(text: pd.Series) -> bool:
    """Whether a column holds only one word for missing. "None" beside "NA" are categories."""
    filled = text[text != ""].unique()
    return len(filled) < 2 and all(cell.lower() in MISSING_NUMBERS for cell in filled)


def _is_numeric(cells: pd.Series) -> bool:
    return bool(cells.dtype.kind in "iuf")
