"""Parses numbers as people write them. An ambiguous separator is never guessed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.data.columns import Column
from evalreport.data.text import TEXT, contains, matches, rewritten
from evalreport.metrics.prediction import Array

# Plain numbers whose point could also be a thousands separator.
GROUPED = r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}"
# Thousands separators that never stand for the decimal point.
GAPS = " \u00a0\u2009\u202f'’"
UNIT = (
    r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿＄￡￥￦]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|zł|kr\.?|%)"
)
# Excel's accounting format puts the currency before the brackets.
_IN_BRACKETS = rf"^(?:{UNIT}[{GAPS}]*)?\((.*[0-9].*)\)$"
_UNIT_AT_END = f"^([+-]?)[{GAPS}]*{UNIT}[{GAPS}]*|[{GAPS}]*{UNIT}$"
# A column with fewer distinct values, such as "36 months" and "60 months", stays categorical.
_FEWEST_VALUES = 10
_MOST_UNITS = 3
_NEARLY_ALL = 0.8
_NUMBER = r"[<>~≈]? ?[+−-]?([0-9][0-9.,]*|[.,][0-9]+)"
_TIME_UNIT = r"((y(ea)?r|mo(nth)?|w(ee)?k|day|h(ou)?r|min(ute)?|sec(ond)?)s?|[ywdhms])"
_CLOCK = r"[+-]?[0-9]+:[0-5][0-9](:[0-5][0-9])?([.,][0-9]+)?"
_DURATION = (
    rf"(?i:({_NUMBER} ?{_TIME_UNIT}\.?,? ?)+({_CLOCK})?)|{_CLOCK}"
    r"|P([0-9.]+[YMWD])*T([0-9.]+[HMS])+|P([0-9.]+[YMWD])+"
)
# Without a space before it, only these are units: 12A is a seat, and 3rd a rank.
_KNOWN_UNIT = (
    r"((?i:[kmµμcn]?[gml]|lbs?|oz|ft|in|mi|yd|[kmgt]i?b|[kmg]?hz|k?wh?|k?cal|mah|[hkm]?pa|psi|bar"
    r"|[mµμun]s|mph|kph|kmpl|rpm|bpm|b?hp|cc|px|sq\.? ?(ft|m))"
    r"|[°º] ?[CF]?|[kKM]|\"|'( ?[0-9.]+\"?)?)"
    r"[²³23]?(/[^ ]+)?\.?"
)
_ANY_UNIT = r"[^\x00-@\[-`{-~][^ ]{0,14}"


@dataclass(frozen=True)
class Notation:
    """A way to write numbers. `thousands` holds every character that may group digits."""

    decimal: str
    thousands: str

    @staticmethod
    def of(decimal: str | None, thousands: str | None = None) -> "Notation":
        """The notation with these separators. One that is not given follows from the other."""
        decimal = decimal or ("," if thousands == "." else ".")
        return Notation(decimal, (thousands or {".": ",", ",": "."}[decimal]) + GAPS)

    def read(self, bare: pa.Array) -> Array:
        """Parses cells without units as numbers, with NaN where one is invalid in this notation."""
        point, grouping = re.escape(self.decimal), f"[{self.thousands}]"
        whole = f"([0-9]+|[1-9][0-9]{{0,2}}({grouping}[0-9]{{2,3}})*{grouping}[0-9]{{3}})"
        fits = matches(bare, f"[+-]?({whole}({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-9]+)?")
        return as_floats(rewritten(bare, [(grouping, ""), (point, ".")]), fits)


POINT, COMMA = Notation.of("."), Notation.of(",")


class AmbiguousNumber(Exception):
    """The cell at `position` is ambiguous, as `why` explains. `key` is the study key to set."""

    def __init__(self, position: int, why: str, key: str | None = None) -> None:
        self.position, self.why, self.key = position, why, key


def as_floats(plain: pa.Array, where: Array) -> Array:
    """The plain numbers in the cells `where` the mask is true, with NaN for the others."""
    values = np.full(len(plain), np.nan)
    if where.any():
        values[where] = pc.filter(plain, where).cast(pa.float64())
    return values


def strip_units(text: pa.Array) -> pa.Array:
    """Cells without a currency or percent sign, and with an accountant's brackets as a minus."""
    return rewritten(text, [("^[−–]", "-"), (_IN_BRACKETS, r"-\1"), (_UNIT_AT_END, r"\1")])


def unit_of(text: pa.Array) -> str:
    """The first currency or percent sign in these cells, or "" if there is none."""
    signed = np.flatnonzero(contains(text, UNIT))
    unit = re.search(UNIT, text[signed[0]].as_py()) if len(signed) else None
    return unit[0] if unit else ""


def evident_notation(point: Array, comma: Array) -> Notation | None:
    """POINT or COMMA, whichever parsed more of a column's cells. None if they tie."""
    by_point, by_comma = (np.count_nonzero(~np.isnan(values)) for values in (point, comma))
    return None if by_point == by_comma else POINT if by_point > by_comma else COMMA


def either_reading(point: Array, comma: Array, of_file: Callable[[], Notation | None]) -> Array:
    """Chooses between a column's values as parsed with a decimal point and with a decimal comma.

    If the column does not decide, `of_file()` does. Raises `AmbiguousNumber` if neither can.
    """
    notation = evident_notation(point, comma)
    differs = (point != comma) & ~(np.isnan(point) & np.isnan(comma))
    if notation is None and differs.any():
        notation = of_file()
        if notation is None:
            raise AmbiguousNumber(
                int(differs.argmax()),
                'could have a decimal mark or a thousands mark. Set read = { decimal = "," } '
                'or read = { decimal = "." }.',
                "read.decimal",
            )
    return comma if notation == COMMA else point


def in_one_unit(text: pa.Array, values: Array) -> Array:
    """Divides percentages by 100. Raises `AmbiguousNumber` if nonzero cells mix units."""
    counted = np.flatnonzero(np.nan_to_num(values) != 0)
    cells = text.take(counted)
    if not contains(cells, UNIT).any():
        return values
    units = rewritten(cells, [(f"[0-9.,+()−–{GAPS}-]", "")])
    shares, named = contains(units, "%"), np.asarray(pc.binary_length(units)) > 0
    if shares.any():
        differs = shares != shares[0]
    else:
        differs = named & np.asarray(pc.not_equal(units, units[int(named.argmax())]))
    if differs.any():
        raise AmbiguousNumber(
            int(counted[np.argmax(differs)]),
            "has another unit than the cells above it. Give the column one unit.",
        )
    if not shares.any():
        return values
    # Round through text, so that 12.3% gives exactly the same float as 0.123.
    return np.array([float(f"{value / 100:.15g}") for value in values.tolist()])


def quantity_kind(column: Column) -> str | None:
    """Either "durations" or "numbers with a unit", if nearly all of the column's values are."""
    if column.categories is None or len(column.categories) < _FEWEST_VALUES:
        return None
    labels = pd.Series(column.categories, dtype=TEXT).str.replace("[\u00a0\u202f]", " ", regex=True)
    known = labels.str.fullmatch(f"{_NUMBER} ?{_KNOWN_UNIT}").to_numpy()
    other = labels.str.fullmatch(f"{_NUMBER} {_ANY_UNIT}").to_numpy() & ~known
    # Many different words after a number are streets or months.
    if labels[other].str.replace(f"^{_NUMBER} ", "", regex=True).nunique() > _MOST_UNITS:
        other = np.zeros_like(other)
    durations = labels.str.fullmatch(f"({_DURATION})").to_numpy()
    if (known | other | durations).mean() < _NEARLY_ALL:
        return None
    # 5 m may be metres or minutes.
    return "durations" if durations.sum() > known.sum() else "numbers with a unit"
