"""Tells the categories that are really quantities: numbers with a unit, and durations."""

import numpy as np
import pandas as pd

from evalreport.data.columns import Column
from evalreport.data.text import TEXT

# With fewer values, as in "36 months" and "60 months", categories lose little.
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
_KNOWN = (
    r"((?i:[kmµμcn]?[gml]|lbs?|oz|ft|in|mi|yd|[kmgt]i?b|[kmg]?hz|k?wh?|k?cal|mah|[hkm]?pa|psi|bar"
    r"|[mµμun]s|mph|kph|kmpl|rpm|bpm|b?hp|cc|px|sq\.? ?(ft|m))"
    r"|[°º] ?[CF]?|[kKM]|\"|'( ?[0-9.]+\"?)?)"
    r"[²³23]?(/[^ ]+)?\.?"
)
_ANY = r"[^\x00-@\[-`{-~][^ ]{0,14}"


def quantity_kind(column: Column) -> str | None:
    """Either "durations" or "numbers with a unit", if nearly all of the column's values are."""
    if column.categories is None or len(column.categories) < _FEWEST_VALUES:
        return None
    labels = pd.Series(column.categories, dtype=TEXT).str.replace("[\u00a0\u202f]", " ", regex=True)
    known = labels.str.fullmatch(f"{_NUMBER} ?{_KNOWN}").to_numpy()
    other = labels.str.fullmatch(f"{_NUMBER} {_ANY}").to_numpy() & ~known
    # Many different words after a number are streets or months.
    if labels[other].str.replace(f"^{_NUMBER} ", "", regex=True).nunique() > _MOST_UNITS:
        other = np.zeros_like(other)
    durations = labels.str.fullmatch(f"({_DURATION})").to_numpy()
    if (known | other | durations).mean() < _NEARLY_ALL:
        return None
    # 5 m may be metres or minutes.
    return "durations" if durations.sum() > known.sum() else "numbers with a unit"
