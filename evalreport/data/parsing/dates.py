"""Reads dates as people write them. Where day and month could be swapped, nothing is guessed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from evalreport.data.text import as_arrow, as_series, blanked, contains, rewritten
from evalreport.metrics.prediction import Array

ISO = "ISO8601"
Rewrites = tuple[tuple[str, str], ...]
# What the 03 of 202403 may mean.
Period = Literal["quarter", "month", "week"]

# The hour that matters is the one on the local clock, so an offset is dropped.
_ZONE = r"(?:Z|([+-])(\d\d):?(\d\d)?)$"
_OFFSET = rf"((?::\d\d|T\d{{4,6}})(?:\.\d+)?(?: ?[AP]M)?) ?{_ZONE}", r"\1"
# Strips the ".0" that a column of floats adds to 20240131.
_POINT = r"^(\d+)\.0$", r"\1"


@dataclass(frozen=True)
class DateFormat:
    """A way to spell dates: regular expressions to substitute in turn, and then a strptime format.

    It is plain data, so that a saved pipeline can apply it with pandas alone.
    """

    strptime: str = ISO
    rewrites: Rewrites = ()

    @property
    def day_first(self) -> bool | None:
        """Whether the day comes before the month, or None if the format cannot confuse them."""
        if _DAY_FIRST in self.rewrites or _MONTH_FIRST in self.rewrites:
            return _DAY_FIRST in self.rewrites
        day, month = self.strptime.find("%d"), self.strptime.find("%m")
        return None if min(day, month) < 0 or self.strptime.startswith("%Y") else day < month

    @property
    def substitutions(self) -> Rewrites:
        """Every substitution that is made in a cell before it is parsed."""
        return (_POINT, _OFFSET, *self.rewrites)

    @property
    def local_strptime(self) -> str:
        """`strptime` without the UTC offset, which `substitutions` remove from a cell."""
        return self.strptime.removesuffix("%z").rstrip()

    def read(self, text: pd.Series) -> Array:
        """Parses text to local times, with NaT where a cell is not in this format."""
        cells = rewritten(as_arrow(text), self.substitutions)
        form = self.local_strptime
        # pandas reads "now" in any format, and a bare 2024 as ISO's 1 January.
        cells = blanked(cells, ~contains(cells, r"^\d{4}.+" if form == ISO else r"\p{Nd}"))
        moments = pd.to_datetime(pd.Index(as_series(cells)), format=form, errors="coerce", utc=True)
        if "%V" in form:
            # pandas 2 takes a 53rd week that the year lacks for the next year's first.
            first_week = (moments.isocalendar().week.fillna(0) == 1).to_numpy(bool)
            moments = moments.where(~(first_week & contains(cells, "53-1$")))
        return np.asarray(moments.tz_localize(None))


def has_offsets(text: pd.Series) -> bool:
    """Whether any cell states a UTC offset, even one of 0."""
    return bool(contains(as_arrow(text), _OFFSET[0]).any())


def utc_offsets(text: pd.Series) -> Array:
    """How far each cell's local clock is ahead of UTC: 0 where the cell does not say."""
    # Reduce each cell to the sign and digits of its offset.
    zones = _rewritten(text, ((rf"^.*?{_OFFSET[0]}|^.*", r"\2\3\4"),))
    codes, distinct = pd.factorize(zones)
    minutes = [int(z[:3]) * 60 + int(z[0] + (z[3:] or "0")) if z else 0 for z in distinct]
    return np.take(np.array(minutes, "timedelta64[m]"), np.asarray(codes))


def _rewritten(text: pd.Series, rewrites: Rewrites) -> pd.Series:
    return as_series(rewritten(as_arrow(text), rewrites))


_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DIRECTIVES = {
    **dict.fromkeys(_MONTHS, "%B"),
    **dict.fromkeys(_WEEKDAYS, "%A"),
    **{name[:3]: "%b" for name in _MONTHS},
    **{name[:3]: "%a" for name in _WEEKDAYS},
}
_WORDS = {
    *_DIRECTIVES,
    *("sept", "st", "nd", "rd", "th", "at", "am", "pm", "t", "z", "utc", "gmt", "q", "h", "m", "w"),
}
_YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_DAY, _MONTH = r"(?:0[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[0-2])"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?"
_LONGEST_CELL = 60

_QUARTERS = DateFormat(
    ISO,
    (
        (r"(?i)^(?:Q([1-4])|([1-4])Q)[ ./_-]*(\d{4})$", r"\3Q\1\2"),
        *((rf"(?i)^(\d{{4}})[ .:/_-]*[Q0]?{n + 1}$", rf"\1-{3 * n + 1:02}-01") for n in range(4)),
    ),
)
_HALVES = DateFormat(
    ISO, tuple((rf"^(\d{{4}})[ -]?H{n + 1}$", rf"\1-{6 * n + 1:02}-01") for n in range(2))
)
_NUMBERED_MONTHS = DateFormat(ISO, ((r"(?i)^(\d{4})[ /_-]?M?(\d\d?)$", r"\1-\2-01"),))
_WEEKS = DateFormat(
    "%G-W%V-%u",
    (
        (r"(?i)^W(\d\d?)[ ./_-]+(\d{4})$", r"\2W\1"),
        (r"(?i)^(\d{4})[ ./_-]*W?(\d\d?)$", r"\1-W\2-1"),
    ),
)
PERIODS: dict[Period, DateFormat] = {
    "quarter": _QUARTERS,
    "month": _NUMBERED_MONTHS,
    "week": _WEEKS,
}
# The twelfths of a year, rounded or cut at two places or more.
_TWELFTHS = (
    *(r"(?:\.0+)?", r"\.083*", r"\.1(?:7|6+7?)", r"\.250*", r"\.33+", r"\.4(?:2|16*7?)"),
    *(r"\.50*", r"\.583*", r"\.6+7?", r"\.750*", r"\.83+", r"\.9(?:2|16*7?)"),
)
_DECIMAL_YEARS = DateFormat(
    ISO, tuple((rf"^(\d{{4}}){part}$", rf"\1-{n + 1:02}-01") for n, part in enumerate(_TWELFTHS))
)
# A spreadsheet drops the first zero of 01022024, and the last of 2024.10.
_EIGHT_FIGURES, _SIX_FIGURES = (r"^(\d{7})$", r"0\1"), (r"^(\d{5})$", r"0\1")
_OCTOBER = r"^(\d{4})\.1$", r"\1.10"
# Dates that end in their year, such as 31012024, look like numbers but do not sort as they do.
YEAR_LAST = r"([0-3]?[0-9][0-3][0-9]|[01]?[0-9]\.)(19|20)[0-9][0-9]"

# Each shape of a bare number, with the formats that it may have.
_NUMBERS = {
    _YEAR: [DateFormat("%Y")],
    rf"{_YEAR}\.?[1-4]": [_QUARTERS],
    rf"{_YEAR}\.({_MONTH}|1)": [DateFormat("%Y.%m", (_OCTOBER,))],
    rf"{_YEAR}(\.\d+)?": [_DECIMAL_YEARS],
    rf"{_YEAR}(00[1-9]|0[1-9]\d|[12]\d\d|3[0-5]\d|36[0-6])": [DateFormat("%Y%j")],
    rf"{_YEAR}{_MONTH}{_DAY}": [DateFormat("%Y%m%d")],
    rf"{_YEAR}{_MONTH}{_DAY}[0-2]\d": [DateFormat("%Y%m%d%H")],
    rf"{_YEAR}{_MONTH}{_DAY}\d{{4}}": [DateFormat("%Y%m%d%H%M")],
    rf"{_YEAR}{_MONTH}{_DAY}\d{{6}}": [DateFormat("%Y%m%d%H%M%S")],
    r"[0-3]?\d[0-3]\d(19|20)\d\d": [DateFormat(f, (_EIGHT_FIGURES,)) for f in ("%d%m%Y", "%m%d%Y")],
    r"[01]?\d(19|20)\d\d": [DateFormat("%m%Y", (_SIX_FIGURES,))],
    r"[01]?\d\.(19|20)\d\d": [DateFormat("%m.%Y")],
}
_LETTERED = {
    r"\d{4}[ .:/_-]*[Qq][1-4]|([Qq][1-4]|[1-4][Qq])[ ./_-]*\d{4}": _QUARTERS,
    r"\d{4}[ -]?H[12]": _HALVES,
    r"\d{4}[ _-]?[Mm]\d\d?": _NUMBERED_MONTHS,
    r"\d{4}[ ./_-]*[Ww]\d\d?|\d{4}-W\d\d-[1-7]|[Ww]\d\d?[ ./_-]+\d{4}": _WEEKS,
}

# Rewrites that turn the common spellings into ISO's, for a column that mixes them.
_NAME, _ORDINAL = r"([A-Za-z]{3,9})\.?", r"(\d\d?)(?:st|nd|rd|th)?"
_SHORT_YEARS = (
    (r"^(\d\d?)[./](\d\d?)[./]([0-5]\d|6[0-8])\b", r"\1/\2/20\3"),
    (r"^(\d\d?)[./](\d\d?)[./](\d\d)\b", r"\1/\2/19\3"),
)
_DAY_FIRST = r"^(\d\d?)[./-](\d\d?)[./-](\d{4})\b", r"\3-\2-\1"
_MONTH_FIRST = _DAY_FIRST[0], r"\3-\1-\2"
_NAMED = (
    (rf"(?i)^(?:{'|'.join(name[:3] for name in _WEEKDAYS)})[a-z]*,? ", ""),
    (rf"^{_ORDINAL}[ ./-]*{_NAME}[ ,/-]*(\d{{4}})\b", r"\3-\2-\1"),
    (rf"^{_NAME}[ /-]{_ORDINAL}[ ,/-]+(\d{{4}})\b", r"\3-\1-\2"),
    (rf"^(\d{{4}})[ /-]{_NAME}[ /-]{_ORDINAL}\b", r"\1-\2-\3"),
    (rf"^{_NAME}[ ,/-]*(\d{{4}})$", r"\2-\1-01"),
    (rf"^(\d{{4}})[ /-]*{_NAME}$", r"\1-\2-01"),
    (r"(?i)-sept-", "-09-"),
    *((rf"(?i)-(?:{name}|{name[:3]})-", f"-{n + 1:02}-") for n, name in enumerate(_MONTHS)),
)


def date_formats(
    distinct: pd.Series, *, certain: bool = False, period: Period | None = None
) -> list[DateFormat]:
    """The formats that parse every cell, keeping one for each distinct result.

    Unless the cells are `certain` to be times, those that may be versions, ranges or codes are
    rejected. A year and a number, as in 202403, is parsed as `period` where that fits.
    """
    if distinct.empty or not _may_be_date(distinct.iloc[0]):
        return []
    text = _rewritten(distinct, (_POINT,))
    readings: dict[DateFormat, Array] = {}
    for forms in _candidates(text, certain, period):
        for form in forms:
            if np.isnat(form.read(text.iloc[:20])).any():
                continue
            moments = form.read(text)
            if not np.isnat(moments).any() and all((moments != m).any() for m in readings.values()):
                readings[form] = moments
        if readings:
            break
    return [
        form
        for form, moments in readings.items()
        if _is_reasonable(form, moments, text, readings)
        and (certain or _is_unmistakable(form, moments, text))
    ]


def first_unread(distinct: pd.Series) -> int:
    """The position of the first cell that does not fit the best format of the first cell, or 0."""
    text = _rewritten(distinct, (_POINT,))
    forms = [form for forms in _candidates(text.iloc[:1], True, None) for form in forms]
    unread = [np.isnat(form.read(text)) for form in forms]
    masks = [mask for mask in unread if mask.any()]
    return int(min(masks, key=np.count_nonzero).argmax()) if masks else 0


def longest_gap(moments: Array) -> float:
    """The most days between neighbouring dates."""
    return float((np.diff(np.sort(moments)) / np.timedelta64(1, "D")).max(initial=0))


def stated_format(strptime: str) -> DateFormat:
    """The DateFormat of a study's strptime string, with rewrites for what strptime cannot parse."""
    form = re.sub(r"(?<=%[MSf])(Z|[+-]\d\d:?\d\d)$", "", strptime)
    if re.search("%[UVW]", form) and not re.search("%[aAuw]", form):
        first_day = r"^(\D*\d{4}\D*\d\d?|\D*\d\d?\D*\d{4})$", r"\1-0" if "%U" in form else r"\1-1"
        form = form.replace("%Y", "%G") + "-%u" if "%V" in form else form + "-%w"
        return DateFormat(form, (first_day,))
    if re.fullmatch("(%[dmyY]){3}", form):
        return DateFormat(form, (_EIGHT_FIGURES if "%Y" in form else _SIX_FIGURES,))
    return DateFormat(form)


def _may_be_date(cell: str) -> bool:
    """Whether a cell could be a date: a quick test that spares codes and text from parsing."""
    words = set(re.findall("[a-z]+", cell[:_LONGEST_CELL].lower()))
    return len(cell) <= _LONGEST_CELL and words <= _WORDS and bool(re.search(r"\d.*\d", cell))


def _all_match(text: pd.Series, pattern: str) -> bool:
    whole = f"^(?:{pattern})$"
    return bool(re.match(whole, text.iloc[0]) and text.str.fullmatch(whole).all())


def _candidates(
    text: pd.Series, certain: bool, period: Period | None
) -> Iterator[list[DateFormat]]:
    """Yields groups of candidate formats, in the order in which to try them."""
    if _all_match(text, rf"{_YEAR}([ /-]\d\d?|\d\d)" if certain else rf"{_YEAR}\d\d"):
        # January to April alone, year after year, is less likely than four quarters.
        numbers = {cell[4:].lstrip(" 0") for cell in text}
        if numbers == {"1", "2", "3", "4"} and len(text) > 4:
            period = period or "quarter"
        yield from ([PERIODS[name]] for name in (period or "month", "month", "week"))
    if _all_match(text, r"\d+(\.\d+)?"):
        yield from (forms for shape, forms in _NUMBERS.items() if _all_match(text, shape))
        return
    yield [form for shape, form in _LETTERED.items() if _all_match(text, shape)]
    yield [DateFormat()]
    yield [*map(DateFormat, _strptimes(re.sub(*_OFFSET, text.iloc[0])))]
    if text.str.contains(r"^\d\d?[./-]\d\d?[./-]\d").any():
        orders = _DAY_FIRST, _MONTH_FIRST
        yield [DateFormat(ISO, (*_NAMED, *_SHORT_YEARS, order)) for order in orders]
    else:
        yield [DateFormat(ISO, _NAMED)]


def _strptimes(cell: str) -> list[str]:
    """The strptime formats that one cell may have. pandas' own guess misses two-digit years."""

    def clock(match: re.Match[str]) -> str:
        seconds = (":%S" if match[1] else "") + (f"{match[2][0]}%f" if match[2] else "")
        return f"%I:%M{seconds}{match[3][:-2]}%p" if match[3] else f"%H:%M{seconds}"

    if re.search("[%{}]", cell):
        return []
    form = re.sub(r" [+-]\d{4} ", " %z ", re.sub(_CLOCK, clock, cell))
    form = re.sub("[A-Za-z]{3,}", lambda word: _DIRECTIVES.get(word[0].lower(), word[0]), form)
    form = re.sub(r"\d\d?", "{}", re.sub(r"\d{4}", "%Y", form))
    numbers, year, name = form.count("{}"), form.find("%Y"), form.lower().find("%b")
    if name >= 0 and year >= 0:
        orders = ["d", ""]
    elif name >= 0:
        # "Jan-24" is how a spreadsheet shows a month, but "Jan 24" is a day.
        orders = ["dy", "y"] if re.fullmatch(r"%[bB]\W?\{\}", form) and " " not in form else ["dy"]
    elif year >= 0:
        # No one writes year, day, month.
        orders = ["md", "m"] if year < form.find("{}") else ["dm", "md", "m"]
    else:
        orders = ["dmy", "mdy", "ymd", ""]
    forms = [form.format(*(f"%{x}" for x in order)) for order in orders if len(order) == numbers]
    # "May" is both an abbreviated and a full month name.
    forms += [form.replace("%b", "%B") for form in forms if "may" in cell.lower()]
    return [form for form in forms if len(set(fields := re.findall("%.", form))) == len(fields)]


def _is_reasonable(
    form: DateFormat, moments: Array, text: pd.Series, rivals: dict[DateFormat, Array]
) -> bool:
    """Whether a person could have meant this format, given that all the cells fit it."""
    dates = pd.DatetimeIndex(moments)
    if re.match("%y[^-]", form.strptime):
        # Accept 24/01/31 as year first only if its longest gap is a month, or by far the shortest.
        gap = longest_gap(moments)
        slack = 1.2 if gap <= 31 else 1 / 3
        return all(gap < slack * longest_gap(m) for f, m in rivals.items() if f != form)
    if re.fullmatch(r"%[bB]\W?%y", form.strptime):
        # Jan-01 to Jan-31 are days.
        return not (dates.year.min() == 2001 and dates.year.max() in (2030, 2031))
    if form.strptime == "%m%Y":
        # 42000 to 42099 are spreadsheet serial dates, not April of 2000 to 2099.
        return bool(dates.month.nunique() > 1)
    if form.rewrites and form.strptime == ISO and form.day_first is not None:
        # Reject a column in which a spreadsheet swapped day and month for days up to 12.
        as_iso = text.str.match(r"\d{4}-").to_numpy(bool)
        return bool(not as_iso.any() or (as_iso != (dates.day <= 12)).any())
    return True


def _is_unmistakable(form: DateFormat, moments: Array, text: pd.Series) -> bool:
    """Whether the cells are surely dates, and not clock times, versions, ranges or codes."""
    years = pd.DatetimeIndex(moments).year
    if not re.search("ISO|%[yYG]", form.strptime) or years.min() < 1678 or years.max() > 2261:
        return False
    # Dates are zero-padded (01), and version numbers and scores are not (1).
    numbered = r"\d\d?([. -]\d\d?){2}|\d{4}(\.\d\d?){2}"
    if _all_match(text, numbered) and not _all_match(text, r"\d{2,4}([.-]\d\d){2}"):
        return False
    seasons = _all_match(text, r"\d{4}[/-]\d\d")
    return not (seasons and all(int(cell[5:]) == (int(cell[:4]) + 1) % 100 for cell in text))
