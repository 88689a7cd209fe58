"""Reads dates as people write them. Where day and month could be swapped, nothing is guessed."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from evalreport.metrics.prediction import Array

_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M %p", "%I:%M:%S %p")
# pandas does not guess years of two figures, or months with no day.
_SHORT = (
    *(
        f"{a}{mark}{b}{mark}%y{clock}"
        for mark in "/.-"
        for a, b in (("%d", "%m"), ("%m", "%d"))
        for clock in ("", " %H:%M", " %H:%M:%S")
    ),
    *("%y-%m-%d", "%d-%b-%y", "%d %b %y", "%b-%y", "%b %Y", "%B %Y", "%m/%Y", "%m.%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y", "%d%m%Y", "%m%d%Y"),
)
# These are numbers too, but do not sort as numbers do.
YEAR_LAST = r"([0-3]?[0-9][0-3][0-9]|[01]?[0-9]\.)(19|20)[0-9][0-9]"


ISO = "ISO8601"


@dataclass(frozen=True)
class DateFormat:
    """A way to spell dates: regular expressions to substitute in turn, and then a strptime format.

    It is plain data, so that a saved pipeline can apply it with pandas alone.
    """

    strptime: str = ISO
    rewrites: tuple[tuple[str, str], ...] = ()

    @property
    def day_first(self) -> bool | None:
        """None where the spelling leaves no doubt which number is the day."""
        day, month = self.strptime.find("%d"), self.strptime.find("%m")
        return None if min(day, month) < 0 or self.strptime.startswith("%Y") else day < month

    @property
    def substitutions(self) -> tuple[tuple[str, str], ...]:
        """All that is done to a cell before it is parsed."""
        return (_POINT, _OFFSET, *self.rewrites)

    def read(self, text: pd.Series) -> Array:
        """The moments on the local clock, with NaT where a cell is not spelt so."""
        text = text.astype(object)
        for pattern, replacement in self.substitutions:
            text = text.str.replace(pattern, replacement, regex=True)
        return parsed(text, self.strptime.removesuffix("%z").rstrip())


# The hour that matters is the one on the local clock, so an offset is dropped.
_OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|[+-]\d\d:?\d\d)$", r"\1"
# A column of floats spells 20240131 with a point.
_POINT = r"^(\d+)\.0$", r"\1"


def parsed(text: pd.Series, form: str) -> Array:
    """The moments, with NaT where a cell does not have that form."""
    moments = pd.to_datetime(text, format=form, errors="coerce", utc=True)
    return np.asarray(moments.dt.tz_localize(None))


def by_format(text: pd.Series) -> dict[str, Array]:
    """The cells in each format that reads the first of them."""
    if not np.isnat(iso := parsed(text, "ISO8601")).any() and text.iloc[0][:4].isdigit():
        return {"ISO8601": iso}
    with warnings.catch_warnings(action="ignore"):
        guessed = [guess_datetime_format(text.iloc[0], dayfirst=first) for first in (True, False)]
    # No one writes year, day, month.
    forms = [f for f in guessed if f and not (f.startswith("%Y") and f.find("%d") < f.find("%m"))]
    options = dict.fromkeys([*forms, *_SHORT, *_CLOCKS])
    return {f: parsed(text, f) for f in options if not np.isnat(parsed(text.iloc[:1], f)).any()}


def spelt_alike(labels: pd.Series) -> pd.Series:
    """Distinct cells as ISO dates, if all are dates that can be read in only one way."""
    looks = r"[0-9]{1,2}[./ -]\w+[./ -][0-9]{2,4}.*|[0-9]{4}[./][0-9].*|\w+ [0-9]{1,2}, [0-9]{4}"
    if labels.empty or not labels.str.fullmatch(looks).all():
        return labels
    whole = [each for each in by_format(labels).values() if not np.isnat(each).any()]
    if not whole or any((each != whole[0]).any() for each in whole):
        return labels
    return pd.Series(whole[0]).dt.strftime("%Y-%m-%d %H:%M:%S").str.removesuffix(" 00:00:00")


def date_formats(distinct: pd.Series) -> list[DateFormat]:
    """One format for each different way in which all the cells read as dates."""
    if distinct.empty or not distinct.str.contains(r"\d.*\d").all():
        return []
    whole = {
        moments.tobytes(): form
        for form, moments in reversed(by_format(distinct).items())
        if not np.isnat(moments).any() and re.search("ISO|%[yY]", form)
    }
    return [*map(DateFormat, reversed(whole.values()))]
