"""Reads when each row happened, and so puts rows in time order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalreport.core.errors import Answer, Refused, question
from evalreport.data.parsing.cells import Cells
from evalreport.data.parsing.dates import (
    PERIODS,
    YEAR_LAST,
    DateFormat,
    Period,
    date_formats,
    first_unread,
    has_offsets,
    longest_gap,
    stated_format,
    utc_offsets,
)
from evalreport.data.parsing.frequency import frequency_named
from evalreport.data.parsing.later_dates import check_meaning
from evalreport.metrics.prediction import Array
from evalreport.results.findings import Reading
from evalreport.results.wording import quoted
from evalreport.stats.disclosure import coarse_times
from evalreport.study.schema.datasets import TimeSpec
from evalreport.tasks.labels import as_text

HOUR_NAME = re.compile(r"(?i)(.*[ _])?(h|hr|hour|hours|hora|heure|stunde)([ _].*)?")
_PERIOD_NAMES: dict[Period, str] = {
    "quarter": r"(?i)quarter|qtr|^q$",
    "month": r"(?i)month|mnth",
    "week": r"(?i)week|wk|^k?w$",
}
_DAY_NAME = re.compile(r"(?i)^(day|doy|yday|day.?of.?year)$")
YEARS = r"(1[6-9]|2[0-2])\d\d(\.0)?"


class Zoned(NamedTuple):
    """Each row's time on its own clock and in UTC, where the cells state their offsets."""

    local: Array
    utc: Array


@dataclass(frozen=True, eq=False)
class Times:
    """A dataset's times: the sorted distinct `values`, and each row's rank among them.

    `values` has one array of dates or numbers, or one for each column if they make no date.
    """

    ranks: Array
    values: Sequence[Array]
    spec: TimeSpec
    # How the table spells each array of `values`, or None for numbers.
    formats: Sequence[DateFormat | None] = (None,)
    readings: tuple[Reading, ...] = ()
    # What the dates stand for, if they are numbered weeks or a year with a bare number.
    period: Period | None = None
    zoned: Zoned | None = None

    @property
    def format(self) -> DateFormat | None:
        """How the table spells the times, if they are the dates of one column."""
        return self.formats[0] if len(self.spec.column) == 1 else None

    @cached_property
    def rounded(self) -> "Times":
        """The times coarsened for published labels, since an exact one could identify a row."""
        return replace(self, values=[coarse_times(part) for part in self.values])

    def label(self, rank: int) -> str:
        """The time of that rank, as text."""
        parts = (part[rank] for part in self.values)
        return " ".join(
            as_text(pd.Timestamp(x) if x.dtype.kind == "M" else x.item()) for x in parts
        )


@dataclass(frozen=True, eq=False)
class _Part:
    """Each row's number or local date, read from one column or from several."""

    values: Array
    offsets: Array | None = None
    format: DateFormat | None = None
    period: Period | None = None
    reading: str = ""


def time_answer(when: str, spec: TimeSpec, **keys: object) -> Answer:
    """An `Answer` that sets these keys of the study's `time`, and keeps its other keys."""
    column = spec.column[0] if len(spec.column) == 1 else list(spec.column)
    stated = spec.model_dump(exclude_none=True) | {"column": column} | keys
    return Answer(when, "time", {key: value for key, value in stated.items() if value is not None})


def read_times(
    cells: Cells, names: Sequence[str], spec: TimeSpec, period: Period | None = None
) -> Times:
    """The times in these columns. Columns that make no date together sort in their order."""
    return _in_order(_read_parts(cells, names, spec, period), spec, names[0])


def read_together(first: tuple[Cells, str], second: tuple[Cells, str], spec: TimeSpec) -> Times:
    """The times of two columns, the second's rows after the first's. Each has its own spelling.

    Where the second leaves the order of day and month open, it has the first's.
    """
    (cells, name), (other, other_name) = first, second
    (ours,) = _read_parts(cells, [name], spec)
    if ours.format and other.read.day_first is None:
        other = other.with_day_first(ours.format.day_first)
    (theirs,) = _read_parts(other, [other_name], spec, ours.period)
    if _kind(ours) != _kind(theirs):
        raise Refused(
            f"{_cell(other, other_name, other.text(other_name).iloc[0])} is {_kind(theirs)}, and "
            f"{_cell(cells, name, cells.text(name).iloc[0])} is {_kind(ours)}. Write them alike."
        )
    offsets = [part.offsets for part in (ours, theirs) if part.offsets is not None]
    both = replace(
        ours,
        values=np.concatenate([ours.values, theirs.values]),
        offsets=np.concatenate(offsets) if offsets else None,
        format=ours.format if ours.format == theirs.format else None,
    )
    return _in_order([both], spec, name)


def _kind(part: _Part) -> str:
    if part.values.dtype.kind != "M":
        return "a number"
    return "a date" if part.offsets is None else "a time with an offset from UTC"


def _read_parts(
    cells: Cells, names: Sequence[str], spec: TimeSpec, period: Period | None = None
) -> list[_Part]:
    texts = [cells.require(name) for name in names]
    frequency = frequency_named(spec.frequency) if spec.frequency is not None else None
    period = frequency.period if frequency else period
    if spec.format is not None and not _is_for_first(texts, spec.format):
        return [_in_format(cells, _joined(texts), spec.format)]
    if len(names) == 1:
        return [_column(cells, names[0], spec, period)]
    return _parts(cells, names, spec, period)


def _in_order(parts: Sequence[_Part], spec: TimeSpec, name: str) -> Times:
    keys, values = zip(*map(_order_and_clock, parts), strict=True)
    ranks = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        distinct, codes = np.unique(key, return_inverse=True)
        _, first, ranks = np.unique(
            ranks * len(distinct) + codes, return_index=True, return_inverse=True
        )
    local, offsets = parts[0].values, parts[0].offsets
    return Times(
        ranks,
        [part[first] for part in values],
        spec,
        [part.format for part in parts],
        tuple(Reading(text=part.reading, column=name) for part in parts if part.reading),
        parts[0].period,
        None if offsets is None else Zoned(local, local - offsets),
    )


def _order_and_clock(part: _Part) -> tuple[Array, Array]:
    """The values that order the rows, and those that steps are counted on.

    They differ only where times have UTC offsets.
    """
    local = part.values
    if part.offsets is None or (local == local.astype("datetime64[D]")).all():
        return local, local
    utc = local - part.offsets
    # Count steps in local time if it has fewer distinct hours, as opening hours do; else in UTC.
    local_hours, utc_hours = (pd.DatetimeIndex(clock).hour.nunique() for clock in (local, utc))
    return utc, local if local_hours < utc_hours or not np.ptp(part.offsets) else utc


def _joined(texts: Sequence[pd.Series]) -> pd.Series:
    """Several columns' cells joined by spaces, with 5.0 as 5."""
    whole = [text.str.replace(r"^(\d+)\.0$", r"\1", regex=True) for text in texts]
    return reduce(lambda a, b: a + " " + b, whole)


def _read(text: pd.Series, form: DateFormat) -> _Part:
    codes, cells = pd.factorize(text)
    distinct = pd.Series(cells)
    return _Part(
        form.read(distinct)[codes],
        utc_offsets(distinct)[codes] if has_offsets(distinct) else None,
        form,
        "week" if "%V" in form.strptime else None,
    )


def _is_for_first(texts: Sequence[pd.Series], strptime: str) -> bool:
    """Whether a format spells only the first of several columns, such as a date before an hour."""
    return len(texts) > 1 and len(strptime.split()) == len(texts[0].iloc[0].split())


def _in_format(cells: Cells, text: pd.Series, strptime: str) -> _Part:
    """Parses times in the study's format. A cell that does not fit it is refused."""
    try:
        part = _read(text, stated_format(strptime))
    except (ValueError, re.error) as error:
        raise Refused(f"is no date format: {error}.", "format") from None
    unread = np.isnat(part.values)
    if not unread.any():
        return part
    # A workbook or a Parquet file holds real dates, which have no spelling of their own.
    if text.str.match(r"\d{4}-\d\d-\d\d").all() and not strptime.startswith("%Y"):
        part = _read(text, DateFormat())
        if not np.isnat(part.values).any():
            return part
    first = int(unread.argmax())
    where = cells.table.place(first)
    raise Refused(f'{quoted(text.iloc[first])} in {where} is not "{strptime}".', "format")


def _column(cells: Cells, name: str, spec: TimeSpec, period: Period | None = None) -> _Part:
    """Parses one column of times as dates, or else as numbers."""
    text = cells.text(name)
    distinct = text.drop_duplicates()
    # Keep four-digit years as numbers: they may be a counter, and the steps are the same.
    years = distinct.str.fullmatch(YEARS).all()
    forms = [] if years else date_formats(distinct, certain=True, period=period)
    if not forms:
        numbers = None if distinct.str.fullmatch(YEAR_LAST).all() else cells.if_numbers(name)
        if numbers is not None:
            return _Part(numbers)
        fix = time_answer("", spec, format="%d/%m/%Y").line
        raise Refused(
            f"{_cell(cells, name, distinct.iloc[first_unread(distinct)])} is no time, or is not "
            f"spelt like the rest. Write it as 2024-01-31, or give the format, as in {fix}."
        )
    stated = cells.read.day_first
    if stated is not None:
        forms = [form for form in forms if form.day_first == stated][:1] or forms
    if len(forms) > 1:
        raise _which_order(cells, name, spec, distinct, forms)
    form = forms[0]
    _check_test_file(cells, name, form)
    part = _read(text, form)
    if form.day_first is not None and form.day_first != stated:
        order = "day" if form.day_first else "month"
        return replace(part, reading=f"{quoted(name)} is read {order} first, as its dates show.")
    bare = r"\d{4}[ /-]?\d\d?" if part.period else r"\d{4}(\.?\d|\d\d)"
    if distinct.str.fullmatch(rf"{bare}(\.0)?").all():
        return _numbered(part, f"{quoted(name)} is")
    return part


def _check_test_file(cells: Cells, name: str, form: DateFormat) -> None:
    """Refuses a format that a test file forces on training rows that fit `read.day_first`."""
    (training, test), stated = cells.parts, cells.read.day_first
    if test is None or stated is None or form.day_first in (None, stated):
        return
    for own in date_formats(training.text(name).drop_duplicates(), certain=True):
        if own.day_first == stated:
            check_meaning(cells, name, own, form)


def _numbered(part: _Part, subject: str) -> _Part:
    """Adds a note for the user on whether 202403 was parsed as a quarter, a month or a week."""
    period = next((name for name, form in PERIODS.items() if form == part.format), None)
    if period is None:
        return part
    what = "an ISO week" if period == "week" else f"a {period}"
    reading = f"{subject} read as a year and {what}. To change that, set time.format."
    return replace(part, reading=reading, period=period)


def _cell(cells: Cells, name: str, cell: str) -> str:
    """A cell, the first row that has it and its column, for an error message."""
    first = int((cells.text(name) == cell).to_numpy().argmax())
    return f'{quoted(cell)} in {cells.table.place(first)} of column "{name}"'


def _which_order(
    cells: Cells, name: str, spec: TimeSpec, distinct: pd.Series, forms: Sequence[DateFormat]
) -> Refused:
    """The question whether dates are day first or month first."""
    moments = {form: form.read(distinct) for form in forms}
    cell = distinct.iloc[int((moments[forms[0]] != moments[forms[1]]).argmax())]
    answers = []
    year_first = {form: form.strptime.startswith("%y") for form in forms}
    # The reading that leaves the shortest gaps is the likeliest, but a short year is seldom first.
    for form in sorted(forms, key=lambda f: longest_gap(moments[f]) * (3 if year_first[f] else 1)):
        date = pd.Timestamp(form.read(pd.Series([cell]))[0])
        when = f"it is {date.day} {date.month_name()} {date.year}"
        if year_first[form]:
            answers.append(time_answer(when, spec, format=form.strptime))
        else:
            answers.append(Answer(when, "read.day_first", form.day_first))
    return question(f"{_cell(cells, name, cell)} could be day first or month first.", *answers)


def _parts(
    cells: Cells, names: Sequence[str], spec: TimeSpec, period: Period | None
) -> list[_Part]:
    """The date that the first columns make, with any time of day, and then the other columns."""
    if spec.format is not None:
        date, used = _in_format(cells, cells.text(names[0]), spec.format), 1
    else:
        date, used = _date_of_parts(cells, names, period) or (_column(cells, names[0], spec), 1)
    rest = {name: _column(cells, name, spec) for name in names[used:]}
    if date.values.dtype.kind != "M":
        _check_largest_first(cells, names)
    elif rest and (date.values == date.values.astype("datetime64[D]")).all():
        elapsed = _time_of_day(rest)
        if elapsed is not None:
            offsets = rest[names[used]].offsets
            return [replace(date, values=date.values + elapsed, offsets=offsets)]
    return [date, *rest.values()]


def _date_of_parts(
    cells: Cells, names: Sequence[str], period: Period | None
) -> tuple[_Part, int] | None:
    """The date in a year's column and the next ones, and the number of columns that it takes.

    The year goes with a month and day, or with a quarter, month, week or day of the year.
    """
    texts = [cells.text(name) for name in names[:3]]
    if not texts[0].drop_duplicates().str.fullmatch(YEARS).all():
        return None
    if _DAY_NAME.search(names[1]):
        part = _read(_joined(texts[:2]), DateFormat("%Y %j"))
        return None if np.isnat(part.values).any() else (part, 2)
    named = (name for name, pattern in _PERIOD_NAMES.items() if re.search(pattern, names[1]))
    by_name = next(named, None)
    if len(texts) == 3 and by_name in (None, "month") and not HOUR_NAME.fullmatch(names[2]):
        text = _joined(texts)
        for form in date_formats(text.drop_duplicates(), certain=True):
            return _read(text, form), 3
    text = _joined(texts[:2])
    for form in date_formats(text.drop_duplicates(), certain=True, period=by_name or period):
        part = _read(text, form)
        if by_name is None and texts[1].str.fullmatch(r"[\d.]+").all():
            part = _numbered(part, f"{quoted(names[0])} and {quoted(names[1])} are")
        return part, 2
    return None


def _time_of_day(parts: dict[str, _Part]) -> Array | None:
    """The time since midnight, from one column such as 13:30, or from hours, minutes, seconds."""
    name, first = next(iter(parts.items()))
    if first.format:
        clock = len(parts) == 1 and re.match("%[HI]", first.format.strptime)
        return first.values - first.values.astype("datetime64[D]") if clock else None
    # Numbers up to 12 may be shifts or meals, unless the column is named as an hour.
    if len(parts) > 3 or not (HOUR_NAME.fullmatch(name) or first.values.max() > 12):
        return None
    seconds = np.zeros(len(first.values))
    for part, most, length in zip(parts.values(), (24, 59, 59), (3600, 60, 1), strict=False):
        if part.format or part.values.min() < 0 or part.values.max() > most:
            return None
        seconds += part.values * length
    return np.rint(seconds).astype("timedelta64[s]")


def _check_largest_first(cells: Cells, names: Sequence[str]) -> None:
    """Refuses columns that put a month or a week before the year."""
    first, *others = (cells.text(name).drop_duplicates() for name in names)
    for name, text in zip(names[1:], others, strict=True):
        if text.str.fullmatch(YEARS).all() and first.str.fullmatch(r"[0-5]?\d").all():
            raise Refused(f'must name the largest unit first, and "{name}" holds years.')


def is_against(form: DateFormat, day_first: bool | None) -> bool:
    return day_first is not None and form.day_first not in (None, day_first)


def times_like(cells: Cells, names: Sequence[str], table: Times, day_first: bool | None) -> Times:
    """Another file's times. Day and month are in the table's order, unless `day_first` is set."""
    own = table.format
    if own is None or table.spec.format is not None:
        return read_times(cells, names, table.spec)
    if day_first is None and own.day_first is not None:
        times = read_times(cells.with_day_first(own.day_first), names, table.spec)
    else:
        times = read_times(cells, names, table.spec)
    if times.format:
        own = DateFormat() if is_against(own, day_first) else own
        check_meaning(cells, names[0], own, times.format)
    return times
