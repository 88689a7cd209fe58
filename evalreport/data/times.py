"""Puts rows in time order. Where day and month could be swapped, nothing is guessed."""

import warnings
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from evalreport.data.cells import Cells
from evalreport.metrics.predicted import Array
from evalreport.study.problems import Refused

_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M %p", "%I:%M:%S %p")
# pandas does not guess years of two figures, or months with no day.
_SHORT = (
    *(f"{a}{mark}{b}{mark}%y" for mark in "/.-" for a, b in (("%d", "%m"), ("%m", "%d"))),
    *("%d-%b-%y", "%d %b %y", "%b-%y", "%b %Y", "%B %Y", "%m/%Y"),
)


def read_times(cells: Cells, names: Sequence[str], form: str | None) -> Array:
    """Each row's rank among the distinct times. With no format, columns order like digits."""
    for name in names:
        cells.require(name)
    if form is not None:
        joined = reduce(lambda a, b: a + " " + b, map(cells.text, names))
        keys = [_by_format(cells, joined, form)]
    else:
        keys = [_key(cells, name) for name in names]
    ranks = [np.unique(key, return_inverse=True)[1] for key in keys]
    return np.unique(np.column_stack(ranks), axis=0, return_inverse=True)[1].ravel()


def _parsed(text: pd.Series, form: str) -> Array:
    moments = pd.to_datetime(text, format=form, errors="coerce", utc=True)
    return np.asarray(moments.dt.tz_localize(None))


def _by_format(cells: Cells, text: pd.Series, form: str) -> Array:
    try:
        moments = _parsed(text, form)
    except ValueError as error:
        raise Refused(f"is no date format: {error}.", "format") from None
    if not np.isnat(moments).any():
        return moments
    # A workbook or a Parquet file holds real dates, which have no spelling of their own.
    if text.str.match(r"\d{4}-\d\d-\d\d").all() and not form.startswith("%Y"):
        moments = _parsed(text, "ISO8601")
        if not np.isnat(moments).any():
            return moments
    first = int(np.isnat(moments).argmax())
    raise Refused(f'"{text.iloc[first]}" in {cells.table.place(first)} is not "{form}".', "format")


def _key(cells: Cells, name: str) -> Array:
    text = cells.text(name)
    if not (numbers := pd.to_numeric(text, errors="coerce")).hasnans:
        return np.asarray(numbers)
    if not np.isnat(moments := _parsed(text, "ISO8601")).any():
        return moments
    readings = {form: _parsed(text, form) for form in _forms(text)}
    whole = {form: each for form, each in readings.items() if not np.isnat(each).any()}
    fix = f'time = {{ column = "{name}", format = "{next(iter(whole), "%d/%m/%Y")}" }}'
    if not whole:
        best = min([moments, *readings.values()], key=lambda each: np.isnat(each).sum())
        first = int(np.isnat(best).argmax())
        raise Refused(
            f'"{text.iloc[first]}" in {cells.table.place(first)} of column "{name}" is no time, or '
            f"is not spelt like the rest. Mend it, or give the format, as in {fix}."
        )
    moments, *others = whole.values()
    if differs := [other != moments for other in others if (other != moments).any()]:
        first = int(differs[0].argmax())
        raise Refused(
            f'"{text.iloc[first]}" in {cells.table.place(first)} of column "{name}" could be day '
            f"first or month first. Give the format, as in {fix}."
        )
    return moments


def _forms(text: pd.Series) -> list[str]:
    """Formats that read the first cell."""
    with warnings.catch_warnings(action="ignore"):
        guessed = [guess_datetime_format(text.iloc[0], dayfirst=first) for first in (True, False)]
    # No one writes year, day, month.
    forms = [f for f in guessed if f and not (f.startswith("%Y") and f.find("%d") < f.find("%m"))]
    options = dict.fromkeys([*forms, *_SHORT, *_CLOCKS])
    return [form for form in options if not np.isnat(_parsed(text.iloc[:1], form)).any()]
