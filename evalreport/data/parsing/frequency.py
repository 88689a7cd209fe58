"""The length of a forecast's step, and pandas' names for it."""

import re
from dataclasses import dataclass
from typing import Literal

from evalreport.core.errors import Refused
from evalreport.data.parsing.dates import Period
from evalreport.results.wording import count

HOUR, DAY, WEEK = 3_600, 86_400, 604_800
MONTH = 365.25 / 12 * DAY
OBSERVED = "observed"

Unit = Literal["second", "month", "number", "observed"]
Opening = Literal["always", "business", "usual"]

# By unit, from the longest: each length's word and its name in pandas.
LENGTHS: dict[Unit, dict[float, tuple[str, str]]] = {
    "month": {12: ("year", "YS"), 3: ("quarter", "QS"), 1: ("month", "MS")},
    "second": {
        WEEK: ("week", "W"),
        DAY: ("day", "D"),
        HOUR: ("hour", "h"),
        60: ("minute", "min"),
        1: ("second", "s"),
        0.001: ("millisecond", "ms"),
    },
}
# Parsed here, since pandas 2.2 renamed half of these and pandas 3 rejects the old names. Anchors
# such as -MON are ignored: the data shows where in a step the times lie.
_NAMES: dict[str, tuple[Unit, float, Opening]] = {
    "ms|L": ("second", 0.001, "always"),
    "(?i:s)": ("second", 1, "always"),
    "(?i:min|T)": ("second", 60, "always"),
    "(?i:h)": ("second", HOUR, "always"),
    "(?i:bh)": ("second", HOUR, "business"),
    "(?i:cbh)": ("second", HOUR, "usual"),
    "(?i:D)": ("second", DAY, "always"),
    "(?i:B)": ("second", DAY, "business"),
    "(?i:C)": ("second", DAY, "usual"),
    "(?i:W(-(MON|TUE|WED|THU|FRI|SAT|SUN))?)": ("second", WEEK, "always"),
    r"SM[SE]?(-\d\d?)?": ("month", 0.5, "always"),
    "C?B?M[SE]?": ("month", 1, "always"),
    "B?Q[SE]?(-[A-Z]{3})?": ("month", 3, "always"),
    "B?[AY][SE]?(-[A-Z]{3})?": ("month", 12, "always"),
}


@dataclass(frozen=True)
class Frequency:
    """A forecast's step: `size` units. `opening` says which times of the week have steps."""

    unit: Unit
    size: float = 1
    opening: Opening = "always"

    @property
    def period(self) -> Period | None:
        """What the 03 of 202403 means at this frequency: a quarter, a month or a week."""
        if self.unit == "month":
            return "quarter" if self.size == 3 else "month"
        return "week" if self.unit == "second" and self.size % WEEK == 0 else None

    @property
    def words(self) -> str | None:
        """The step in words, such as "15 minutes", or None if it has no unit of time."""
        if self.unit not in LENGTHS:
            return None
        times, length = self._multiple
        if not times:
            return "half a month" if self.unit == "month" else f"{self.size:g} seconds"
        return count(times, LENGTHS[self.unit][length][0])

    @property
    def name(self) -> str:
        """The value of `time.frequency` for this step, ignoring `opening`."""
        if self.unit not in LENGTHS:
            return OBSERVED if self.unit == OBSERVED else f"{self.size:.12g}"
        times, length = self._multiple
        if not times:
            return "SMS" if self.unit == "month" else f"{self.size:.9f}s"
        return f"{times if times > 1 else ''}{LENGTHS[self.unit][length][1]}"

    @property
    def _multiple(self) -> tuple[int, float]:
        """The step as (count, length) in the longest calendar length that divides it, or (0, 0)."""
        for length in LENGTHS[self.unit]:
            times = round(self.size / length)
            if times and abs(self.size / length - times) < 1e-9:
                return times, length
        return 0, 0


def frequency_named(name: str) -> Frequency:
    """Parses `time.frequency`: one of pandas' names, a number, or "observed"."""
    if name == OBSERVED:
        return Frequency("observed")
    match = re.fullmatch(r"(\d{1,19}(?:\.\d{1,19})?)? ?(\D.*)?", name)
    times = float(match[1] or 1) if match else 0
    if match and times and match[1] and not match[2]:
        return Frequency("number", times)
    for pattern, (unit, size, opening) in _NAMES.items():
        fits = times == 1 if opening != "always" else unit == "second" or times % 1 == 0
        if match and times and fits and re.fullmatch(pattern, match[2] or ""):
            return Frequency(unit, times * size, opening)
    raise Refused(
        f'"{name}" is no frequency. Use one of pandas\' names, such as "15min", "h", "D", "B", '
        f'"W", "MS", "QS" or "YS"; a number such as "1", for times that are numbers; or '
        f'"{OBSERVED}", for a step at each distinct time.',
        "frequency",
    )
