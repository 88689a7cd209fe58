"""Decides whether a column's cells are numbers or categories, and converts them."""

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalreport.data.columns import Column
from evalreport.data.raw import RawTable
from evalreport.metrics.predicted import Array
from evalreport.study.problems import Refused
from evalreport.study.schema.datasets import ReadSpec

# Missing only among numbers: in a column of text, "NA" and "None" are values like any other.
MISSING_NUMBERS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?")
NEARLY_ALL = 0.8
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_CODE = r"0[0-9]+"


def as_text(cell: object) -> str:
    """A cell of any format, as a CSV file would spell it."""
    if isinstance(cell, str):
        return cell.strip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)


def as_categories(text: pd.Series) -> Column:
    codes, labels = pd.factorize(text.mask(text == ""), sort=True)
    numbers = pd.to_numeric(labels, errors="coerce")
    # Number-like categories keep the order of their values, as they would in scikit-learn.
    order = np.arange(len(labels)) if numbers.hasnans else np.argsort(numbers, kind="stable")
    ranks = np.append(np.argsort(order), -1).astype(np.int32)
    return Column(ranks[codes], tuple(labels[order]))


@dataclass(frozen=True)
class Cells:
    """A raw table, with the study's word on how to read it."""

    table: RawTable
    read: ReadSpec

    def text(self, name: str) -> pd.Series:
        """Trimmed text, empty where missing."""
        cells = self.table.frame[name]
        if isinstance(cells.dtype, pd.StringDtype):
            text = cells.fillna("").str.strip()
        else:
            text = pd.Series([as_text(cell) for cell in cells], cells.index, dtype="str")
        return text.mask(text.isin([as_text(mark) for mark in self.read.missing]), "")

    def require(self, name: str) -> pd.Series:
        """The text of a column that every row needs."""
        text = self.text(name)
        if (empty := (text == "").to_numpy()).any():
            where = self.table.place(int(empty.argmax()))
            raise Refused(f'column "{name}" needs a value in every row, but {where} is empty.')
        return text

    def categories(self, name: str) -> Column:
        return as_categories(self.text(name))

    def numbers(self, name: str, advice: str = "") -> Column:
        """The column as numbers, or a refusal that names the first cell that is not one."""
        values, odd = self._parse(name)
        if odd.any():
            first = int(odd.argmax())
            cell = self.text(name).iloc[first][:80]
            others = f", like {odd.sum() - 1:,} more," if odd.sum() > 1 else ""
            raise Refused(
                f'column "{name}" holds numbers, but "{cell}" in {self.table.place(first)}{others} '
                f'is not one. If it means missing, set read = {{ missing = ["{cell}"] }}.{advice}'
            )
        return Column(values)

    def column(self, name: str) -> Column:
        """Numbers if nearly all cells are, else categories."""
        cells = self.table.frame[name]
        if not _is_numeric(cells):
            codes = self.text(name).str.fullmatch(_CODE).any()
            if codes or isinstance(cells.dtype, pd.CategoricalDtype):
                return self.categories(name)
        values, odd = self._parse(name)
        if not odd.any():
            return Column(values)
        parsed = np.count_nonzero(~np.isnan(values))
        if parsed < NEARLY_ALL * (parsed + odd.sum()) and not _is_numeric(cells):
            return self.categories(name)
        return self.numbers(name, f' If the values are categories, set categorical = ["{name}"].')

    def labels(self, name: str) -> Column:
        """Numbers if all cells are, else categories. A class may be spelt any way."""
        values, odd = self._parse(name)
        exact = not odd.any() and not (np.abs(values) > 2**53).any()
        if exact and not self.text(name).str.fullmatch(_CODE).any():
            return Column(values)
        return self.categories(name)

    def _parse(self, name: str) -> tuple[Array, Array]:
        """The numbers, and a mask of the cells that are neither numbers nor missing."""
        cells = self.table.frame[name]
        if _is_numeric(cells):
            values = cells.to_numpy(dtype=float, na_value=np.nan, copy=True)
            odd = np.zeros(len(cells), bool)
        else:
            text = self.text(name)
            plain = text.str.fullmatch(_NUMBER)
            values = text.where(plain).astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
            odd = (~plain & ~text.str.lower().isin(MISSING_NUMBERS)).to_numpy()
        marks = pd.to_numeric([as_text(mark) for mark in self.read.missing], errors="coerce")
        values = np.where(np.isin(values, marks), np.nan, values)
        return values, odd | np.isinf(values)


def _is_numeric(cells: pd.Series) -> bool:
    return bool(cells.dtype.kind in "iuf")
