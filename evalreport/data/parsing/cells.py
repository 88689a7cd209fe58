"""Decides whether a column's cells are numbers or categories, and converts them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.errors import Refused
from evalreport.data.columns import Column
from evalreport.data.io.table import RawTable
from evalreport.data.parsing.missing import MISSING_NUMBERS, is_missing_word
from evalreport.data.parsing.numbers import (
    COMMA,
    GROUPED,
    POINT,
    AmbiguousNumber,
    Notation,
    as_floats,
    either_reading,
    evident_notation,
    in_one_unit,
    strip_units,
    unit_of,
)
from evalreport.data.parsing.plain import PlainColumn, plain_columns
from evalreport.data.text import as_arrow, as_series, blanked, contains, matches
from evalreport.metrics.prediction import Array
from evalreport.study.schema.datasets import ANY_COLUMN, ReadSpec
from evalreport.tasks.labels import PLAIN, as_text

NEARLY_ALL = 0.8

_CODE = r"0[0-9]+"
_SEPARATOR_KEYS = ("decimal", "thousands")
_SAMPLE = 2_000


def as_categories(text: pd.Series) -> Column:
    """Text as a categorical column with sorted categories. An empty cell is missing."""
    cells = as_arrow(text)
    distinct = pc.unique(cells)
    labels = np.array([*filter(None, distinct.take(pc.sort_indices(distinct)).to_pylist())], object)
    numbers = pd.to_numeric(labels, errors="coerce")
    if not pd.isna(numbers).any():
        # Number-like categories keep the order of their values, as they would in scikit-learn.
        labels = labels[np.argsort(numbers, kind="stable")]
    codes = pc.index_in(cells, pa.array(labels, pa.large_string())).fill_null(-1)
    return Column(np.array(codes, np.int32), tuple(labels))


@dataclass(frozen=True)
class Cells:
    """A raw table with the study's `read` options, which gives its columns as text or numbers."""

    table: RawTable
    read: ReadSpec
    # By column, the decimal separator that was detected or assumed.
    decimals: dict[str, str] = field(default_factory=dict)

    def take(self, rows: Array) -> "Cells":
        return replace(self, table=self.table.take(rows))

    def with_day_first(self, day_first: bool | None) -> "Cells":
        """These cells, with their dates read in this order of day and month."""
        return replace(self, read=self.read.model_copy(update={"day_first": day_first}))

    @cached_property
    def parts(self) -> tuple["Cells", "Cells | None"]:
        """The training table's cells, and the test file's if there is one."""
        training, test = self.table.parts()
        if test is None:
            return self, None
        return replace(self, table=training), Cells(test, self.read)

    def text(self, name: str) -> pd.Series:
        """A column as trimmed text, empty where missing."""
        return as_series(self._text(name), self.table.frame.index)

    def written(self, name: str) -> pd.Series:
        """A column as trimmed text, with the study's missing-value markers left as written."""
        return as_series(self._written(name), self.table.frame.index)

    def require(self, name: str) -> pd.Series:
        """A column as text. Raises `Refused` if any cell is missing."""
        text = self.text(name)
        empty = (text == "").to_numpy()
        if empty.any():
            where = self.table.place(int(empty.argmax()))
            raise Refused(f'column "{name}" needs a value in every row, but {where} is empty.')
        return text

    def numbers(self, name: str, advice: str = "", decimal: str | None = None) -> Column:
        """Parses a column as numbers. Raises `Refused`, naming the first invalid cell.

        `decimal` is the decimal separator to assume if the file itself shows none.
        """
        plain = self._if_plain(name, decimal)
        if plain is not None:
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
        """Returns the numbers, and a mask of the cells that are neither numbers nor missing."""
        return self._parse(name)

    def if_numbers(self, name: str) -> Array | None:
        """The column as numbers if every cell is one, and else None."""
        values, _ = self._parse(name)
        if np.isnan(values).any():
            return None
        # Keep large integers exact: nanoseconds since 1970 have more digits than a float holds.
        exact = pd.to_numeric(self.text(name), errors="coerce") if values.max() > 2**53 else values
        return np.asarray(values if pd.isna(exact).any() else exact)

    def column(self, name: str) -> Column:
        """The column as numbers if nearly all its cells are, and else as categories."""
        plain = self._if_plain(name)
        if plain is not None:
            return Column(self._without_markers(name, plain))
        cells = self.table.frame[name]
        advice = f' If the values are categories, set categorical = ["{name}"].'
        if _is_numeric(cells):
            return self.numbers(name, advice)
        text = self.text(name)
        if isinstance(cells.dtype, pd.CategoricalDtype) or self._holds_codes(name, advice):
            return as_categories(text)
        if not contains(as_arrow(text), "[0-9]").any():
            return self.numbers(name) if _is_all_missing(text) else as_categories(text)
        values, invalid = self._parse(name)
        if not invalid.any():
            return Column(values)
        words = invalid & ~matches(as_arrow(text), "(?i)[+-]?inf(inity)?") & np.isnan(values)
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
        return unit_of(self._text(name))

    def _written(self, name: str) -> pa.Array:
        cells = self.table.frame[name]
        if isinstance(cells.dtype, pd.StringDtype):
            return pc.utf8_trim_whitespace(as_arrow(cells))
        # JSON can hold a lone surrogate, which cannot be encoded as UTF-8.
        encoded = [as_text(cell).encode(errors="backslashreplace") for cell in cells]
        return pa.array(encoded, pa.large_string())

    def _text(self, name: str) -> pa.Array:
        text, markers = self._written(name), self.read.missing_in(name)
        if not markers:
            return text
        return blanked(text, np.asarray(pc.is_in(text, pa.array(markers, pa.large_string()))))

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
        plain = self._plain.get(name)
        if plain is None:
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
        text = self._text(name)
        padded = matches(text, _CODE)
        if not padded.any() or matches(text, "[+-]?[0-9]*[.,][0-9]+").any():
            return False
        digits, lengths = matches(text, "[0-9]+"), np.asarray(pc.binary_length(text))
        if lengths[digits].min() < lengths[padded].min() and padded.mean() < 1 - NEARLY_ALL:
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
            text = self._text(name)
            missing = is_missing_word(text, self.read.missing_in(name))
            # Cells that are stored as numbers, as in a workbook, have no separators to interpret.
            real = np.zeros(len(cells), bool)
            if cells.dtype == object:
                real = np.array([type(cell) in (int, float) for cell in cells], bool) & ~missing
            values = self._from_text(name, blanked(text, missing | real), decimal)
            values = np.where(real, as_floats(text, real), values)
            invalid = np.isnan(values) & ~missing
        values = self._without_markers(name, values)
        return values, invalid | np.isinf(values)

    def _without_markers(self, name: str, values: Array) -> Array:
        """The values, with NaN for those that the study lists as missing."""
        stated = self.read.missing_in(name)
        if not stated:
            return values
        markers = pd.to_numeric(stated, errors="coerce")
        return np.where(np.isin(values, markers), np.nan, values)

    def _from_text(self, name: str, text: pa.Array, decimal: str | None) -> Array:
        """Parses numbers, with NaN for invalid cells.

        The notation is the study's, or else the one that this column shows, or else the file's.
        """
        stated, filled = self._stated_notation, np.asarray(pc.binary_length(text)) > 0
        plain = matches(text, PLAIN)
        all_plain = (plain == filled).all()
        if all_plain and (stated is None or stated.decimal == "."):
            dotted = contains(text, r"\.")
            if stated or not dotted.any() or not matches(text, GROUPED)[dotted].all():
                self.decimals.update({name: "."} if dotted.any() else {})
                return as_floats(text, plain)
        usual = POINT if all_plain and self.table.separator != ";" else None
        bare = strip_units(text)
        point, comma = (n.read(bare[:_SAMPLE] if stated else bare) for n in (POINT, COMMA))
        shown = evident_notation(point[:_SAMPLE], comma[:_SAMPLE])
        if shown:
            self.decimals[name] = shown.decimal
        try:
            if stated:
                return in_one_unit(text, stated.read(bare))
            values = either_reading(point, comma, lambda: self._notation(name, usual, decimal))
            return in_one_unit(text, values)
        except AmbiguousNumber as ambiguity:
            numeric = as_series(text).str.contains(r"^\W*\w{0,3}\W*[0-9]")
            if numeric.sum() < NEARLY_ALL * filled.sum():
                return np.full(len(text), np.nan)
            raise self._refusal(name, ambiguity.position, ambiguity.why, ambiguity.key) from None

    def _notation(self, name: str, usual: Notation | None, decimal: str | None) -> Notation | None:
        """The decimal notation (point or comma) for an ambiguous column, or None if undecided.

        The one that the other columns show comes first, then `decimal`, then `usual` if they show
        none.
        """
        # In a comma-separated file, "1,2" may be a list, so it is no evidence of decimal commas.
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
            # Skip plain columns that add no evidence: they can only show a decimal point.
            plain = sample._plain.get(name)
            if plain and (POINT in notations or plain.points == "ambiguous"):
                continue
            if plain and plain.points == "none" and self.table.frame[name].dtype != object:
                continue
            text = sample._text(name)
            bare = strip_units(pc.filter(text, ~is_missing_word(text)))
            point, comma = POINT.read(bare), COMMA.read(bare)
            notation = evident_notation(point, comma)
            if notation and not np.isnan(point if notation == POINT else comma).any():
                notations.add(notation)
        return notations

    def _refusal(self, name: str, position: int, why: str, key: str | None = None) -> Refused:
        cell = self.text(name).iloc[position][:80]
        message = f'"{cell}" in {self.table.place(position)} of column "{name}" {why}'
        return Refused(message, code="ambiguous", suggestion=key)


def _is_all_missing(text: pd.Series) -> bool:
    """Whether a column is empty but for one word for missing. Two such words are categories."""
    filled = text[text != ""].unique()
    return len(filled) < 2 and all(cell.lower() in MISSING_NUMBERS for cell in filled)


def _is_numeric(cells: pd.Series) -> bool:
    return bool(cells.dtype.kind in "iuf")
