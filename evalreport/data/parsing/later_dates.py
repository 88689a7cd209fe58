"""Keeps a later file's dates, such as a test file's, from changing their meaning."""

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.dates import DateFormat
from evalreport.data.text import TEXT
from evalreport.metrics.prediction import Array
from evalreport.results.wording import quoted


def read_as_table(text: pd.Series, form: DateFormat) -> Array:
    """Parses dates that are in the table's format or in ISO's, with NaT for any others."""
    moments, is_iso = form.read(text), text.str.match(r"\d{4}-\d\d-\d\d").to_numpy(bool)
    if form == DateFormat():
        return moments
    return np.where(np.isnat(moments) & is_iso, DateFormat().read(text), moments)


def check_meaning(cells: Cells, name: str, own: DateFormat, other: DateFormat) -> None:
    """Refuses to read a column in an `other` format than the table's `own`, if a date would change.

    A cell that does not fit `own` is expected in the order that `read.day_first` states.
    """
    column = cells.text(name)
    text = pd.Series(column.unique(), dtype=TEXT)
    expected, moments = read_as_table(text, own), other.read(text)
    stated, source = cells.read.day_first, "in the format of the dataset's own table"
    if stated is not None and other.day_first not in (None, stated, own.day_first):
        expected = np.where(np.isnat(expected), _swapped(moments), expected)
        source = f"with read.day_first = {str(stated).lower()}"
    misfits = np.isnat(expected) & ~np.isnat(moments)
    changed = ~np.isnat(expected) & ~np.isnat(moments) & (expected != moments)
    if not changed.any():
        return
    index = int(changed.argmax())
    misfit = text.iloc[int(misfits.argmax()) if misfits.any() else index]
    where = cells.table.place(int((column == misfit).to_numpy().argmax()))
    raise Refused(
        f'in column "{name}", {quoted(misfit)} in {where} is no date {source}. Read to fit that '
        f"cell, {quoted(text.iloc[index])} would be {_in_words(moments[index])} and not "
        f"{_in_words(expected[index])}. Mend the cell, or write all the dates as 2024-01-31.",
        code="ambiguous",
    )


def _swapped(moments: Array) -> Array:
    """The moments with day and month exchanged, or NaT where that makes no date."""
    text = pd.DatetimeIndex(moments).strftime("%Y %d %m %H:%M:%S.%f")
    return np.asarray(pd.to_datetime(text, format="%Y %m %d %H:%M:%S.%f", errors="coerce"))


def _in_words(moment: np.datetime64) -> str:
    date = pd.Timestamp(moment)
    return f"{date.day} {date.month_name()} {date.year}"
