"""Reads a time that a study states, such as `final_from`, on the clock of the dataset's times."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Refused
from evalreport.data.parsing.clock import as_dates
from evalreport.data.parsing.dates import ISO, DateFormat, date_formats, has_offsets, utc_offsets
from evalreport.data.parsing.times import Times
from evalreport.data.text import TEXT
from evalreport.metrics.prediction import Array
from evalreport.results.wording import quoted
from evalreport.tasks.labels import as_text


class Cutoff(NamedTuple):
    """Which rows are `later`: at a stated time or after it. `label` is that time, for pages."""

    later: Array
    label: str


def cutoff(times: Times, stated: str | float) -> Cutoff:
    """Divides the rows at a time, which is spelt as the time column is or as any plain date.

    Where the time's columns make no date, it has a word for each, or for the first ones.
    """
    text = as_text(stated).strip()
    # ISO would take the number after a date for its hour.
    if not re.fullmatch(r"\d{4}-\d\d-\d\d \d+", text):
        with suppress(Refused):
            return _cutoff(times, [text])
    return _cutoff(times, text.rsplit(maxsplit=len(times.values) - 1) or [""])


def _cutoff(times: Times, words: list[str]) -> Cutoff:
    later, labels = np.ones(len(times.ranks), bool), list[str]()
    for index, word in reversed([*enumerate(words)]):
        values, bound, label = _on_one_scale(times, index, word)
        later = (values > bound) | ((values == bound) & later)
        labels.insert(0, label)
    if later.any() and times.ranks[later].min() <= times.ranks[~later].max(initial=-1):
        raise Refused(
            "comes at several moments, since the rows have different UTC offsets. Give it one "
            "too, as in 2024-01-31T00:00:00Z."
        )
    return Cutoff(later, " ".join(labels))


def _on_one_scale(times: Times, part: int, text: str) -> tuple[Array, Any, str]:
    """(Each row's value in one part of the time, the stated value on that scale, its label)."""
    values, form = times.values[part][times.ranks], times.formats[part]
    cell, is_utc = pd.Series([text], dtype=TEXT), False
    if form is None:
        if re.fullmatch(r"[+-]?\d+(\.\d+)?", text):
            return values, float(text), text
        values, counted = as_dates(values)
        if not counted:
            raise Refused(f"must be a number, as the times are, and not {quoted(text)}.")
        is_utc = counted.endswith("since 1970")
    moment, read_as = _moment(cell, form or DateFormat(), times)
    zoned = times.zoned if part == 0 else None
    if not has_offsets(cell):
        values = zoned.local if zoned else values
    elif zoned or is_utc:
        values, moment = zoned.utc if zoned else values, moment - utc_offsets(cell)[0]
    else:
        raise Refused("has a UTC offset, and the dataset's times have none. Remove it.")
    # On a page, 01/12/2022 could be misread.
    return values, moment, text if read_as.day_first is None else as_text(pd.Timestamp(moment))


def _moment(cell: pd.Series, own: DateFormat, times: Times) -> tuple[Any, DateFormat]:
    """A cell's local time and its format: ISO's, the column's `own`, or the only one that fits."""
    text = cell.iloc[0]
    for form in [DateFormat()] if re.match(r"\d{4}-\d\d-\d\d", text) else [own]:
        if (moment := _exactly(cell, form)) is not None:
            return moment, form
    # Any other number with a point, such as 2022.1, could be a quarter, January or October.
    is_fraction = re.fullmatch(r"\d+\.\d+", text)
    forms = [] if is_fraction else date_formats(cell, certain=True, period=times.period)
    if len(forms) > 1:
        forms = [form for form in forms if form.day_first == own.day_first][:1] or forms
    if len(forms) != 1:
        fault = "could be day first or month first" if forms else "is no time"
        raise Refused(f"{quoted(text)} {fault}. Write it as 2024-01-31.")
    return forms[0].read(cell)[0], forms[0]


def _exactly(cell: pd.Series, form: DateFormat) -> Any:
    """A cell's time in this format, or None. Parsers are lax with bare numbers, so those must fit.

    Otherwise 202212 would be 2 January in the format of 20221201.
    """
    text, moment = cell.iloc[0], form.read(cell)[0]
    if np.isnat(moment):
        return None
    if not re.fullmatch(r"[\d.]+", text) or any(re.match(old, text) for old, _ in form.rewrites):
        return moment
    fits = form.strptime != ISO and pd.Timestamp(moment).strftime(form.strptime) == text
    return moment if fits else None
